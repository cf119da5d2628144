"""The Monash forecasting archive's format: a series on each line."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prequent import InputError, Ints, Reader, hookimpl, ranges, suggest
from prequent_readers.text import read_text

_STEPS = {
    **{"4_seconds": "4s", "minutely": "1min", "10_minutes": "10min", "half_hourly": "30min"},
    **{"hourly": "1h", "daily": "1D", "weekly": "7D"},
}
_MONTHS = {"monthly": 1, "quarterly": 3, "yearly": 12}


class Tsf(Reader):
    """A `.tsf` file. Its first attribute names the series, and `target` may be any other name."""

    suffixes: ClassVar[tuple[str, ...]] = (".tsf",)

    def read(self, path: Path, columns: Sequence[str]) -> pd.DataFrame:
        kinds: dict[str, str] = {}
        frequency, begun, lines = "", False, {}
        for row, line in enumerate(read_text(path, None)[0].decode().splitlines(), 1):
            match line.split(maxsplit=3):
                case ["@attribute", name, kind]:
                    kinds[name] = kind
                case ["@frequency", name]:
                    frequency = name
                case ["@data"]:
                    begun = True
                case [first, *_] if begun and not first.startswith("#"):
                    lines[row] = _fields(line, row, len(kinds))
        if not (lines and kinds):
            raise InputError("There is no @attribute, or no series after @data. Check the reader.")
        table = _table(lines, kinds, frequency)
        table.attrs = {"time": "time", "series": next(iter(kinds)), "values": "value"}
        return table


def _fields(line: str, row: int, attributes: int) -> list[str]:
    """The attributes, and last the values."""
    if len(fields := line.strip().split(":")) != attributes + 1:
        raise InputError(f"Row {row} has {len(fields) - 1} attributes, not {attributes}. Mend it.")
    return fields


def _table(lines: dict[int, list[str]], kinds: dict[str, str], frequency: str) -> pd.DataFrame:
    *attributes, listed = zip(*lines.values(), strict=True)
    values = pc.split_pattern(pa.array(listed, pa.large_string()), ",")
    counts = np.diff(values.offsets).astype(np.int64)
    columns: dict[str, Any] = {}
    for (name, kind), cells in zip(kinds.items(), attributes, strict=True):
        if kind != "date":
            columns[name] = pd.Categorical(cells).repeat(counts)
        elif frequency:
            columns["time"] = _times(dict(zip(lines, cells, strict=True)), counts, frequency)
    table = pd.DataFrame({**columns, "value": values.flatten().to_pandas()})
    return table.set_axis(pd.Index(np.repeat(list(lines), counts), name="row"))


def _times(starts: dict[int, str], counts: Ints, frequency: str) -> pd.DatetimeIndex:
    if frequency not in _STEPS | _MONTHS:
        remedy = suggest(frequency, [*_STEPS, *_MONTHS])
        raise InputError(f"The @frequency {frequency!r} is unknown. {remedy}")
    firsts = np.array([_start(*each) for each in starts.items()], "datetime64[us]")
    steps = ranges(np.zeros_like(counts), counts)
    if frequency in _STEPS:
        step = pd.Timedelta(_STEPS[frequency]).as_unit("us").to_timedelta64()
        return pd.DatetimeIndex(firsts.repeat(counts) + steps * step)
    dates = pd.DatetimeIndex(firsts)
    months = firsts.astype("datetime64[M]").repeat(counts) + steps * _MONTHS[frequency]
    days = np.where(dates.is_month_end, 30, dates.day - 1).repeat(counts)
    lasts = (months + 1).astype("datetime64[D]") - 1
    return pd.DatetimeIndex(
        np.minimum(months.astype("datetime64[D]") + days, lasts).astype("datetime64[us]")
    )


def _start(row: int, written: str) -> datetime:
    try:
        return datetime.strptime(written, "%Y-%m-%d %H-%M-%S")
    except ValueError:
        raise InputError(f"Row {row} starts at {written!r}, not as 2024-01-31 00-00-00.") from None


@hookimpl
def prequent_readers() -> dict[str, type[Reader]]:
    return {"tsf": Tsf}
