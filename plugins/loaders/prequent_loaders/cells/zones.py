"""Between local times and instants, both in microseconds since 1970."""

import datetime as dt
import re
import zoneinfo

import numpy as np
import pandas as pd

from prequent import Ints, Mask
from prequent_loaders.cells.dates import DAY, SECOND

# Many zones share their offsets. These come first, as the names that most users would know.
_FAMILIAR = (
    *("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles"),
    *("Europe/London", "Europe/Berlin", "Europe/Athens", "Australia/Sydney", "Pacific/Auckland"),
)
_TABULATED = np.array(["1973", "2037"], "datetime64[us]").view(np.int64)


def _rules(zone: str, times: Ints) -> str | dt.tzinfo:
    """What to give pandas for a zone.

    Pandas 2 looks a name up in pytz, which is 150 times faster there than `zoneinfo`. But outside
    its tables it knows no summer time and rounds offsets, and before 1677 it can crash.
    """
    first, last = _TABULATED
    if re.match(r"(UTC)?[+-]|UTC$", zone) or ((times >= first) & (times < last)).all():
        return zone
    return zoneinfo.ZoneInfo(zone)


def as_dates(instants: Ints, zone: str | None) -> pd.DatetimeIndex:
    dates = pd.DatetimeIndex(instants.view("datetime64[us]"), copy=False)
    return dates.tz_localize("UTC").tz_convert(_rules(zone, instants)) if zone else dates


def microseconds(dates: pd.DatetimeIndex) -> Ints:
    naive = dates.tz_convert(None) if dates.tz else dates
    return naive.to_numpy().astype("datetime64[us]", copy=False).view(np.int64)


def to_local(instants: Ints, zone: str | None) -> Ints:
    return microseconds(as_dates(instants, zone).tz_localize(None)) if zone else instants


def to_instants(walls: Ints, zone: str | None, earlier: Mask | None = None) -> Ints:
    """A time that the clocks pass twice is the later one, unless `earlier` marks it."""
    if not zone:
        return walls
    first = np.zeros(len(walls), bool) if earlier is None else earlier
    rules = _rules(zone, walls)
    dates = as_dates(walls, None).tz_localize(rules, ambiguous=first, nonexistent="shift_forward")
    return microseconds(dates)


def zone_of(instants: Ints, offsets: Ints) -> str | None:
    """A zone that has these offsets at these instants."""
    if offsets.min() == offsets.max():
        return str(dt.timezone(dt.timedelta(minutes=int(offsets[0]) // (60 * SECOND))))
    order = np.argsort(instants, kind="stable")
    changes = np.flatnonzero(np.diff(offsets[order]))[:100]
    probes = [
        (int(instants[row]) // SECOND, dt.timedelta(microseconds=int(offsets[row])))
        for row in order[np.concatenate([changes, changes + 1])]
    ]
    epoch = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)

    def fits(name: str) -> bool:
        zone = zoneinfo.ZoneInfo(name)
        return all(
            (epoch + dt.timedelta(seconds=second)).astimezone(zone).utcoffset() == offset
            for second, offset in probes
        ) and np.array_equal(to_local(instants, name), instants + offsets)

    return next(filter(fits, _FAMILIAR), None) or next(
        filter(fits, sorted(zoneinfo.available_timezones())), None
    )


def show(time: float, dated: bool, zone: str | None) -> str:
    """A time for a message."""
    if not dated:
        return f"{time:.15g}"
    instants = np.array([time], np.int64)
    date = as_dates(instants, zone)[0]
    return str(date) if to_local(instants, zone)[0] % DAY else str(date.date())
