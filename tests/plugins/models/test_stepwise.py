import numpy as np
import pandas as pd
import pytest

import prequent
from prequent import read_off

pytestmark = pytest.mark.filterwarnings("error")

QUICK = {"name": "stepwise", "networks": 1}
RANDOM = np.random.default_rng


def test_other_quantiles_of_a_normal_are_read_off_exactly():
    given = np.array([[8.7184484, 10, 11.2815516]])
    found = read_off(given, [0.1, 0.5, 0.9], [0.025, 0.75])
    np.testing.assert_allclose(found, [[8.0400360, 10.6744898]], rtol=1e-7)


@pytest.mark.parametrize(("metric", "expected"), [("mae", np.log(2)), ("rmse", 1)])
def test_the_point_is_the_median_or_the_mean_as_the_metric_asks(tried, metric, expected):
    outcome = tried(QUICK, RANDOM(0).exponential(size=1500), test=300, metrics=[metric])
    assert outcome.forecast.mean() == pytest.approx(expected, abs=0.1)


def test_a_known_column_is_learned_from_readings_after_a_short_training_span(tried):
    x = RANDOM(0).normal(size=200)
    frame = pd.DataFrame({"x": x, "y": 3 * x + RANDOM(1).normal(size=200) / 10})
    outcome = tried(QUICK, frame, horizon=5, test=180, data={"known": ["x"]})
    assert np.abs(outcome.actual - outcome.forecast)[-50:].mean() < 0.5


def test_a_fall_through_a_short_training_span_is_not_taken_to_last(tried):
    values = np.maximum(60 - np.arange(260.0), 0) + 20 + RANDOM(0).normal(size=260)
    outcome = tried(QUICK, values, horizon=20, test=200)
    # The fall would have gone on by 10.5 on average.
    assert abs((outcome.actual - outcome.forecast)[-50:].mean()) < 3


def test_where_most_readings_are_zero_the_lower_quantiles_are_too():
    values = RANDOM(0).exponential(size=1500) * (RANDOM(1).random(1500) < 0.25)
    run = prequent.Run(
        data={"time": "t", "target": "y"},
        horizon=1,
        backtest={"test": 1000},
        forecasters={"it": {"model": QUICK}},
        quantiles=[0.3, 0.95],
    )
    result = prequent.backtest(run, pd.DataFrame({"t": np.arange(1500), "y": values}))
    rows = result.forecasts.query("forecaster == 'it'")
    assert (rows["q0.3"] == 0).mean() > 0.95
    assert (rows["actual"] <= rows["q0.95"]).mean() == pytest.approx(0.95, abs=0.025)
