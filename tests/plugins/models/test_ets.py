import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.exponential_smoothing.ets import ETSModel
from statsmodels.tsa.seasonal import seasonal_decompose

import prequent
from prequent_models.ets import Ets
from prequent_models.rolling import Rows

pytestmark = pytest.mark.filterwarnings("error")

GIVEN = {"level": 0.4, "trend": 0.1, "seasonal": 0.3, "damping_trend": 0.9}


def library(values, error, trend, seasonal, period, slope=None):
    """statsmodels' model, started from its classical decomposition and the first readings."""
    indices, level = None, values
    if seasonal != "none":
        indices = seasonal_decompose(values, seasonal, period=period).seasonal
        level = values / indices if seasonal == "mul" else values - indices
    head = level[: 10 if trend == "none" else max(10, 2 * period)]
    own = level if slope == "whole" else head
    slope = 0 if trend == "none" else np.polyfit(np.arange(len(own)), own, 1)[0]
    return ETSModel(
        pd.Series(values),
        error,
        None if trend == "none" else "add",
        trend == "damped",
        None if indices is None else seasonal,
        period,
        "known",
        head.mean() - slope * (len(head) + 1) / 2,
        slope,
        None if indices is None else indices[:period],
    )


@pytest.mark.lowest
@pytest.mark.parametrize(
    "form",
    [
        ("add", "none", "none"),
        ("add", "add", "add"),
        ("add", "damped", "mul"),
        ("mul", "none", "add"),
        ("mul", "damped", "mul"),
    ],
    ids="-".join,
)
def test_a_given_form_forecasts_as_statsmodels_does_from_the_same_start(tried, form):
    random = np.random.default_rng(1)
    level = 100 + (random.normal(0, 0.05, 180).cumsum() + random.normal(0, 0.7, 180)).cumsum()
    season = np.tile([6, -2, -7, 3], 45) + random.normal(0, 0.8, (45, 4)).cumsum(axis=0).ravel()
    values = level + season * (form[2] != "none") + random.normal(size=180)
    model = library(values[:-9], *form, 4, "whole" if form[1] == "add" else None)
    options = dict(zip(("error", "trend", "seasonal"), form, strict=True))
    outcome = tried({"name": "ets", **options}, values, horizon=9, test=9, season=4)
    # From its own start, statsmodels can stop at a lower peak, where the season never moves.
    start = [GIVEN[name.removeprefix("smoothing_")] for name in model.param_names]
    expected = model.fit(np.array(start), disp=False).forecast(9)
    np.testing.assert_allclose(outcome.forecast[0], expected, atol=0.05)


@pytest.mark.parametrize("error", ["add", "mul"])
@pytest.mark.parametrize("seasonal", ["none", "add", "mul"])
@pytest.mark.parametrize("trend", ["none", "add", "damped"])
def test_with_given_weights_every_form_forecasts_and_spreads_as_statsmodels(error, seasonal, trend):
    path = 100 + (trend != "none") * np.arange(1.0, 41)
    season = {"none": 0, "add": [20, -5, -25, 10], "mul": [0.4, -0.1, -0.5, 0.2]}[seasonal]
    values = path + np.resize(season, 40) * (path if seasonal == "mul" else 1)
    values += np.random.default_rng(0).normal(size=40)
    model = library(values, error, trend, seasonal, 4)
    fitted = model.smooth([GIVEN[name.removeprefix("smoothing_")] for name in model.param_names])
    # One small shock at each step in turn shows what each adds to the variance.
    paths = fitted.simulate(10, "end", 11, np.column_stack([np.zeros(10), 1e-6 * np.eye(10)]))
    spread = np.linalg.norm(paths.to_numpy()[:, 1:] - paths.to_numpy()[:, :1], axis=1) / 1e-6
    damping = 0.9 if trend == "damped" else 1
    weights = [0.4, 0.25 * (trend != "none"), 0.5 * (seasonal != "none"), damping]
    saved = {"form": [error, trend, seasonal], "weights": weights, "period": 4, "variance": 1.0}
    rows, into = Rows(values, np.empty((50, 0)), np.array([40])), np.zeros((2, 1, 10))
    Ets().roll(Ets().tabled(saved), rows, np.array([[0, 0, 40, 0, 1]]), into)
    np.testing.assert_allclose(into[0, 0], fitted.forecast(10), rtol=1e-9)
    np.testing.assert_allclose(into[1, 0] ** 0.5, spread, rtol=0.02 if seasonal == "mul" else 1e-4)


def test_the_average_of_forms_forecasts_as_statsmodels_does_given_the_true_one(tried, waves):
    true = ETSModel(pd.Series(waves[:-12]), trend="add", seasonal="add", seasonal_periods=12)
    outcome = tried("ets", waves, horizon=12, test=12, season=12)
    np.testing.assert_allclose(outcome.forecast[0], true.fit(disp=False).forecast(12), atol=0.3)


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


def test_a_season_of_hundreds_of_steps_is_followed(tried):
    noise = np.random.default_rng(0).normal(0, 0.1, 2000)
    values = 10 + 3 * np.sin(2 * np.pi * np.arange(2000) / 250) + noise
    assert tried("ets", values, horizon=60, test=100, season=250).mae < 0.12
