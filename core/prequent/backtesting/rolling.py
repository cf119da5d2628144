"""Rolling one forecaster through folds, and the context that lets a model do so in turn."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from prequent.arrays import Floats, Ints, Mask
from prequent.backtesting.folds import Cohort, Fold, last_steps
from prequent.backtesting.tuning import tuned
from prequent.contracts.context import Context, Member
from prequent.contracts.metric import Outcomes
from prequent.contracts.plugin import Task
from prequent.data.panel import Panel
from prequent.discovery.registry import Registry
from prequent.errors import InputError, PluginError
from prequent.events import Epoch
from prequent.fitting.plan import Plan, member
from prequent.fitting.session import Session
from prequent.fitting.trained import Failure, Trained
from prequent.fitting.training import train, train_on_all
from prequent.windows.source import Source

Item = TypeVar("Item")
Value = TypeVar("Value")


@dataclass(frozen=True)
class Rolled:
    """One forecaster's `(n, steps)` forecasts, in the order of their origins."""

    origins: Ints
    forecasts: Floats
    fallback: Mask
    example: Trained
    """The first fit of the last cohort."""


def roll(
    session: Session,
    plans: Sequence[Plan],
    panel: Panel,
    cohorts: Sequence[Cohort],
    on_fold: Callable[[], None] | None = None,
) -> Rolled:
    """Fit and forecast fold by fold, with a plan for each cohort.

    Series that fail get the baseline. If all do, the forecaster has failed.
    """
    jobs = [(each, fold) for each, cohort in zip(plans, cohorts, strict=True) for fold in cohort]
    examples: list[Trained] = []

    def run(job: tuple[Plan, Fold]) -> tuple[Floats, Mask, Failure | None]:
        plan, fold = job
        example = fold is cohorts[-1][0]
        own = session if example else session.without_curves()
        trained, attempt = train(own, plan, panel, fold, make_context)
        failure = attempt.total_failure
        if failure and len(panel.names) == 1:
            raise failure
        if example:
            examples.append(trained)
        if on_fold:
            on_fold()
        lacking = np.isnan(attempt.forecasts[:, 0])
        return trained.completed(own, panel, fold.origins, attempt), lacking, failure

    parts, masks, failures = zip(*session.workers.map(run, jobs), strict=True)
    if all(failures):
        raise failures[-1]
    if len(jobs) == 1:
        return Rolled(jobs[0][1].origins, parts[0], masks[0], examples[0])
    origins = np.concatenate([fold.origins for _, fold in jobs])
    order = np.argsort(origins)
    forecasts, fallback = np.concatenate(parts)[order], np.concatenate(masks)[order]
    return Rolled(origins[order], forecasts, fallback, examples[0])


def settled(session: Session, plan: Plan, training: Panel) -> Plan:
    """The plan after tuning, if it asks for tuning."""
    return tuned(session, plan, training, inner_backtest) if plan.spec.tune else plan


def cohort_plans(
    session: Session, plan: Plan, panel: Panel, cohorts: Sequence[Cohort]
) -> list[Plan]:
    """Tune once for each cohort, on its first training span. Refits keep the options."""
    if not plan.spec.tune:
        return [plan] * len(cohorts)
    plans, failures = [], []
    for cohort in cohorts:
        try:
            plans.append(settled(session, plan, panel.cut(cohort[0].pooled)))
        except (InputError, PluginError) as failure:
            # The earliest cohort may have next to nothing to tune on, while the others have enough.
            failures.append(failure)
            plans.append(plan)
    if len(failures) == len(cohorts):
        raise failures[-1]
    for each in failures:
        session.note(f"Some series are forecast without tuning: {each}")
    return plans


def inner_backtest(
    session: Session, plan: Plan, panel: Panel, cohorts: Sequence[Cohort]
) -> Outcomes:
    """A backtest that is a means to an end, and so reports nothing."""
    quiet = session.muted()
    rolled = roll(quiet, cohort_plans(quiet, plan, panel, cohorts), panel, cohorts)
    actual = truth(panel, rolled.origins, plan.task)
    return replace(actual, forecast=rolled.forecasts, fallback=rolled.fallback)


def truth(panel: Panel, origins: Ints, task: Task) -> Outcomes:
    """What happened after each origin, as the outcomes of a perfect forecast."""
    actual = np.empty((len(origins), len(task.steps)))
    for column, step in enumerate(task.steps):
        actual[:, column] = panel.values[origins + step, 0]
    if task.predict == "direction":
        rose = actual > Source(panel).target.trailing(origins, 1)
        actual = np.where(np.isnan(actual), np.nan, rose)
    actual.flags.writeable = False
    series = panel.series_of(origins)
    stops = panel.ends
    tested, firsts = np.unique(series, return_index=True)
    stops[tested] = origins[firsts] + min(task.horizon, 1)
    training = [
        panel.values[start:stop, 0] for start, stop in zip(panel.starts, stops, strict=True)
    ]
    return Outcomes(actual, actual, series, panel.names, training, task.season)


@dataclass(frozen=True)
class _Context:
    session: Session
    training: Panel
    task: Task

    @property
    def seed(self) -> int:
        return self.session.seed

    @property
    def registry(self) -> Registry:
        return self.session.registry

    def map(self, work: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
        return self.session.workers.map(work, items)

    def cores(self, most: int) -> AbstractContextManager[int]:
        return self.session.workers.borrowing(most)

    def note(self, text: str) -> None:
        self.session.note(text)

    def epoch(self, epoch: int, loss: float, held_out: float | None = None) -> None:
        session = self.session
        held_out = None if held_out is None else float(held_out)
        session.emit(Epoch(session.forecaster, session.part, epoch, float(loss), held_out))

    def checkpoint(self) -> None:
        self.session.workers.checkpoint()

    def fit(self, forecaster: Mapping[str, Any]) -> Member:
        plan, training = self._plan(forecaster), self.training
        session = self.session.within(plan.model.name)
        return train_on_all(session, settled(session, plan, training), training, make_context)

    def backtest(
        self, forecaster: Mapping[str, Any], *, test: int, stride: int = 1, refit: int | None = None
    ) -> Outcomes:
        steps = np.full(len(self.training.names), test)
        cohorts = last_steps(self.training, steps, stride, refit)
        return inner_backtest(self.session, self._plan(forecaster), self.training, cohorts)

    def _plan(self, forecaster: Mapping[str, Any]) -> Plan:
        task = replace(self.task, past=self.training.columns[1:])
        return Plan.build(member(forecaster), task, self.registry)


def make_context(session: Session, training: Panel, task: Task) -> Context:
    return _Context(session, training, task)
