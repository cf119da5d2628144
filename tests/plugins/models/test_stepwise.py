import numpy as np
import pandas as pd
import pytest

import prequent
from prequent import read_off
from prequent_models.grid import pinballs
from prequent_models.stepwise import network
from prequent_models.stepwise.arrays import Sample
from prequent_models.stepwise.boosting import best_splits
from prequent_models.stepwise.descent import descend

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


def test_a_tree_takes_the_splits_that_trying_every_one_finds():
    bins = RANDOM(0).integers(8, size=(5, 400), dtype=np.uint8)
    pulls = (RANDOM(1).normal(size=400) + (bins[1] > 5) * (bins[3] - 3.0)).astype(np.float32)

    def gain(leaves):
        return (np.bincount(leaves, pulls) ** 2 / (np.bincount(leaves) + 20)).sum()

    leaves, splits = np.zeros(400, int), []
    for _ in range(4):
        tried = {(k, edge): 2 * leaves + (bins[k] > edge) for k in range(5) for edge in range(8)}
        splits.append(max(tried, key=lambda split: gain(tried[split])))
        leaves = tried[splits[-1]]
    np.testing.assert_array_equal(best_splits(bins, pulls, 4, 8, 20.0), splits)


def test_a_networks_slopes_are_those_of_its_loss():
    random = RANDOM(0)
    inputs, targets = np.float32(random.normal(size=(40, 3))), np.float32(random.normal(size=40))
    weights = np.float32(random.uniform(0.5, 2, 40))
    sample = Sample(inputs, targets, targets - 0.5, weights, np.zeros(40), np.ones(3, bool), 40)
    own = network._Network(sample, np.c_[sample.sunk, targets, weights], 1, random, mean=True)
    own._flat[0] = random.normal(0, 0.2, own._flat.shape[1])
    own._lesson.noise[:], own._lesson.masks[:] = 0, 1
    layers = [each.astype(float) for each in own._layers]
    descend(own._lesson, own._layers, own._slopes, own._flat, np.r_[0, 0, :40][None], 0)

    def loss(place, shift):
        moved = [each + shift if k == place else each for k, each in enumerate(layers)]
        found = network._forward(moved, inputs) + network._START
        squared = (found[:, -1] - targets) ** 2 / 2
        return weights @ (pinballs(sample.sunk, found[:, :-1]).sum(axis=1) + squared)

    for place, slopes in enumerate(own._slopes):
        shift = 1e-7 * random.normal(size=slopes.shape)
        expected = (loss(place, shift) - loss(place, -shift)) / 2
        assert (slopes * shift).sum() == pytest.approx(expected, rel=1e-3)
