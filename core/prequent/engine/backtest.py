"""Backtesting all of a run's forecasters side by side."""

import itertools
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from prequent.contracts.context import Context
from prequent.contracts.metric import Outcomes, Score
from prequent.contracts.model import Member
from prequent.engine.journal import Journal
from prequent.engine.tallies import Tally
from prequent.errors import CancelledError, PluginError, reason
from prequent.events import Finished, Progress
from prequent.spec.forecaster import Forecaster


class Tried(NamedTuple):
    """A forecaster's backtest with one seed."""

    outcomes: Outcomes
    scores: Mapping[str, Score]
    tally: Tally | None = None
    """Of all partitions, where the outcomes are of only a few series."""


class Ground(Protocol):
    """A table with its folds."""

    def count_jobs(self, spec: Forecaster, context: Context) -> int: ...

    def attempt(
        self, spec: Forecaster, context: Context, on_job: Callable[[int], None], fits: bool
    ) -> tuple[Tried, Member]:
        """The arguments are as for `drive`."""


@dataclass(frozen=True)
class Scored:
    outcomes: Outcomes
    scores: Mapping[str, Score]
    tally: Tally | None
    member: Member
    seconds: float
    repeats: Sequence[Tried]
    """With each later seed, if it uses randomness."""


def backtest_all(
    specs: Mapping[str, Forecaster],
    ground: Ground,
    context: Context,
    journal: Journal,
    later_seeds: Sequence[int] = (),
) -> dict[str, Scored | Exception]:
    """Each forecaster's scores, or what stopped it. One's failure leaves the others running."""
    ended: dict[str, Scored | Exception] = {}

    def backtest(name: str) -> None:
        started, done = time.perf_counter(), itertools.count(1)
        own = replace(context, forecaster=name)

        def scored(own: Context, fits: bool = True) -> tuple[Tried, Member]:
            def on_job(total: int) -> None:
                repeats = len(later_seeds) * (name in journal.random)
                journal(Progress(name, next(done), total * (1 + repeats)))

            return ground.attempt(specs[name], own, on_job, fits)

        def repeat(seed: int) -> Tried:
            try:
                return scored(replace(own.muted(), seeded=seed), fits=False)[0]
            except PluginError as error:
                raise PluginError(f"With the seed {seed}: {error}") from error

        try:
            tried, member = scored(own)
            repeats = context.map(repeat, later_seeds if name in journal.random else ())
        except (Exception, SystemExit) as fault:
            ended[name] = error = (
                fault if isinstance(fault, Exception) else PluginError(reason(fault))
            )
            journal(Finished(name, time.perf_counter() - started, reason(error)))
            return
        journal.sum_up(name)
        seconds = time.perf_counter() - started
        ended[name] = Scored(*tried, member, seconds, repeats)
        journal(Finished(name, seconds, None))

    for name, spec in specs.items():
        journal(Progress(name, 0, ground.count_jobs(spec, context)))
    context.workers.until_cancelled(lambda: context.map(backtest, specs))
    return {name: ended.get(name, CancelledError("The run was cancelled.")) for name in specs}
