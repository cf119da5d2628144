"""Change the data after an origin: no forecast, quantile, answer or chance up to it may move."""

import numpy as np
import pandas as pd
import pytest

import prequent
from synthetic import EVERY_MODEL, MODELS, daily, panel, registry_with, run_of, weekly_wave

LENGTH, TEST = 160, 40
STL = {"name": "stl", "span": 28}
EMD = {"name": "emd", "span": 32}
SPREAD = {"levels": [80], "quantiles": [0.25, 0.5]}
QUESTIONS = {"sum": {"total": 3}, "low": {"below": 18}, "high": {"above": 22}}
ASKED = {
    "conformal": {**SPREAD, "questions": QUESTIONS},
    "symmetric": SPREAD,
}
"""All that each interval method can give."""
FEATURES = [
    *({"name": "lags", "steps": [1, 2, 9], "column": each} for each in (None, "x")),
    *(
        {"name": "rolling", "steps": 5, "statistics": ["mean", "max"], "column": each}
        for each in (None, "x")
    ),
    *({"name": "spline", "column": each} for each in (None, "x")),
    {"name": "fourier"},
    {"name": "calendar"},
]


class Hindsight(prequent.Interval):
    """Lets what happened into one of its outputs."""

    into: str

    def predict(self, state, histories, outcomes):
        return Given(self.told("quantiles", outcomes), self.told("paths", outcomes), histories.task)

    def chances(self, state, histories, outcomes):
        return self.told("chances", outcomes)

    def told(self, output, outcomes):
        return np.nan_to_num(outcomes.actual) if output == self.into else outcomes.forecast


class Given(prequent.Distribution):
    def __init__(self, centre, path, task):
        self.centre, self.path, self.count = centre, path, len(task.probabilities)

    def quantiles(self, rows):
        return self.centre[rows, :, None].repeat(self.count, axis=2)

    def paths(self, rows):
        return self.path[rows, :, None]


REGISTRY = registry_with(hindsight=Hindsight)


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


def moved(run, frame, origin, random, other_future=with_other_future):
    """How many forecasts and answers up to the origin change with the data after it."""
    frames = (frame, other_future(frame, origin, random))
    results = [prequent.backtest(run, each, registry=REGISTRY) for each in frames]
    assert not any(result.forecasts["fallback"].any() for result in results)
    tables = ["forecasts", "answers"] if run.questions else ["forecasts"]
    return sum(moved_rows(*(getattr(each, name) for each in results), origin) for name in tables)


def moved_rows(before, after, origin):
    before, after = (table.query("forecaster == 'f'") for table in (before, after))
    columns = before.columns[before.columns.str.match(r"forecast$|lo_|hi_|q0\.|probability$")]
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
@pytest.mark.parametrize("strategy", ["recursive", "direct", "mimo", "dirrec", "dirmo"])
def test_each_strategy_ignores_the_future(strategy, decomposer, seed):
    forecaster = {
        "model": "ridge",
        "strategy": strategy,
        "decomposer": decomposer,
        "transforms": ["boxplot"],
    }
    assert moved_in_one_series(forecaster, seed, levels=[80], backtest={"refit": 15}) == 0


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("name", EVERY_MODEL)
def test_each_model_ignores_the_future(name, seed):
    assert moved_in_one_series({"model": EVERY_MODEL[name]}, seed, data={"past": ["x"]}) == 0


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


@pytest.mark.parametrize(("strategy", "seed"), [("mimo", 0), ("direct", 1), ("mimo", 2)])
@pytest.mark.parametrize("feature", FEATURES, ids=str)
def test_each_feature_ignores_the_future(feature, strategy, seed):
    forecaster = {"model": "ridge", "features": [feature], "strategy": strategy}
    assert moved_in_one_series(forecaster, seed, data={"past": ["x"]}) == 0


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "forecaster",
    [
        {"model": "ridge", "features": FEATURES, "transforms": ["asinh"], "train": "70d"},
        {
            "model": "ridge",
            "strategy": "recursive",
            "features": [each for each in FEATURES if not each.get("column")],
        },
        {"model": "ridge", "tune": {"name": "grid", "space": {"window": [3, 9]}}},
        {"model": MODELS["ensemble"]},
        {"model": "ets"},
    ],
    ids=["features", "recursive", "tuned", "ensemble", "ets"],
)
def test_nothing_in_the_gap_is_seen(forecaster, seed):
    past = [] if "strategy" in forecaster else ["x"]
    keys = {"data": {"past": past}, "backtest": {"refit": 15}, **ASKED["conformal"]}
    assert moved_in_one_series(forecaster, seed, gap=2, **keys) == 0


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("keys", [{"gap": 2}, {"predict": "direction"}], ids=str)
def test_models_trained_on_earlier_steps_ignore_the_future(keys, seed):
    forecaster = {"model": "ridge", "strategy": "dirrec", "features": FEATURES}
    forecaster |= {"decomposer": STL, "components": "separate"}
    assert moved_in_one_series(forecaster, seed, data={"past": ["x"]}, **keys) == 0


@pytest.mark.parametrize("seed", [2, 3])
def test_forecasts_at_an_issue_time_ignore_the_future(seed):
    keys = {"issue": "Sat", "gap": 1, "backtest": {"refit": 2}}
    assert moved_in_one_series("ridge", seed, **keys) == 0


@pytest.mark.parametrize("seed", range(3))
def test_several_targets_ignore_each_others_future(seed):
    assert moved_in_one_series("ridge", seed, data={"target": ["y", "x"]}, gap=1, **SPREAD) == 0


@pytest.mark.parametrize(("reconcile", "row"), [("mint", 139), ("mint", 147), ("bottom_up", 147)])
def test_reconciled_forecasts_ignore_the_future(reconcile, row):
    random = np.random.default_rng(row)
    frame = panel(a=rough(random), b=rough(random), c=rough(random, 100, "2020-03-01"))
    keys = {"backtest": {"test": 20, "refit": 10}, **ASKED["conformal"]}
    run = run_of(data={"series": "s", "totals": [[]]}, reconcile=reconcile, **keys)
    assert moved(run, frame, frame["t"][row], random) == 0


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


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("backtest", [{}, {"stride": 3, "refit": 7}], ids=str)
@pytest.mark.parametrize("interval", ASKED)
def test_quantiles_and_answers_ignore_the_future(interval, backtest, seed):
    forecaster = {"model": "ridge", "interval": interval}
    assert moved_in_one_series(forecaster, seed, backtest=backtest, **ASKED[interval]) == 0


@pytest.mark.parametrize(
    ("lengths", "stride", "seed"),
    [((160, 150), 1, 0), ((160, 90), 1, 1), ((160, 150), 3, 2), ((160, 90), 3, 0)],
)
@pytest.mark.parametrize(
    ("interval", "keys"),
    [*ASKED.items(), ("conformal", {"predict": "direction"})],
    ids=[*ASKED, "direction"],
)
def test_distributions_in_a_ragged_panel_ignore_the_future(interval, keys, lengths, stride, seed):
    random = np.random.default_rng(seed)
    frame = panel(a=rough(random, lengths[0]), b=rough(random, lengths[1]))
    forecaster = {"model": "ridge", "interval": interval}
    run = run_of(forecaster, data={"series": "s"}, backtest={"stride": stride}, **keys)
    origins = prequent.backtest(run_of("naive", data={"series": "s"}), frame).origins["origin"]
    origin = origins.min() if seed == 0 else pd.Timestamp(random.choice(origins))
    assert moved(run, frame, origin, random) == 0


@pytest.mark.parametrize("seed", [1, 2])
def test_the_probability_of_a_rise_ignores_the_future_with_a_stride(seed):
    assert moved_in_one_series("ridge", seed, predict="direction", backtest={"stride": 3}) == 0


@pytest.mark.parametrize("horizon", [0, 3])
def test_counts_are_rounded_and_kept_from_going_negative_whatever_comes_later(horizon):
    random = np.random.default_rng(0)
    frame = daily(random.poisson(0.7, LENGTH).astype(float), x=random.normal(size=LENGTH))

    def negative_fractions(frame, origin, random):
        return frame.assign(y=frame["y"].mask(frame["t"] > origin, random.normal(size=LENGTH)))

    questions = {"sum": {"total": 3}, "high": {"above": 1}} if horizon else {}
    run = run_of(horizon=horizon, data={"past": ["x"]}, questions=questions, **SPREAD)
    assert moved(run, frame, frame["t"][140], random, negative_fractions) == 0


@pytest.mark.parametrize(
    ("into", "keys"),
    [
        ("quantiles", {"quantiles": [0.5]}),
        ("paths", {"questions": QUESTIONS}),
        ("chances", {"predict": "direction"}),
    ],
)
def test_the_same_check_fails_on_an_interval_method_with_hindsight(into, keys):
    forecaster = {"model": "ridge", "interval": {"name": "hindsight", "into": into}}
    assert moved_in_one_series(forecaster, 2, **keys) > 0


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
    # Chronos needs its extra and a download, so its own tests cover it.
    assert sorted([*EVERY_MODEL, "chronos"]) == built_in


def test_the_features_under_test_are_all_the_built_in_ones():
    assert sorted({each["name"] for each in FEATURES}) == prequent.Registry().names("feature")
