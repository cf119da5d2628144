"""Several rows for one time, made into one."""

from dataclasses import replace

import numpy as np
import pandas as pd

from prequent import Data, Floats, InputError, Key, Mask
from prequent_loaders.dates import DAY
from prequent_loaders.records import Records


def without_duplicates(records: Records, data: Data, notes: list[str]) -> Records:
    """One row for each series and time. Identical rows count once, unless they are summed."""
    if records.spacings.all():
        return records
    if data.duplicates in (None, "mean") and (copies := _copies(records)).any():
        notes.append(f"Rows that repeat another exactly count once: {copies.sum():,}.")
        records = records.take(~copies)
    repeats = np.append(False, records.follows & (np.diff(records.times) == 0))
    if not repeats.any():
        return records
    if data.duplicates is None:
        raise _refusal(records, repeats)
    notes.append(f"Rows that share a time are merged by {data.duplicates}: {repeats.sum():,}.")
    return merged(records, repeats, data.duplicates, data)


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


def _refusal(records: Records, repeats: Mask) -> InputError:
    row = int(repeats.argmax())
    remedy: list[str | Key] = ["Set ", ("data", "duplicates"), " to mean, sum, first or last."]
    if repeats.mean() > 0.25 and not records.cells.series:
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
    return InputError([problem, *remedy], ("data", "duplicates"))
