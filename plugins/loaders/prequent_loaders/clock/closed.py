"""Hours and weekdays at which nothing is ever read, taken off the clock."""

import calendar
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from prequent import InputError, Ints, Mask
from prequent_loaders.cells import zones
from prequent_loaders.cells.dates import DAY, SECOND
from prequent_loaders.clock.grids import Grid, Stamps
from prequent_loaders.clock.slots import MAX_SLOTS, Placed
from prequent_loaders.clock.steps import WEEK, Clock
from prequent_loaders.records.reading import Records

Spans: TypeAlias = tuple[tuple[int, int], ...]
"""In microseconds from Monday 00:00."""

WEEKEND: Spans = ((5 * DAY, WEEK),)
_CYCLES = 4


@dataclass(frozen=True)
class Open:
    """Some slots of a grid, numbered anew."""

    grid: Grid
    kept: Ints

    def slots(self, times: Stamps, series: Ints) -> Ints:
        return self.kept.searchsorted(self.grid.slots(times, series))

    def stamps(self, slots: Ints, series: Ints) -> Stamps:
        return self.grid.stamps(self.kept[slots], series)


def _in_week(times: Ints, zone: str | None) -> Ints:
    return (zones.to_local(times, zone) + 3 * DAY) % WEEK


def _inside(moments: Ints, spans: Spans) -> Mask:
    return np.asarray(np.searchsorted(np.ravel(spans), moments, "right") % 2 == 1)


def find_closed(placed: Placed, read: Mask) -> Spans:
    """When no row that `read` marks has its step, if that is over four cycles and no accident."""
    records, size = placed.records, int(placed.clock.size)
    if not placed.grid or placed.clock.unit != "microsecond" or DAY % size or size < SECOND:
        return ()
    steps = int((placed.slots[records.lasts] - placed.slots[records.firsts] + 1).sum())
    if not 0 < read.sum() < steps:
        return ()
    stamps = placed.grid.stamps(placed.slots[read], records.series[read])
    moments, days = _in_week(stamps, records.zone), (np.ptp(stamps) + size) / DAY
    seen = np.bincount(moments // size, minlength=WEEK // size).reshape(7, -1) > 0
    hours, weekdays = seen.sum(axis=0) > 0, seen.sum(axis=1) > 0
    weeks = np.ceil(days) + (~weekdays).sum() >= 7 * _CYCLES

    def is_sure(found: Mask) -> bool:
        """Whether, with the other slots as full as they are, none would be empty by chance."""
        full = min(len(stamps) / (steps * found.mean()), 1)
        return bool(found.sum() * (1 - full) ** (len(stamps) / found.sum() / full) < 0.05)

    if not (weeks and is_sure(seen)):
        hours |= not (days + (~hours).mean() >= _CYCLES - 1e-9 and is_sure(hours))
        seen = np.outer(weekdays | (not (weeks and is_sure(weekdays))), hours)
    edges = np.flatnonzero(np.diff(~seen.ravel(), prepend=False, append=False)) * size
    return tuple(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))


def without_closed(
    placed: Placed, spans: Spans, read: Mask, horizon: int, notes: list[str]
) -> Placed:
    records, clock, grid = placed.records, placed.clock, placed.grid
    if not (spans and grid):
        return placed
    # Each week has as many open slots, but for one in which the clocks change.
    weeks = horizon // int(_open_slots(clock, spans).sum()) * 1.05 + 3
    first, stop = placed.slots.min(), placed.slots.max() + int(weeks * WEEK / clock.size)
    if stop - first > MAX_SLOTS:
        problem = f"The data and the horizon span more than {MAX_SLOTS:,} steps of {clock}."
        raise InputError(f"{problem} Shorten one, or use a longer step.", ("data", "frequency"))
    slots = np.arange(first, stop)
    shut = _inside(_in_week(grid.stamps(slots, np.zeros_like(slots)), records.zone), spans)
    kept = ~shut[placed.slots - first]
    if (lost := read & ~kept).any():
        problem = (
            f"Readings at times that were always closed in training are left out: {lost.sum():,}, "
            f"from {records.when(int(lost.argmax()))}. To use them, fit again."
        )
        if 2 * lost.sum() > read.sum():
            raise InputError(problem, ("data", "time"))
        notes.append(problem)
    opened, placed = Open(grid, slots[~shut]), placed.take(kept)
    return replace(placed, slots=opened.kept.searchsorted(placed.slots), grid=opened, closed=spans)


def _open_slots(clock: Clock, spans: Spans) -> Mask:
    """`(7, steps of a day)`."""
    return ~_inside(np.arange(0, WEEK, int(clock.size)), spans).reshape(7, -1)


def open_weekdays(clock: Clock, spans: Spans) -> Mask:
    """`(7,)`, from Monday: the days that have steps."""
    if spans:
        return np.asarray(_open_slots(clock, spans).any(axis=1))
    return np.arange(7) < (5 if clock.unit == "weekday" else 7)


def cycles(clock: Clock, spans: Spans) -> tuple[int, ...]:
    """The steps of a day, if all open days have as many, and of a week."""
    if not spans:
        return clock.periods
    counts = _open_slots(clock, spans).sum(axis=1)
    days = set(counts[counts > 0].tolist())
    return tuple(sorted({*(days if len(days) == 1 else ()), int(counts.sum())} - {1}))


def describe(clock: Clock, spans: Spans) -> str:
    opened = _open_slots(clock, spans)
    days = [f"{calendar.day_name[int(day)]}s" for day in np.flatnonzero(~opened.any(axis=1))]
    parts = [f"on {' or '.join(days)}"] * bool(days)
    parts += ["at some times of day"] * (not opened[opened.any(axis=1)].all())
    return (
        f"There is never a reading {', nor '.join(parts)}: the clock skips those, and has "
        f"{opened.sum():,} steps a week. To keep them, set `data.gaps`."
    )


def blank_weekends(records: Records, target: str, saved: Spans | None) -> Mask:
    """The rows of weekends with no reading, if weekends never have one, or had none in training."""
    blank = np.isnan(records.columns[target])
    if not blank.any():
        return blank
    weekend = _inside(_in_week(records.times, records.zone), WEEKEND)
    if saved is None:
        days = np.unique(records.times[weekend] // DAY)
        saved = WEEKEND if blank[weekend].all() and len(days) >= 2 * _CYCLES - 1 else ()
    return blank & weekend & bool(saved) & ~blank.all()
