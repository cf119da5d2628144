"""Refusing a number that stands for a missing reading, such as -999."""

import re
from typing import TypeAlias

import numpy as np

from prequent import Data, Floats, InputError, Ints, Key, Layout, Mask
from prequent_loaders.records.last_readings import wild_endings
from prequent_loaders.records.reading import Records

Extent: TypeAlias = tuple[float, float, float]
"""The lowest and the highest reading, and the usual distance between neighbouring values."""
Strays: TypeAlias = tuple[tuple[float, float], ...]
"""As in `Layout`."""

_NINES = re.compile(r"(-9|99)9*(\.9+)?")
_EXAMINED = 100_000
_NEWEST = 10
"""How many of a series' last readings a forecast mostly rests on."""
_KEY = ("data", "missing")


def check_readings(
    records: Records, data: Data, layout: Layout | None, notes: list[str]
) -> tuple[dict[str, Extent], dict[str, Strays]]:
    """Each column's extent and strays, by which newer data is judged, however few its rows."""
    extents: dict[str, Extent] = {}
    strays: dict[str, Strays] = {}
    for name in (data.target, *data.past, *data.known) if data.missing != () else ():
        column = records.columns[name]
        if name in records.texts or not len(values := _readings(column)):
            continue
        saved = layout.readings.get(name) if layout else None
        lone = _lone_codes(column, records, saved)
        cells = list(
            zip(records.times[lone].astype(float).tolist(), column[lone].tolist(), strict=True)
        )
        refused = _newest(lone, column, records)
        if layout and saved:
            accepted = set(layout.strays.get(name, ()))
            refused |= np.array([cell not in accepted for cell in cells], bool)
        kept = _readings(np.delete(column, lone)) if len(lone) else values
        codes = _codes(kept if saved else values, saved)
        rows = np.flatnonzero(np.isin(column, codes)) if codes else lone[:0]
        if len(rows := np.union1d(rows, lone[refused])):
            raise _refusal(records, name, rows, bool(layout))
        if len(lone):
            strays[name] = tuple(cells)
            cell = records.cells.cite(name, int(records.rows[lone[0]]))
            notes.append(f"{cell} is taken as a reading. If it is a code, see `data.missing`.")
        if name not in data.known:
            notes += wild_endings(records, name, saved and saved[:2])
        if len(kept):
            extents[name] = (float(kept.min()), float(kept.max()), _grain(kept))
    return extents, strays


def _refusal(records: Records, name: str, rows: Ints, fitted: bool) -> InputError:
    listed = " and ".join(map(_written, np.unique(records.columns[name][rows])[:5]))
    which = f"{len(rows):,} cells lie" if len(rows) > 1 else "it lies"
    problem = (
        f"{records.cells.cite(name, int(records.rows[rows[0]]))} looks like a code for a missing "
        f"reading: {which} far outside all others. "
    )
    remedy: list[str | Key] = [f"Add {listed} to ", _KEY, "; or if all are readings, set it to []."]
    if fitted:
        remedy.append(" That needs no new fit: give it to `--missing`, or to `with_missing`.")
    return InputError([problem, *remedy], _KEY)


def _written(value: float) -> str:
    """Without the digits that single precision adds, as to 999.9."""
    return f"{value:.7g}" if abs(value) < 10**6 else f"{value:.15g}"


def _readings(column: Floats) -> Floats:
    return column[~gaps] if (gaps := np.isnan(column)).any() else column


def _codes(values: Floats, saved: Extent | None) -> list[float]:
    codes: list[float] = []
    while len(codes) < 5 and (code := _code(values, saved)) is not None:
        codes.append(code)
        values = values[values != code]
    return codes


def _code(values: Floats, saved: Extent | None) -> float | None:
    """The lowest or the highest value, if it is a code."""
    for value in (float(values.min()), float(values.max())) if len(values) else ():
        nines = bool(_NINES.fullmatch(_written(value)))
        if not (nines or value < 0):
            continue
        single = np.count_nonzero(values == value) == 1
        if (saved[0] <= value <= saved[1]) if saved else single:
            continue
        others = values[values != value]
        grain = saved[2] if saved else _grain(others)
        if saved:
            others = np.append(others, np.linspace(*saved[:2], max(len(others), 2)))
        if not (grain and _is_far(value, nines, others, grain)):
            continue
        # Alone, it may be a first frost or a first negative price, unless it is round or absurd.
        spans = (others.min() - value) / (np.ptp(others) or grain)
        if not single or spans > (2 if value <= -100 and value.is_integer() else 20):
            return value
    return None


def _lone_codes(column: Floats, records: Records, saved: Extent | None) -> Ints:
    """The rows of nines that lie too far out to be a coincidence, even if they do not repeat."""
    ends = [each.reduceat(column, records.firsts) for each in (np.fmin, np.fmax)]
    if not _are_nines(np.concatenate(ends)).any():
        return np.empty(0, np.int64)
    rows = np.flatnonzero(_are_nines(column))
    nines, series, rest = column[rows], records.series[rows], np.array(column)
    rest[rows] = np.nan
    others = _readings(rest)
    grain = saved[2] if saved else _grain(others)
    # Training has shown what the readings are, even if they were all one value.
    if not (grain or saved):
        return rows[:0]
    others = np.append(others, saved[:2]) if saved else others
    low, high = others.min(), others.max()
    distance = np.maximum(low - nines, nines - high)
    far = distance > np.maximum((high - low) / np.where(nines < 0, 2, 1), 5 * grain)
    far |= (distance > 1000 * grain) | ((nines < 0) & (low >= 0))
    # Beside larger series, a code stands out only from the readings of its own.
    low, high = (each.reduceat(rest, records.firsts)[series] for each in (np.fmin, np.fmax))
    counts = np.add.reduceat(~np.isnan(rest), records.firsts, dtype=np.int64)[series]
    apart = np.maximum(low - nines, nines - high) > 10 * (high - low)
    far |= apart & (high > low) & (counts >= _NEWEST) & (np.abs(nines) >= 999)
    # Among whole numbers, a real extreme is 99 too often.
    return np.asarray(rows[far & ((nines != 99) | (0 < grain < 0.5))])


def _are_nines(values: Floats) -> Mask:
    """From 99 and from -99."""
    likely = np.unique(values[np.abs(values) % 100 >= 99])
    return np.isin(values, [each for each in likely if _NINES.fullmatch(_written(each))])


def _newest(rows: Ints, column: Floats, records: Records) -> Mask:
    if not len(rows):
        return np.zeros(0, bool)
    counts = np.cumsum(~np.isnan(column))
    return np.asarray(counts[records.lasts[records.series[rows]]] - counts[rows] < _NEWEST)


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
