"""Change the data after an origin: no forecast or interval up to that origin may move."""

import numpy as np
import pandas as pd
import pytest

import prequent
from synthetic import MODELS, daily, panel, run_of, weekly_wave

LENGTH, TEST = 160, 40
STL = {"name": "stl", "span": 28}
EMD = {"name": "emd", "span": 32}


def rough(random, length=LENGTH, start="2020-01-01"):
    """A series with a related input, and gaps and outliers in both."""
    y = weekly_wave(length, seed=random.integers(1000))
    x = y + random.normal(size=length)
    for column in (y, x):
        column[random.integers(1, length - 1, 5)] += 25
        for first in random.integers(1, length - 5, 4):
            column[first : first + random.integers(1, 4)] = np.nan
    return daily(y, start, x=x, z=x + random.normal(size=length))


def with_other_future(frame, origin, random):
    """New values, gaps and outliers after the origin. Each series keeps its last day."""
    changed, later = frame.copy(), (frame["t"] > origin).to_numpy()
    last = frame["t"] == frame.groupby(frame.get("s", np.zeros(len(frame))))["t"].transform("max")
    for column in ("y", "x", "z"):
        values = random.normal(40, 10, len(frame)) * random.choice([1, 1, 1, 5], len(frame))
        values[(random.random(len(frame)) < 0.2) & ~last] = np.nan
        changed.loc[later, column] = values[later]
    return changed


def moved(run, frame, origin, random):
    """How many forecasts up to the origin change with the data after it."""
    results = [
        prequent.backtest(run, each) for each in (frame, with_other_future(frame, origin, random))
    ]
    assert not any(result.fallbacks for result in results)
    before, after = (result.forecasts.query("forecaster == 'f'") for result in results)
    columns = before.columns[before.columns.str.match("forecast$|lo_|hi_")]
    same = np.isclose(before[columns], after[columns], rtol=1e-10, equal_nan=True).all(axis=1)
    earlier = (before["origin"] <= origin).to_numpy()
    assert before.loc[earlier, columns].notna().any().all()
    return int((~same[earlier]).sum())


def moved_in_one_series(forecaster, seed, **keys):
    random = np.random.default_rng(seed)
    frame = rough(random)
    first = LENGTH - TEST - min(keys.get("horizon", 1), 1)
    row = first + (seed and random.integers(TEST - 5))
    # The origin is an outlier, lies in a gap, or comes right before one.
    frame.loc[row : row + 1, "y"] = [(60, 20), (np.nan, np.nan), (20, np.nan)][seed % 3]
    keys["backtest"] = {"test": TEST, **keys.get("backtest", {})}
    return moved(run_of(forecaster, **keys), frame, frame["t"][row], random)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("decomposer", [None, STL])
@pytest.mark.parametrize("strategy", ["recursive", "direct", "mimo"])
def test_each_strategy_ignores_the_future(strategy, decomposer, seed):
    forecaster = {
        "model": "ridge",
        "strategy": strategy,
        "decomposer": decomposer,
        "transforms": ["boxplot"],
    }
    assert moved_in_one_series(forecaster, seed, levels=[80], backtest={"refit": 15}) == 0


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("name", MODELS)
def test_each_model_ignores_the_future(name, seed):
    assert moved_in_one_series({"model": MODELS[name]}, seed, data={"past": ["x"]}) == 0


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "keys",
    [
        *({"transforms": [name]} for name in ("standard", "minmax", "log", "pca")),
        {"transforms": [{"name": "boxplot", "on": "level"}]},
        {"decomposer": {**STL, "robust": True}},
        {"decomposer": "mstl", "anchor": "season"},
        {"decomposer": EMD},
        {"decomposer": EMD, "components": "separate"},
        {"decomposer": STL, "components": "separate", "strategy": "direct", "anchor": "none"},
        {"decomposer": STL, "model": "theta"},
        {"tune": {"name": "grid", "space": {"window": [3, 9], "model.alpha": [0.1, 100]}}},
        {"tune": {"name": "tpe", "trials": 4, "space": {"window": {"low": 2, "high": 14}}}},
    ],
    ids=str,
)
def test_each_stage_ignores_the_future(keys, seed):
    assert moved_in_one_series({"model": "ridge", **keys}, seed, data={"past": ["x", "z"]}) == 0


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "keys", [{"predict": "direction"}, {"horizon": 0, "levels": [80]}], ids=str
)
def test_direction_and_horizon_zero_ignore_the_future(keys, seed):
    assert moved_in_one_series("svm", seed, data={"past": ["x"]}, **keys) == 0


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("pool", [True, False])
@pytest.mark.parametrize("lengths", [(160, 150), (160, 90), (160, 40)])
def test_series_that_end_on_different_dates_ignore_each_others_future(lengths, pool, seed):
    random = np.random.default_rng(seed)
    frame = panel(a=rough(random, lengths[0]), b=rough(random, lengths[1]))
    forecaster = {"model": "ridge", "pool": pool, "transforms": ["standard"]}
    run = run_of(forecaster, data={"series": "s"}, levels=[80], backtest={"refit": 10})
    origins = prequent.backtest(run, frame).origins["origin"]
    origin = origins.min() if seed == 0 else pd.Timestamp(random.choice(origins))
    assert moved(run, frame, origin, random) == 0


@pytest.mark.parametrize(
    "keys",
    [
        {"decomposer": STL, "lookahead": ["decomposition"]},
        {"decomposer": EMD, "components": "separate", "lookahead": ["decomposition"]},
        {"transforms": ["pca"], "lookahead": ["transforms"]},
        {"lookahead": ["inputs"]},
    ],
    ids=str,
)
def test_the_same_check_fails_on_a_lookahead_forecaster(keys):
    assert moved_in_one_series({"model": "ridge", **keys}, 1, data={"past": ["x", "z"]}) > 0


def test_the_models_under_test_are_all_the_built_in_ones():
    registry = prequent.Registry()
    built_in = [n for n in registry.names("model") if "prequent" in registry.packages("model", n)]
    assert sorted(MODELS) == built_in
