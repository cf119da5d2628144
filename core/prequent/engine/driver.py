"""The one way in which a forecaster is run: tune, jobs, reconcile, intervals.

A backtest, an inner backtest and the fit for a live forecast differ only in their folds.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from prequent.arrays import Ints
from prequent.contracts.context import Context
from prequent.contracts.forecast import Forecast
from prequent.contracts.histories import Histories
from prequent.contracts.interval import Interval
from prequent.contracts.metric import Outcomes
from prequent.contracts.model import Member
from prequent.contracts.plugin import State
from prequent.contracts.reconciler import Reconciler
from prequent.discovery.part import Part
from prequent.engine.coherence import Coherence
from prequent.engine.distribution import asking, beside, distributed, interval_of
from prequent.engine.folds import Cohort, Fold, last_origins, origins_of
from prequent.engine.jobs import Done, Job, Wanted, count_jobs, jobs
from prequent.engine.limits import Limits
from prequent.engine.scoring import truth, tuning_metric
from prequent.engine.tuning import tuned_by_cohort
from prequent.errors import Failure
from prequent.events import Drew, Epoch, Event
from prequent.panel import Panel
from prequent.spec.forecaster import Forecaster
from prequent.spec.run import baseline
from prequent.stages.build import build
from prequent.stages.series import OrNaive, Pooled


class Driven(NamedTuple):
    outcomes: Outcomes
    """At the folds' origins. The rest is of the last cohort's first fit."""
    member: Member
    calibration: State
    coherence: Coherence | None


def drive(
    spec: Forecaster,
    panel: Panel,
    cohorts: Sequence[Cohort],
    context: Context,
    calibrated: bool = False,
    on_job: Callable[[int], None] = lambda total: None,
    actual: Outcomes | None = None,
    reconciler: Part[Reconciler] | None = None,
    fits: Wanted = True,
) -> Driven:
    """Fit and forecast each fold.

    Only if `calibrated` does the interval method run. Series that fail get the naive forecast; if
    all do, the forecaster has failed. `actual` is the truth at those origins, where several
    forecasters can share it. `on_job` hears of each finished job, and how many there are. The
    member that is returned holds only the wanted `fits`.
    """
    interval = interval_of(spec, context.task, context.registry)
    context = replace(context, task=asking(interval, context.task))
    interval = interval if calibrated else None
    specs = tuned_by_cohort(spec, panel, cohorts, context, inner_backtest)
    models = [build(each, context.task, context.registry) for each in specs]
    folds = [(each, fold) for each, cohort in zip(models, cohorts, strict=True) for fold in cohort]
    kept: list[Member] = []
    finished = partial(on_job, sum(count_jobs(each, panel, [fold]) for each, fold in folds))

    def run(item: tuple[Pooled, Fold]) -> tuple[Forecast, Failure | None]:
        model, fold = item
        shown = fold is cohorts[-1][0]
        own = context if shown else context.telling(_but_curves)
        member, forecast, failure = run_fold(model, panel, fold, own, shown and fits, finished)
        if failure and len(panel.names) == 1:
            raise failure
        kept.extend([member] * shown)
        forecast.announce(context)
        return forecast, failure

    def calibrate(place: int) -> tuple[State, Coherence | None]:
        training = panel.cut(cohorts[place][0].pooled)
        return calibration(specs[place], training, context, interval, reconciler)

    ran, calibrations = context.workers.both(
        lambda: context.map(run, folds),
        lambda: context.map(calibrate, range(len(cohorts) if interval or reconciler else 0)),
    )
    failures = [failure for _, failure in ran if failure]
    if len(failures) == len(ran):
        raise failures[-1]
    states = [state for state, _ in calibrations]
    state, coherence = calibrations[-1] if calibrations else (None, None)
    forecasts = [each for each, _ in ran]
    outcomes = concluded(forecasts, panel, cohorts, context, interval, states, coherence, actual)
    return Driven(outcomes, kept[0], state, coherence)


def calibration(
    spec: Forecaster,
    training: Panel,
    context: Context,
    interval: Part[Interval] | None,
    reconciler: Part[Reconciler] | None,
) -> tuple[State, Coherence | None]:
    """What the interval method and the reconciler learn from backtests inside a training span."""
    # Their draws do not make the forecaster a random one.
    own = context.telling(lambda event: not isinstance(event, Drew))
    histories = Histories.first(training, training.lengths, own)

    @cache
    def rehearsed(origins: tuple[int, ...], stride: int, fits: int) -> tuple[Histories, Outcomes]:
        latest = last_origins(training, np.array(origins), stride, fits)
        outcomes = drive(spec, training, latest, context.muted(), fits=False).outcomes
        return Histories.at(training, np.sort(origins_of(latest)), own), outcomes

    def rehearse(origins: Ints, stride: int, fits: int) -> tuple[Histories, Outcomes]:
        tried, outcomes = rehearsed(tuple(origins), stride, fits)
        return tried, coherence.points(tried, outcomes) if coherence else outcomes

    coherence: Coherence | None = None
    if reconciler:
        coherence = Coherence.fit(reconciler, histories, rehearse)
    if interval is None:
        return None, coherence
    with interval.blamed():
        return interval.plugin.fit(histories, rehearse, own), coherence


def concluded(
    forecasts: Sequence[Forecast],
    panel: Panel,
    cohorts: Sequence[Cohort],
    context: Context,
    interval: Part[Interval] | None,
    states: Sequence[State],
    coherence: Coherence | None = None,
    actual: Outcomes | None = None,
) -> Outcomes:
    """From the folds' forecasts and each cohort's calibration to what is reported."""
    forecast, origins = Forecast.joined(forecasts), origins_of(cohorts)
    if len(forecasts) > 1:
        forecast, origins = forecast.select(np.argsort(origins)), np.sort(origins)
    histories = Histories.at(panel, origins, context)
    limits = Limits.of(panel, origins, context.task)
    outcomes = beside(actual or truth(panel, origins, context.task), forecast, context.task, limits)
    if coherence and len(origins):
        outcomes = coherence.points(histories, outcomes, limits)
    if interval and len(origins):
        groups = [panel.series_of(origins_of([cohort])) for cohort in cohorts]
        served = [each for each in zip(states, groups, strict=True) if len(each[1])]
        outcomes = distributed(interval, served, histories, outcomes, limits, None, coherence)
    return outcomes


def inner_backtest(
    spec: Forecaster, panel: Panel, cohorts: Sequence[Cohort], context: Context
) -> Outcomes:
    """A backtest that is a means to an end, and so reports nothing."""
    calibrated = tuning_metric(context).plugin.probabilistic
    return drive(spec, panel, cohorts, context.muted(), calibrated, fits=False)[0]


def or_naive(model: Pooled, panel: Panel, fold: Fold, context: Context) -> OrNaive:
    task, quiet = context.task, context.muted()
    pooled = Histories.first(panel, fold.pooled, quiet)
    naive = build(baseline("naive"), task, context.registry).fit(pooled, quiet)[None]
    if not isinstance(naive, Member):
        raise naive
    return OrNaive(inner=model, naive=naive, task=task)


def run_fold(
    model: Pooled,
    panel: Panel,
    fold: Fold,
    context: Context,
    fits: Wanted = True,
    finished: Callable[[], None] = lambda: None,
) -> tuple[Member, Forecast, Failure | None]:
    """The fit, its forecast, and why the fold came to nothing, if it did."""
    task, whole = context.task, or_naive(model, panel, fold, context)

    def run(job: Job) -> Done:
        done = job.run(panel, context)
        finished()
        return done

    done = context.map(run, jobs(whole, panel, fold, fits or not len(fold.origins)))
    members = {name: member for each in done for name, member in each.members.items()}
    if parts := [each.forecast for each in done if each.forecast]:
        forecast = Forecast.joined(parts)
        return Member(whole, members), forecast, forecast.failure
    failures = [each for each in members.values() if not isinstance(each, Member)]
    failure = failures[0] if len(failures) == len(members) else None
    return Member(whole, members), Forecast(np.empty((0, len(task.steps)))), failure


def _but_curves(event: Event) -> bool:
    """For refits, whose loss curves would be drawn over the first fit's."""
    return not isinstance(event, Epoch)
