"""A clock's slots, numbered, and set in phase with each series."""

from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from prequent import Ints
from prequent_loaders.cells import zones
from prequent_loaders.cells.dates import DAY, HOUR
from prequent_loaders.clock.steps import WEEK, Clock
from prequent_loaders.records.reading import Records

Stamps: TypeAlias = NDArray[Any]


class Grid(Protocol):
    def slots(self, times: Stamps, series: Ints) -> Ints:
        """The slot nearest to each time."""

    def stamps(self, slots: Ints, series: Ints) -> Stamps:
        """The time of each slot."""


@dataclass(frozen=True)
class _Even:
    step: float
    origins: Stamps

    def slots(self, times: Stamps, series: Ints) -> Ints:
        since = times - self.origins[series]
        slots = (
            (since + self.step // 2) // self.step
            if since.dtype.kind == "i"
            else np.rint(since / self.step)
        )
        return np.asarray(slots, np.int64)

    def stamps(self, slots: Ints, series: Ints) -> Stamps:
        stamps: Stamps = self.origins[series] + slots * self.step
        if stamps.dtype.kind == "i":
            return stamps
        return stamps.round(8 - int(np.log10(self.step))) if 1e-99 < self.step < 1e8 else stamps


@dataclass(frozen=True)
class _Weekdays:
    hours: Ints

    def slots(self, times: Stamps, series: Ints) -> Ints:
        weeks, days = np.divmod(times // DAY + 3, 7)
        return np.asarray(5 * weeks + np.minimum(days, 5), np.int64)

    def stamps(self, slots: Ints, series: Ints) -> Stamps:
        weeks, days = np.divmod(slots, 5)
        return np.asarray((7 * weeks + days - 3) * DAY + self.hours[series])


@dataclass(frozen=True)
class _Months:
    size: int
    origins: Ints
    days: Ints
    """From 0; a month that is too short gives its last."""
    hours: Ints

    def slots(self, times: Stamps, series: Ints) -> Ints:
        return (months_of(times) - self.origins[series] + self.size // 2) // self.size

    def stamps(self, slots: Ints, series: Ints) -> Stamps:
        months = self.origins[series] + slots * self.size
        days = np.minimum(first_days(months) + self.days[series], first_days(months + 1) - 1)
        return np.asarray(days * DAY + self.hours[series])


@dataclass(frozen=True)
class _HalfMonths:
    days: tuple[int, int]
    hours: Ints

    def slots(self, times: Stamps, series: Ints) -> Ints:
        first = 2 * months_of(times) - 1
        misses = [np.abs(self.stamps(first + each, series) - times) for each in range(4)]
        return np.asarray(first + np.argmin(misses, axis=0))

    def stamps(self, slots: Ints, series: Ints) -> Stamps:
        months, days = slots // 2, np.array(self.days)[slots % 2] - 1
        days = np.minimum(first_days(months) + days, first_days(months + 1) - 1)
        return np.asarray(days * DAY + self.hours[series])


@dataclass(frozen=True)
class _Business:
    """Months stamped by their first or last weekday."""

    grid: Grid
    ends: bool

    def slots(self, times: Stamps, series: Ints) -> Ints:
        return self.grid.slots(times, series)

    def stamps(self, slots: Ints, series: Ints) -> Stamps:
        days, hours = np.divmod(self.grid.stamps(slots, series), DAY)
        days = np.busday_offset(
            days.view("datetime64[D]"), 0, "backward" if self.ends else "forward"
        )
        return np.asarray(days.view(np.int64) * DAY + hours)


@dataclass(frozen=True)
class _Holding:
    """A grid on which a time goes to the step that holds it, and not to the nearest."""

    grid: Grid
    ends: bool
    """Whether a step holds what leads up to its stamp, or what follows it."""
    whole_days: bool

    def slots(self, times: Stamps, series: Ints) -> Ints:
        times = times // DAY * DAY if self.whole_days else times
        slots = self.grid.slots(times, series)
        stamps = self.grid.stamps(slots, series)
        return np.asarray(slots + (stamps < times) if self.ends else slots - (stamps > times))

    def stamps(self, slots: Ints, series: Ints) -> Stamps:
        return self.grid.stamps(slots, series)


@dataclass(frozen=True)
class _Local:
    """A grid that keeps to the wall clock when the clocks change."""

    grid: Grid
    zone: str

    def slots(self, times: Stamps, series: Ints) -> Ints:
        return self.grid.slots(zones.to_local(times, self.zone), series)

    def stamps(self, slots: Ints, series: Ints) -> Stamps:
        return zones.to_instants(self.grid.stamps(slots, series), self.zone)


def months_of(times: Stamps) -> Ints:
    return _converted(times // DAY, "D", "M")


def first_days(months: Ints) -> Ints:
    return _converted(months, "M", "D")


def _converted(dates: Ints, unit: str, wanted: str) -> Ints:
    """The calendar is slow, so where a long table repeats its dates, each is converted once."""
    if (
        len(dates) > 1000
        and (high := int(dates.max())) - (low := int(dates.min())) < len(dates) / 2
    ):
        return _converted(np.arange(low, high + 1), unit, wanted).take(dates - low)
    return dates.view(f"datetime64[{unit}]").astype(f"datetime64[{wanted}]").view(np.int64)


def fitted_grid(clock: Clock, records: Records) -> Grid:
    """The grid that lies nearest to each series' own stamps."""
    if clock.unit == "number":
        return _Even(clock.size, records.times[records.firsts])
    size, zone = int(clock.size), records.zone if _follows_wall(clock, records) else None
    times = zones.to_local(records.times, zone)
    grid: Grid
    if clock.unit == "month":
        grid = _fitted_months(size, times, records)
        if clock.business:
            days = np.full(len(records.names), 30 * clock.ends)
            grid = _Business(replace(grid, days=days), clock.ends)
    elif clock.unit == "half-month":
        grid = _HalfMonths(clock.days, _phases(times, DAY, records))
    elif clock.unit == "weekday":
        grid = _Weekdays(_phases(times, DAY, records))
    else:
        grid = _Even(size, _phases(times, size, records))
    return _Local(grid, zone) if zone else grid


def calendar_grid(clock: Clock, first_day: int, zone: str | None, series: int) -> Grid:
    """Whole days, weeks or months of local time, one of which is dated `first_day`."""
    zeros, size = np.zeros(series, np.int64), int(clock.size)
    grid: Grid = _Weekdays(zeros)
    if clock.unit == "month":
        grid = _Months(size, months_of(zeros + first_day * DAY), zeros + 30 * clock.ends, zeros)
    elif clock.unit == "half-month":
        grid = _HalfMonths(clock.days, zeros)
    elif clock.unit == "microsecond":
        grid = _Even(size, zeros + first_day * DAY)
    grid = _Holding(grid, clock.ends, whole_days=True)
    grid = _Business(grid, clock.ends) if clock.business else grid
    return _Local(grid, zone) if zone else grid


def ending_grid(clock: Clock, records: Records) -> Grid:
    """Steps that end at round times, such as whole hours, whatever the stamps."""
    return _Holding(_round_grid(clock, records), ends=True, whole_days=False)


def _round_grid(clock: Clock, records: Records) -> Grid:
    zeros = np.zeros(len(records.names), np.int64)
    size = int(clock.size)
    if clock.unit == "number":
        return _Even(clock.size, zeros.astype(np.float64))
    if records.zone and clock.length <= HOUR:
        first = records.times[:1]
        return _Even(size, zeros + first - zones.to_local(first, records.zone))
    grid: Grid = _Weekdays(zeros)
    if clock.unit == "month":
        grid = _Months(size, zeros + clock.phase, zeros + 30 * clock.ends, zeros)
    elif clock.unit == "microsecond":
        grid = _Even(size, zeros + clock.phase * DAY)
    return _Local(grid, records.zone) if records.zone else grid


def _follows_wall(clock: Clock, records: Records) -> bool:
    """Daily readings usually keep to local time, and hourly ones to UTC. The stamps decide."""
    if not records.zone or clock.length <= HOUR:
        return False
    if clock.unit != "microsecond":
        return True
    local = np.diff(zones.to_local(records.times, records.zone))[records.follows]
    lead = np.count_nonzero(records.spacings % clock.size) - np.count_nonzero(local % clock.size)
    return bool(lead > 0 or (lead == 0 and clock.size >= DAY))


def _phases(times: Ints, step: int, records: Records) -> Ints:
    """For each series, how far into a step its stamps fall."""
    if records.even and times is records.times and not records.spacings[0] % step:
        return times[records.firsts] % step
    residues = times % step
    phases = residues[records.firsts]
    for series in np.unique(records.series[residues != phases[records.series]]):
        phases[series] = _phase(residues[records.firsts[series] : records.lasts[series] + 1], step)
    return phases


def _phase(residues: Ints, step: int) -> int:
    values, counts = np.unique(residues, return_counts=True)
    if counts.max() > len(residues) / 2:
        return int(values[counts.argmax()])
    turn = np.angle(np.exp(2j * np.pi * residues / step).mean()) / (2 * np.pi)
    if abs(turn) < 0.2 and step < DAY:
        return 0
    grain = DAY if step >= WEEK else max(min(step // 6, HOUR), 1)
    return int(round(turn * step / grain) * grain % step)


def _fitted_months(size: int, times: Ints, records: Records) -> _Months:
    def middle(values: Ints) -> Ints:
        lowest = np.minimum.reduceat(values, records.firsts)
        if np.array_equal(lowest, np.maximum.reduceat(values, records.firsts)):
            return lowest
        order = np.lexsort((values, records.series))
        return values[order[(records.firsts + records.lasts) // 2]]

    months, dates = months_of(times), times // DAY
    days = np.where(dates + 1 == first_days(months + 1), 30, dates - first_days(months))
    typical, latest = middle(days), np.maximum.reduceat(days, records.firsts)
    # The last trading days of months vary, and all stand for their month's end.
    varies = np.add.reduceat(days != typical[records.series], records.firsts, dtype=np.int64)
    ends = (typical >= 25) & (3 * varies > records.lasts - records.firsts)
    return _Months(
        size, middle(months % size), np.where(ends, latest, typical), middle(times % DAY)
    )
