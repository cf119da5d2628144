"""Backtesting one forecaster on every partition, and adding up what they find."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from prequent.arrays import Floats, Ints
from prequent.contracts.context import Context
from prequent.contracts.forecast import Forecast
from prequent.contracts.histories import Histories
from prequent.contracts.metric import Metric, Outcomes
from prequent.contracts.model import Member
from prequent.contracts.plugin import State
from prequent.discovery.part import Part
from prequent.engine.backtest import Tried
from prequent.engine.distribution import asking, interval_of
from prequent.engine.driver import concluded
from prequent.engine.folds import Cohort, issued, origins_of
from prequent.engine.tallies import Counted, Partitioned, Tally
from prequent.errors import Failure
from prequent.events import Epoch
from prequent.lazy import lazy
from prequent.panel import Panel, ranges
from prequent.partitioned.files import check_written, written
from prequent.partitioned.lessons import Lesson, added, keyed, passes, taught
from prequent.partitioned.merging import merged_scores, tallied
from prequent.partitioned.outline import Load, Outline
from prequent.partitioned.plan import Plan, Schedule
from prequent.partitioned.spreading import spread
from prequent.spec.forecaster import Forecaster
from prequent.spec.run import Run
from prequent.stages.build import build
from prequent.stages.stage import having
from prequent.tables import answer_table, forecast_tables, series_table, with_columns


class _Found(NamedTuple):
    """In one partition."""

    metrics: list[State]
    tally: Tally
    failure: Failure | None


@dataclass(frozen=True, eq=False)
class _Job:
    """Forecasts a partition, writes its tables and sums it up."""

    schedule: Schedule
    moments: Floats | None
    """The times by which losses are summed. None: they are not."""
    metrics: Sequence[Part[Metric]]
    lookahead: bool
    seeds: bool
    folder: Path

    def laid(self, item: tuple[Load, Ints]) -> tuple[Panel, list[Cohort]]:
        panel = self.schedule.panel(item[0])
        return panel, self.schedule.cohorts(panel, item[1])

    def run(self, lesson: Lesson, item: tuple[Load, Ints], context: Context) -> _Found | None:
        if (item[1] < 0).all():
            return None
        panel, cohorts = self.laid(item)
        flat = context.telling(lambda event: not isinstance(event, Epoch))
        outcomes, _, failure = _forecast(lesson, panel, cohorts, flat)
        origins, name, task = np.sort(origins_of(cohorts)), context.forecaster, context.task
        about = (name, panel, origins, outcomes, task, self.lookahead)
        tables = {
            "backtest": forecast_tables(*about),
            "series_scores": [series_table(name, panel, outcomes, self.metrics, self.lookahead)],
            "backtest_answers": [answer_table(*about)] if task.questions else [],
        }
        seed = {"seed": context.seeded} if self.seeds else {}
        files = {
            key: written((with_columns(table, **seed) for table in each), self.folder)
            for key, each in tables.items()
        }
        tally = Tally(*self._losses(outcomes, panel.instants[origins]), Counted.of(outcomes), files)
        return _Found([tallied(each, outcomes) for each in self.metrics], tally, failure)

    def _losses(self, outcomes: Outcomes, times: Floats) -> tuple[Floats, Ints]:
        with (metric := self.metrics[0]).blamed():
            losses = metric.plugin.loss(outcomes) * metric.plugin.loss_unit(outcomes)
        real = np.isfinite(losses)
        losses = np.where(real, losses, 0)
        if self.moments is None:
            return losses, real.astype(np.int8)
        rows, size = self.moments.searchsorted(times), len(self.moments)
        sums, counts = (
            np.column_stack([np.bincount(rows, step, size) for step in each.T])
            for each in (losses, real)
        )
        return sums.astype(np.float64), counts.astype(np.int64)


@dataclass(frozen=True, eq=False)
class Backtesting:
    run: Run
    outline: Outline
    plan: Plan
    metrics: Sequence[Part[Metric]]
    folder: Path

    @lazy
    def shown(self) -> tuple[Panel, list[Cohort]]:
        panel = issued(self.outline.shown, self.run.issue)
        return panel, self.plan.cohorts(self.outline, panel)

    def count_jobs(self, spec: Forecaster, context: Context) -> int:
        return len(self.outline.loads) * passes(spec, context)

    def attempt(
        self, spec: Forecaster, context: Context, on_job: Callable[[int], None], fits: bool
    ) -> tuple[Tried, Member]:
        """The scores are of all series. The outcomes and the fit are of those that are shown."""
        outline, plan, run = self.outline, self.plan, self.run
        task = asking(interval_of(spec, context.task, context.registry), context.task)
        context, moments = replace(context, task=task), None if self._apart else plan.moments
        marks = (bool(spec.lookahead), bool(run.seeds))
        job = _Job(plan.schedule, moments, self.metrics, *marks, self.folder)
        items = list(zip(outline.loads, outline.by_partition(plan.labels), strict=True))
        done = partial(on_job, self.count_jobs(spec, context))
        sample = issued(outline.sample, run.issue)
        cohorts = plan.cohorts(outline, sample)
        lesson = taught(
            spec, outline, sample, cohorts, job.laid, items, job.schedule, context, done
        )
        plugins = (build(spec, task, context.registry), lesson.interval)
        keys = keyed(_Job, (job, spec, plugins, context.forecaster), outline, context)
        self.folder.mkdir(parents=True, exist_ok=True)
        metrics, tally = self._gathered(partial(job.run, lesson), items, keys, context, done)
        curves = replace(context.telling(lambda event: isinstance(event, Epoch)), sample=None)
        outcomes, member, _ = _forecast(lesson, *self.shown, curves)
        scores = merged_scores(self.metrics, metrics, outcomes)
        check_written(chain(*tally.files.values()))
        return Tried(outcomes, scores, tally), member

    def whole(self) -> Partitioned:
        outline, counts = self.outline, self.plan.counts
        sizes = (len(outline.loads), len(counts), int(np.count_nonzero(counts)), int(counts.sum()))
        if self._apart:
            places = ranges(np.zeros_like(counts), counts).astype(np.float64)
            owners = np.repeat(np.arange(len(counts)), counts)
            return Partitioned(*sizes, places, owners, None, outline.digest)
        # Series that are stamped at different times interleave, so that a step takes several ticks.
        (panel, cohorts), tick = self.shown, outline.ticks.searchsorted
        origins = origins_of(cohorts)
        pace = np.mean(tick(panel.instants[origins + 1]) - tick(panel.instants[origins]))
        ticks = tick(self.plan.moments)
        return Partitioned(*sizes, (ticks - ticks[0]) / pace, None, self.plan.sizes, outline.digest)

    @property
    def _apart(self) -> bool:
        """Whether the verdict needs each series' losses."""
        return bool(self.run.data.independent)

    def _gathered(
        self,
        work: Callable[[tuple[Load, Ints], Context], _Found | None],
        items: Sequence[tuple[Load, Ints]],
        keys: Sequence[Any],
        context: Context,
        on_job: Callable[[], None],
    ) -> tuple[list[list[State]], Tally]:
        """Each partition's metrics, and one tally. Losses by time are added up as they come."""
        metrics: list[list[State]] = []
        tallies: list[Tally] = []
        failures: list[Failure | None] = []

        def take(found: _Found | None) -> None:
            if found:
                metrics.append(found.metrics)
                failures.append(found.failure)
                tallies.append(found.tally)
                if not self._apart:
                    tallies[:] = [self._summed(tallies)]

        spread(context, work, items, keys, on_job, take)
        if all(failures):
            raise next(filter(None, failures))
        return metrics, self._summed(tallies)

    def _summed(self, tallies: Sequence[Tally]) -> Tally:
        losses, counts, counted, files = zip(*tallies, strict=True)
        join: Any = np.concatenate if self._apart else sum
        return Tally(
            join(losses),
            join(counts),
            Counted._make(map(sum, zip(*counted, strict=True))),
            {key: [path for each in files for path in each[key]] for key in files[0]},
        )


def _forecast(
    lesson: Lesson, panel: Panel, cohorts: Sequence[Cohort], context: Context
) -> tuple[Outcomes, Member, Failure | None]:
    """The outcomes, the first fit of the last cohort that is here, and why all failed, if so."""
    forecasts: list[Forecast] = []
    for fits, cohort in zip(lesson.fits, cohorts, strict=True):
        for fit, fold in zip(fits, cohort, strict=True):
            if len(fold.origins):
                member = having(fit, owns) if (owns := added(fit, panel, fold, context)) else fit
                forecasts.append(member.forecast(Histories.at(panel, fold.origins, context)))
                forecasts[-1].announce(context)
                if fold is cohort[0]:
                    first = member
    outcomes = concluded(forecasts, panel, cohorts, context, lesson.interval, lesson.calibrations)
    failures = [each.failure for each in forecasts]
    return outcomes, first, failures[-1] if all(failures) else None
