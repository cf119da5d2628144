"""Holidays and the days around them, as `known` columns."""

import numpy as np

from prequent import Data, Floats, Ints, Mask, Reader
from prequent_loaders.cells.dates import DAY
from prequent_loaders.clock.calendars import Calendar, years_of
from prequent_loaders.clock.closed import open_weekdays
from prequent_loaders.clock.days import held_days
from prequent_loaders.clock.grids import first_days, months_of
from prequent_loaders.clock.slots import Placed

_COLUMNS = ("holiday", "before_holiday", "after_holiday", "year_end")
_MARGIN = 8
"""Days on either side, enough to hold the next one that is on the clock."""


def holiday_names(data: Data) -> tuple[str, ...]:
    """A name that the run gives to a column of its own gains the calendar's, as `holiday_DE`."""
    taken = {Reader.fold(name) for _, name in data.roles}

    def free(name: str) -> str:
        return free(f"{name}_{data.holidays}") if Reader.fold(name) in taken else name

    return tuple(map(free, _COLUMNS)) if data.holidays else ()


def holiday_inputs(
    calendar: Calendar, local: Ints, placed: Placed, data: Data, notes: list[str]
) -> Floats:
    """`(rows, 4)`: how many days of each kind each step holds."""
    firsts, stops = held_days(local, placed.clock, data)
    first, last = years_of(np.array([firsts.min(), stops.max() - 1])).tolist()
    if first not in calendar.years or last not in calendar.years:
        known = f"from {calendar.years[0]} to {calendar.years[-1]}"
        notes.append(f"The holidays of {calendar.name} are known {known}; other years have none.")
    days = np.arange(firsts.min() - _MARGIN, stops.max() + _MARGIN)
    holiday = calendar.holds(days)
    ordinary = ~holiday & open_weekdays(placed.clock, placed.closed)[(days + 3) % 7]
    months = months_of(days * DAY)
    year_end = ~holiday & (months % 12 == 11) & (days - first_days(months) + 1 >= 24)
    before = _after(holiday[::-1], ordinary[::-1])[::-1]
    kinds = np.column_stack([holiday, before, _after(holiday, ordinary), year_end])
    earlier = np.cumsum(kinds, axis=0, dtype=np.float64) - kinds
    return np.asarray(earlier[stops - days[0]] - earlier[firsts - days[0]])


def _after(holiday: Mask, ordinary: Mask) -> Mask:
    """The first ordinary day after each holiday, such as the Monday after a closed Friday."""
    after = np.zeros(len(holiday), bool)
    after[ordinary] = np.diff(np.cumsum(holiday)[ordinary], prepend=0) > 0
    return after
