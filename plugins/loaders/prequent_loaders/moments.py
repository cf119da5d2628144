"""A date or number from a run file, on the scale of the data's times."""

import datetime as dt
import math
import re

import numpy as np
import pandas as pd

from prequent import InputError, Key
from prequent_loaders import zones
from prequent_loaders.cells import text
from prequent_loaders.dates import DAY, NO_DATE, read_dates
from prequent_loaders.numbers import number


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
