"""Dates as people write them."""

import datetime as dt
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prequent import DateOrder, Floats, InputError, Ints

SECOND = 10**6
HOUR = 3600 * SECOND
DAY = 24 * HOUR
NO_DATE = np.iinfo(np.int64).min
YEARS = range(1000, 3000)

_EPOCH = dt.date(1970, 1, 1).toordinal()
_FIRST_YEAR = 1950
"""The earliest that two digits stand for, unless the table leads up to it."""
_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
_PLAIN = r"[12][0-9]{3}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,6})?)?)?"
_CLOCK = re.compile(
    r"(?:^|(?<=\d)T|[\s,]+(?:at\s)?)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s*(?:([ap])\.?m\.?)?"
    r"\s*(Z|UTC|GMT)?(?:([+-])([01]\d):?([0-5]\d)?)?$",
    re.IGNORECASE,
)
_COMPACT = re.compile(r"(\d{8}(?=[T ]|\d{4})|(?:19|20)\d{6})[T ]?(\d\d)(\d\d)?(\d\d)?(Z?)")
_DOTTED_CLOCK = re.compile(r"(?<=\d[T ])(\d\d?)([.-])(\d\d)\2(\d\d)$")
_INTERVAL = re.compile(r"(.+?)(?:\s+(?:[-\u2013\u2014~]|to|bis)\s+|(?<=[-:]\d\d)/(?=\d{4}-))(.+)")
_MONTH_NAMES = (
    "january januar janvier enero",
    "february februar février febrero",
    "march märz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in range(3, 11)
    if name[:length] != "jui"
}
_FILLER = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*|st|nd|rd|th|of|de|m|[年月日]")


@dataclass(frozen=True)
class Dates:
    """Distinct texts read in each order of day, month and year."""

    walls: dict[DateOrder, Ints]
    """Local times in microseconds since 1970, with `NO_DATE` where a text is none."""
    offsets: Floats
    """Microseconds ahead of UTC, with NaN where none is written."""

    def orders(self) -> list[DateOrder]:
        """The orders that read the most texts as dates."""
        counts = {order: int((walls != NO_DATE).sum()) for order, walls in self.walls.items()}
        return [order for order, count in counts.items() if count == max(counts.values())]

    def agree(self, orders: list[DateOrder]) -> bool:
        return all(np.array_equal(self.walls[orders[0]], self.walls[each]) for each in orders[1:])


def read_dates(texts: list[str]) -> Dates:
    walls = np.full((len(texts), len(_ORDERS)), NO_DATE)
    offsets = np.full(len(texts), np.nan)
    column = pd.Series(texts, dtype=str)
    plain = column.str.fullmatch(_PLAIN).to_numpy(bool)
    parsed = pd.to_datetime(column[plain], format="ISO8601", errors="coerce")
    walls[plain] = parsed.to_numpy("datetime64[us]").view(np.int64)[:, None]
    written = {row: _split(texts[row]) for row in np.flatnonzero(walls[:, 0] == NO_DATE).tolist()}
    distinct = {date for date, _, _ in written.values()}
    readings = [_days(distinct, order) for order in _ORDERS]
    for row, (date, clock, offset) in written.items():
        walls[row] = [days[date] * DAY + clock if date in days else NO_DATE for days in readings]
        offsets[row] = offset
    return Dates(dict(zip(_ORDERS, walls.T, strict=True)), offsets)


def _days(texts: set[str], order: DateOrder) -> dict[str, int]:
    """Days since 1970. Two-digit years that run through `_FIRST_YEAR` stay in one piece."""
    dates = {text: date for text in texts if (date := _date(text, order))}
    short = {text: date for text, date in dates.items() if not re.search(r"\d{4}", text)}
    years, first = {date.year for date in short.values()}, _FIRST_YEAR
    while _FIRST_YEAR in years and first + 99 in years and first > 1901 and len(years) < 100:
        first -= 1
    for text, date in short.items():
        if date.year >= first + 100:
            dates[text] = date.replace(year=date.year - 100)
    return {text: date.toordinal() - _EPOCH for text, date in dates.items()}


def share_of_dates(texts: list[str]) -> float:
    dates = read_dates(texts)
    return float((dates.walls[dates.orders()[0]] != NO_DATE).sum() / max(len(texts), 1))


def by_format(texts: list[str], form: str) -> pd.DatetimeIndex:
    """With NaT where a text has another form. A week with no weekday stands for its first day."""
    if re.search("%[VUW]", form) and not re.search("%[uwaA]", form):
        texts = [f"{each} {0 if '%U' in form else 1}" for each in texts]
        form = (form.replace("%Y", "%G") if "%V" in form else form) + " %w"
    try:
        return pd.to_datetime(texts, format=form, errors="coerce", utc="%z" in form.lower())
    except (ValueError, re.error) as error:
        problem = f"{form!r} is no form of a date ({error}). Write it like '%d.%m.%Y %H:%M'."
        raise InputError(problem, ("data", "time_format")) from None


def is_clock_time(text: str) -> bool:
    return bool(_CLOCK.fullmatch(text) or re.fullmatch(r"\d\d?(\.[0-5]\d){2}", text))


def is_month_name(text: str) -> bool:
    return text.lower().rstrip(".") in _MONTHS


def _start(text: str) -> str:
    """The first of two stamps, or else the text. A date, a dash and a time of day are one stamp."""
    halves = interval.groups() if (interval := _INTERVAL.fullmatch(text)) else ()
    alike = len({":" in each for each in halves}) == 1
    return halves[0] if alike and all(re.search(r"\d\D+\d", each) for each in halves) else text


def _split(text: str) -> tuple[str, int, float]:
    """The text of the date, the time of day and the offset."""
    text = _DOTTED_CLOCK.sub(r"\1:\3:\4", _start(text[:80].removeprefix("'")))
    if compact := _COMPACT.fullmatch(text):
        text = "{} {}:{}:{}{}".format(*compact.groups("00"))
    clock = _CLOCK.search(text)
    if not clock:
        return text, 0, np.nan
    hours, minutes, seconds = (int(part or 0) for part in clock.group(1, 2, 3))
    fraction, half, utc, sign, *ahead = clock.groups("")[3:]
    if half and hours <= 12:
        hours = hours % 12 + 12 * (half.lower() == "p")
    time = ((hours * 60 + minutes) * 60 + seconds) * SECOND + int(fraction[:6].ljust(6, "0"))
    if time > DAY or minutes > 59 or seconds > 60:
        return "", 0, np.nan
    offset = (int(ahead[0] or 0) * 60 + int(ahead[1] or 0)) * 60 * SECOND
    zoned = -offset if sign == "-" else offset
    return text[: clock.start()], time, zoned if sign or utc else np.nan


def _date(text: str, order: DateOrder) -> dt.date | None:
    """A month, a quarter or a week stands for its first day."""
    tokens = re.findall(r"\d+|[^\W\d_]+|:", text.lower())
    figures = [token for token in tokens if token.isdecimal()]
    words = [token for token in tokens if not token.isdecimal() and not _FILLER.fullmatch(token)]
    try:
        date = _worded(figures, *words) if len(words) == 1 else None
        date = date if words else _figured(figures, order)
    except (ValueError, KeyError, OverflowError):
        return None
    return date if date and date.year in YEARS else None


def _figured(figures: list[str], order: DateOrder) -> dt.date | None:
    match [len(figure) for figure in figures]:
        case [6 | 8]:
            digits = figures[0]
            year, month, day = digits[:4], digits[4:6], digits[6:] or "1"
            if not 1800 <= int(year) < 2300:
                return None
        case [4, 1 | 2] | [1 | 2, 4]:
            month, year, day = *sorted(figures, key=len), "1"
        case [4, 1 | 2, 1 | 2]:
            year, month, day = figures
        case [1 | 2, 1 | 2, 4] if order == "ymd":
            return None
        case [1 | 2, 1 | 2, 1 | 2 | 4]:
            year, month, day = (figures[order.index(part)] for part in "ymd")
        case _:
            return None
    return dt.date(_year(year), int(month), int(day))


def _worded(figures: list[str], word: str) -> dt.date | None:
    """`3 March 2024`, `Mar-24`, `2024Q1` or `2024-W09`."""
    *rest, year = sorted(figures, key=len)
    if word == "q" and len(rest) == 1:
        return dt.date(_year(year), 3 * int(rest[0]) - 2, 1)
    if word == "w" and len(rest) == 1 and len(year) == 4:
        return dt.date.fromisocalendar(int(year), int(rest[0]), 1)
    return (
        dt.date(_year(year), _MONTHS[word], int(rest[0] if rest else 1)) if not rest[1:] else None
    )


def _year(digits: str) -> int:
    year = int(digits)
    return _FIRST_YEAR + (year - _FIRST_YEAR) % 100 if len(digits) == 2 else year


def regularity(walls: Ints) -> float:
    """The share of its slots that these dates fill, on the clock that suits them best."""
    days = np.unique(walls[walls != NO_DATE] // DAY).astype("datetime64[D]")
    if len(days) < 2:
        return 1.0
    months = days.astype("datetime64[M]")
    scales = [days.astype(np.int64)]
    if np.ptp(days - months) == np.timedelta64(0, "D"):
        scales.append(months.astype(np.int64))
    if np.is_busday(days).all():
        scales.append(np.busday_count(days[0], days))
    return max(len(days) / float(np.ptp(each) / np.diff(each).min() + 1) for each in scales)
