"""Placed rows laid out as a panel."""

from dataclasses import replace

import numpy as np
import pandas as pd

from prequent import Data, Floats, Ints, Mask, Panel, listing, ranges
from prequent_loaders.cells import zones
from prequent_loaders.clock.calendars import Calendar
from prequent_loaders.clock.closed import cycles
from prequent_loaders.clock.resampling import holds_periods
from prequent_loaders.clock.slots import Placed, refuse_large, slot_times
from prequent_loaders.panel import inputs
from prequent_loaders.panel.holidays import holiday_inputs, holiday_names
from prequent_loaders.panel.inputs import Categories
from prequent_loaders.records.reading import Records
from prequent_loaders.records.whole import NoRowsError


def with_readings(records: Records, data: Data, notes: list[str]) -> Records:
    """The series that have a reading of the target."""
    read = np.logical_or.reduceat(~np.isnan(records.columns[data.target]), records.firsts)
    if read.all():
        return records
    empty = [name for name, kept in zip(records.names, read, strict=True) if not kept]
    notes.append(f"Series with no reading of {data.target!r} are left out: {listing(empty)}.")
    if not read.any():
        label = records.cells.sources[0].label
        problem = f"{data.target!r} holds no number in {label}. Name a column that does."
        raise NoRowsError(problem, ("data", "target"))
    return records.take(read[records.series])


def assemble(
    placed: Placed, data: Data, horizon: int, categories: Categories, static: Floats
) -> Panel:
    records = placed.records
    firsts, lengths = _extents(placed, data.target, horizon)
    columns, known_columns = (data.target, *data.past), inputs.input_names(data.known, categories)
    width = (
        len(columns)
        + len(known_columns)
        + len(holiday_names(data))
        + sum(map(inputs.CALENDAR_WIDTHS.__getitem__, data.calendar))
    )
    refuse_large(int(lengths.sum()) + horizon * len(lengths), width)

    sizes = lengths + horizon
    starts, total = np.cumsum(sizes) - sizes, int(sizes.sum())
    shifts = starts - firsts  # From a series' slots to its rows in the panel.
    kept, rows = _rows(placed, firsts, sizes)
    times, holes = np.empty(total, records.times.dtype), np.flatnonzero(~rows)
    times[rows] = records.times[kept]
    series = starts.searchsorted(holes, "right") - 1
    times[holes] = slot_times(placed, holes - shifts[series], series)

    values = np.full((total, len(columns)), np.nan)
    for position, name in enumerate(columns):
        values[:, position][rows] = records.columns[name][kept]
    if placed.whole:
        values[holes, : len(columns) if data.resample == "sum" else 1] = 0
    values[ranges(starts + lengths, np.full(len(sizes), horizon))] = np.nan
    known = np.full((total, len(known_columns)), np.nan)
    if data.known:
        known[rows] = np.hstack(
            [inputs.encoded(records, n, records.columns[n][kept], categories) for n in data.known]
        )
    calendar = np.empty((total, 0))
    if data.calendar:
        local = zones.to_local(times, records.zone)
        ending = data.stamps == "end" and not (data.resample and holds_periods(placed.clock))
        calendar = inputs.calendar_inputs(local, data.calendar, ending)
    return Panel(
        names=records.names,
        lengths=lengths,
        horizon=horizon,
        times=records.index(times),
        values=values,
        columns=columns,
        known=known,
        known_columns=known_columns,
        calendar=calendar,
        static=static,
        static_columns=inputs.input_names(data.static, categories),
        periods=cycles(placed.clock, placed.closed) if placed.grid else (),
        independent=records.cells.time is None if data.independent is None else data.independent,
        indicators=frozenset(inputs.input_names(list(categories), categories)),
        keys=records.keys,
    )


def with_holidays(
    panel: Panel, calendar: Calendar, placed: Placed, data: Data, notes: list[str]
) -> Panel:
    assert isinstance(panel.times, pd.DatetimeIndex)
    names, local = holiday_names(data), zones.microseconds(panel.times.tz_localize(None))
    notes.append(f"The holidays of {calendar.name} add the `known` columns {listing(names)}.")
    return replace(
        panel,
        known=np.hstack([panel.known, holiday_inputs(calendar, local, placed, data, notes)]),
        known_columns=panel.known_columns + names,
        indicators=panel.indicators | {*names},
    )


def _rows(placed: Placed, firsts: Ints, sizes: Ints) -> tuple[Mask | slice, Mask]:
    """The records that the panel holds, and the rows of it that they fill."""
    records, slots = placed.records, placed.slots
    counts, starts = records.lasts - records.firsts + 1, np.cumsum(sizes) - sizes
    lows, highs = slots[records.firsts] - firsts, slots[records.lasts] - firsts
    if not lows.any() and (highs == counts - 1).all() and (counts <= sizes).all():
        filled = np.column_stack([counts, sizes - counts]).ravel()
        return slice(None), np.repeat(np.tile([True, False], len(sizes)), filled)
    places = slots - firsts[records.series]
    kept = (places >= 0) & (places < sizes[records.series])
    rows = np.zeros(sizes.sum(), bool)
    rows[(places + starts[records.series])[kept]] = True
    return kept, rows


def _extents(placed: Placed, target: str, horizon: int) -> tuple[Ints, Ints]:
    """Each series' first slot, and its length before the future."""
    if placed.whole:
        return placed.whole[0], placed.whole[1] - placed.whole[0] + 1
    firsts, lasts = placed.records.firsts, placed.records.lasts
    column = placed.records.columns[target]
    if horizon and np.isnan(column[np.append(firsts, lasts)]).any():
        read = np.flatnonzero(~np.isnan(column))
        firsts, lasts = read[read.searchsorted(firsts)], read[read.searchsorted(lasts, "right") - 1]
    return placed.slots[firsts], placed.slots[lasts] - placed.slots[firsts] + 1


def note_zeros(placed: Placed, notes: list[str]) -> None:
    if placed.whole:
        (firsts, lasts), series = placed.whole, placed.records.series
        steps = int((lasts - firsts + 1).sum())
        held = np.count_nonzero((placed.slots >= firsts[series]) & (placed.slots <= lasts[series]))
        if held < steps:
            notes.append(
                f"Steps with no row count as 0: {steps - held:,} of {steps:,}. If they are "
                "unknown, set `data.gaps` to missing."
            )


def note_ended(panel: Panel, records: Records, notes: list[str]) -> None:
    """Name the series whose whole forecast is of times that others have passed."""
    if panel.independent or (len(panel.names) == 1 and not records.whole):
        return
    reached = panel.times[panel.ends + panel.horizon - 1]
    whole = records.whole
    ends = records.index(np.array([whole.end])) if whole else panel.times[panel.ends - 1]
    ended = np.flatnonzero(reached < ends.max())
    if len(ended):
        names = listing(panel.names[each] for each in ended)
        notes.append(f"These series ended before the others, and are forecast from there: {names}.")


def note_unread_ends(records: Records, target: str, notes: list[str]) -> None:
    """Say so where the forecast starts before the table ends."""
    if not np.isnan(records.columns[target][records.lasts]).any():
        return
    read = np.flatnonzero(~np.isnan(records.columns[target]))
    lasts = read[read.searchsorted(records.lasts, "right") - 1]
    unread = records.lasts - lasts
    notes.append(
        f"Rows after the last reading of {target!r} are left out: {unread.sum():,}. The "
        f"forecast starts after {records.when(int(lasts[unread.argmax()]))}."
    )


def note_gaps(panel: Panel, notes: list[str]) -> None:
    steps = int(panel.lengths.sum())
    gaps = np.isnan(panel.values).sum(axis=0) - panel.horizon * len(panel.names)
    for name, count in zip(panel.columns, gaps, strict=True):
        if count:
            notes.append(f"{name!r} has gaps: no reading at {count:,} of {steps:,} steps.")
    read = ~np.isnan(panel.values[:, 0])
    for name, column in zip(panel.known_columns, panel.known.T, strict=True):
        if count := np.count_nonzero(np.isnan(column) & read):
            notes.append(
                f"{name!r} is blank beside {count:,} readings, where the value before is repeated. "
                "If blank means none, write 0."
            )
    if panel.periods and panel.horizon and gaps[0] > steps / 2:
        notes.append(
            "If nothing happens in those gaps, as between sessions, set `frequency: rows`."
        )
