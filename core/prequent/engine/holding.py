"""How a study holds its table: here, whole and in memory."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from prequent.arrays import Ints
from prequent.contracts.context import Context
from prequent.contracts.loader import Dataset, Request
from prequent.contracts.metric import Metric, Outcomes
from prequent.contracts.model import Member
from prequent.contracts.plugin import Plugins, State, Task
from prequent.contracts.reconciler import Reconciler
from prequent.discovery.part import Part
from prequent.engine.backtest import Ground, Tried
from prequent.engine.checks import check_future, check_size
from prequent.engine.coherence import Coherence
from prequent.engine.distribution import interval_of
from prequent.engine.driver import drive
from prequent.engine.explanation import likely_shown
from prequent.engine.folds import (
    Cohort,
    Fold,
    at_issue,
    backtest_folds,
    issued,
    on_its_clock,
    origins_of,
)
from prequent.engine.jobs import count_jobs
from prequent.engine.limits import shown
from prequent.engine.loading import loading
from prequent.engine.scoring import all_scores, truth
from prequent.engine.tallies import Partitioned
from prequent.errors import InputError
from prequent.panel import Panel
from prequent.spec.forecaster import Forecaster
from prequent.spec.run import Run
from prequent.stages.build import build


class Staged(NamedTuple):
    """A backtest that is ready to run."""

    ground: Ground
    panel: Panel
    origins: Ints
    """Those whose outcomes the result keeps."""
    untested: Sequence[str]
    partitioned: Partitioned | None = None


class Trained(NamedTuple):
    """A fit on all the data, with what is kept of each series."""

    member: Member
    calibration: State
    coherence: Coherence | None
    ends: Mapping[str, float]
    shown: Mapping[str, int]
    profile: pd.DataFrame | None = None


@dataclass(frozen=True, eq=False)
class Holding:
    dataset: Dataset
    registry: Plugins
    read: Panel
    """What the run is checked against, and its task derived from."""
    sample: frozenset[str] | None
    """As in a `Context`."""

    def panel(self, run: Run) -> Panel:
        return on_its_clock(self.read, run)

    def instant(self, run: Run, written: str) -> float:
        request = Request(run.data, run.reach, self.registry, layout=self.dataset.layout)
        with loading(run.data, self.registry) as loader:
            return loader.instant(written, request)

    def cohorts(self, run: Run) -> list[Cohort]:
        return backtest_folds(self.panel(run), run.backtest, lambda at: self.instant(run, at))

    def count_origins(self, run: Run) -> int:
        return len(origins_of(self.cohorts(run)))

    def check_size(self, run: Run, cohorts: Sequence[Cohort]) -> None:
        check_size(len(origins_of(cohorts)) * run.horizon)

    def check_future(self, run: Run) -> None:
        check_future(at_issue(issued(self.dataset.panel, run.issue))[0])

    def staged(
        self,
        run: Run,
        cohorts: Sequence[Cohort],
        task: Task,
        metrics: Sequence[Part[Metric]],
        reconciler: Part[Reconciler] | None,
    ) -> Staged:
        panel, origins = self.panel(run), np.sort(origins_of(cohorts))
        actual = truth(panel, origins, task)
        if np.isnan(actual.actual).all():
            raise InputError("The test span holds no reading to score.", ("backtest",))
        untested = np.setdiff1d(np.arange(len(panel.names)), panel.series_of(origins))
        ground = _InMemory(panel, cohorts, actual, metrics, reconciler)
        return Staged(ground, panel, origins, [panel.names[each] for each in untested])

    def fit(
        self, run: Run, spec: Forecaster, context: Context, reconciler: Part[Reconciler] | None
    ) -> Trained:
        panel = self.panel(run)
        fold, interval = Fold.everything(panel), interval_of(spec, context.task, self.registry)
        if interval and interval.plugin.passes_through:
            # A model that gives no quantiles is found out now, and not once it is saved.
            fold = replace(fold, origins=panel.ends - 1)
        driven = drive(spec, panel, [[fold]], context, True, reconciler=reconciler)
        ends, facts = (
            dict(zip(panel.names, each.tolist(), strict=True))
            for each in (panel.instants[panel.ends - 1], shown(panel, panel.ends - 1))
        )
        return Trained(*driven[1:], ends, facts)


@dataclass(frozen=True, eq=False)
class _InMemory:
    panel: Panel
    cohorts: Sequence[Cohort]
    actual: Outcomes
    metrics: Sequence[Part[Metric]]
    reconciler: Part[Reconciler] | None

    def count_jobs(self, spec: Forecaster, context: Context) -> int:
        model = build(spec, context.task, context.registry)
        return count_jobs(model, self.panel, chain(*self.cohorts))

    def attempt(
        self, spec: Forecaster, context: Context, on_job: Callable[[int], None], fits: bool
    ) -> tuple[Tried, Member]:
        names = likely_shown(self.panel, origins_of(self.cohorts), self.cohorts[-1][0].own)
        given = (True, on_job, self.actual, self.reconciler, fits and names)
        outcomes, member, *_ = drive(spec, self.panel, self.cohorts, context, *given)
        return Tried(outcomes, all_scores(self.metrics, outcomes)), member
