"""Checks on whole runs, for any plugin that takes part in one."""

import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from prequent import Fallback, Fitted, Floats, InputError, PrequentError, load, read
from prequent_verify.conformance.bench import CHECKED, GAP, HORIZON, SERIES, TEST, Bench
from prequent_verify.conformance.check import Breach, require_close


def determinism(bench: Bench) -> str:
    first, second = bench.result, bench.backtest(bench.frame)
    problem = "Two runs with one seed gave different"
    require_close(_numbers(second.forecasts), _numbers(first.forecasts), f"{problem} forecasts")
    require_close(second.scores["value"], first.scores["value"], f"{problem} scores")
    return "Two runs with one seed agree."


def no_lookahead(bench: Bench) -> str:
    frame, before = bench.frame.copy(), bench.result
    cut = frame["time"].iloc[-TEST // 2]
    later = frame["time"] > cut
    frame.loc[later, ["y", "x", "z"]] = 3 * frame.loc[later, ["y", "x", "z"]] + 50
    changed, usual = (
        _numbers(table[(table["forecaster"] == CHECKED) & (table["origin"] <= cut)])
        for table in (bench.backtest(frame).forecasts, before.forecasts)
    )
    require_close(changed, usual, "A forecast changed with data from after its origin")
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


def gap(bench: Bench) -> str:
    try:
        _ = bench.changed(gap=GAP).result
    except InputError as error:
        return f"A gap is refused: {error.problem}"
    return f"It runs with a gap of {GAP} steps before the first one forecast."


def gives_quantiles(bench: Bench) -> bool:
    """Whether a model takes the run that asks for its own quantiles, well or badly."""
    try:
        _ = bench.result
    except InputError:
        return False
    except (Breach, PrequentError):
        pass
    return True


def own_quantiles(bench: Bench) -> str:
    live = Live(bench)
    determinism(bench)
    no_lookahead(bench)
    live.independent_rows()
    live.saving()
    constant_input(bench)
    return "Its quantiles repeat, ignore later data and other rows, and survive saving."


def same_from_table(bench: Bench) -> str:
    table = read(bench.result.run, bench.frame, bench.subject.registry)
    again, first = (_numbers(each.forecasts) for each in (bench.backtest(table), bench.result))
    require_close(again, first, "What `read` returned gave other forecasts than the data itself")
    return "What `read` returns gives the same forecasts, as the audit needs."


def observed_fit(bench: Bench) -> str:
    bench.require_heard(bench.study(bench.frame).fit(CHECKED).notes)
    return "It takes the events of a fit, which ends without scores."


@dataclass(frozen=True)
class Live:
    """Checks on the backtest's fit, made again as a live forecaster."""

    bench: Bench

    @cached_property
    def fitted(self) -> Fitted:
        frame = self.bench.frame
        return self.bench.study(frame[frame["time"] < frame["time"].iloc[-TEST]]).fit(CHECKED)

    def independent_rows(self) -> str:
        frame, table = self.bench.frame, self.bench.result.forecasts
        for series, back in zip(SERIES, (TEST, HORIZON + 1), strict=True):
            origin = frame["time"].iloc[-back]
            both = self.bench.as_of(origin)
            alone = both[both["series"] == series]
            row = (table["series"] == series) & (table["origin"] == origin)
            # An interval method's quantiles also depend on the errors that it has seen.
            columns = slice(None if self.bench.interval else 1)
            require_close(
                _forecast(self.fitted, alone)[:, columns],
                _numbers(table[row & (table["forecaster"] == CHECKED)])[:, columns],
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
    return _numbers(forecasts)


def _numbers(table: pd.DataFrame) -> Floats:
    """The forecasts, and beside them their bounds, quantiles and chances."""
    return table.filter(regex=r"^(forecast$|probability$|lo_|hi_|q\d)").to_numpy(float)
