import shutil
from xml.etree import ElementTree

import pytest

from prequent import InputError, PrequentError
from prequent_report import figures

pytest.importorskip("kaleido")


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not on PATH")
def test_a_figure_is_saved_as_vectors_with_its_text(case, tmp_path):
    figure = figures.ranking(case("plain")[0])
    figure.add_scatter(y=[1], name="hidden", visible="legendonly").update_layout(showlegend=True)
    figures.save(figure, tmp_path / "a.svg", width=500)
    figures.save(figure, tmp_path / "a.PDF")
    drawing = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert drawing.get("width") == "500"
    assert {"naive", "MAE (lower is better)"} <= set(drawing.itertext())
    assert "hidden" not in set(drawing.itertext())
    pdf = (tmp_path / "a.PDF").read_bytes()
    assert pdf.startswith(b"%PDF")
    assert b"/Font" in pdf


def test_a_wrong_ending_or_a_lacking_browser_is_explained_and_costs_no_file(
    case, tmp_path, monkeypatch
):
    figure, earlier = figures.ranking(case("plain")[0]), tmp_path / "a.svg"
    earlier.write_text("earlier")
    with pytest.raises(InputError, match=r"\.svg or \.pdf"):
        figures.save(figure, tmp_path / "a.docx")
    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "nothing"))
    with pytest.raises(PrequentError, match="needs Chrome or Chromium"):
        figures.save(figure, earlier)
    assert earlier.read_text() == "earlier"
