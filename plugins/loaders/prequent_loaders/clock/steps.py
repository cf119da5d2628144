"""Clocks: the steps that series move in, and what each is called."""

import math
import re
from dataclasses import dataclass
from typing import Literal

import pandas as pd
from pandas.tseries.frequencies import to_offset

from prequent import InputError
from prequent_loaders.cells.dates import DAY, HOUR, SECOND

WEEK = 7 * DAY
MONTH = 2_629_746 * SECOND

_UNITS = {"D": DAY, "h": HOUR, "min": 60 * SECOND, "s": SECOND, "ms": 1000, "us": 1}
_WORDS = {
    **{"Y": "year", "Q": "quarter", "M": "month", "W": "week", "B": "weekday", "D": "day"},
    "S": "half-month",
    **{"h": "hour", "min": "minute", "s": "second", "ms": "millisecond", "us": "microsecond"},
}
_WEEKDAYS = ("THU", "FRI", "SAT", "SUN", "MON", "TUE", "WED")  # 1970 began on a Thursday.
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_OLDER = {"H": "h", "T": "min", "S": "s", "d": "D", "w": "W", "M": "ME", "Q": "QE", "Y": "YE"}
_KEY = ("data", "frequency")


@dataclass(frozen=True)
class Clock:
    """A step of `size` units. `phase` and `ends` say where `resample` puts its steps."""

    unit: Literal["number", "microsecond", "weekday", "half-month", "month"]
    size: float
    phase: int = 0
    """The day of a weekly step, counted from Thursday, or the month of a longer one, from 0."""
    ends: bool = False
    """Whether weeks or months are stamped by their last day."""
    business: bool = False
    """Whether a month's stamp moves off a weekend, into the month."""
    days: tuple[int, int] = (1, 15)
    """The two days of half-months, with 31 for the last."""

    @property
    def length(self) -> float:
        """About how long a step is, on the scale of the times."""
        return self.size * {"weekday": DAY, "half-month": MONTH // 2, "month": MONTH}.get(
            self.unit, 1
        )

    @property
    def name(self) -> str:
        """What `data.frequency` calls this clock."""
        size, edge = int(self.size), "E" if self.ends else "S"
        if self.unit == "number":
            return f"{self.size:.12g}"
        if self.unit == "weekday":
            return "B"
        if self.unit == "half-month":
            first, second = self.days
            if second == 31:
                return f"SME-{first}"
            return f"SMS-{second}" if first == 1 else f"SMS-{first}-{second}"
        if self.unit == "month":
            mark = "B" * self.business
            for letter, months in (("Y", 12), ("Q", 3)):
                if size % months == 0:
                    month = self.phase % months + (12 - months) * self.ends
                    return _counted(size // months, f"{mark}{letter}{edge}-{_MONTHS[month]}")
            return _counted(size, f"{mark}M{edge}")
        if size % WEEK == 0:
            return _counted(size // WEEK, f"W-{_WEEKDAYS[self.phase]}")
        return next(_counted(size // us, unit) for unit, us in _UNITS.items() if size % us == 0)

    @property
    def words(self) -> str:
        """The step for a message, such as `one week` or `30 minutes`."""
        parts = re.match(r"(\d*)(?:B(?=[MQY]))?([A-Z]|[a-z]+)", self.name)
        if self.unit == "number" or not parts:
            return self.name
        count, word = parts[1], _WORDS[parts[2]]
        return f"{count} {word}s" if count else f"one {word}"

    def __str__(self) -> str:
        return self.name if self.unit == "number" else f"{self.words} ({self.name})"

    @property
    def periods(self) -> tuple[int, ...]:
        """The cycles of days, weeks and years that hold a whole number of steps."""
        cycles = {"number": (), "weekday": (5,), "half-month": (24,), "month": (12,)}.get(self.unit)
        if cycles is None:
            cycles = (52 * WEEK,) if self.size >= WEEK else (DAY, WEEK)
        return tuple(int(c // self.size) for c in cycles if c > self.size and not c % self.size)


def _counted(count: int, unit: str) -> str:
    return unit if count == 1 else f"{count}{unit}"


def named_clock(frequency: str, dated: bool) -> Clock:
    """The clock that a frequency other than `rows` stands for."""
    clock = _dated(frequency) if dated else _numeric(frequency)
    if clock is None or not 0 < clock.length < (1200 * MONTH if dated else math.inf):
        valid = "30min, h, D, B, W, MS, ME, QS, YS" if dated else "a positive number"
        raise InputError(
            f"{frequency!r} is no step for times that are {'dates' if dated else 'numbers'}. "
            f"Use {valid}, or rows.",
            _KEY,
        )
    return clock


def _numeric(frequency: str) -> Clock | None:
    try:
        return Clock("number", float(frequency))
    except ValueError:
        return None


def offset_of(frequency: str) -> pd.offsets.BaseOffset:
    return to_offset(re.sub(r"(?<![A-Za-z])[HTSdwMQY]\b", lambda m: _OLDER[m[0]], frequency))


def _dated(frequency: str) -> Clock | None:
    if parts := re.fullmatch(r"SM([SE])(?:-(\d\d?))?(?:-(\d\d?))?", frequency):
        day = int(parts[2] or 15)
        days = (day, int(parts[3])) if parts[3] else (1, day) if parts[1] == "S" else (day, 31)
        return Clock("half-month", 1, days=days) if 0 < days[0] < min(days[1], 28) else None
    try:
        offset = offset_of(frequency)
    except (ValueError, OverflowError):
        return None
    code, _, anchor = offset.rule_code.partition("-")
    if code in _UNITS:
        return Clock("microsecond", offset.n * _UNITS[code])
    if isinstance(offset, pd.offsets.Week):
        return Clock("microsecond", offset.n * WEEK, _WEEKDAYS.index(anchor), ends=True)
    if code == "B" and offset.n == 1:
        return Clock("weekday", 1)
    if parts := re.fullmatch(r"B?([MQY])([SE])", code):
        size = offset.n * {"M": 1, "Q": 3, "Y": 12}[parts[1]]
        ends = parts[2] == "E"
        phase = _MONTHS.index(anchor) if anchor else 11 * ends
        return Clock("month", size, phase, ends, business=code[0] == "B")
    return None
