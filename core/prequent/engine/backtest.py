"""Backtesting all of a run's forecasters side by side."""

import itertools
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from prequent.contracts.context import Context
from prequent.contracts.metric import Metric, Outcomes, Score
from prequent.contracts.model import Member
from prequent.contracts.reconciler import Reconciler
from prequent.discovery.part import Part
from prequent.engine.driver import drive
from prequent.engine.folds import Cohort
from prequent.engine.jobs import count_jobs
from prequent.engine.journal import Journal
from prequent.engine.scoring import all_scores
from prequent.errors import CancelledError, PluginError, reason
from prequent.events import Finished, Progress
from prequent.panel import Panel
from prequent.spec.forecaster import Forecaster
from prequent.stages.build import build


class Tried(NamedTuple):
    """A forecaster's backtest with one seed."""

    outcomes: Outcomes
    scores: Mapping[str, Score]


@dataclass(frozen=True)
class Scored:
    outcomes: Outcomes
    scores: Mapping[str, Score]
    member: Member
    seconds: float
    repeats: Sequence[Tried]
    """With each later seed, if it uses randomness."""


def backtest_all(
    specs: Mapping[str, Forecaster],
    panel: Panel,
    cohorts: Sequence[Cohort],
    actual: Outcomes,
    metrics: Sequence[Part[Metric]],
    context: Context,
    journal: Journal,
    reconciler: Part[Reconciler] | None,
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

            outcomes, member, *_ = drive(
                specs[name], panel, cohorts, own, True, on_job, actual, reconciler, fits
            )
            return Tried(outcomes, all_scores(metrics, outcomes)), member

        def repeat(seed: int) -> Tried:
            try:
                return scored(replace(own.muted(), seeded=seed), fits=False)[0]
            except PluginError as error:
                raise PluginError(f"With the seed {seed}: {error}") from error

        try:
            (outcomes, scores), member = scored(own)
            repeats = context.map(repeat, later_seeds if name in journal.random else ())
        except (Exception, SystemExit) as fault:
            ended[name] = error = (
                fault if isinstance(fault, Exception) else PluginError(reason(fault))
            )
            journal(Finished(name, time.perf_counter() - started, reason(error)))
            return
        journal.sum_up(name)
        seconds = time.perf_counter() - started
        ended[name] = Scored(outcomes, scores, member, seconds, repeats)
        journal(Finished(name, seconds, None))

    for name, spec in specs.items():
        model = build(spec, context.task, context.registry)
        journal(Progress(name, 0, count_jobs(model, panel, itertools.chain(*cohorts))))
    context.workers.until_cancelled(lambda: context.map(backtest, specs))
    return {name: ended.get(name, CancelledError("The run was cancelled.")) for name in specs}
