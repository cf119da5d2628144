"""Checks on whole runs, for any plugin that takes part in one."""

import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from prequent import Fallback, Fitted, Floats, InputError, load
from prequent_verify.conformance.bench import CHECKED, HORIZON, SERIES, TEST, Bench
from prequent_verify.conformance.check import Breach, require_close


def determinism(bench: Bench) -> str:
    first, second = bench.result, bench.backtest(bench.frame)
    problem = "Two runs with one seed gave different"
    require_close(second.forecasts["forecast"], first.forecasts["forecast"], f"{problem} forecasts")
    require_close(second.scores["value"], first.scores["value"], f"{problem} scores")
    return "Two runs with one seed agree."


def no_lookahead(bench: Bench) -> str:
    frame, before = bench.frame.copy(), bench.result
    cut = frame["time"].iloc[-TEST // 2]
    later = frame["time"] > cut
    frame.loc[later, ["y", "x", "z"]] = 3 * frame.loc[later, ["y", "x", "z"]] + 50
    earlier = (before.origins["origin"] <= cut).to_numpy()
    require_close(
        bench.backtest(frame).outcomes[CHECKED].forecast[earlier],
        before.outcomes[CHECKED].forecast[earlier],
        "A forecast changed with data from after its origin",
    )
    return "Changing later data changes no earlier forecast."


def constant_input(bench: Bench) -> str:
    frame = bench.frame.copy()
    frame[["y", "x", "z", "k"]] = frame[["y", "x", "z", "k"]] * 0 + 5
    bench.backtest(frame)
    return "It runs on data that never changes."


def short_input(bench: Bench) -> str:
    try:
        bench.changed(backtest={"test": HORIZON}).backtest(bench.frame.head(2 * HORIZON + 2))
    except InputError as error:
        return f"A short series is refused: {error.problem}"
    return f"It runs on a training span of {HORIZON + 2} steps."


@dataclass(frozen=True)
class Live:
    """Checks on the backtest's fit, made again as a live forecaster."""

    bench: Bench

    @cached_property
    def fitted(self) -> Fitted:
        frame = self.bench.frame
        return self.bench.study(frame[frame["time"] < frame["time"].iloc[-TEST]]).fit(CHECKED)

    def independent_rows(self) -> str:
        frame, result = self.bench.frame, self.bench.result
        for series, back in zip(SERIES, (TEST, HORIZON + 1), strict=True):
            origin = frame["time"].iloc[-back]
            both = self.bench.as_of(origin)
            alone = both[both["series"] == series]
            row = (result.origins["series"] == series) & (result.origins["origin"] == origin)
            require_close(
                _forecast(self.fitted, alone),
                result.outcomes[CHECKED].forecast[row.to_numpy()].ravel(),
                "A forecast made alone differs from the same one made in a batch",
            )
        return "A forecast is the same alone as in a batch."

    def saving(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.prequent")
            self.fitted.save(path)
            loaded = load(path, self.bench.subject.registry)
        frame = self.bench.as_of(self.bench.frame["time"].iloc[-HORIZON - 1])
        require_close(
            _forecast(loaded, frame),
            _forecast(self.fitted, frame),
            "The loaded forecaster differs from the one that was saved",
        )
        return "A loaded forecaster gives the forecasts it gave before saving."


def _forecast(fitted: Fitted, frame: pd.DataFrame) -> Floats:
    events: list[object] = []
    forecasts = fitted.forecast(frame, on_event=events.append)
    for event in events:
        if isinstance(event, Fallback):
            raise Breach(f"A live forecast fell back to the naive one: {event.reason}")
    return np.asarray(forecasts["forecast"], dtype=float)
