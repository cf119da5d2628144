"""50 TPE trials of STL-XGBoost on five folds of 6,000 Peconic River steps, then one backtest.

The bare side repeats Prequent's trials on ready arrays, with XGBoost's own threads, and neither
decomposes nor proposes anything.
"""

import json
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import prequent
from measures import Measure, oxygen, timed, training_length

ROWS, WINDOW, FOLDS = 6000, 24, 5
STL = {"name": "stl", "period": 48, "span": 336}
SPACE = {
    "model.max_depth": {"low": 2, "high": 6},
    "model.n_estimators": {"low": 20, "high": 60},
    "model.learning_rate": {"low": 0.05, "high": 0.5},
}


def tuning_prequent():
    registry, decomposed = prequent.Registry(), []

    class Counted(registry.load("decomposer", "stl")):
        def decompose(self, windows, keep):
            decomposed.append(len(windows))
            return super().decompose(windows, keep)

    registry.add("stl", Counted)
    registry.load("model", "xgboost"), registry.load("tuner", "tpe")
    tune = {"name": "tpe", "trials": 50, "folds": FOLDS, "space": SPACE}
    forecaster = {
        "window": WINDOW,
        "decomposer": STL,
        "model": "xgboost",
        "level": True,
        "tune": tune,
    }
    run = prequent.Run(data={"target": "do_mgl"}, horizon=1, forecasters={"f": forecaster})
    frame = oxygen(ROWS).reset_index()
    result, seconds = timed(lambda: prequent.backtest(run, frame, registry=registry))
    Path("trials.json").write_text(json.dumps([trial.options for trial in result.trials]))
    each = sum(decomposed) / (ROWS - STL["span"])
    return Measure(seconds, f"MAE {result.score('f'):.4f}; {each:.2f} decompositions an origin")


def tuning_xgboost():
    from xgboost import XGBRegressor

    values = oxygen(ROWS).to_numpy()
    spans = sliding_window_view(values[:-1], STL["span"])
    parts = prequent.Registry().build(prequent.Decomposer, STL).decompose(spans, WINDOW)
    channels = np.dstack([spans[:, -WINDOW:], parts])
    last = channels[:, -1]
    inputs = np.hstack([(channels - last[:, None]).reshape(len(spans), -1), last]).astype(
        np.float32
    )
    targets = values[STL["span"] :] - last[:, 0]
    split = training_length(values)
    edges = np.linspace(split // 2, split, FOLDS + 1).astype(int) - STL["span"]
    written = json.loads(Path("trials.json").read_text())
    trials = [
        {key.removeprefix("model."): value for key, value in each.items()} for each in written
    ]

    def error(options, start, stop):
        model = XGBRegressor(**options).fit(inputs[:start], targets[:start])
        return np.abs(model.predict(inputs[start:stop]) - targets[start:stop]).mean()

    def search():
        best = min(
            trials, key=lambda each: sum(error(each, *edges[k : k + 2]) for k in range(FOLDS))
        )
        return error(best, edges[-1], None)

    mae, seconds = timed(search)
    return Measure(seconds, f"MAE {mae:.4f}")
