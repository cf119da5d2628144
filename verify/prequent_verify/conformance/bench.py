"""A small real run around the plugin under test, on made-up data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from prequent import (
    Context,
    Examples,
    Floats,
    Forecast,
    IncompleteError,
    InputError,
    Note,
    Registry,
    Result,
    Run,
    State,
    Study,
    WindowModel,
    Windows,
)
from prequent_verify.conformance.check import Breach, require
from prequent_verify.conformance.subject import SPACE, Subject

CHECKED = "checked"
"""The forecaster that the plugin is part of."""
HORIZON = 3
GAP = 2
TEST = 12
SERIES = ("a", "b")
QUANTILES = (0.2, 0.5, 0.8)

_LINEAR = "conformance-linear"
_AS_GIVEN = "conformance-as-given"
_LENGTHS = (96, 3000)
_TASKS: tuple[dict[str, Any], ...] = (
    {},
    {"levels": [80]},
    {"predict": "direction"},
    {"horizon": 0},
    {"quantiles": QUANTILES},
    {"quantiles": QUANTILES, "questions": {"sum": {"total": 2}, "high": {"above": 24}}},
)


class _Linear(WindowModel):
    """Stands beside plugins of other kinds. Every input shows in its forecasts."""

    def fit(self, examples: Examples, context: Context) -> State:
        windows, targets = examples.gather()
        inputs = windows.flat
        weights = np.linalg.solve(inputs.T @ inputs + np.eye(inputs.shape[1]), inputs.T @ targets)
        wanted = context.task.probabilities if context.task.own_quantiles else ()
        return weights, np.quantile(targets - inputs @ weights, wanted)

    def predict(self, state: State, windows: Windows) -> Floats | Forecast:
        weights, distances = state
        point: Floats = windows.flat @ weights
        return Forecast(point, quantiles=point[:, :, None] + distances) if len(distances) else point


@dataclass(frozen=True)
class Bench:
    subject: Subject
    length: int
    past: tuple[str, ...]
    known: tuple[str, ...]
    keys: dict[str, Any]
    """Of the run file."""
    interval: str | None = None
    """The forecaster's interval method, in place of the default."""

    @classmethod
    def accepted_by(cls, subject: Subject) -> "Bench":
        """The first task that the plugin does not refuse, already run."""
        subject.registry.add(_LINEAR, _Linear)
        refusals = []
        for bench in cls._candidates(subject):
            try:
                _ = bench.result
            except InputError as error:
                refusals.append(error.problem)
            else:
                return bench
        raise Breach(f"It refused every task that it was offered, the first with: {refusals[0]}")

    @classmethod
    def _candidates(cls, subject: Subject) -> Iterator["Bench"]:
        for length, keys, past, known in product(_LENGTHS, _TASKS, (("x", "z"), ()), (("k",), ())):
            yield cls(subject, length, past, known, keys)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Two positive daily series with a trend, a weekly season, noise, gaps and a spike."""
        random, step = np.random.default_rng(0), np.arange(self.length)
        frames = []
        for place, name in enumerate(SERIES):
            x, z, k, noise = random.normal(size=(4, self.length))
            y = 20 + 10 * place + 3 * step / self.length + 2 * np.sin(step * 2 * np.pi / 7)
            y += 0.5 * np.roll(x, 1) + 0.5 * k + 0.3 * noise
            y[[30, 31, -TEST + 2]] = np.nan
            y[-3] += 12
            columns = {"y": y, "x": 5 + x, "z": 5 + x + z, "k": k}
            time = pd.date_range("2020-01-01", periods=self.length)
            frames.append(pd.DataFrame({"series": name, "time": time, **columns}))
        return pd.concat(frames, ignore_index=True)

    @cached_property
    def result(self) -> Result:
        return self.backtest(self.frame)

    def as_of(self, origin: pd.Timestamp) -> pd.DataFrame:
        """The data as a live forecast has it: past the origin, only the `known` column."""
        ahead = pd.Timedelta(days=self.result.task.horizon)
        frame = self.frame[self.frame["time"] <= origin + ahead].copy()
        frame.loc[frame["time"] > origin, ["y", "x", "z"]] = np.nan
        return frame

    def changed(self, **keys: Any) -> "Bench":
        return replace(self, keys=self.keys | keys)

    def own_quantiles(self) -> "Bench":
        """The same task, with a model's own quantiles reported as they are."""
        # The caller's registry may allow no plugin but the one under test.
        self.subject.registry.add(_AS_GIVEN, Registry().load("interval", "model"))
        return replace(self.changed(quantiles=QUANTILES), interval=_AS_GIVEN)

    def study(self, frame: pd.DataFrame) -> Study:
        kind, spec = self.subject.kind, self.subject.spec
        parts: dict[str, dict[str, Any]] = {
            "model": {"model": spec},
            "transform": {"transforms": [spec]},
            "feature": {"features": [spec]},
            "decomposer": {"decomposer": spec},
            "strategy": {"strategy": spec},
            "interval": {"interval": spec},
            "tuner": {"tune": spec | {"space": SPACE, "folds": 1}},
        }
        inputs = {"past": self.past, "known": self.known}
        own: dict[str, dict[str, Any]] = {
            "loader": {"loader": spec},
            "reconciler": {"totals": [[]]},
        }
        interval = {"interval": self.interval} if self.interval else {}
        keys = {
            "data": {
                "time": "time",
                "series": "series",
                "target": "y",
                **inputs,
                **own.get(kind, {}),
            },
            "horizon": HORIZON,
            "backtest": {"test": TEST},
            "forecasters": {CHECKED: {"model": _LINEAR, **parts.get(kind, {}), **interval}},
            "metrics": [spec] if kind == "metric" else [],
            "observers": [spec] if kind == "observer" else [],
            "levels": [80] if kind == "interval" else [],
            "reconcile": spec if kind == "reconciler" else None,
        }
        return Study(Run(**keys | self.keys), frame, registry=self.subject.registry, workers=1)

    def backtest(self, frame: pd.DataFrame) -> Result:
        """A backtest in which the plugin made every forecast, or else the reason why not."""
        try:
            result = self.study(frame).backtest()
        except IncompleteError as error:
            raise error.__cause__ or error from None
        for each in result.fallbacks:
            problem = f"The series {each.series!r} fell back to the naive forecast: {each.reason}"
            require(each.forecaster != CHECKED, problem)
        self.require_heard(result.notes)
        return result

    def require_heard(self, notes: Sequence[Note]) -> None:
        """An observer's failure stops no run, and shows only in its notes."""
        for note in notes:
            require(
                not note.text.startswith(f"The observer {self.subject.spec['name']!r}"), note.text
            )
