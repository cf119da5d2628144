"""`start`, `end` and other times from a run file, on the scale of the data's own."""

import datetime as dt
import math
import re
from typing import TypeAlias

import numpy as np
import pandas as pd

from prequent import Data, InputError, Key, Mask
from prequent_loaders.cells import zones
from prequent_loaders.cells.dates import DAY, NO_DATE, read_dates
from prequent_loaders.cells.numbers import number
from prequent_loaders.cells.text import text
from prequent_loaders.records.stamps import Times
from prequent_loaders.records.whole import NoRowsError

Span: TypeAlias = tuple[float | None, float | None]


def within(times: Times, data: Data, label: str) -> tuple[Mask, Span]:
    """The rows from `start` to `end`, and those of the two that left some out."""
    inside, limits = np.ones(len(times.values), bool), {}
    for key, bound in (("start", data.start), ("end", data.end)):
        if bound is None:
            continue
        limit = moment(bound, times.dated, times.zone, ("data", key), last=key == "end")
        limit += times.dated and data.stamps == "end" and ":" not in text(bound)
        kept = times.values <= limit if key == "end" else times.values >= limit
        inside &= kept
        if not kept.all():
            limits[key] = limit
        if not inside.any():
            first, last = (
                zones.show(time, times.dated, times.zone)
                for time in (times.values.min(), times.values.max())
            )
            problem = f"{text(bound)} leaves no rows: {label} runs from {first} to {last}."
            raise NoRowsError(f"{problem} Widen `start` and `end`.", ("data", key))
    return inside, (limits.get("start"), limits.get("end"))


def moment(value: object, dated: bool, zone: str | None, key: Key, last: bool = False) -> float:
    """The first instant of what `value` names, or the `last`: a day, month or year is a span."""
    if not dated:
        figure = math.inf if isinstance(value, dt.date) else number(value)[0]
        if not math.isfinite(figure):
            raise InputError(
                f"The data's times are numbers, not dates like {text(value)!r}. Give a number.", key
            )
        return figure
    written = text(value)
    span = (
        "Y"
        if re.fullmatch(r"\d{4}", written)
        else "M"
        if re.fullmatch(r"\d{4}-?\d\d", written)
        else "D"
    )
    dates = read_dates([written + "-01" * (span == "Y")])
    walls, offset = dates.walls[dates.orders()[0]], dates.offsets[0]
    if walls[0] == NO_DATE or not dates.agree(dates.orders()):
        raise InputError(f"{written!r} is not a clear date. Write it as 2020-06-01.", key)
    if not math.isnan(offset):
        return float(walls[0] - offset * bool(zone))
    if last and ":" not in written and not walls[0] % DAY:
        period = pd.Period(zones.as_dates(walls, None)[0], "Q" if "q" in written.lower() else span)
        # Not `end_time`, which under pandas 2 reaches only from 1677 to 2262.
        walls = np.array([(period.asfreq("D", "end").ordinal + 1) * DAY - 1])
    return int(zones.to_instants(walls, zone, np.array([not last]))[0])
