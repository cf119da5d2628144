"""Series that are shorter than a pooled model's window."""

import numpy as np
import pytest

import prequent
from synthetic import daily, panel, run_of

DAYS = 140
PEAKS = {"food": 5, "tools": 1}


def items(new_days):
    """Each kind of item sells three times as much on one weekday."""
    random, frames = np.random.default_rng(0), {}
    for kind, peak in PEAKS.items():
        for number in range(9):
            frame = daily(np.zeros(DAYS), kind=kind)
            rate = (50 + 10 * number) * np.where(frame["t"].dt.day_of_week == peak, 3, 1)
            frames[f"{kind}{number}"] = frame.assign(y=random.poisson(rate))
        frames[f"new {kind}"] = frames.pop(f"{kind}8").tail(new_days)
    return panel(**frames)


@pytest.mark.parametrize("trained_with_it", [True, False])
@pytest.mark.parametrize("model", ["ridge", "xgboost"])
def test_an_item_with_ten_days_gets_the_pattern_of_its_kind(model, trained_with_it, tmp_path):
    frame = items(10)
    run = run_of({"model": model, "window": 28}, 7, {"series": "s", "static": ["kind"]})
    training = frame if trained_with_it else frame[~frame["s"].str.startswith("new")]
    prequent.fit(run, training).save(tmp_path / "model")
    found = prequent.load(tmp_path / "model").forecast(frame)
    for kind, peak in PEAKS.items():
        new = found[found["series"] == f"new {kind}"]
        expected = np.where(new["time"].dt.day_of_week == peak, 390, 130)
        np.testing.assert_allclose(new["forecast"], expected, rtol=0.35)


def test_an_item_with_two_days_gets_its_last_value():
    frame = items(2)
    found = prequent.fit(run_of(data={"series": "s"}), frame).forecast()
    last = frame.groupby("s")["y"].last()["new food"]
    assert found.query("series == 'new food'")["forecast"].tolist() == [last] * 3


def test_a_new_item_changes_no_forecast_of_the_others():
    frame = items(10)
    old = frame[~frame["s"].str.startswith("new")]
    fitted = prequent.fit(run_of(data={"series": "s"}), old)
    beside = fitted.forecast(frame).query("not series.str.startswith('new')")
    np.testing.assert_allclose(beside["forecast"], fitted.forecast(old)["forecast"])
