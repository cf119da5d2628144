import numpy as np
import pandas as pd
import pytest

from prequent import Data, InputError, Layout, PluginError, Reader, Registry
from prequent.spec.section import validate
from synthetic import load, read

ROLES = {"series": "shop", "past": ["x"], "known": ["sky"], "static": ["size"]}


@pytest.fixture
def shops():
    return pd.DataFrame(
        {
            "day": [*pd.date_range("2024-01-01", periods=4)] * 2,
            "shop": ["b"] * 4 + ["a"] * 4,
            "y": [1, 2, 3, None, None, 6, 7, 8],
            "x": range(8),
            "sky": ["sun", "rain"] * 4,
            "size": [10] * 4 + [20] * 4,
        }
    )


def test_series_run_from_first_to_last_reading_and_later_rows_supply_known(loaded, shops):
    panel = loaded(shops, 1, **ROLES).panel
    assert (panel.names, panel.lengths.tolist()) == (("a", "b"), [3, 3])
    gap = np.nan
    expected = [[6, 7, 8, gap, 1, 2, 3, gap], [5, 6, 7, gap, 0, 1, 2, gap]]
    np.testing.assert_array_equal(panel.values.T, expected)
    assert panel.known_columns == ("sky=rain", "sky=sun")
    np.testing.assert_array_equal(panel.known[:, 0], [1, 0, 1, gap, 0, 1, 0, 1])
    assert panel.static.tolist() == [[20], [10]]


def test_the_order_of_rows_and_columns_makes_no_difference(loaded, shops):
    clean = loaded(shops, **ROLES)
    layout = Layout.model_validate_json(clean.layout.model_dump_json())
    shuffled = shops.sample(frac=1, random_state=0).iloc[:, ::-1]
    before = shuffled.copy()
    for table in (shuffled, shuffled.set_index(["shop", "day"]), shuffled.to_csv()):
        assert loaded(table, **ROLES).panel.digest == clean.panel.digest
        assert loaded(table, layout=layout, **ROLES).panel.digest == clean.panel.digest
    pd.testing.assert_frame_equal(shuffled, before)


def test_a_layout_keeps_the_columns_for_one_row_with_no_target(loaded, shops):
    layout = loaded(shops, 0, **ROLES).layout
    panel = loaded(shops[:1].drop(columns="y"), 0, layout, **ROLES).panel
    assert panel.known.tolist() == [[0, 1]]
    np.testing.assert_array_equal(panel.values, [[np.nan, 0]])


def test_a_stamp_twice_in_the_last_of_many_series_is_refused_or_merged(loaded):
    days = [*pd.date_range("2024-01-01", periods=3)]
    frame = pd.DataFrame([(f"s{n:03}", d, 1.0) for n in range(101) for d in days], columns=[*"sty"])
    assert loaded(pd.concat([frame, frame[-1:]]), series="s").panel.lengths[-1] == 3
    twice = pd.concat([frame, frame[-1:].assign(y=5.0)])
    with pytest.raises(InputError, match=r"2024-01-03 in series 's100'.*data\.duplicates"):
        loaded(twice, series="s")
    for how, value in {"mean": 3, "sum": 6, "first": 1, "last": 5}.items():
        assert loaded(twice, 0, series="s", duplicates=how).panel.values[-1, 0] == value


def test_names_of_series_stay_text(loaded):
    names = ("007", "<script>", "=1+1", "NA")
    text = "t,s,y\n" + "".join(f"{t},{name},1\n" for name in names for t in (1, 2))
    assert loaded(text, series="s").panel.names == names


def test_an_empty_series_and_lookalike_names_are_noted(loaded):
    result = loaded("t,s,y\n1,a,1\n1,A,1\n1,b,\n", series="s")
    assert result.panel.names == ("A", "a")
    assert "left out: 'b'" in " ".join(result.notes)
    assert "'A' and 'a'" in " ".join(result.notes)


def test_blank_text_beside_readings_is_a_category(loaded):
    panel = loaded("t,y,feast\n1,1,\n2,1,Easter\n3,,\n", 1, known=["feast"]).panel
    assert panel.known.tolist() == [[1, 0], [0, 1], [1, 0]]


def test_a_static_column_that_changes_is_refused(loaded, shops):
    with pytest.raises(InputError, match=r"data\.static: .*under 'x' differs"):
        loaded(shops, series="shop", static=["x"])


def test_a_column_in_two_roles_is_refused(loaded, shops):
    with pytest.raises(InputError, match="one role"):
        validate(Data, {"target": "y", "known": ["y"]})
    with pytest.raises(InputError, match="one role"):
        loaded(shops, series="shop", known=["Y"])


def test_files_become_series_and_their_table_loads_the_same(registry, tmp_path, shops):
    folder = tmp_path / "in [2024]"
    folder.mkdir()
    for name, shop in shops.groupby("shop"):
        shop.to_csv(folder / f"{name}[1].csv")
    data = Data(path=str(folder / "*.csv"), target="y", known=["sky"], where={"x": [1, 2, 5, 6]})
    panel, frame = load(data, 1, registry).panel, read(data, registry)
    assert (panel.names, panel.lengths.tolist()) == (("a[1]", "b[1]"), [2, 2])
    assert frame.attrs == {"time": "day", "series": "series"}
    assert load(data, 1, registry, frame).panel.digest == panel.digest
    assert load(Data(path=str(folder / "a[1].csv"), target="y"), 1, registry).panel.names == ("y",)


@pytest.mark.parametrize("body", [lambda: 1 / 0, lambda: [1, 2]])
def test_a_broken_reader_is_blamed_by_name(body):
    class Broken(Reader):
        def read(self, path, columns):
            return body()

    registry = Registry()
    registry.add("broken", Broken)
    with pytest.raises(PluginError, match="reader 'broken'"):
        load(Data(path=__file__, target="y", reader="broken"), 1, registry)


def test_a_file_past_the_limit_is_refused(loaded, monkeypatch):
    monkeypatch.setattr(Reader, "max_bytes", 10)
    with pytest.raises(InputError, match="the limit is"):
        loaded("t,y\n1,1\n2,2\n")


def test_a_code_that_looks_like_a_month_is_not_taken_for_the_time(loaded):
    assert loaded(pd.DataFrame({"postcode": 200001, "y": [3, 1, 2]})).layout.time is None


def test_a_long_file_of_series_out_of_order_gives_each_its_own_readings(loaded):
    names = np.repeat(["c", "a", "b", "a "], 20_000)
    times = np.concatenate([np.arange(20_000)] * 3 + [np.arange(20_000, 40_000)])
    frame = pd.DataFrame({"t": times, "s": names, "y": np.arange(80_000) + 0.5})
    text = frame.assign(x=["", "1,5"] * 40_000).to_csv(index=False)
    panel = loaded(text, 0, series="s", past="x").panel
    assert loaded(f"{text}Total\n", 0, series="s", past="x").panel.digest == panel.digest
    assert loaded(text, series="s", where={"s": "b"}).panel.names == ("b",)
    np.testing.assert_array_equal(panel.values[:, 1], [np.nan, 1.5] * 40_000)
    assert (panel.names, panel.lengths.tolist()) == (("a", "b", "c"), [40_000, 20_000, 20_000])
    np.testing.assert_array_equal(
        panel.values[:, 0], frame.y.to_numpy().reshape(4, -1)[[1, 3, 2, 0]].ravel()
    )
