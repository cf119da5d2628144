"""Whether rows are order lines, of which a day may have none, or a meter's readings."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from prequent import Data, InputError, Ints
from prequent_loaders.cells import zones
from prequent_loaders.cells.dates import DAY
from prequent_loaders.clock.grids import fitted_grid
from prequent_loaders.clock.inference import infer_clock
from prequent_loaders.clock.slots import Placed
from prequent_loaders.clock.steps import Clock, named_clock
from prequent_loaders.records.duplicates import repeated
from prequent_loaders.records.reading import Records

_FULL = 0.9
"""The share of its slots that a meter fills, and of its rows that have a time to themselves."""
_SMALL_COUNT = 20
_KEY = ("data", "gaps")


@dataclass(frozen=True)
class Summing:
    """The fields of `Layout` that have these names."""

    gaps: Literal["zero", "missing"]
    lines: bool = False
    spacing: str | None = None
    rest_days: tuple[int, ...] = ()


def infer_summing(records: Records, data: Data) -> Summing:
    if (data.resample or data.duplicates) != "sum" or data.frequency == "rows":
        return Summing(data.gaps or "missing")
    repeats = repeated(records)
    own = _full_clock(records.take(~repeats))
    meter = own if repeats.mean() <= 1 - _FULL else None
    step = named_clock(data.frequency or "", records.dated).length if data.resample else np.inf
    gaps = data.gaps or ("missing" if meter and meter.length < step else "zero")
    if not records.dated:
        return Summing(gaps, lines=True)
    # A meter's reading that stands twice was exported twice. Two lines of one day are two sales.
    lines = not meter or meter.length >= DAY
    days = np.unique(zones.to_local(records.times - (data.stamps == "end"), records.zone) // DAY)
    rest_days = set(range(7)) - set(((days + 3) % 7).tolist())
    if np.ptp(days) + 1 + len(rest_days) < 28:
        rest_days = set()
    if not meter:  # Lines may all be dated by their month, in which case none lacks a day.
        firsts = np.unique(records.times, return_index=True)[1]
        table = replace(records, series=np.zeros_like(records.series)).take(firsts)
        own = _full_clock(table)
        meter = own if own and own.length > DAY else None
    return Summing(gaps, lines, meter.name if meter else None, tuple(sorted(rest_days)))


def _full_clock(records: Records) -> Clock | None:
    """The clock whose slots the rows all but fill."""
    clock, regular = infer_clock(records)
    count, steps = len(records.spacings), records.spacings.sum(dtype=np.float64) / clock.length
    # A few rows keep some clock roughly by chance.
    proven = count > 9 or (count > 1 and (records.even or clock.unit == "month"))
    return clock if regular and proven and count + 1 >= _FULL * (steps + 1) else None


def refuse_counts(placed: Placed, target: str) -> None:
    """Small counts with no zero and many absent steps may have had their zeros left out."""
    records, slots = placed.records, placed.slots
    if not records.dated:
        return
    if placed.grid is None:
        slots = _days(records, placed.clock)
    if (slots[records.lasts] - slots[records.firsts] + 1).sum() <= 1.15 * len(slots):
        return
    counts = records.columns[target][~np.isnan(records.columns[target])]
    if not len(counts) or counts.min() < 1 or (counts % 1).any():
        return
    absent = np.maximum(np.diff(slots)[records.follows] - 1, 0)
    if np.count_nonzero(absent) >= 5 and np.median(counts) <= _SMALL_COUNT:
        row = int(np.flatnonzero(records.follows)[np.flatnonzero(absent)[0]])
        problem = (
            f"{target!r} holds small counts and no zero, and {absent.sum():,} steps have no row, "
            f"the first after {records.when(row)}. Set "
        )
        remedy = " to zero if nothing was counted then, or to missing if the count is unknown."
        raise InputError([problem, _KEY, remedy], _KEY)


def _days(records: Records, clock: Clock) -> Ints:
    """Each row's day or weekday; where rows have a time of day, just its number."""
    if clock.unit == "weekday":
        return fitted_grid(clock, records).slots(records.times, records.series)
    days, hours = np.divmod(zones.to_local(records.times, records.zone), DAY)
    return np.arange(len(days)) if hours.any() else days


def with_zeros(placed: Placed, target: str, span: tuple[Ints, Ints] | None) -> Placed:
    """Mark the slots over which absent steps are zero: `span`, but for blank rows at its ends."""
    records, slots = placed.records, placed.slots
    read = np.flatnonzero(~np.isnan(records.columns[target]))
    if span is None or not len(read):
        return replace(placed, whole=(slots[records.firsts], slots[records.lasts]))
    firsts, lasts = (
        read[read.searchsorted(records.firsts)],
        read[read.searchsorted(records.lasts, "right") - 1],
    )
    after = slots[np.minimum(lasts + 1, records.lasts)]
    start = np.where(firsts == records.firsts, np.minimum(span[0], slots[firsts]), slots[firsts])
    stop = np.where((lasts == records.lasts) | (after > span[1]), span[1], slots[lasts])
    return replace(placed, whole=(start, np.maximum(stop, slots[lasts])))
