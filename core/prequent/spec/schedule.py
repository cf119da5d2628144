"""Durations and issue times, as a run file writes them."""

import re

DAY = 86_400_000_000
"""In microseconds, like every time here."""
_UNITS = {"min": DAY / 1440, "h": DAY / 24, "d": DAY, "w": 7 * DAY, "y": 365.25 * DAY}
_WEEK = ("thursday", "friday", "saturday", "sunday", "monday", "tuesday", "wednesday")
"""From the first day of 1970."""


def duration(written: str) -> float:
    """The microseconds in a span such as `36h` or `730d`. Raises `ValueError` for other text."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?) *([a-z]+)", written.strip().lower())
    if not (found and found[2] in _UNITS and float(found[1])):
        raise ValueError(
            f"{written!r} is no span. Give a number of steps, or a duration such as 730d, in "
            "min, h, d, w or y"
        )
    return float(found[1]) * _UNITS[found[2]]


def recurrence(issue: str) -> tuple[int, int]:
    """The first such local time since 1970, and the time from one to the next."""
    clock = r"(?:([01]?\d|2[0-3]):([0-5]\d)(?::00)?)?"
    found = re.fullmatch(rf"([a-z]{{3,}})? *{clock}", issue.strip().lower())
    days = [n for n, day in enumerate(_WEEK) if found and found[1] and day.startswith(found[1])]
    if not (found and (days if found[1] else found[2])):
        raise ValueError(f'{issue!r} is no issue time. Write it like "09:00", "Mon" or "Mon 09:00"')
    minutes = int(found[2] or 0) * 60 + int(found[3] or 0)
    return sum(days) * DAY + minutes * (DAY // 1440), 7 * DAY if days else DAY
