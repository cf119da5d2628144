"""The Monash forecasting archive's format: a series on each line."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from prequent import InputError, Reader, hookimpl, suggest
from prequent_readers.text import read_text

_STEPS = {
    **{"4_seconds": "4s", "minutely": "min", "10_minutes": "10min", "half_hourly": "30min"},
    **{"hourly": "h", "daily": "D", "weekly": "7D"},
}
_MONTHS = {"monthly": 1, "quarterly": 3, "yearly": 12}


class Tsf(Reader):
    """A `.tsf` file. Its first attribute names the series, and `target` may be any other name."""

    suffixes: ClassVar[tuple[str, ...]] = (".tsf",)

    def read(self, path: Path, columns: Sequence[str]) -> pd.DataFrame:
        kinds: dict[str, str] = {}
        frequency, begun, parts = "", False, []
        for row, line in enumerate(read_text(path, None)[0].decode().splitlines(), 1):
            match line.split():
                case ["@attribute", name, kind]:
                    kinds[name] = kind
                case ["@frequency", name]:
                    frequency = name
                case ["@data"]:
                    begun = True
                case [first, *_] if begun and not first.startswith("#"):
                    parts.append(_series(line, row, kinds, frequency))
        if not (parts and kinds):
            raise InputError("There is no @attribute, or no series after @data. Check the reader.")
        table = pd.concat(parts).rename_axis("row")
        table.attrs = {"time": "time", "series": next(iter(kinds)), "values": "value"}
        return table


def _series(line: str, row: int, kinds: dict[str, str], frequency: str) -> pd.DataFrame:
    *attributes, listed = line.strip().split(":")
    if len(attributes) != len(kinds):
        raise InputError(f"Row {row} has {len(attributes)} attributes, not {len(kinds)}. Mend it.")
    values = listed.split(",")
    columns: dict[str, Any] = {}
    for (name, kind), cell in zip(kinds.items(), attributes, strict=True):
        if kind != "date":
            columns[name] = cell
        elif frequency:
            columns["time"] = _times(cell, len(values), frequency, row)
    return pd.DataFrame({**columns, "value": values}, np.full(len(values), row))


def _times(start: str, count: int, frequency: str, row: int) -> pd.DatetimeIndex:
    if frequency not in _STEPS | _MONTHS:
        remedy = suggest(frequency, [*_STEPS, *_MONTHS])
        raise InputError(f"The @frequency {frequency!r} is unknown. {remedy}")
    try:
        first = pd.to_datetime(start, format="%Y-%m-%d %H-%M-%S")
        if frequency in _STEPS:
            return pd.date_range(first, periods=count, freq=_STEPS[frequency], unit="us")
    except ValueError:
        raise InputError(f"Row {row} starts at {start!r}, not as 2024-01-31 00-00-00.") from None
    months = np.datetime64(first, "M") + np.arange(count) * _MONTHS[frequency]
    days = months.astype("datetime64[D]") + (30 if first.is_month_end else first.day - 1)
    return pd.DatetimeIndex(
        np.minimum(days, (months + 1).astype("datetime64[D]") - 1).astype("datetime64[us]")
    )


@hookimpl
def prequent_readers() -> dict[str, type[Reader]]:
    return {"tsf": Tsf}
