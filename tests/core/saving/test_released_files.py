"""Files in every stored format, each beside what it gave when it was saved."""

from pathlib import Path

import pandas as pd
import pytest

import prequent
from released import opened

HERE = Path(__file__).parent
CASES = sorted(HERE.glob("format*/cases/*"))


def assert_as_written(table, path):
    expected = pd.read_csv(path, dtype=dict.fromkeys(["time", "origin", "step"], str))
    texts = dict.fromkeys(expected.columns.intersection(["time", "origin", "step"]), str)
    table = table[expected.columns].astype(texts)
    # Networks compute in single precision.
    rtol = 1e-5 if path.parent.name in ("networks", "stepwise", "auto") else 1e-6
    pd.testing.assert_frame_equal(
        table, expected, check_dtype=False, check_categorical=False, rtol=rtol
    )


@pytest.mark.lowest
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parts[-3]}-{case.name}")
def test_a_saved_file_gives_the_times_and_forecasts_it_gave_then(case):
    if fitted := opened(case / "model.prequent"):
        assert_as_written(fitted.forecast(case / "newer.csv"), case / "expected.csv")
        if (case / "answers.csv").exists():
            assert_as_written(fitted.answers(case / "newer.csv"), case / "answers.csv")


@pytest.mark.lowest
@pytest.mark.parametrize("table", ["scores", "forecasts", "answers"])
def test_a_saved_result_gives_the_tables_it_gave_then(table):
    result = prequent.load_result(HERE / "format2/result/result.prequent")
    assert_as_written(getattr(result, table), HERE / f"format2/result/{table}.csv")
