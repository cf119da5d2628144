import json

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.arima.model import ARIMA

import prequent

pytestmark = pytest.mark.filterwarnings("error")


def arma(size=300, seed=0):
    return lfilter([1, 0.4], [1, -0.6], np.random.default_rng(seed).normal(size=size))


def rolled(values, test, horizon, **options):
    """statsmodels' forecasts from each origin, fitted once."""
    fitted = ARIMA(values[:-test], **options).fit()
    ends = range(len(values) - test, len(values) - horizon + 1)
    return np.array([fitted.apply(values[:end]).forecast(horizon) for end in ends])


@pytest.mark.parametrize("order", [(1, 0, 1), (1, 1, 1), (2, 2, 0)])
def test_given_orders_roll_as_statsmodels_does_across_gaps(tried, order):
    values = arma()
    for _ in range(order[1]):
        values = values.cumsum()
    values[[50, 293, 294]] = np.nan
    outcome = tried({"name": "arima", "order": list(order)}, values, horizon=3, test=10)
    np.testing.assert_allclose(outcome.forecast, rolled(values, 10, 3, order=order), atol=0.02)


def test_a_seasonal_order_rolls_as_statsmodels_does(tried):
    noise = np.random.default_rng(0).normal(size=160)
    values = lfilter([1, 0, 0, 0, -0.5], np.convolve([1, -0.5], [1, 0, 0, 0, -1]), noise)
    model = {"name": "arima", "order": [1, 0, 0], "seasonal_order": [0, 1, 1]}
    expected = rolled(values, 8, 5, order=(1, 0, 0), seasonal_order=(0, 1, 1, 4))
    outcome = tried(model, values, horizon=5, test=8, season=4)
    np.testing.assert_allclose(outcome.forecast, expected, atol=0.01)


@pytest.mark.parametrize("missing", [0, 0.4])
def test_a_short_regression_with_seasonal_errors_has_statsmodels_exact_estimates(tried, missing):
    random = np.random.default_rng(0)
    errors = lfilter([1, 0.5], np.convolve([1, -0.6], [1, 0, 0, 0, -0.7]), random.normal(size=90))
    frame = pd.DataFrame({"x": random.normal(size=90)}).assign(y=lambda f: 20 + 3 * f.x + errors)
    frame.loc[1 + np.flatnonzero(random.random(80) < missing), "y"] = np.nan
    library = ARIMA(frame.y[:-5], frame.x[:-5], order=(1, 0, 1), seasonal_order=(1, 0, 0, 4)).fit()
    model = {"name": "arima", "order": [1, 0, 1], "seasonal_order": [1, 0, 0]}
    outcome = tried(model, frame, horizon=5, test=5, season=4, data={"known": ["x"]})
    expected = library.forecast(5, exog=frame.x[-5:])
    np.testing.assert_allclose(outcome.forecast[0], expected, atol=0.02)


def test_a_known_column_that_differences_remove_changes_nothing(tried):
    frame = pd.DataFrame({"y": arma(100).cumsum().cumsum(), "day": 0.1 * np.arange(100)})
    model = {"name": "arima", "order": [1, 2, 0]}
    with_it = tried(model, frame, data={"known": ["day"]})
    np.testing.assert_allclose(with_it.forecast, tried(model, frame).forecast, atol=1e-3)


@pytest.mark.parametrize("power", [1, 2])
def test_chosen_differences_continue_a_line_or_a_curve(tried, power):
    outcome = tried("arima", np.arange(400.0) ** power, horizon=3, test=3)
    assert outcome.mae < outcome.naive_mae / 100


def test_chosen_orders_forecast_about_as_well_as_the_true_ones(tried):
    values = arma(600).cumsum()
    true = tried({"name": "arima", "order": [1, 1, 1]}, values, test=100)
    assert tried("arima", values, test=100).mae < 1.05 * true.mae


@pytest.mark.parametrize("period", [12, 48])
def test_chosen_orders_follow_a_short_season_or_a_long_one(tried, period):
    values = 10 * np.sign(np.sin(2 * np.pi * (np.arange(20 * period) + 0.5) / period))
    values += arma(len(values))
    outcome = tried("arima", values, horizon=period, test=2 * period, season=period)
    assert outcome.mae < 2


def test_chosen_orders_follow_a_tide_that_the_clock_does_not_imply(tried):
    random = np.random.default_rng(0)
    values = np.sin(2 * np.pi * np.arange(6000) / 24.84) + random.normal(0, 0.3, 6000)
    outcome = tried("arima", values + random.normal(0, 0.03, 6000).cumsum(), horizon=12, test=200)
    assert outcome.mae < 0.4 * outcome.naive_mae


def test_a_known_column_moves_the_step_it_falls_on(tried):
    promo = (np.arange(103) % 17 == 0) * 1.0
    frame = pd.DataFrame({"y": 10 - 6 * promo, "promo": promo})
    outcome = tried("arima", frame, horizon=3, test=3, data={"known": ["promo"]})
    np.testing.assert_allclose(outcome.forecast[0], [10, 10, 4], atol=1e-6)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"seasonal_order": [0, 1, 1]}, "needs a season"),
        ({"order": [30, 0, 30]}, "training has 60"),
        ({"seasonal_order": [20, 0, 0], "period": 24}, "limit is 400"),
        ({"order": [4, 0, 0], "seasonal_order": [1, 0, 0], "period": 4}, "below 4"),
    ],
)
def test_orders_that_cannot_be_fitted_are_refused(tried, options, words):
    with pytest.raises(prequent.InputError, match=words):
        tried({"name": "arima", **options}, arma(80))


def test_a_difference_too_many_is_undone_by_the_moving_average(tried):
    walk = np.random.default_rng(0).standard_t(4, size=6000).cumsum()
    outcome = tried({"name": "arima", "order": [3, 2, 1]}, walk, test=300)
    assert outcome.mae < 1.02 * outcome.naive_mae


def test_a_fit_at_the_edge_of_stability_is_not_chosen_on_m3(tried, data_dir):
    entry = json.loads((data_dir / "benchmarks" / "m3_all.json").read_text())["N2116"]
    outcome = tried("arima", entry["x"] + entry["xx"], horizon=18, test=18, season=12)
    assert outcome.mae < outcome.naive_mae


@pytest.mark.parametrize("seed", [2, 23, 27, 34])
def test_a_faint_fixed_season_on_a_line_does_not_lead_the_search_to_unit_roots(tried, seed):
    random = np.random.default_rng(seed)
    values = 100 + np.resize(random.normal(size=12), 120) + random.normal(size=120)
    assert tried("arima", values + np.arange(120) * 0.03, horizon=12, test=12, season=12).mae < 2


def test_a_long_gap_does_not_mislead_the_search_of_a_seasonal_series(tried, waves):
    gappy = np.where((np.arange(240) >= 60) & (np.arange(240) < 170), np.nan, waves)
    whole, broken = (tried("arima", y, horizon=6, test=40, season=12) for y in (waves, gappy))
    assert broken.mae < 1.25 * whole.mae


def test_a_series_that_was_constant_in_training_is_followed_once_it_moves(tried):
    outcome = tried("arima", np.repeat([0.0, 50], [85, 15]))
    np.testing.assert_allclose(outcome.forecast[-5:], 50)


def test_a_fixed_season_counts_among_the_estimates_behind_the_variance():
    noise = np.random.default_rng(0).normal(size=400)
    frame = pd.DataFrame({"y": 20 * np.sin(2 * np.pi * np.arange(400) / 100) + noise})
    run = prequent.Run(
        data={"target": "y"},
        horizon=1,
        season=100,
        quantiles=[0.8413],
        forecasters={"it": {"model": "arima", "interval": "model"}},
    )
    forecast = prequent.fit(run, frame).forecast().iloc[0]
    assert forecast["q0.8413"] - forecast["forecast"] == pytest.approx(noise.std(), rel=0.07)
