"""Naming a series' last reading where it lies far outside all others, as 65535 may."""

from collections.abc import Iterator

import numpy as np

from prequent_loaders.records.reading import Records

_FAR = 10
"""In spans of the other readings."""
_FEWEST = 10
"""It takes this many other readings to tell what a series is like."""


def wild_endings(records: Records, name: str, trained: tuple[float, float] | None) -> Iterator[str]:
    """It may be real, so it is kept. `trained` is the column's lowest and highest in training."""
    column, firsts, rows = records.columns[name], records.firsts, records.lasts
    real = ~np.isnan(column)
    if not real[rows].all():
        rows = np.maximum(np.maximum.reduceat(np.arange(len(column)) * real, firsts), firsts)
    last = column[rows]
    # A code repeats for as long as the fault lasts.
    real &= column != last[records.series]
    others = np.where(real, column, np.nan)
    low, high = np.fmin.reduceat(others, firsts), np.fmax.reduceat(others, firsts)
    few = np.add.reduceat(real, firsts, dtype=np.int64) < _FEWEST
    low[few], high[few] = trained or (np.nan, np.nan)
    span = np.where(high > low, high - low, _FAR * np.maximum(np.abs(high), 1))
    wild = np.flatnonzero(np.maximum(low - last, last - high) / _FAR > span)
    if len(wild):
        first, more = wild[0], f" So it is in {len(wild) - 1:,} more series." * (len(wild) > 1)
        yield (
            f"{records.cells.cite(name, int(records.rows[rows[first]]))} is a last reading far "
            f"outside the others, which lie from {low[first]:g} to {high[first]:g}.{more} "
            "Forecasts start from it. If it is a code, list it under `data.missing`."
        )
