import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.forecasting.theta import ThetaModel

import prequent

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(("seasonal", "theta"), [("mul", 2), ("add", 2), ("none", 4)])
def test_forecasts_equal_statsmodels(tried, waves, seasonal, theta):
    values = waves + np.random.default_rng(1).normal(0, 0.5, len(waves)).cumsum()
    if seasonal == "none":  # on a wave, statsmodels stops at the lower of two peaks
        values -= 5 * np.sin(2 * np.pi * np.arange(len(values)) / 12)
    library = ThetaModel(
        values[:-15],
        period=12,
        deseasonalize=seasonal != "none",
        method="add" if seasonal == "add" else "mul",
    )
    model = {"name": "theta", "seasonal": seasonal, "theta": theta}
    outcome = tried(model, values, horizon=15, test=15, season=12)
    np.testing.assert_allclose(outcome.forecast[0], library.fit().forecast(15, theta), atol=0.01)


def test_a_ramp_is_continued_at_half_its_slope(tried):
    outcome = tried("theta", np.arange(1.0, 105), horizon=4, test=4)
    np.testing.assert_allclose(outcome.forecast[0], [100.5, 101, 101.5, 102], atol=1e-3)


@pytest.mark.parametrize("length", [24, 25, 30, 36])
def test_a_plain_season_is_found_in_two_or_three_cycles(tried, waves, length):
    outcome = tried("theta", waves[: length + 12], horizon=12, test=12, season=12)
    assert outcome.mae < outcome.naive_mae / 3


@pytest.mark.parametrize("length", [24, 26, 40])
@pytest.mark.parametrize("walks", [False, True])
def test_little_season_is_made_of_noise(length, walks):
    noise = np.random.default_rng(0).normal(size=(200, length))
    values = 100 + (noise.cumsum(axis=1) if walks else noise)
    frame = pd.DataFrame(values).melt(var_name="t", value_name="y", ignore_index=False)

    def swing(seasonal):
        run = prequent.Run(
            data={"time": "t", "target": "y", "series": "index"},
            horizon=12,
            season=12,
            levels=[],
            forecasters={"it": {"model": {"name": "theta", "theta": 1, "seasonal": seasonal}}},
        )
        forecast = prequent.fit(run, frame.reset_index()).forecast()
        return forecast.groupby("series", observed=True)["forecast"].var().mean()

    assert swing("auto") < 0.15 * swing("mul")


def test_faint_readings_at_night_are_not_blown_up_by_day(tried):
    random = np.random.default_rng(0)
    sun = 100 * np.sin(2 * np.pi * np.arange(480) / 24).clip(0) * random.normal(1, 0.03, 480)
    values = sun + random.lognormal(-6, 2, 480)
    assert tried("theta", values, horizon=12, test=96, season=24).mae < 2


def test_a_season_is_found_far_from_zero(tried, waves):
    assert tried("theta", waves + 1e12, horizon=6, season=12).mae < 0.7
