"""Backtesting all of a run's forecasters side by side."""

import itertools
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from prequent.contracts.context import Context
from prequent.contracts.metric import Metric, Outcomes, Score
from prequent.contracts.model import Member
from prequent.contracts.reconciler import Reconciler
from prequent.discovery.part import Part
from prequent.engine.driver import drive
from prequent.engine.folds import Cohort
from prequent.engine.journal import Journal
from prequent.engine.scoring import all_scores
from prequent.errors import CancelledError, PluginError, reason
from prequent.events import Finished, Progress
from prequent.panel import Panel
from prequent.spec.forecaster import Forecaster


@dataclass(frozen=True)
class Scored:
    outcomes: Outcomes
    scores: Mapping[str, Score]
    member: Member
    seconds: float


def backtest_all(
    specs: Mapping[str, Forecaster],
    panel: Panel,
    cohorts: Sequence[Cohort],
    actual: Outcomes,
    metrics: Sequence[Part[Metric]],
    context: Context,
    journal: Journal,
    reconciler: Part[Reconciler] | None,
) -> dict[str, Scored | Exception]:
    """Each forecaster's scores, or what stopped it. One's failure leaves the others running."""
    ended: dict[str, Scored | Exception] = {}
    total = sum(map(len, cohorts))

    def backtest(name: str) -> None:
        own, started, done = (
            replace(context, forecaster=name),
            time.perf_counter(),
            itertools.count(1),
        )
        try:
            outcomes, member, *_ = drive(
                specs[name],
                panel,
                cohorts,
                own,
                True,
                lambda: journal(Progress(name, next(done), total)),
                actual,
                reconciler,
            )
            scores = all_scores(metrics, outcomes)
        except (Exception, SystemExit) as fault:
            ended[name] = error = (
                fault if isinstance(fault, Exception) else PluginError(reason(fault))
            )
            journal(Finished(name, time.perf_counter() - started, reason(error)))
            return
        journal.sum_up(name)
        seconds = time.perf_counter() - started
        ended[name] = Scored(outcomes, scores, member, seconds)
        journal(Finished(name, seconds, None))

    for name in specs:
        journal(Progress(name, 0, total))
    context.workers.until_cancelled(lambda: context.map(backtest, specs))
    return {name: ended.get(name, CancelledError("The run was cancelled.")) for name in specs}
