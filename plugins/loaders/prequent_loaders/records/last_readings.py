"""Naming a series' last reading where it lies far outside all others, as 65535 may."""

from collections.abc import Iterator

import numpy as np

from prequent import Floats, Ints, Mask, ranges
from prequent_loaders.records.reading import Records

_FAR = 10
"""In spans of the other readings."""
_FEWEST = 10
"""It takes this many other readings to tell what a series is like."""
_RECENT = 40
"""Rows, which mostly show that the last is not far out, and spare reading the rest."""


def wild_endings(records: Records, name: str, trained: tuple[float, float] | None) -> Iterator[str]:
    """It may be real, so it is kept. `trained` is the column's lowest and highest in training."""
    column, firsts, rows = records.columns[name], records.firsts, records.lasts
    if np.isnan(column[rows]).any():
        read = np.arange(len(column)) * ~np.isnan(column)
        rows = np.maximum(np.maximum.reduceat(read, firsts), firsts)
    last = column[rows]
    low, high, few = _others(column, np.maximum(rows - _RECENT, firsts), rows)
    unsure = few | ~(np.maximum(low - last, last - high) / _FAR < high - low) | (low == high)
    if unsure.any():
        low[unsure], high[unsure], few[unsure] = _others(column, firsts[unsure], rows[unsure])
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


def _others(column: Floats, firsts: Ints, lasts: Ints) -> tuple[Floats, Floats, Mask]:
    """The lowest and highest of each stretch's readings unlike its last, and if those are few."""
    sizes = lasts - firsts + 1
    others, starts = column[ranges(firsts, sizes)], np.cumsum(sizes) - sizes
    others[others == column[lasts].repeat(sizes)] = np.nan  # A code repeats while a fault lasts.
    few = np.add.reduceat(~np.isnan(others), starts, dtype=np.int64) < _FEWEST
    return np.fmin.reduceat(others, starts), np.fmax.reduceat(others, starts), few
