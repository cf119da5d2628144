"""Files that releases saved, each beside newer data and the forecast that it gave then."""

from pathlib import Path

import pandas as pd
import pytest

from released import opened

CASES = sorted(Path(__file__).parent.glob("format*/cases/*"))


@pytest.mark.lowest
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parts[-3]}-{case.name}")
def test_a_saved_file_gives_the_times_and_forecasts_it_gave_then(case):
    expected = pd.read_csv(case / "expected.csv", dtype={"time": str})
    if fitted := opened(case / "model.prequent"):
        forecast = fitted.forecast(case / "newer.csv")
        forecast = forecast.assign(time=forecast["time"].astype(str))[expected.columns]
        pd.testing.assert_frame_equal(forecast, expected, check_dtype=False, rtol=1e-6)
