"""What a history model is given: series, each up to an origin."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from prequent.arrays import Floats, Ints, Mask
from prequent.contracts.context import Context
from prequent.contracts.plugin import Task
from prequent.filling import Filled
from prequent.panel import Panel


@dataclass(frozen=True)
class History:
    """One series up to one origin. The arrays are read-only."""

    series: str
    values: Floats
    """`(length,)`: the target, its gaps filled from readings up to the origin."""
    readings: Floats
    """`(length,)`: the target with NaN in its gaps."""
    past: Floats
    """`(length, columns)`, filled like `values`. NaN where a column has had no reading yet."""
    known: Floats
    """`(length + horizon, columns)`."""
    static: Floats
    """`(columns,)`."""
    fresh: int
    """How many `readings` are new since the history before this one in the batch.

    A series' histories come oldest first, and in the first all are new. A model that filters can
    carry its state on and take only `readings[-fresh:]`, instead of starting over.
    """


@dataclass(frozen=True)
class Flat:
    """All histories of a batch in shared arrays: history `i` is the rows `starts[i]:stops[i]`."""

    starts: Ints
    stops: Ints
    readings: Floats
    """`(rows,)`: the target, with NaN in gaps."""
    past: Floats
    """`(rows, columns)`, with NaN in gaps."""
    known: Floats
    """`(rows, columns)`. A history may read on to row `stop + horizon`, as it may in `times`."""
    times: pd.Index[Any]
    static: Floats
    """`(n, columns)`."""


@dataclass(frozen=True, eq=False)
class Histories:
    """A batch of histories. No forecast may depend on a history other than its own."""

    filled: Filled
    origins: Ints
    """Rising rows of the panel."""
    context: Context
    extend: Callable[[Ints, Floats], dict[int, Floats]] | None = None
    """Origins and the `(n, k)` values that follow them, to the `(n, k)` values that then follow in
    each column computed from the target, by its place in the panel."""

    @classmethod
    def at(cls, panel: Panel, origins: Ints, context: Context) -> Histories:
        return cls(Filled(panel), origins, context)

    @classmethod
    def first(cls, panel: Panel, lengths: Ints, context: Context) -> Histories:
        """A history of `lengths[s]` steps for each series, and none where that is 0."""
        return cls.at(panel, (panel.starts + lengths - 1)[lengths > 0], context)

    @property
    def panel(self) -> Panel:
        return self.filled.panel

    @property
    def task(self) -> Task:
        """The problem, with the steps to forecast."""
        return self.context.task

    @property
    def series(self) -> Sequence[str]:
        """The series that each history belongs to."""
        names = self.panel.names
        return [names[each] for each in self.panel.series_of(self.origins).tolist()]

    @property
    def times(self) -> pd.Index[Any]:
        """The time of each origin."""
        return self.panel.times[self.origins]

    @property
    def lengths(self) -> Ints:
        """`(n,)`: the steps of each history."""
        return self.panel.offsets(self.origins) + 1

    @property
    def spans(self) -> Ints:
        """For each series of the panel, its steps up to its last origin; 0 if it has none."""
        spans = np.zeros_like(self.panel.lengths)
        spans[self.panel.series_of(self.origins)] = self.lengths
        return spans

    def __len__(self) -> int:
        return len(self.origins)

    def __iter__(self) -> Iterator[History]:
        filled, panel = self.filled, self.panel
        for series, rows in panel.runs(self.origins):
            first = seen = int(panel.starts[series])
            for origin in self.origins[rows].tolist():
                self.context.checkpoint()
                yield History(
                    series=panel.names[series],
                    values=filled.target.history(origin),
                    readings=panel.values[first : origin + 1, 0],
                    past=filled.past_history(origin),
                    known=filled.known_or_zero[first : origin + 1 + panel.horizon],
                    static=panel.static[series],
                    fresh=origin + 1 - seen,
                )
                seen = origin + 1

    def flat(self) -> Flat:
        """For a kernel that takes all series at once."""
        panel, series = self.panel, self.panel.series_of(self.origins)
        return Flat(
            starts=panel.starts[series],
            stops=self.origins + 1,
            readings=panel.values[:, 0],
            past=panel.values[:, 1:],
            known=self.filled.known_or_zero,
            times=panel.times,
            static=panel.static[series],
        )

    def tail(self, steps: int) -> Floats:
        """`(n, steps)`: the last values of each, a short one padded on the left with its first."""
        return self.filled.target.trailing(self.origins, steps)

    def select(self, chosen: Mask | Ints | slice) -> Histories:
        return replace(self, origins=self.origins[chosen])

    def batches(self, size: int) -> Iterator[Histories]:
        """The same histories in order, at most `size` at a time."""
        return (self.select(slice(first, first + size)) for first in range(0, len(self), size))

    def by_time(self) -> list[Ints]:
        """The places of the histories, in groups whose origins share their time, oldest first."""
        times = self.panel.instants[self.origins]
        order = np.argsort(times, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(times[order])) + 1)

    def blocks(self, size: int) -> Iterator[tuple[slice, Histories]]:
        """Whole series, about `size` histories at a time: their rows, and them on a panel alone."""
        panel, series = self.panel, self.panel.series_of(self.origins)
        edges = np.unique(np.append(np.searchsorted(series, series[::size]), len(series))).tolist()
        for first, stop in pairwise(edges):
            own = panel.between(series[first], series[stop - 1] + 1)
            origins = self.origins[first:stop] - panel.starts[series[first]]
            yield slice(first, stop), Histories.at(own, origins, self.context)

    @property
    def sampled(self) -> Mask:
        """The histories that a fit takes its settings from: all, but for in a large panel."""
        if (sample := self.context.sample) is None:
            return np.ones(len(self), bool)
        chosen = np.array([name in sample for name in self.series], bool)
        return chosen if chosen.any() else ~chosen

    def facing(self, task: Task) -> Histories:
        return replace(self, context=replace(self.context, task=task))

    def note(self, text: str) -> None:
        """Tell the user something, in a sentence."""
        self.context.note(text)
