"""Made-up data, and short ways to run on it."""

import numpy as np
import pandas as pd

import prequent

TINY_NETWORK = {"hidden": 8, "epochs": 2}
MODELS = {
    "naive": "naive",
    "seasonal_naive": "seasonal_naive",
    "ridge": "ridge",
    "sklearn": {"name": "sklearn", "estimator": "RandomForestRegressor", "n_estimators": 5},
    "xgboost": {"name": "xgboost", "n_estimators": 20},
    "svm": "svm",
    "arima": {"name": "arima", "order": [2, 1, 1]},
    "ets": "ets",
    "theta": "theta",
    "croston": {"name": "croston", "corrected": False},
    "tsb": "tsb",
    "imapa": "imapa",
    **{
        name: {"name": name, **TINY_NETWORK}
        for name in ("lstm", "attention", "lstm_attention_r", "mlp")
    },
    "ensemble": {"name": "ensemble", "members": ["ridge", "theta"], "combine": "weights"},
    "auto": "auto",
}
"""Built-in models, with options that make them quick."""
EVERY_MODEL = MODELS | {
    "stepwise": {"name": "stepwise", "networks": 1},
    "gru": {"name": "gru", **TINY_NETWORK, "bidirectional": True},
    "tcn": {"name": "tcn", **TINY_NETWORK},
    "dlinear": {"name": "dlinear", "epochs": 2},
}
"""With the networks that differ from those only in their layers, each of which takes compiling."""


def daily(values, start="2020-01-01", **columns):
    return pd.DataFrame({"t": pd.date_range(start, periods=len(values)), "y": values, **columns})


def weekly_wave(length=200, seed=0, level=20.0):
    """A weekly cycle on a drifting level, with noise."""
    random = np.random.default_rng(seed)
    drift = random.normal(0, 0.2, length).cumsum()
    return (
        level
        + drift
        + 3 * np.sin(np.arange(length) * 2 * np.pi / 7)
        + random.normal(0, 0.3, length)
    )


def random_walk(length, seed=0):
    return 100 + np.random.default_rng(seed).normal(size=length).cumsum()


def panel(**frames):
    return pd.concat([frame.assign(s=name) for name, frame in frames.items()], ignore_index=True)


def run_of(forecaster="ridge", horizon=3, data=None, **keys):
    """A run on the columns `t` and `y`. A single forecaster is called `f`."""
    keys.setdefault("forecasters", {"f": forecaster})
    return prequent.Run(data={"time": "t", "target": "y", **(data or {})}, horizon=horizon, **keys)


def live(frame, forecaster="ridge", **keys):
    """The forecast values past the end of a frame."""
    return prequent.fit(run_of(forecaster, **keys), frame).forecast()["forecast"].to_numpy()


def notes(result):
    return " ".join(note.text for note in result.notes)


def registry_with(**plugins):
    registry = prequent.Registry()
    for name, plugin in plugins.items():
        registry.add(name, plugin)
    return registry


def load(data, horizon, registry, frame=None, layout=None):
    """What the built-in loader makes of a table."""
    request = prequent.Request(data, horizon, registry, frame, layout)
    return registry.build(prequent.Loader, "table").load(request)


def read(data, registry, frame=None):
    return prequent.read(prequent.Run(data=data, horizon=1), frame, registry)
