"""The time column as dates or numbers."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prequent import Data, DateOrder, Floats, InputError, Ints, Layout, Mask
from prequent_loaders import zones
from prequent_loaders.cells import Column, distinct, sample, text
from prequent_loaders.columns import Cells
from prequent_loaders.dates import (
    DAY,
    HOUR,
    NO_DATE,
    SECOND,
    YEARS,
    Dates,
    read_dates,
    regularity,
    share_of_dates,
)
from prequent_loaders.numbers import is_number, read_numbers

_RANGE = [np.datetime64(str(year), "us").astype(np.int64) for year in (YEARS.start, YEARS.stop)]
_DOTTED = re.compile(r"\D*\d+\. ?\d+\.")
_WITHOUT_YEAR = re.compile(r"\d\d?\W+[^\W\d]+\W*|[^\W\d]+\W+\d\d?")
_WORDING = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_SPREADSHEET_EPOCH = -25569 * DAY


@dataclass(frozen=True)
class Times:
    """A time for each row."""

    values: NDArray[Any]
    """Floats for numeric time. Dates are whole microseconds: in UTC with a `zone`, else local."""
    missing: Mask
    zone: str | None = None
    offsets: Floats | None = None
    order: DateOrder | None = None

    @property
    def dated(self) -> bool:
        return self.values.dtype.kind == "i"

    def keep(self, rows: Mask) -> Self:
        if rows.all():
            return self
        offsets = None if self.offsets is None else self.offsets[rows]
        return replace(self, values=self.values[rows], missing=self.missing[rows], offsets=offsets)


def read_times(
    cells: Cells, name: str, data: Data, layout: Layout | None, notes: list[str]
) -> Times:
    column = cells.columns[name]
    if isinstance(column.dtype, pd.PeriodDtype):
        column = pd.Series(pd.PeriodIndex(column).to_timestamp())
    if column.dtype.kind == "M" and (typed := _typed(column)):
        return typed
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype.kind in "iuf" and layout and not layout.dated:
        return _numeric(column, data)
    texts = sample(column)
    figures = [each for each in texts if is_number(each)]
    if len(figures) > len(texts) / 2 and not _spell_dates(figures):
        return _counted_dates(_numeric(column, data), name, data, layout, notes)
    codes, stamps = distinct(column)
    dates = read_dates([text(stamp) for stamp in stamps])
    dotted = sum(bool(_DOTTED.match(each)) for each in texts) > len(texts) / 2
    order = _order(dates, dotted, codes, cells, name, data, layout)
    if order:
        notes.append(f"Dates are read {_WORDING[order]}.")
    walls = dates.walls[order or dates.orders()[0]][codes]
    if any(map(_WITHOUT_YEAR.fullmatch, texts)):
        _refuse_days_as_years(walls, cells, name)
    offsets = None if np.isnan(dates.offsets).all() else dates.offsets[codes]
    return Times(walls, walls == NO_DATE, offsets=offsets, order=order)


def _refuse_days_as_years(walls: Ints, cells: Cells, name: str) -> None:
    """`Jan 24` is a month, unless the next rows go on with `Jan 25` and `Jan 26`."""
    rows = np.flatnonzero(walls != NO_DATE)
    moves = np.diff(walls[rows].astype("datetime64[us]").astype("datetime64[M]").astype(np.int64))
    if 2 * (np.abs(moves) == 12).sum() > np.count_nonzero(moves):
        raise InputError(
            f"{cells.cite(name, int(rows[0]))} seems to be a day and a month with no year. "
            "Write the dates with their year, in four digits.",
            ("data", "time"),
        )


def _typed(column: Column) -> Times | None:
    """Dates that came as such, unless their zone has no name to save."""
    dates = pd.DatetimeIndex(column)
    zone = getattr(dates.tz, "key", None) or getattr(dates.tz, "zone", None)
    if dates.tz and not zone:
        zone = str(dates.tz)
        if not re.fullmatch(r"UTC([+-][01]\d:\d\d)?", zone):
            return None
    values = zones.microseconds(dates)
    return Times(values, (values < _RANGE[0]) | (values >= _RANGE[1]), zone)


def _numeric(column: Column, data: Data) -> Times:
    readings = read_numbers(column)
    values = readings.under(readings.mark or data.decimal)
    return Times(values, ~(np.abs(values) < 1e20))


def _spell_dates(figures: list[str]) -> bool:
    """Whether numbers are dates such as 20240131, 202401 or 01.2024."""
    spelt = [each for each in figures if re.fullmatch(r"'?(\d+|\d\d\.(19|20)\d\d)", each)]
    least = 1 if len(figures[0]) < 8 else 0.5
    return len(spelt) == len(figures) and share_of_dates(spelt) >= least


def _counted_dates(
    times: Times, name: str, data: Data, layout: Layout | None, notes: list[str]
) -> Times:
    """Numbers as the dates they count, where the column's name or the clock says that they do."""
    expected = (
        layout.dated if layout else bool(re.match(r"\d*(?!rows)[A-Za-z]", data.frequency or ""))
    )
    real = times.values[~times.missing]
    if not len(real) or (layout and not layout.dated):
        return times
    low, high, values = real.min(), real.max(), np.where(times.missing, real[0], times.values)
    if expected and low >= YEARS.start and high < YEARS.stop and not (real % 1).any():
        years = (values - 1970).astype(np.int64).astype("datetime64[Y]")
        return replace(times, values=years.astype("datetime64[us]").view(np.int64))
    if 10_000 < low <= high < 80_000 and (expected or _are_serials(real, name)):
        notes.append(f"The numbers under {name!r} are read as a spreadsheet's dates.")
        seconds = np.rint(values * (DAY // SECOND)).astype(np.int64)
        return replace(times, values=seconds * SECOND + _SPREADSHEET_EPOCH)
    for unit, scale in (("seconds", 1), ("milliseconds", 1000)):
        stamped = expected or re.search("date|stamp|epoch|unix|^time$", name, re.I)
        if stamped and 5e8 * scale < low <= high < 4e9 * scale:
            notes.append(f"The numbers under {name!r} are read as {unit} since 1970, in UTC.")
            instants = np.rint(values * (SECOND // scale)).astype(np.int64)
            return replace(times, values=instants, zone="UTC")
    return times


def _are_serials(days: Floats, name: str) -> bool:
    """Whether the name says date, or the fractions are whole minutes and not round decimals."""
    minutes = np.abs(days * 1440 - np.rint(days * 1440)).max() < 0.01
    uneven = np.abs(days - days.round(3)).max() > 1e-6
    return bool(re.search("date|datum|日期", name, re.I) or (minutes and uneven))


def _order(
    dates: Dates,
    dotted: bool,
    codes: Ints,
    cells: Cells,
    name: str,
    data: Data,
    layout: Layout | None,
) -> DateOrder | None:
    """The order of day and month, or None where it makes no difference."""
    if dates.agree(list(dates.walls)):
        return None
    orders = dates.orders()
    stated = (layout.date_order if layout else None) or data.date_order
    if dotted and "dmy" in orders and data.date_order != "mdy":
        # Those who write dates with dots put the day first.
        orders = [order for order in orders if order != "mdy"]
    # Newer data may have been saved another way, so its own dates outrank a saved order.
    if stated and (stated in orders or not layout):
        return stated
    regular = [order for order in orders if regularity(dates.walls[order]) >= 0.8]
    for likely in (orders, regular or [order for order in orders if order != "ymd"]):
        if dates.agree(likely):
            return likely[0]
    other = next(order for order in orders if not dates.agree([orders[0], order]))
    row = int(np.argmax((dates.walls[orders[0]] != dates.walls[other])[codes]))
    problem = f"{cells.cite(name, row)} could be {_WORDING[orders[0]]} or {_WORDING[other]}"
    key = ("data", "date_order")
    remedy = (", and the other dates do not settle it. Set ", key, f" to {orders[0]} or {other}.")
    raise InputError([problem, *remedy], key)


def settle_zone(
    times: Times, series: Ints, cells: Cells, data: Data, layout: Layout | None, notes: list[str]
) -> Times:
    """Dates as instants in the run's zone: the one stated or saved, or else their own."""
    zone = layout.timezone if layout else data.timezone
    values, name = times.values, cells.time or ""
    if times.offsets is not None:
        if (bare := np.isnan(times.offsets)).any():
            problem = "has no UTC offset, while other rows have one. Write all stamps alike."
            raise InputError(f"{cells.cite(name, int(bare.argmax()))} {problem}", ("data", "time"))
        if layout and not zone:
            return replace(times, offsets=None)
        offsets = times.offsets.astype(np.int64)
        values = values - offsets
        if not zone:
            zone = zones.zone_of(values, offsets) or "UTC"
            notes.append(f"Times are given in {zone}; `data.timezone` sets another zone.")
        elif not data.timezone:
            zone = _after_clock_change(zone, values, offsets, notes)
    elif times.zone:
        if layout and not zone:
            return replace(times, values=zones.to_local(values, times.zone), zone=None)
        zone = zone or times.zone
    elif zone:
        values = _localise(values, zone, series, cells)
    return replace(times, values=values, zone=zone, offsets=None)


def _after_clock_change(saved: str, instants: Ints, offsets: Ints, notes: list[str]) -> str:
    """The zone of newer stamps. Training within one season shows an offset, but not its changes."""
    shifts = offsets - (zones.to_local(instants, saved) - instants)
    if not saved.startswith("UTC") or not shifts.any():
        return saved
    # Stamps wholly in UTC, on either side, may as well have been converted to it.
    changed = not shifts.all() or (saved != "UTC" and offsets.any())
    if changed and np.abs(shifts).max() <= HOUR and (own := zones.zone_of(instants, offsets)):
        return own
    notes.append(
        f"Times are converted to {saved}, as in training. If the clocks have changed since, fit "
        "again with `data.timezone`."
    )
    return saved


def _localise(walls: Ints, zone: str, series: Ints, cells: Cells) -> Ints:
    """When the clocks go back an hour repeats, and only the order of rows tells its two apart."""
    later = zones.to_instants(walls, zone)
    skipped = (zones.to_local(later, zone) != walls) & (walls % DAY != 0)
    if skipped.any():
        raise InputError(
            f"{cells.cite(cells.time or '', int(skipped.argmax()))} never happened in {zone}, as "
            "the clocks went forward. For a logger on standard time, give its offset, as '+01:00'.",
            ("data", "timezone"),
        )
    earlier = zones.to_instants(walls, zone, np.ones(len(walls), bool))
    rows = np.flatnonzero(earlier != later)
    if not len(rows):
        return later
    if np.sign(np.diff(walls)).sum() < 0:
        rows = rows[::-1]
    repeats = pd.DataFrame({"series": series[rows], "wall": walls[rows]}).duplicated(keep="last")
    instants = later.copy()
    instants[rows[repeats]] = earlier[rows[repeats]]
    return instants
