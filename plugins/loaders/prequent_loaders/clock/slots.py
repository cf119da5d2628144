"""Rows given their steps on a clock, and the steps their times."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from prequent import Data, InputError, Ints, Mask, Reader, ranges
from prequent_loaders.cells.dates import HOUR
from prequent_loaders.clock.grids import Grid, Stamps, fitted_grid
from prequent_loaders.clock.inference import mismatch
from prequent_loaders.clock.steps import Clock
from prequent_loaders.records.reading import Records

MAX_SLOTS = 50_000_000
_MAX_SPARSE_SLOTS = 1_000_000
"""The limit where fewer than one slot in a hundred would hold a row. Zeros may be sparser."""
_LAST_DATE = np.datetime64("9000", "us").astype(np.int64)


@dataclass(frozen=True)
class Placed:
    """Records with at most one row a step."""

    records: Records
    slots: Ints
    clock: Clock
    grid: Grid | None
    """None where each row is a step. The clock then only stamps the future."""
    closed: tuple[tuple[int, int], ...] = ()
    """As in `Layout`."""
    whole: tuple[Ints, Ints] | None = None
    """Where a step with no row is zero: the first and the last slot of each series."""
    future: Ints | None = None
    """Where each row is a step: the slots of the clock that the future keeps to, if not all."""

    def take(self, rows: Mask) -> Self:
        if rows.all():
            return self
        return replace(self, records=self.records.take(rows), slots=self.slots[rows])


def by_rows(records: Records, clock: Clock) -> Placed:
    return Placed(records, np.arange(len(records.times)), clock, None)


def on_grid(records: Records, clock: Clock, data: Data, saved: bool, notes: list[str]) -> Placed:
    """Each row in its nearest slot.

    A row that came early takes its slot's time. One that came late keeps its own, so that no
    reading is ever dated before it was made.
    """
    grid = fitted_grid(clock, records)
    if records.even and clock.unit == "microsecond" and records.spacings[0] == clock.size:
        starts = grid.slots(records.times[records.firsts], records.series[records.firsts])
        if clock.size <= HOUR or not records.zone:
            return Placed(records, ranges(starts, records.lasts - records.firsts + 1), clock, grid)
    slots = grid.slots(records.times, records.series)
    stamps = grid.stamps(slots, records.series)
    if np.array_equal(stamps, records.times):
        return Placed(records, slots, clock, grid)
    shared = np.append(False, records.follows & (np.diff(slots) == 0))
    if shared.mean() > 0.1:
        remedy = (
            "Set ",
            ("data", "resample"),
            " to mean, sum, min, max, first or last to merge them.",
        )
        raise mismatch(records, clock, saved, *remedy)
    misses = np.abs(stamps - records.times)
    off = misses > (0 if records.dated else clock.size * 1e-4)
    if not (off.any() or shared.any()):
        return Placed(records, slots, clock, grid)
    notes.append(
        f"Stamps off the grid go to the nearest step: {off.sum():,}, from "
        f"{records.when(int(off.argmax()))}."
        + (f" Of those, {shared.sum():,} give way to a nearer reading." if shared.any() else "")
    )
    order = np.lexsort((misses, np.isnan(records.columns[data.target]), np.cumsum(~shared)))
    kept = order[~shared]
    records = replace(records, times=np.maximum(stamps, records.times)).take(kept)
    return Placed(records, slots[kept], clock, grid)


def refuse_vast(records: Records, clock: Clock, zeros: bool) -> None:
    spans = records.times[records.lasts] - records.times[records.firsts]
    slots = spans.sum(dtype=np.float64) / clock.length
    if slots <= min(
        MAX_SLOTS, max(_MAX_SPARSE_SLOTS, (10_000 if zeros else 100) * len(records.times))
    ):
        return
    row = int(np.flatnonzero(records.follows)[records.spacings.argmax()])
    raise InputError(
        f"Steps of {clock} would make {slots:,.0f} slots for {len(records.times):,} rows; the "
        f"limit is {MAX_SLOTS:,}, or {_MAX_SPARSE_SLOTS:,} if 99% are empty. The longest jump is "
        f"from {records.when(row)} to {records.when(row + 1)} ({records.place(row + 1)}). Correct "
        "it, or set `start`, `end` or another `frequency`.",
        ("data", "frequency"),
    )


def refuse_large(rows: float, width: int) -> None:
    if rows > MAX_SLOTS or rows * width > Reader.max_cells:
        raise InputError(
            f"The series and their futures take {rows:,.0f} steps of {width:,} columns; the limits "
            f"are {MAX_SLOTS:,} steps and {Reader.max_cells:,} cells. Use fewer series or inputs.",
            ("data",),
        )


def slot_times(placed: Placed, slots: Ints, series: Ints) -> Stamps:
    """Times for slots that hold no row: gaps, and the future."""
    records, clock = placed.records, placed.clock
    beyond = slots - placed.slots[records.lasts][series]
    steps = int(beyond.max(initial=0))
    if records.dated and records.times.max() + steps * clock.length > _LAST_DATE:
        problem = f"{steps:,} steps of {clock} pass the year 9000. Lower it."
        raise InputError(problem, ("horizon",))
    if placed.grid:
        return placed.grid.stamps(slots, series)
    ends = records.take(records.lasts)
    grid = fitted_grid(clock, ends)
    last = grid.slots(ends.times, ends.series)
    last -= grid.stamps(last, ends.series) > ends.times
    if placed.future is None:
        return grid.stamps(last[series] + beyond, series)
    following = placed.future.searchsorted(last, "right")
    return grid.stamps(placed.future[following[series] + beyond - 1], series)
