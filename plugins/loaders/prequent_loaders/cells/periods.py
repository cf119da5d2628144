"""Weeks, fiscal years and other periods, whose kind only the whole column shows."""

import datetime as dt
import re
from typing import Literal, TypeAlias

from prequent_loaders.cells.dates import is_month_name

Kind: TypeAlias = Literal["day", "month", "quarter", "year"]
KINDS: tuple[Kind, ...] = ("day", "month", "quarter", "year")

_WEEK = re.compile(r"((?:19|20)\d\d)(?:[-/ ]?W|[-/ ]|(?=\d\d))([0-4]?[1-9]|[1-4]0|5[0-3])", re.I)
_TWO_YEARS = re.compile(r"(?:FY ?)?(\d{4}) ?[-/\u2013] ?(\d\d|\d{4})", re.IGNORECASE)


def fiscal_years(texts: list[str], expected: bool) -> dict[str, str]:
    """`2000-01` as 1 January 2000, if each stamp is a year and the next. One may be a month."""
    pairs = {each: parts for each in texts if (parts := _TWO_YEARS.fullmatch(each))}
    if len(pairs) < 2 - expected or any((int(p[2]) - int(p[1])) % 100 != 1 for p in pairs.values()):
        return {}
    return {each: f"{parts[1]}-01-01" for each, parts in pairs.items()}


def weeks(texts: list[str], expected: bool) -> dict[str, tuple[int, int]]:
    """Each year and week, where stamps such as `202332` cannot be months or are `expected`."""
    found = {each: (int(p[1]), int(p[2])) for each in texts if (p := _WEEK.fullmatch(each))}
    # A single 13 among months is a slip of the keyboard.
    late = len({week for _, week in found.values() if week > 12}) > 1
    marked = expected or late or any("W" in each.upper() for each in found)
    return found if marked and 2 * len(found) > sum(each[:1].isdecimal() for each in texts) else {}


def first_day(year: int, week: int, sunday: bool) -> dt.date | None:
    """Week 1 holds 4 January, whether weeks start on Monday (ISO) or on Sunday."""
    fourth = dt.date(year, 1, 4)
    day = fourth + dt.timedelta(7 * (week - 1) - (fourth.weekday() + sunday) % 7)
    return day if (day + dt.timedelta(3)).year == year else None


def kind_of(text: str) -> Kind:
    """The period that a date names."""
    parts = re.findall(r"\d+|[^\W\d_]+", text.lower())
    if "q" in parts:
        return "quarter"
    parts = [each for each in parts if each.isdecimal() or is_month_name(each) or each == "w"]
    if len(parts) == 1:
        return "year" if len(parts[0]) == 4 else "month" if len(parts[0]) == 6 else "day"
    return "month" if len(parts) == 2 else "day"
