"""Rows merged into longer steps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from prequent import Data, Ints, Layout, Mask, listing
from prequent_loaders.cells import zones
from prequent_loaders.cells.dates import DAY
from prequent_loaders.clock.grids import Grid, Stamps, calendar_grid, ending_grid, fitted_grid
from prequent_loaders.clock.slots import Placed
from prequent_loaders.clock.steps import Clock, named_clock, offset_of
from prequent_loaders.clock.summing import Summing
from prequent_loaders.records.duplicates import merged
from prequent_loaders.records.reading import Records
from prequent_loaders.records.whole import NoRowsError


class Steps:
    """The steps that `resample` merges rows into."""

    def __init__(self, records: Records, data: Data, layout: Layout | None) -> None:
        self.name = (layout or data).frequency or ""
        self.clock = clock = named_clock(self.name, records.dated)
        self.calendar = holds_periods(clock) and (not layout or layout.calendar_steps)
        self.shift = int(self.calendar and data.stamps == "end")
        self.first_day = layout.first_day if layout else 0
        if self.calendar and not layout and clock.unit != "half-month":
            offset, first = offset_of(self.name), records.times.min(keepdims=True) - self.shift
            day = zones.as_dates(zones.to_local(first, records.zone) // DAY * DAY, None)
            dated = pd.DatetimeIndex(pd.Series(0, day).resample(offset).sum().index)
            self.name, self.first_day = offset.freqstr, int(zones.microseconds(dated)[0] // DAY)
        self.grid: Grid = (
            calendar_grid(clock, self.first_day, records.zone, len(records.names))
            if self.calendar
            else ending_grid(clock, records)
        )

    def slots(self, times: Stamps, series: Ints) -> Ints:
        return self.grid.slots(times - self.shift, series)


def holds_periods(clock: Clock) -> bool:
    """Whether steps are whole days, weeks or months."""
    return clock.unit != "number" and (clock.unit != "microsecond" or not clock.size % DAY)


def resampled(
    records: Records, steps: Steps, data: Data, summing: Summing | Layout, notes: list[str]
) -> tuple[Placed, tuple[Ints, Ints]]:
    """The steps that hold rows, and each series' first and last step that is whole."""
    slots = steps.slots(records.times, records.series)
    stamps = steps.grid.stamps(slots, records.series)
    shared = np.append(False, records.follows & (np.diff(slots) == 0))
    notes.append(
        f"{len(slots):,} rows are merged by {data.resample} into {(~shared).sum():,} steps"
        f"{'' if steps.calendar else ', each labelled by its end'}"
        f"{_fullest_step(records, stamps, shared)}."
    )
    rows = merged(replace(records, times=stamps), shared, data.resample or "mean", data)
    placed = Placed(rows, slots[~shared], steps.clock, steps.grid)
    read = ~np.isnan(records.columns[data.target])
    if data.resample != "sum" or not steps.calendar or not read.any():
        _note_partial(records, steps, stamps, shared, data, notes)
        ends = np.full(len(records.names), slots[read].max(initial=slots.min()))
        if records.whole:
            last = np.full(len(ends), records.whole.readings[1], records.times.dtype)
            ends = steps.slots(last, np.arange(len(ends)))
        return placed, (slots[records.firsts], ends)
    first, last = _whole(records, read, steps, summing, data)
    partial = (placed.slots < first[rows.series]) | (placed.slots > last[rows.series])
    if (left := partial & ~np.isnan(rows.columns[data.target])).any():
        named = np.unique(rows.times[left])
        notes.append(
            "First or last steps that the rows cover only in part are left out: "
            f"{', '.join(zones.show(each, True, rows.zone) for each in named[:5])}"
            f"{' and more' * (len(named) > 5)}."
        )
    if summing.gaps == "missing" and summing.spacing:
        full = steps.clock.length / named_clock(summing.spacing, True).length
        counts = np.add.reduceat(read, np.flatnonzero(~shared), dtype=np.int64)
        if (thin := ~partial & (counts > 0) & (counts < 0.9 * full)).any():
            notes.append(
                f"Sums that lack over a tenth of their readings, and so are low: {thin.sum():,}, "
                f"from {rows.when(int(thin.argmax()))}."
            )
    target = np.where(partial, np.nan, rows.columns[data.target])
    if np.isnan(target).all():
        notes.append(lost_series(records.names))
        problem = (
            f"The rows cover no whole step of {steps.clock}. Give more, or use a shorter step."
        )
        raise NoRowsError(problem, ("data", "frequency"))
    placed = replace(placed, records=replace(rows, columns=rows.columns | {data.target: target}))
    # Rows with no reading may make a step whole for its `known` columns.
    low, high = _whole(records, None, steps, summing, data)
    kept = (placed.slots >= low[rows.series]) & (placed.slots <= high[rows.series])
    return placed.take(kept), (np.maximum(first, slots[records.firsts]), last)


def lost_series(names: Sequence[str]) -> str:
    return f"Series with no whole, open step are left out: {listing(names)}."


def _whole(
    records: Records, read: Mask | None, steps: Steps, summing: Summing | Layout, data: Data
) -> tuple[Ints, Ints]:
    """Each series' first and last step in which no row can be lacking for want of data.

    Order lines cover the table's span, and a meter its own.
    """
    series, times = np.arange(len(records.names)), records.times
    rows = np.ones(len(times), bool) if read is None else read
    first = np.minimum.reduceat(np.where(rows, times, times.max()), records.firsts)
    last = np.maximum.reduceat(np.where(rows, times, times.min()), records.firsts)
    if summing.gaps == "zero" and not data.independent:
        whole = records.whole
        start, end = (None, None) if summing.spacing else (whole or records).cropped
        low, high, latest = first.min(), last.max(), times.max()
        if whole:
            (low, high), latest = whole.rows if read is None else whole.readings, whole.rows[1]
        # Blank rows at the end are the future, which `end` does not make whole.
        end = end if (high == latest if whole else rows[times.argmax()]) else None
        first = np.full_like(first, low if start is None else start)
        last = np.full_like(last, high if end is None else end)
    if summing.spacing:
        grid = fitted_grid(named_clock(summing.spacing, True), records)
        before = grid.stamps(grid.slots(first, series) - 1, series)
        after = grid.stamps(grid.slots(last, series) + 1, series)
    else:
        week = [day not in summing.rest_days for day in range(7)]
        before, after = (
            _next_day(edge - steps.shift, way, week, records.zone) + steps.shift
            for edge, way in ((first, -1), (last, 1))
        )
    return steps.slots(before, series) + 1, steps.slots(after, series) - 1


def _next_day(times: Ints, way: int, week: list[bool], zone: str | None) -> Ints:
    """Noon of the nearest later or earlier day that is no rest day."""
    days = (zones.to_local(times, zone) // DAY + way).view("datetime64[D]")
    days = np.busday_offset(days, 0, "forward" if way > 0 else "backward", week)
    return zones.to_instants(days.view(np.int64) * DAY + DAY // 2, zone)


def _note_partial(
    records: Records, steps: Steps, stamps: Stamps, shared: Mask, data: Data, notes: list[str]
) -> None:
    if not shared.any():
        return
    usual, clock, lasts = records.usual_spacing, steps.clock, records.lasts
    if steps.calendar:
        ends = records.times[lasts]
        same = steps.slots(ends + int(usual * 1.1), records.series[lasts])
        if (same == steps.slots(ends, records.series[lasts])).any():
            notes.append(
                f"The last step may be unfinished: its {data.resample} is of the rows so far."
            )
    elif data.resample == "sum":
        ahead = stamps - records.times
        if (ahead[records.firsts] < 0.9 * clock.length - usual).any():
            notes.append(
                "The data starts inside the first step, whose sum is partial; see `start`."
            )
        if (ahead[lasts] >= usual).any():
            notes.append("The data ends inside the last step, whose sum is partial; see `end`.")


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
