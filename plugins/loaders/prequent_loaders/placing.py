"""Rows given their steps on a clock, and the steps their times."""

from dataclasses import dataclass, replace

import numpy as np

from prequent import Data, InputError, Ints, Mask, Reader
from prequent_loaders import zones
from prequent_loaders.clock import Clock
from prequent_loaders.grids import Grid, Stamps, fitted_grid, round_grid
from prequent_loaders.merging import merged
from prequent_loaders.records import Records
from prequent_loaders.spacing import mismatch, typical

MAX_SLOTS = 50_000_000
_MAX_SPARSE_SLOTS = 1_000_000
"""The limit where fewer than one slot in a hundred would hold a row."""
_LAST_DATE = np.datetime64("9000", "us").astype(np.int64)


@dataclass(frozen=True)
class Placed:
    """Records with at most one row a step."""

    records: Records
    slots: Ints
    clock: Clock
    grid: Grid | None
    """None where each row is a step. The clock then only stamps the future."""


def by_rows(records: Records, clock: Clock) -> Placed:
    return Placed(records, np.arange(len(records.times)), clock, None)


def on_grid(records: Records, clock: Clock, data: Data, saved: bool, notes: list[str]) -> Placed:
    """Each row in its nearest slot.

    A row that came early takes its slot's time. One that came late keeps its own, so that no
    reading is ever dated before it was made.
    """
    _refuse_vast(records, clock)
    grid = fitted_grid(clock, records)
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


def resampled(records: Records, clock: Clock, data: Data, notes: list[str]) -> Placed:
    """Rows merged into the step that ends at or after them."""
    _refuse_vast(records, clock)
    grid, series = round_grid(clock, records), records.series
    slots = grid.slots(records.times, series)
    slots += grid.stamps(slots, series) < records.times
    stamps = grid.stamps(slots, series)
    shared = np.append(False, records.follows & (np.diff(slots) == 0))
    notes.append(
        f"{len(slots):,} rows are merged by {data.resample} into {(~shared).sum():,} steps, "
        f"each labelled by its end{_fullest_step(records, stamps, shared)}."
    )
    if clock.unit == "month" and not clock.ends and shared.any():
        notes.append(
            "Each step ends on a month's first day. For calendar months, quarters or years, set "
            "`frequency` to ME, QE or YE."
        )
    if data.resample == "sum" and shared.any():
        usual, ahead = typical(records.spacings), stamps - records.times
        if (ahead[records.firsts] < 0.9 * clock.length - usual).any():
            notes.append(
                "The data starts inside the first step, whose sum is partial; see `start`."
            )
        if (ahead[records.lasts] >= usual).any():
            notes.append("The data ends inside the last step, whose sum is partial; see `end`.")
    records = merged(replace(records, times=stamps), shared, data.resample or "mean", data)
    return Placed(records, slots[~shared], clock, grid)


def _fullest_step(records: Records, stamps: Stamps, shared: Mask) -> str:
    """An example of which rows a step takes."""
    if not shared.any():
        return ""
    edges = np.flatnonzero(np.append(~shared, True))
    first, stop = edges[np.diff(edges).argmax() :][:2]
    label, start, end = (
        zones.show(time, records.dated, records.zone)
        for time in (stamps[first], records.times[first], records.times[stop - 1])
    )
    return f": {label} holds {start} to {end}"


def _refuse_vast(records: Records, clock: Clock) -> None:
    spans = records.times[records.lasts] - records.times[records.firsts]
    slots = spans.sum(dtype=np.float64) / clock.length
    if slots <= min(MAX_SLOTS, max(_MAX_SPARSE_SLOTS, 100 * len(records.times))):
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
    return grid.stamps(last[series] + beyond, series)
