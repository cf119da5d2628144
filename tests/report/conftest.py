import functools

import numpy as np
import pandas as pd
import pytest

import prequent
from prequent import IncompleteError, Published, Recipe, Registry, Run
from prequent_models.ridge import Ridge

TAG = "<script>alert(1)</script>"
LINK = '<a href="x">$a$ &amp; %{y}</a>'


class Curved(Ridge):
    def fit(self, examples, context):
        for epoch in (1, 2, 3):
            context.epoch(epoch, 1 / epoch, 2 / epoch if epoch < 3 else None)
        return super().fit(examples, context)


class Broken(Ridge):
    def fit(self, examples, context):
        raise RuntimeError("out of <b>luck</b>")


class Picky(prequent.HistoryModel):
    """Knows the weekly wave, but gives up on a series that stands above 100."""

    def predict(self, state, histories):
        steps = np.arange(histories.task.horizon)
        rows = [
            20 + 3 * np.sin((len(each.values) + steps) * 2 * np.pi / 7)
            if each.values[0] < 100
            else np.nan * steps
            for each in histories
        ]
        return np.array(rows)


class Paper(Recipe):
    citation = "Doe & Roe (2020)"
    caveat = "Their data differs."
    published = (Published("stl", "mae", 0.125, step=2),)

    def text(self):
        return "recipe: paper"


def readings(length=240, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=length)
    y = 20 + 3 * np.sin(np.arange(length) * 2 * np.pi / 7) + np.roll(x, 1)
    y += random.normal(0, 0.2, length)
    return pd.DataFrame({"t": pd.date_range("2024-01-01", periods=length), "y": y, "x": x})


def everything():
    frame = readings()
    frame.loc[50:52, "y"], frame.loc[90, "y"] = np.nan, 500
    frame["t"] = frame["t"].dt.tz_localize("Asia/Tokyo")
    stl = {"model": "ridge", "decomposer": "stl", "transforms": "boxplot"}
    forecasters = {
        "stl": stl,
        "stl-lookahead": {**stl, "lookahead": ["decomposition", "inputs"]},
        "curved": "curved",
        "tuned": {"model": "ridge", "tune": {"name": "grid", "space": {"window": [1, 7, 14]}}},
        "broken": "broken",
    }
    data = {"time": "t", "target": "y", "past": "x"}
    return frame, Run(data=data, horizon=3, forecasters=forecasters, levels=[80], recipe="paper")


def plain():
    return readings(), Run(data={"time": "t", "target": "y"}, horizon=1, forecasters={})


def constant():
    data = {"time": "t", "target": "y"}
    return readings().assign(y=1.0), Run(data=data, horizon=2, forecasters={}, metrics="r2")


def direction():
    frame, data = readings().assign(t=np.arange(240)), {"time": "t", "target": "y", "past": "x"}
    return frame, Run(
        data=data, horizon=2, predict="direction", season=7, forecasters={"r": "ridge"}
    )


def asking():
    """Two hourly series in a zone, of which one holds small counts."""
    times = pd.date_range("2024-03-01", periods=240, freq="h", tz="Asia/Kolkata")
    counts = readings().assign(s="counts", y=np.random.default_rng(0).poisson(2, 240))
    frame = pd.concat([counts.assign(t=times), readings().assign(s="wave", t=times)])
    return frame, Run(
        data={"time": "t", "series": "s", "target": "y"},
        horizon=3,
        forecasters={"r": "ridge"},
        levels=[80],
        quantiles=[0.25, 0.75, 0.95],
        questions={TAG: {"total": 3}, "high_4": {"above": 4}},
        metrics=["mae", "coverage", "brier"],
    )


def present():
    frame = readings().assign(t=np.arange(240) / 2, x=lambda frame: 2 * frame["y"], flat=1.0)
    data = {"time": "t", "target": "y", "past": ["x", "flat"]}
    return frame, Run(data=data, horizon=0, forecasters={"r": "ridge"})


def named():
    parts = [readings(seed=seed).assign(s=name) for seed, name in enumerate([TAG, "=1+1", "007"])]
    frame = pd.concat(parts).rename(columns={"y": LINK, "x": TAG})
    data = {"time": "t", "series": "s", "target": LINK, "past": TAG}
    return frame, Run(data=data, horizon=2, forecasters={TAG: "ridge", "007": "ridge"})


def noise():
    frame = readings().assign(y=np.random.default_rng(0).normal(50, 1, 240))
    return frame, Run(data={"time": "t", "target": "y"}, horizon=1, forecasters={})


def stood_in():
    frame = pd.concat([readings().assign(s="low"), readings().assign(s="high", y=500.0)])
    data = {"time": "t", "series": "s", "target": "y"}
    return frame, Run(data=data, horizon=2, forecasters={"picky": "picky"})


def thousand():
    times = pd.date_range("2024-01-01", periods=30)
    values = np.random.default_rng(0).normal(size=30_000)
    frame = pd.DataFrame({"s": np.arange(1000).repeat(30), "t": np.tile(times, 1000), "y": values})
    data = {"time": "t", "series": "s", "target": "y"}
    return frame, Run(data=data, horizon=4, backtest={"test": 4}, forecasters={})


def shops():
    """Twelve series and their totals, where the size of a series grows with its number."""
    parts = [
        readings(120, n).assign(
            shop=["north", TAG][n % 2], item=f"{n:03d}", y=lambda frame, n=n: (n + 1) * frame["y"]
        )
        for n in range(12)
    ]
    data = {"time": "t", "series": ["shop", "item"], "target": "y", "totals": [[], ["shop"]]}
    return pd.concat(parts), Run(data=data, horizon=3, forecasters={"r": "ridge"})


def scheduled():
    frame = readings(720).assign(t=pd.date_range("2024-01-01", periods=720, freq="h"))
    features = [{"name": "lags", "steps": [35]}, {"name": "spline", "column": "x"}, "calendar"]
    return frame, Run(
        data={"time": "t", "target": "y", "past": "x"},
        horizon=4,
        gap=14,
        issue="10:00",
        forecasters={"r": {"model": "ridge", "features": features, "train": 500}},
        questions={"sum": {"total": 2}},
    )


def two_targets():
    frame = readings().rename(columns={"x": TAG})
    data = {"time": "t", "target": ["y", TAG]}
    return frame, Run(data=data, horizon=2, forecasters={"r": "ridge"}, levels=[80])


def million():
    values = np.random.default_rng(0).normal(size=1_000_000)
    values[[123_456, 987_654]] = 50, -50
    frame = pd.DataFrame({"t": np.arange(len(values)), "y": values})
    return frame, Run(data={"time": "t", "target": "y"}, horizon=2, forecasters={})


@pytest.fixture(scope="session")
def case():
    """Gives a run's result and its best forecaster's forecast, by the name of its function.

    These are the arguments of `render`, so a run with questions adds no verdict and the answers.
    """
    registry = Registry()
    for plugin in (Curved, Broken, Picky, Paper):
        registry.add(plugin.__name__.lower(), plugin)

    @functools.cache
    def run(name):
        frame, run = globals()[name]()
        study = prequent.Study(run, frame, registry=registry, workers=1)
        try:
            result = study.backtest()
        except IncompleteError as error:
            result = error.result
        fitted = study.fit(result.best)
        answers = (None, fitted.answers()) if run.questions else ()
        return result, fitted.forecast(), *answers

    return run
