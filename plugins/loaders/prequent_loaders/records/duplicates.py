"""Several rows for one time, made into one."""

from dataclasses import replace

import numpy as np
import pandas as pd

from prequent import Data, Floats, InputError, Key, Mask, listing
from prequent_loaders.cells.dates import DAY
from prequent_loaders.cells.numbers import mostly_numbers
from prequent_loaders.cells.text import labels
from prequent_loaders.columns.header import Header
from prequent_loaders.records.reading import Records


def without_duplicates(records: Records, data: Data, lines: bool, notes: list[str]) -> Records:
    """One row for each series and time. Identical rows count once, unless they are order lines."""
    if records.some_spacings.all():
        return records
    how = data.duplicates or ("sum" if lines else None)
    if how in (None, "mean", "sum") and (copies := _copies(records)).any():
        counted = "are all counted" if how == "sum" else "are counted once"
        notes.append(f"Rows that repeat another exactly {counted}: {copies.sum():,}.")
        records = records if how == "sum" else records.take(~copies)
    if not (repeats := repeated(records)).any():
        return records
    if how is None:
        raise _refusal(records, repeats)
    notes.append(f"Rows that share a time are merged by {how}: {repeats.sum():,}.")
    return merged(records, repeats, how, data)


def repeated(records: Records) -> Mask:
    """The rows at the time of the one before."""
    return np.append(False, records.follows & (np.diff(records.times) == 0))


def merged(records: Records, repeats: Mask, how: str, data: Data) -> Records:
    """Merge each row that `repeats` marks into the one before. Gaps are passed over."""
    groups = np.cumsum(~repeats)
    columns: dict[str, Floats] = {}
    for name, column in records.columns.items():
        grouped = pd.Series(column).groupby(groups, sort=False)
        if name in records.texts or name in data.static:
            values = grouped.first() if how == "first" else grouped.last()
        else:
            values = grouped.sum(min_count=1) if how == "sum" else grouped.agg(how)
        columns[name] = np.asarray(values, np.float64)
    return replace(records.take(~repeats), columns=columns)


def _copies(records: Records) -> Mask:
    shared = records.follows & (np.diff(records.times) == 0)
    rows = np.flatnonzero(np.append(False, shared) | np.append(shared, False))
    arrays = (records.series, records.times, *records.columns.values())
    copies = np.zeros(len(records.times), bool)
    copies[rows] = pd.DataFrame(dict(enumerate(array[rows] for array in arrays))).duplicated()
    return copies


def _telling_columns(records: Records) -> list[str]:
    """A few unused columns that tell the rows of each time apart, tried on some of the rows."""
    cells, header = records.cells, Header(records.cells.sources[0])
    rows = np.flatnonzero(cells.positions[records.rows] < len(header.table))[:50_000]
    used = {header.find(name) for name in cells.columns}
    found = {
        name: labels(header[at].iloc[cells.positions[records.rows[rows]]])
        for at, name in enumerate(header.names[:100])
        if at not in used and len(rows)
    }

    def repeats(names: list[str]) -> int:
        arrays = (records.series[rows], records.times[rows], *(found[n][0] for n in names))
        return int(pd.DataFrame(dict(enumerate(arrays))).duplicated().sum())

    names = [name for name, (_, texts) in found.items() if 1 < len(texts) <= len(rows) / 2]
    if repeats(names) > len(rows) / 100:
        return []
    # Numbers and columns of many values are the least likely to be names, so they go first.
    for name in sorted(names, key=lambda n: (mostly_numbers(found[n][1]), len(found[n][1])))[::-1]:
        if repeats(rest := [each for each in names if each != name]) <= len(rows) / 100:
            names = rest
    return names


def _refusal(records: Records, repeats: Mask) -> InputError:
    row = int(repeats.argmax())
    remedy: list[str | Key] = ["Set ", ("data", "duplicates"), " to mean, sum, first or last."]
    key = ("data", "duplicates")
    if repeats.mean() > 0.25 and (apart := _telling_columns(records)):
        key, named = ("data", "series"), listing([*records.cells.series, *apart])
        remedy[:1] = ["To tell the rows apart, set ", key, f" to {named}. To merge them, set "]
    elif repeats.mean() > 0.25 and not records.cells.series:
        remedy += [
            " If the table holds several series, name their column as ",
            ("data", "series"),
            ".",
        ]
    elif records.dated and not records.zone and records.times[row] % DAY:
        remedy += [" If the clocks went back then, set ", ("data", "timezone"), "."]
    problem = (
        f"{records.when(row)} stands twice with different values ({records.place(row - 1)} and "
        f"{records.place(row)}; {repeats.sum():,} repeated in all). "
    )
    return InputError([problem, *remedy], key)
