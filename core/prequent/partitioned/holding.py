"""How a study holds a table beyond memory, and the choice between that and holding it whole."""

from __future__ import annotations

import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from prequent.contracts.context import Context
from prequent.contracts.loader import Dataset, Request
from prequent.contracts.metric import Metric
from prequent.contracts.plugin import Task
from prequent.contracts.reconciler import Reconciler
from prequent.discovery.part import Part
from prequent.engine.checks import check_size, stated
from prequent.engine.folds import Cohort, origins_of, start_of
from prequent.engine.holding import Holding, Staged, Trained
from prequent.engine.loading import load_dataset
from prequent.errors import InputError
from prequent.partitioned.backtesting import Backtesting
from prequent.partitioned.fitting import check_futures, fitted_on
from prequent.partitioned.outline import Outline, sample_of, ties, width_of
from prequent.partitioned.plan import Plan
from prequent.partitioned.spreading import spread_for_loader
from prequent.spec.forecaster import Forecaster
from prequent.spec.run import Run

Reading = Callable[[], AbstractContextManager[Context]]
"""Opens a context for work that comes before any forecaster's."""


def held(run: Run, request: Request, reading: Reading, folder: Path | None) -> Holding:
    """Read the table. Jobs will write theirs in `folder`, or else in a temporary one."""
    with reading() as context:
        dataset = load_dataset(replace(request, each=partial(spread_for_loader, context)))
        tied, many = _ties(run, dataset), len(dataset.partitions) > 1
        outline = Outline.of(dataset.partitions, context) if many and not tied else None
    if outline:
        dataset = _noting(
            dataset,
            f"The table has {len(outline.names):,} series, and is worked through in "
            f"{len(outline.loads):,} partitions. A sample of {len(outline.sample.names):,} series, "
            "drawn by the seed, serves tuning, intervals and every pooled model but `ridge`, "
            "which learns from all.",
        )
        given = (outline.sample, frozenset(outline.drawn), outline, reading, folder)
        return _InPartitions(dataset, request.registry, *given)
    if many and tied:
        dataset = _noting(dataset, f"The whole table is held in memory, as {tied} needs it.")
    panel = dataset.panel if dataset.panel.totals else dataset.panel.through_last_reading()
    drawn = None if tied else sample_of(panel.names, panel.lengths, width_of(panel), run.first_seed)
    return Holding(dataset, request.registry, panel, frozenset(drawn) if drawn else None)


def _ties(run: Run, dataset: Dataset) -> str:
    return ties(run.data, stated(run), dataset.layout, bool(run.backtest.test_series))


def _noting(dataset: Dataset, note: str) -> Dataset:
    return replace(dataset, notes=(*dataset.notes, note))


@dataclass(frozen=True, eq=False)
class _InPartitions(Holding):
    """`read` is the sample."""

    outline: Outline
    reading: Reading
    folder: Path | None
    _plans: dict[str, Plan] = field(default_factory=dict)

    def cohorts(self, run: Run) -> list[Cohort]:
        return self._plan(run).cohorts(self.outline, self.panel(run))

    def count_origins(self, run: Run) -> int:
        return int(self._plan(run).counts.sum())

    def check_size(self, run: Run, cohorts: Sequence[Cohort]) -> None:
        counts = self.outline.by_partition(self._plan(run).counts)
        held = (sum if run.data.independent else max)(int(each.sum()) for each in counts)
        check_size(held * run.horizon, "" if run.data.independent else " in one partition")

    def check_future(self, run: Run) -> None:
        with self.reading() as context:
            check_futures(self.outline, run.issue, context)

    def staged(
        self,
        run: Run,
        cohorts: Sequence[Cohort],
        task: Task,
        metrics: Sequence[Part[Metric]],
        reconciler: Part[Reconciler] | None,
    ) -> Staged:
        plan, folder = self._plan(run), self.folder or Path(tempfile.mkdtemp(prefix="prequent-"))
        ground = Backtesting(run, self.outline, plan, metrics, folder)
        whole, (panel, folds) = ground.whole(), ground.shown
        if not self.folder:
            weakref.finalize(whole, shutil.rmtree, folder, ignore_errors=True)
        untested = list(compress(self.outline.names, plan.labels < 0))
        return Staged(ground, panel, np.sort(origins_of(folds)), untested, whole)

    def fit(
        self, run: Run, spec: Forecaster, context: Context, reconciler: Part[Reconciler] | None
    ) -> Trained:
        self._check_untied(run)
        return fitted_on(self.outline, spec, context)

    def _plan(self, run: Run) -> Plan:
        self._check_untied(run)
        if (key := repr((run.backtest, run.issue))) not in self._plans:
            # The sample has the earliest, the latest and the longest series: it fails if all do.
            super().cohorts(run)
            start = start_of(run.backtest.test, partial(self.instant, run))
            with self.reading() as context:
                self._plans[key] = Plan.of(self.outline, run, start, context)
        return self._plans[key]

    def _check_untied(self, run: Run) -> None:
        if tied := _ties(run, self.dataset):
            raise InputError(
                f"The data was read in partitions, which {tied} cannot use. Start a new study."
            )
