"""What is known of all partitions together: a few numbers a series, and a sample of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from prequent.arrays import Floats, Ints
from prequent.contracts.context import Context
from prequent.contracts.loader import Layout
from prequent.contracts.plugin import Task
from prequent.discovery.identity import fingerprint
from prequent.errors import InputError
from prequent.lazy import lazy
from prequent.panel import Panel
from prequent.partitioned.spreading import spread
from prequent.spec.data import Data

Load: TypeAlias = Callable[[], Panel]

SAMPLE_ROWS = 2**21
_SAMPLE_NUMBERS = 2**25
_FEWEST_SERIES = 8
_SHOWN_SERIES = 200
_SHOWN_ROWS = 2**18


def ties(data: Data, task: Task, layout: Layout, held_out: bool = False) -> str:
    """The key, if any, for which a run needs all of its series in memory together."""
    keys = {
        "`data.totals`": data.totals,
        "`backtest.test_series`": held_out,
        "`predict: direction`": task.predict == "direction",
        "horizon 0": not task.horizon,
        "a table with no time column": layout.time is None,
    }
    return next((key for key, given in keys.items() if given), "")


def sample_of(names: Sequence[str], lengths: Ints, width: int, seed: int) -> list[str] | None:
    """The series that a large table's settings come from; None for a small table.

    The draw follows from the names, so it is the same however the series are ordered or stored.
    """
    if lengths.sum() <= (most := min(SAMPLE_ROWS, _SAMPLE_NUMBERS // width)):
        return None
    key = f"{seed % 10**16:016d}"
    order = np.argsort(pd.util.hash_array(np.array(names, object), hash_key=key, categorize=False))
    count = max(int(lengths[order].cumsum().searchsorted(most, "right")), _FEWEST_SERIES)
    return [names[each] for each in order[:count]] if count < len(names) else None


def width_of(panel: Panel) -> int:
    return sum(each.shape[1] for each in (panel.values, panel.known, panel.calendar))


class _Survey(NamedTuple):
    """Of one partition."""

    names: Sequence[str]
    lengths: Ints
    begun: Floats
    ended: Floats
    ticks: Floats
    marked: Floats
    """`(2, indicators)`: when each first has a 1, or infinity, and in which series."""
    width: int
    digest: str


@dataclass(frozen=True, eq=False)
class Outline:
    """Arrays have a value for each series, one partition after another."""

    loads: Sequence[Load]
    digests: Sequence[str]
    """Of each partition's content."""
    edges: Ints
    names: Sequence[str]
    lengths: Ints
    begun: Floats
    ended: Floats
    """The instants of the first and the last step."""
    ticks: Floats
    """Every instant at which some series has a step, rising."""
    drawn: Sequence[str]
    tested: Sequence[str]
    """The longest series, and the one with the latest origin. Any test span holds one of them."""
    sample: Panel
    """The series that were `drawn`, with the earliest, the latest and the longest, and the first
    in which each category occurs."""

    @classmethod
    def of(cls, loads: Sequence[Load], context: Context) -> Outline | None:
        """None if the table is small enough to be joined."""
        surveys = spread(context, _surveyed, loads, [(_surveyed, each) for each in loads])
        names = [name for each in surveys for name in each.names]
        if (twice := pd.Index(names).duplicated()).any():
            name = names[twice.argmax()]
            problem = f"The series {name!r} lies in several partitions. Spell its name one way."
            raise InputError(problem, ("data", "series"))
        lengths, begun, ended, ticks = (
            np.concatenate([getattr(each, field) for each in surveys])
            for field in ("lengths", "begun", "ended", "ticks")
        )
        if not (drawn := sample_of(names, lengths, surveys[0].width, context.seeded)):
            return None
        edges = np.cumsum([0, *(len(each.names) for each in surveys)])
        times, owners = np.stack([each.marked for each in surveys], axis=1)
        marks = np.take_along_axis(owners + edges[:-1, None], times.argmin(axis=0)[None], 0)[0]
        tested = (
            lengths.argmax(),
            np.lexsort((lengths, ended, lengths > context.task.horizon))[-1],
        )
        needed = (begun.argmin(), ended.argmax(), *tested, *marks.astype(np.int64))
        wanted, digests = {*drawn, *(names[each] for each in needed)}, [s.digest for s in surveys]
        items = [
            (load, sorted(wanted & {*s.names})) for load, s in zip(loads, surveys, strict=True)
        ]
        items = [item for item in items if item[1]]
        sample = Panel.joined(spread(context, _some, items, [(_some, each) for each in items]))
        facts = (lengths, begun, ended, np.unique(ticks), drawn, [names[each] for each in tested])
        return cls(loads, digests, edges, names, *facts, sample.only(wanted))

    @lazy
    def digest(self) -> str:
        return fingerprint(self.digests)

    @lazy
    def shown(self) -> Panel:
        """The few series that a result keeps whole, for its report."""
        lengths = dict(zip(self.sample.names, self.sample.lengths.tolist(), strict=True))
        rows = np.cumsum([lengths[name] for name in self.drawn[:_SHOWN_SERIES]])
        count = max(int(rows.searchsorted(_SHOWN_ROWS)), _FEWEST_SERIES)
        return self.sample.only({*self.drawn[:count], *self.tested})

    def by_partition(self, values: Ints) -> list[Ints]:
        return np.split(values, self.edges[1:-1])

    def places(self, panel: Panel) -> Ints:
        return np.asarray(self._index.get_indexer(pd.Index(panel.names)), np.int64)

    def steps_until(self, time: float) -> Floats:
        """Each series' steps up to a time, as if they were spread evenly over its `ticks`."""
        first, pace = self._paces
        return ((self.ticks.searchsorted(time, "right") - first) * pace).clip(0, self.lengths)

    def rows_until(self, times: Floats) -> Floats:
        """The sum of `steps_until` for each of some times."""
        (first, pace), size = self._paces, len(self.ticks) + 1
        stop = self.ticks.searchsorted(self.ended, "right")
        by_tick = (np.bincount(first, pace, size) - np.bincount(stop, pace, size)).cumsum()
        return np.asarray(by_tick.cumsum()[self.ticks.searchsorted(times)])

    @lazy
    def _paces(self) -> tuple[Ints, Floats]:
        first = self.ticks.searchsorted(self.begun)
        return first, self.lengths / (self.ticks.searchsorted(self.ended, "right") - first)

    @lazy
    def _index(self) -> pd.Index[str]:
        return pd.Index(self.names)


def trained_on(load: Load) -> Panel:
    return load().through_last_reading()


def _surveyed(load: Load, context: Context) -> _Survey:
    panel = trained_on(load)
    instants, marked = panel.instants, []
    read = ~np.isnan(panel.values[:, 0])
    for names, table, rows in (
        (panel.known_columns, panel.known, np.arange(len(instants))),
        (panel.static_columns, panel.static, panel.starts),
    ):
        for column in (table[:, at] for at, name in enumerate(names) if name in panel.indicators):
            times = np.where((column > 0) & read[rows], instants[rows], np.inf)
            marked.append((times.min(), panel.series_of(rows[times.argmin()])))
    return _Survey(
        list(panel.names),
        panel.lengths,
        instants[panel.starts],
        instants[panel.ends - 1],
        pd.unique(instants),
        np.reshape(marked, (-1, 2)).T,
        width_of(panel),
        fingerprint(panel),
    )


def _some(item: tuple[Load, Sequence[str]], context: Context) -> Panel:
    return trained_on(item[0]).only({*item[1]})
