"""Which column is the time, and the rest of a stamp that is spread over several."""

import re
from functools import reduce

import numpy as np

from prequent import Data, InputError, Reader
from prequent_loaders.cells import periods
from prequent_loaders.cells.dates import by_format, is_clock_time, share_of_dates
from prequent_loaders.cells.numbers import mostly_numbers, read_numbers
from prequent_loaders.cells.text import Column, sample, texts_of
from prequent_loaders.columns.header import Header

FORMAT = ("data", "time_format")
UNIX_NAME = re.compile(r"date|time|stamp|epoch|unix|^(ds|dt|ts|column ?1)$", re.IGNORECASE)

_DATE_NAME = re.compile(r"date|datetime|timestamp|time|ds|datum|zeit|fecha|日期|时间")
_COUNT_NAME = re.compile(
    r"(t|(test|elapsed)?time(s|ms|sec|step|idx|index)?|step|period|year|jahr|yyyymm(dd)?|day|week"
    r"|month|epoch)([(\[].*)?"
)
_CLOCK_NAME = re.compile(r"time([(\[].*)?|hour|interval|zeit|uhrzeit|heure|hora|时间")
_TELLING_NAME = re.compile("date|datum|time|stamp|period|year|quarter|month|week|day|hour|yy|日期")
_SHORT_NAMES = {"yyyy": "year", "yr": "year", "mm": "month", "mo": "month", "dd": "day"}
_DOTTED_CLOCK = re.compile(r"[012]\d\.[0-5]\d")
_CLOCK_RANGE = re.compile(r"(?<=\d:\d\d)\s*[-\u2013]\s*\d\d?:\d\d$")


def time_position(header: Header, time: str | None, data: Data, used: set[int]) -> int | None:
    """The time column: the one named, or else the likeliest."""
    if time is None:
        return find_time(header, used, data.time_format)
    position = header.find(time)
    if position is None and (data.time is None or header.table.index.dtype.kind == "M"):
        position = find_time(header, used, data.time_format)
    position = header.require(time, "time") if position is None else position
    if position in used:
        problem = f"The time column {time!r} has another role too. Give each column one role."
        raise InputError(problem, ("data", "time"))
    return position


def find_time(header: Header, used: set[int], form: str | None = None) -> int | None:
    free = [position for position in range(len(header.names)) if position not in used]
    if hinted := [at for at in free if header.names[at] == header.table.attrs.get("time")]:
        return hinted[0]
    names = _names(header)
    ranks = {position: _rank(names[position], header[position], form) for position in free}
    best = max(free, key=ranks.__getitem__, default=None)
    return best if best is not None and ranks[best][0] else None


def refuse_unread(header: Header, used: set[int], data: Data) -> None:
    """Rows are taken in the order given only if no column looks like their time."""
    if data.time_format:
        problem = f"No column of {header.source.label} has the form {data.time_format!r}."
        raise InputError(f"{problem} Correct it.", FORMAT)
    for position, name in enumerate(header.names):
        texts = [] if position in used or data.frequency == "rows" else sample(header[position])
        telling = _TELLING_NAME.search(Reader.fold(name))
        stamp = r".*\d.*" if telling else r".{0,9}\d+[-/:.]\w+[-/: .]\d+(\D+\d+){0,4}"
        coded = not mostly_numbers(texts) or (telling and len(set(map(len, texts))) == 1)
        alike = [each for each in texts if re.fullmatch(stamp, each) and len(each) > 4]
        if coded and len(alike) > max(3, 0.9 * len(texts)) and not _are_decimals(alike):
            problem = f"{name!r} looks like the time, but {alike[0][:60]!r} cannot be read. Set "
            remedy = " to its form, such as '%y%m%d'; or to take the rows in their order, set "
            raise InputError([problem, FORMAT, remedy, ("data", "frequency"), " to rows."], FORMAT)
        counts = telling and len(texts) > 10 and all(map(str.isdecimal, texts))
        unique = counts and header[position].is_unique
        if unique and _is_sorted(header, data.target) and not _is_sorted(header, name):
            problem = f"The rows are sorted by {data.target!r}, not by time. If {name!r} is the "
            keys = ("time, set ", ("data", "time"), " to it, and if need be ", FORMAT, ".")
            raise InputError([problem, *keys], ("data", "time"))


def _is_sorted(header: Header, name: str) -> bool:
    """Whether a dozen or more numbers only rise or only fall."""
    position = header.find(name)
    values = read_numbers(header[position]).point if position is not None else np.empty(0)
    changes = np.diff(values[np.isfinite(values)])
    return bool(np.count_nonzero(changes) > 10 and ((changes >= 0).all() or (changes <= 0).all()))


def _are_decimals(texts: list[str]) -> bool:
    return all(re.fullmatch(r"-?\d{1,3}[.,]\d+", each) for each in texts)


def _names(header: Header) -> list[str]:
    """Folded. Beside `yyyy`, `mm` is a month; elsewhere it may be rain."""
    names = [Reader.fold(name) for name in header.names]
    short = "year" not in names and "year" in map(_SHORT_NAMES.get, names)
    return [_SHORT_NAMES.get(name, name) for name in names] if short else names


def _rank(name: str, column: Column, form: str | None) -> tuple[int, bool, bool]:
    """How sure it is that a column is the time: dates beat a telling name."""
    texts = sample(column)
    dated, counted = bool(_DATE_NAME.fullmatch(name)), bool(_COUNT_NAME.fullmatch(name))
    if form and texts and len(by_format(texts, form).dropna()) > len(texts) / 2:
        return 4, len(texts) > 1, dated
    numeric = mostly_numbers(texts)
    spans = periods.weeks(texts, False) or periods.fiscal_years(texts, False)
    # Titles and yearly totals may stand among months.
    stamps = [each for each in texts if re.search(r"\d", each) and not re.fullmatch(r"\d{4}", each)]
    stamps = stamps if 2 * len(stamps) > len(texts) else texts
    share = max(share_of_dates(stamps), len(spans) / max(len(stamps), 1))
    # A measurement or a code can pass for a date, as 201905 does, but many different ones do not.
    spelt = share > 0.9 and len(texts) > 1 and "." not in "".join(stamps)
    if column.dtype.kind == "M" or (spelt if numeric else share >= 0.5):
        return 3, len(texts) > 1, dated
    unix = UNIX_NAME.search(name) and all(re.fullmatch(r"1\d{9}(\d{3})?", each) for each in texts)
    if texts and (dated or unix or (counted and numeric) or column.dtype.kind == "m"):
        return 1 + (name == "year"), len(texts) > 1, dated
    return 0, False, False


def may_complete(name: str) -> bool:
    """Whether a column could hold part of a stamp, as `completed` finds them."""
    name = _SHORT_NAMES.get(Reader.fold(name), Reader.fold(name))
    parts = r"year|quarter|month|week|day|minute|column\d+"
    return bool(re.fullmatch(parts, name) or _CLOCK_NAME.fullmatch(name))


def completed(header: Header, position: int, used: set[int]) -> Column:
    """The time column, with the rest of a stamp that is spread over several columns."""
    column, names = header[position], _names(header)
    free = {name: at for at, name in enumerate(names) if at not in used}
    if names[position] == "year" and column.dtype.kind != "M":
        if "month" in names:
            parts = [header[names.index(n)] for n in ("year", "month", "day") if n in names]
            column = reduce(lambda whole, part: whole + "-" + part, map(texts_of, parts))
        elif unit := next((name for name in ("week", "quarter") if name in free), None):
            letter = unit[0].upper()
            counts = texts_of(header[free[unit]]).str.upper().str.removeprefix(letter)
            column = texts_of(column) + letter + counts
    for other, name in enumerate(names):
        unnamed = other == position + 1 and name == f"column{other + 1}"
        if other == position or other in used or not (unnamed or _CLOCK_NAME.fullmatch(name)):
            continue
        beside = _starts(header[other])
        clocks = sample(beside)
        if all(map(_DOTTED_CLOCK.fullmatch, clocks)) and not unnamed and _repeats(column):
            beside = texts_of(beside).str.replace(".", ":")
            clocks = sample(beside)
        counted = name == "hour" and _are_hours(clocks, sample(column))
        if counted or sum(map(is_clock_time, clocks)) > len(clocks) / 2:
            clock = texts_of(beside)
            if counted and "minute" in names:
                clock += ":" + texts_of(header[names.index("minute")]).str.zfill(2)
            elif counted:
                clock += ":00"
            dates = texts_of(column).str.replace(r"[T ]00:00:00$", "", regex=True)
            if not dates.str.contains(r"\d:\d").any():
                return dates + " " + clock
    return _starts(column)


def _repeats(column: Column) -> bool:
    return len(sample(column.iloc[:2])) == 1


def _starts(column: Column) -> Column:
    """`09:00-10:00` as 09:00. It could be an offset from UTC, but those do not change hourly."""
    if column.dtype.kind in "Mmiuf":
        return column
    stamps = sample(column) + sample(column.iloc[:200])
    spaced = stamps and all(re.fullmatch(r"[\d:]+ [-\u2013] [\d:]+", each) for each in stamps)
    ends = {found[0] for each in stamps if (found := _CLOCK_RANGE.search(each))}
    return (
        texts_of(column).str.replace(_CLOCK_RANGE, "", regex=True)
        if spaced or len(ends) > 4
        else column
    )


def _are_hours(hours: list[str], days: list[str]) -> bool:
    """Whether whole numbers stand beside dates that have no time of day."""
    timed = any(re.search(r"\d:\d", day.removesuffix("T00:00:00")) for day in days)
    whole = bool(hours) and all(each.isdecimal() and int(each) <= 24 for each in hours)
    return whole and not timed and share_of_dates(days) > 0.5
