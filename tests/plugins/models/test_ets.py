import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

import prequent
from prequent_models.rolling import Stretch
from prequent_models.smoothing import Form, Start, estimate, roll

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("kind", ["add", "mul"])
def test_from_the_same_start_forecasts_equal_statsmodels(waves, kind):
    season = np.sin(2 * np.pi * np.arange(12) / 12) * 3
    start = Start(49.0, 0.1, 1 + season / 50 if kind == "mul" else season, kind == "mul")
    weights, _ = estimate(waves, Form(kind, "damped", kind), start)
    library = ETSModel(
        pd.Series(waves),
        error=kind,
        trend="add",
        damped_trend=True,
        seasonal=kind,
        seasonal_periods=12,
        initialization_method="known",
        initial_level=start.level,
        initial_trend=start.trend,
        initial_seasonal=start.seasonal,
    ).fit(disp=False)
    stretch = Stretch(waves, np.empty((255, 0)), np.arange(200, 241), 200)
    forecasts = roll(stretch, start, weights, 15)
    np.testing.assert_allclose(forecasts[-1], library.forecast(15), atol=0.01)
    np.testing.assert_allclose(forecasts[:-1, 0], library.fittedvalues[200:], atol=0.01)


def test_the_chosen_form_forecasts_as_statsmodels_does_given_the_true_one(tried, waves):
    library = ETSModel(pd.Series(waves[:-12]), trend="add", seasonal="add", seasonal_periods=12)
    outcome = tried("ets", waves, horizon=12, test=12, season=12)
    np.testing.assert_allclose(outcome.forecast[0], library.fit(disp=False).forecast(12), atol=0.3)


def test_a_season_that_grows_with_the_level_is_followed(tried):
    steps = np.arange(120)
    noise = np.random.default_rng(0).normal(1, 0.01, 120)
    values = (10 + steps) * (1 + 0.5 * np.sin(2 * np.pi * steps / 12)) * noise
    outcome = tried("ets", values, horizon=12, test=12, season=12)
    np.testing.assert_allclose(outcome.forecast, outcome.actual, rtol=0.06)


def test_a_ramp_is_continued(tried):
    outcome = tried("ets", np.arange(1.0, 111), horizon=10, test=10)
    np.testing.assert_allclose(outcome.forecast[0], np.arange(101, 111), atol=1e-6)


def test_a_multiplied_season_on_negative_readings_is_added_with_a_note(tried, waves):
    outcome = tried({"name": "ets", "seasonal": "mul"}, waves - 60, season=12)
    assert "additive" in outcome.notes
    assert outcome.mae < 0.5 * outcome.naive_mae


def test_a_period_too_long_for_the_data_is_refused_with_the_numbers(tried, waves):
    with pytest.raises(prequent.InputError, match=r"200 steps.*220"):
        tried({"name": "ets", "period": 200}, waves)


def test_a_season_too_long_to_smooth_is_still_followed(tried):
    noise = np.random.default_rng(0).normal(0, 0.1, 2000)
    values = 10 + 3 * np.sin(2 * np.pi * np.arange(2000) / 250) + noise
    assert tried("ets", values, horizon=60, test=100, season=250).mae < 0.12
