"""The time column as dates or numbers."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prequent import Data, DateOrder, Floats, InputError, Ints, Layout, Mask, Period
from prequent_loaders.cells import long_dates, periods, zones
from prequent_loaders.cells.dates import (
    DAY,
    NO_DATE,
    SECOND,
    YEARS,
    Dates,
    by_format,
    read_dates,
    regularity,
    share_of_dates,
)
from prequent_loaders.cells.numbers import is_number, read_numbers
from prequent_loaders.cells.text import Column, distinct, sample, text
from prequent_loaders.columns.selection import Cells
from prequent_loaders.columns.time_column import FORMAT, UNIX_NAME

_RANGE = [np.datetime64(str(year), "us").astype(np.int64) for year in (YEARS.start, YEARS.stop)]
_DOTTED = re.compile(r"\D*\d+\. ?\d+\.")
_WITHOUT_YEAR = re.compile(r"\d\d?\W+[^\W\d]+\W*|[^\W\d]+\W+\d\d?")
_TYPED = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.]+)?")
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
    period: Period | None = None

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
    if data.time_format and (formatted := _formatted(column, data.time_format)):
        return formatted
    texts = sample(column)
    # Newer data may have been saved another way, and a workbook's dates are no text.
    if data.time_format and not layout and not any(map(_TYPED.fullmatch, texts)):
        problem = f"{cells.cite(name, 0)} does not have the form {data.time_format!r}. Correct it."
        raise InputError(problem, FORMAT)
    figures = [each for each in texts if is_number(each)]
    numeric = len(figures) > len(texts) / 2
    if numeric and layout and not layout.dated:
        return _numeric(column, data)
    column, period = _periods(column, cells, name, layout, notes)
    if numeric and not period and not _spell_dates(figures):
        return _counted_dates(_numeric(column, data), cells, name, data, layout, notes)
    if (walls := long_dates.plain_dates(column)) is not None:
        return Times(walls, (walls < _RANGE[0]) | (walls >= _RANGE[1]), period=period)
    return replace(_written_dates(column, cells, name, data, layout, notes), period=period)


def _written_dates(
    column: Column, cells: Cells, name: str, data: Data, layout: Layout | None, notes: list[str]
) -> Times:
    texts, parts = sample(column), long_dates.parted(column)
    codes, stamps = distinct(parts.days if parts else column)
    dates = read_dates([text(stamp) for stamp in stamps])
    dotted = sum(bool(_DOTTED.match(each)) for each in texts) > len(texts) / 2
    order = _order(dates, dotted, codes, cells, name, data, layout)
    if order:
        notes.append(f"Dates are read {_WORDING[order]}.")
    walls = dates.walls[order or dates.orders()[0]][codes]
    offsets = np.array([np.nan]) if np.isnan(dates.offsets).all() else dates.offsets[codes]
    if any(map(_WITHOUT_YEAR.fullmatch, texts)):
        _refuse_days_as_years(walls, cells, name)
    return replace(_with_clocks(walls, offsets, parts), order=order)


def _with_clocks(walls: Ints, offsets: Floats, parts: long_dates.Parted | None) -> Times:
    missing = walls == NO_DATE
    if parts:
        missing |= parts.clocks == NO_DATE
        walls, offsets = walls + parts.clocks, np.fmax(offsets, parts.offsets)
    return Times(walls, missing, offsets=None if np.isnan(offsets).all() else offsets)


def _formatted(column: Column, form: str) -> Times | None:
    """By `time_format`, which may be of the day alone. None if no stamp has that form."""
    for parts in (None, long_dates.parted(column)):
        codes, stamps = distinct(parts.days if parts else column)
        dates = by_format([text(stamp) for stamp in stamps], form)
        walls = zones.microseconds(dates)
        walls = np.where((walls >= _RANGE[0]) & (walls < _RANGE[1]), walls, NO_DATE)
        if (walls != NO_DATE).any():
            times = _with_clocks(walls[codes], np.array([np.nan]), parts)
            return replace(times, zone="UTC" if dates.tz else None)
    return None


def _periods(
    column: Column, cells: Cells, name: str, layout: Layout | None, notes: list[str]
) -> tuple[Column, Period | None]:
    """The column with the first day of each week or fiscal year, if it holds those."""
    some, period = sample(column), layout and layout.period
    if (layout and not period) or not (
        periods.fiscal_years(some, True) or periods.weeks(some, True)
    ):
        return column, None
    codes, stamps = distinct(column)
    texts = [text(stamp) for stamp in stamps]
    if period in (None, "fiscal years") and (days := periods.fiscal_years(texts, bool(period))):
        return pd.Series([days.get(each, each) for each in texts]).iloc[codes], "fiscal years"
    weeks = periods.weeks(texts, bool(period or re.search("week|ww", name, re.I)))
    if not weeks or period == "fiscal years":
        return column, None
    lacking = [each for each in weeks if not periods.first_day(*weeks[each], sunday=False)]
    period = period or ("weeks from Sunday" if lacking else "weeks")
    days = {}
    for each, (year, week) in weeks.items():
        if not (day := periods.first_day(year, week, sunday=period != "weeks")):
            raise InputError(
                f"{cells.cite(name, int((codes == texts.index(each)).argmax()))}: {year} has no "
                "week 53 on a calendar that fits the other weeks, be it ISO's or the one that "
                "starts on Sunday. Delete the row, or add a column with each week's date.",
                ("data", "time"),
            )
        days[each] = day.isoformat()
    if lacking and not layout:
        notes.append(f"Weeks are taken to start on Sunday, as {lacking[0]!r} is no ISO week.")
    return pd.Series([days.get(each, each) for each in texts]).iloc[codes], period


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
    times: Times, cells: Cells, name: str, data: Data, layout: Layout | None, notes: list[str]
) -> Times:
    """Numbers as the dates they count, where the column's name or the clock says that they do."""
    expected = (
        layout.dated if layout else bool(re.match(r"\d*(?!rows)[A-Za-z]", data.frequency or ""))
    )
    real = times.values[~times.missing]
    if not len(real):
        return times
    low, high, values = real.min(), real.max(), np.where(times.missing, real[0], times.values)
    if expected and low >= YEARS.start and high < YEARS.stop and not (real % 1).any():
        years = (values - 1970).astype(np.int64).astype("datetime64[Y]")
        return replace(times, values=years.astype("datetime64[us]").view(np.int64))
    if 10_000 < low <= high < 80_000 and (expected or _are_serials(real, name)):
        notes.append(f"The numbers under {name!r} are read as a spreadsheet's dates.")
        seconds = np.rint(values * (DAY // SECOND)).astype(np.int64)
        return replace(times, values=seconds * SECOND + _SPREADSHEET_EPOCH)
    for unit, scale in (("seconds", 1), ("milliseconds", 1000), ("microseconds", SECOND)):
        stamped = expected or UNIX_NAME.search(name)
        if stamped and 5e8 * scale < low <= high < 4e9 * scale:
            notes.append(f"The numbers under {name!r} are read as {unit} since 1970, in UTC.")
            instants = np.rint(values * (SECOND // scale)).astype(np.int64)
            return replace(times, values=instants, zone="UTC")
    if low >= 10**4 and not (data.frequency or layout) and _are_codes(real, name):
        problem = f"{cells.cite(name, int(times.missing.argmin()))} seems to be a date. Set "
        remedy = " to its form, such as '%y%m%d'; or if it counts steps, set "
        raise InputError([problem, FORMAT, remedy, ("data", "frequency"), " to the step."], FORMAT)
    return times


def _are_codes(numbers: Floats, name: str) -> bool:
    """Whether whole numbers are called a date, or a period and leap as dates in digits do."""
    dated = re.search("date|datum|yy|日期", name, re.I)
    if not (dated or re.search("period|day|week|month|quarter|year", name, re.I)):
        return False
    steps = np.diff(np.unique(numbers))
    return not (numbers % 1).any() and bool(dated or (len(steps) and steps.max() > 5 * steps.min()))


def _are_serials(days: Floats, name: str) -> bool:
    """Whether the name says date, or the fractions are whole minutes and not round decimals."""
    minutes = np.abs(days * 1440 - np.rint(days * 1440)).max() < 0.01
    uneven = np.abs(days - days.round(3)).max() > 1e-6
    return bool(re.search("date|datum|日期", name, re.I) or (minutes and uneven))


def _order(
    dates: Dates,
    dotted: bool,
    codes: NDArray[np.integer[Any]],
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
