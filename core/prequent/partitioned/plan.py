"""The folds of a backtest, which all partitions share so that none trains on another's future."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from prequent.arrays import Floats, Ints
from prequent.contracts.context import Context
from prequent.engine.folds import Cohort, Origins, grouped, issued, steps_tested
from prequent.panel import Panel
from prequent.partitioned.outline import Load, Outline, trained_on
from prequent.partitioned.spreading import spread
from prequent.spec.run import Backtest, Run


@dataclass(frozen=True, eq=False)
class Schedule:
    """All that a partition needs to lay out its part of each fold, given its series' cohorts."""

    backtest: Backtest
    start: float | None
    """Of the test span, if that is a date."""
    issue: str | None
    size: int = 0
    """Origins of a series in one fold."""
    untils: tuple[Floats, ...] = ()
    """For each cohort, the earliest origin of each of its folds."""

    def panel(self, load: Load) -> Panel:
        return issued(trained_on(load), self.issue)

    def origins(self, panel: Panel) -> Origins:
        test = steps_tested(panel, self.backtest.test, self.start)
        return Origins.of(panel, test, self.backtest.stride)

    def cohorts(self, panel: Panel, labels: Ints) -> list[Cohort]:
        """Every fold, even one that serves none of these series: they may be trained on."""
        fold, size = self.origins(panel).fold, self.size
        return [
            [
                fold(np.flatnonzero(labels == label), number * size, size, until)
                for number, until in enumerate(untils)
            ]
            for label, untils in enumerate(self.untils)
        ]


@dataclass(frozen=True, eq=False)
class Plan:
    schedule: Schedule
    labels: Ints
    """Each series' cohort, or -1 if it is not tested."""
    counts: Ints
    """Each series' origins."""
    moments: Floats
    """The instants of all origins, rising."""
    sizes: Ints
    """How many origins fall at each."""

    @classmethod
    def of(cls, outline: Outline, run: Run, start: float | None, context: Context) -> Plan:
        schedule = Schedule(run.backtest, start, run.issue)
        about = [(_placed, schedule, digest) for digest in outline.digests]
        placed = spread(context, partial(_placed, schedule), outline.loads, about)
        counts, times, own, instants, sizes = map(np.concatenate, zip(*placed, strict=True))
        cohorts = [np.flatnonzero(counts)]
        if not run.data.independent:
            cohorts = grouped(
                cohorts[0], times, own, outline.rows_until(times), outline.steps_until
            )
        labels = np.full(len(counts), -1)
        for label, members in enumerate(cohorts):
            labels[members] = label
        untils = [times[members].min(keepdims=True) for members in cohorts]
        refit = run.backtest.refit
        schedule = replace(schedule, size=int(counts.max() if refit == "never" else refit))
        if schedule.size < counts.max():
            items = list(zip(outline.loads, outline.by_partition(labels), strict=True))
            keys = [(_refits, schedule, outline.digest, place) for place in range(len(items))]
            found = np.concatenate(spread(context, partial(_refits, schedule), items, keys))
            least = pd.DataFrame(found).groupby([0, 1])[2].min()
            untils = [least[label].to_numpy() for label in range(len(cohorts))]
        moments, places = np.unique(instants, return_inverse=True)
        sizes = np.bincount(places, sizes).astype(np.int64)
        return cls(replace(schedule, untils=tuple(untils)), labels, counts, moments, sizes)

    def cohorts(self, outline: Outline, panel: Panel) -> list[Cohort]:
        """For some series from any partitions."""
        return self.schedule.cohorts(panel, self.labels[outline.places(panel)])


def _placed(schedule: Schedule, load: Load, context: Context) -> list[Ints | Floats]:
    """Each series' count of origins, the time of its first and the steps before; `moments`."""
    placed = schedule.origins(panel := schedule.panel(load))
    origins = placed.fold(np.flatnonzero(placed.counts), 0, int(placed.counts.max()), 0).origins
    first, instants = placed.earliest, panel.instants
    moments = np.unique(instants[origins], return_counts=True)
    return [placed.counts, instants[first], first - panel.starts, *moments]


def _refits(schedule: Schedule, item: tuple[Load, Ints], context: Context) -> Floats:
    """Rows of a cohort, the number of one of its folds, and that fold's earliest origin here."""
    placed, found = schedule.origins(panel := schedule.panel(item[0])), []
    for number, done in enumerate(range(0, placed.counts.max(), schedule.size)):
        served = np.flatnonzero(placed.counts > done)
        times, labels = panel.instants[placed.rows(served, done)], item[1][served]
        found += [(label, number, times[labels == label].min()) for label in np.unique(labels)]
    return np.reshape(found, (-1, 3))
