"""The one way in which a forecaster is run: tune, then jobs, then intervals.

A backtest, an inner backtest and the fit for a live forecast differ only in their folds.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from prequent.arrays import Ints
from prequent.contracts.context import Context
from prequent.contracts.forecast import Forecast
from prequent.contracts.histories import Histories
from prequent.contracts.interval import Interval
from prequent.contracts.metric import Outcomes
from prequent.contracts.model import Member
from prequent.contracts.plugin import State
from prequent.discovery.part import Part
from prequent.engine.folds import Cohort, Fold, last_steps, origins_of
from prequent.engine.intervals import bounded
from prequent.engine.jobs import jobs
from prequent.engine.scoring import truth
from prequent.engine.tuning import tuned_by_cohort
from prequent.errors import Failure
from prequent.events import Epoch, Event
from prequent.panel import Panel
from prequent.spec.forecaster import Forecaster
from prequent.spec.run import baseline
from prequent.stages.build import build
from prequent.stages.series import OrNaive, Pooled


def drive(
    spec: Forecaster,
    panel: Panel,
    cohorts: Sequence[Cohort],
    context: Context,
    interval: Part[Interval] | None = None,
    on_fold: Callable[[], None] = lambda: None,
    actual: Outcomes | None = None,
) -> tuple[Outcomes, Member, State]:
    """The outcomes at the folds' origins, and the last cohort's first fit and interval's state.

    Series that fail get the naive forecast. If all do, the forecaster has failed. `actual` is the
    truth at those origins, where several forecasters can share it.
    """
    specs = tuned_by_cohort(spec, panel, cohorts, context, inner_backtest)
    models = [build(each, context.task, context.registry) for each in specs]
    folds = [(each, fold) for each, cohort in zip(models, cohorts, strict=True) for fold in cohort]
    kept: list[Member] = []

    def run(item: tuple[Pooled, Fold]) -> tuple[Forecast, Failure | None]:
        model, fold = item
        shown = fold is cohorts[-1][0]
        own = context if shown else replace(context, emit=partial(_but_curves, context))
        member, forecast, failure = _run_fold(model, panel, fold, own)
        if failure and len(panel.names) == 1:
            raise failure
        kept.extend([member] * shown)
        forecast.announce(context)
        on_fold()
        return forecast, failure

    def calibrate(place: int) -> State:
        assert interval is not None
        training = panel.cut(cohorts[place][0].pooled)

        def backtest(test: Ints) -> Outcomes:
            return inner_backtest(specs[place], training, last_steps(training, test), context)

        histories = Histories.first(training, training.lengths, context)
        with interval.blamed():
            return interval.plugin.fit(histories, backtest, context)

    ran, states = context.workers.both(
        lambda: context.map(run, folds),
        lambda: context.map(calibrate, range(len(cohorts) if interval else 0)),
    )
    failures = [failure for _, failure in ran if failure]
    if len(failures) == len(ran):
        raise failures[-1]
    forecast, origins = Forecast.joined([each for each, _ in ran]), origins_of(cohorts)
    order = np.argsort(origins) if len(folds) > 1 else slice(None)
    histories = Histories.at(panel, origins[order], context)
    outcomes = replace(
        actual or truth(panel, histories.origins, context.task),
        forecast=forecast.point[order],
        fallback=forecast.failed[order],
    )
    if interval and len(origins):
        groups = [panel.series_of(cohort[0].origins) for cohort in cohorts]
        outcomes = bounded(interval, zip(states, groups, strict=True), histories, outcomes)
    return outcomes, kept[0], states[-1] if states else None


def inner_backtest(
    spec: Forecaster, panel: Panel, cohorts: Sequence[Cohort], context: Context
) -> Outcomes:
    """A backtest that is a means to an end, and so reports nothing."""
    return drive(spec, panel, cohorts, context.muted())[0]


def _run_fold(
    model: Pooled, panel: Panel, fold: Fold, context: Context
) -> tuple[Member, Forecast, Failure | None]:
    """The fit, its forecast, and why the fold came to nothing, if it did."""
    task, quiet = context.task, context.muted()
    pooled = Histories.first(panel, fold.pooled, quiet)
    naive = build(baseline("naive"), task, context.registry).fit(pooled, quiet)[None]
    if not isinstance(naive, Member):
        raise naive
    whole = OrNaive(inner=model, naive=naive, task=task)
    done = context.map(lambda job: job.run(panel, context), jobs(whole, panel, fold))
    members = {name: member for each in done for name, member in each.members.items()}
    if parts := [each.forecast for each in done if each.forecast]:
        forecast = Forecast.joined(parts)
        return Member(whole, members), forecast, forecast.failure
    failures = [each for each in members.values() if not isinstance(each, Member)]
    failure = failures[0] if len(failures) == len(members) else None
    return Member(whole, members), Forecast(np.empty((0, len(task.steps)))), failure


def _but_curves(context: Context, event: Event) -> None:
    """For refits, whose loss curves would be drawn over the first fit's."""
    if not isinstance(event, Epoch):
        context.emit(event)
