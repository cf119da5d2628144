"""Refusing a number that stands for a missing reading, such as -999."""

import re
from typing import TypeAlias

import numpy as np

from prequent import Data, Floats, InputError, Layout
from prequent_loaders.records.reading import Records

Extent: TypeAlias = tuple[float, float, float]
"""The lowest and the highest reading, and the usual distance between neighbouring values."""

_NINES = re.compile(r"(-9|99)9*(\.9+)?")
_EXAMINED = 100_000
_KEY = ("data", "missing")


def check_readings(records: Records, data: Data, layout: Layout | None) -> dict[str, Extent]:
    """Each column's extent, by which newer data is judged, however few its rows."""
    extents: dict[str, Extent] = {}
    for name in (data.target, *data.past, *data.known) if data.missing != () else ():
        column = records.columns[name]
        values = column[~gaps] if (gaps := np.isnan(column)).any() else column
        if name in records.texts or not len(values):
            continue
        saved = layout.readings.get(name) if layout else None
        codes: list[float] = []
        while len(codes) < 5 and (code := _code(values, saved)) is not None:
            codes.append(code)
            values = values[values != code]
        if codes:
            rows = np.flatnonzero(np.isin(column, codes))
            listed = " and ".join(f"{code:.15g}" for code in codes)
            problem = (
                f"{records.cells.cite(name, int(records.rows[rows[0]]))} looks like a code for a "
                f"missing reading: {len(rows):,} cells lie far outside all others. Add {listed} to "
            )
            raise InputError([problem, _KEY, "; or if all are readings, set it to []."], _KEY)
        extents[name] = (float(values.min()), float(values.max()), _grain(values))
    return extents


def _code(values: Floats, saved: Extent | None) -> float | None:
    """The lowest or the highest value, if it is a code."""
    for value in (float(values.min()), float(values.max())) if len(values) else ():
        nines = bool(_NINES.fullmatch(f"{value:.7g}" if abs(value) < 10**6 else f"{value:.15g}"))
        if not (nines or value < 0):
            continue
        others = values[values != value]
        # Training has shown what the readings are, so in newer data a single -999 stands out.
        if len(values) - len(others) < (1 if saved and nines and value < -9 else 2):
            continue
        grain = saved[2] if saved else _grain(others)
        if saved:
            others = np.append(others, np.linspace(*saved[:2], max(len(others), 2)))
        if grain and _is_far(value, nines, others, grain):
            return value
    return None


def _is_far(value: float, nines: bool, others: Floats, grain: float) -> bool:
    low, high = others.min(), others.max()
    distance = max(low - value, value - high)
    if distance <= 5 * grain:
        return False
    if value < 0 <= low:
        return bool(2 * distance > np.ptp(np.percentile(_thinned(others), [25, 75])))
    if nines:
        return bool(distance > (high - low) / (2 if value < 0 else 1))
    # A few readings just below zero, as of temperatures, do not make -200 one of them.
    return bool(np.mean(others < 0) < 0.05 and distance > 2 * (high - low))


def _grain(values: Floats) -> float:
    """0 where all are one value."""
    steps = np.diff(np.unique(_thinned(values)))
    return float(np.median(steps)) if len(steps) else 0.0


def _thinned(values: Floats) -> Floats:
    return values[:: len(values) // _EXAMINED + 1]
