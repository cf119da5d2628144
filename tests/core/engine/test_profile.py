"""The facts that a saved forecaster keeps of its training data."""

import io

import numpy as np
import pandas as pd
import pytest

import prequent
from synthetic import daily, panel, run_of


def test_the_facts_of_each_series_are_as_worked_by_hand():
    short = [0, 0, 0, 4, 4, np.nan, np.nan, 0, 8, 6]
    spiked = np.append(np.arange(24.0), np.full(12, 5.0))
    spiked[3] = 50
    frame = panel(a=daily(short), b=daily(spiked))
    fitted = prequent.fit(run_of("naive", 1, {"series": "s"}), frame)
    a, b = (fitted.profile().loc[(name, "y")] for name in "ab")
    expected = {"count": 8, "last": 6, "gap": 2, "low": 0, "high": 8, "inner": 3, "jump": 8}
    expected |= {"rest": 0, "rests": 2, "longest_rest": 3, "holds": 3, "longest_hold": 2}
    expected |= {"move": (4 * 4 * 8 * 2) ** 0.25, "spread": np.nanstd(short), "drift": 8}
    assert a[list(expected)].to_dict() == pytest.approx(expected)
    assert a["end"] - a["start"] == 9 * 86_400e6
    assert list(b[["floor", "ceiling", "high", "rest", "longest_rest"]]) == [5, 17.5, 50, 5, 12]
    loaded = prequent.load(io.BytesIO(fitted.to_bytes()))
    pd.testing.assert_frame_equal(loaded.profile(), fitted.profile())
    pd.testing.assert_frame_equal(prequent.profiled(loaded.read(frame)), fitted.profile())
