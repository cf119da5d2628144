"""Known, static and calendar inputs as columns of numbers."""

from collections.abc import Sequence

import numpy as np

from prequent import Data, Floats, InputError, Ints, Layout, listing
from prequent_loaders.cells.dates import DAY
from prequent_loaders.clock.grids import months_of
from prequent_loaders.records.reading import Records

MAX_CATEGORIES = 1000
CALENDAR_WIDTHS = {"hour": 2, "weekday": 7, "month": 2}

Categories = dict[str, tuple[str, ...]]


def find_categories(
    records: Records, data: Data, layout: Layout | None, notes: list[str]
) -> Categories:
    """The values that get a 0/1 column, for each column of text."""
    categories = {}
    for name, texts in records.texts.items():
        if layout:
            categories[name] = layout.categories[name]
            if new := sorted({*texts} - {*categories[name], ""}):
                notes.append(
                    f"Under {name!r}, training never saw {listing(new)}: no input marks it."
                )
            continue
        refuse_many(name, texts, data)
        # Blank beside readings is a value, as for days that are no holiday. Else it is a gap.
        read = ~np.isnan(records.columns[data.target])
        blank = name in data.known and not records.columns[name][read].all()
        categories[name] = texts if texts[0] or blank else texts[1:]
    return categories


def refuse_many(name: str, texts: tuple[str, ...], data: Data) -> None:
    if len(texts) > MAX_CATEGORIES:
        raise InputError(
            f"{name!r} holds {len(texts):,} different texts, such as {texts[-1][:60]!r}; the "
            f"limit is {MAX_CATEGORIES:,}. Group them, or leave the column out.",
            ("data", "known" if name in data.known else "static"),
        )


def input_names(names: Sequence[str], categories: Categories) -> tuple[str, ...]:
    return tuple(
        label
        for name in names
        for label in ([f"{name}={c}" for c in categories[name]] if name in categories else [name])
    )


def encoded(records: Records, name: str, values: Floats, categories: Categories) -> Floats:
    """`(rows, 1)` for numbers, and `(rows, categories)` for text."""
    if name not in categories:
        return values[:, None]
    texts = records.texts[name]
    table = np.equal.outer(np.array(texts, object), np.array(categories[name], object))
    table = table.astype(np.float64)
    if not texts[0] and "" not in categories[name]:
        table[0] = np.nan
    return np.asarray(table[values.astype(np.int64)])


def static_inputs(records: Records, data: Data, categories: Categories) -> Floats:
    """`(series, static)`. A value may be given on any of a series' rows."""
    parts = [np.empty((len(records.names), 0))]
    for name in data.static:
        column = records.columns[name]
        if name in records.texts and not records.texts[name][0]:
            column = np.where(column == 0, np.nan, column)
        lowest = np.fmin.reduceat(column, records.firsts)
        if np.isnan(lowest).any():
            row = int(records.firsts[np.isnan(lowest).argmax()])
            series = records.names[records.series[row]]
            problem = f"{records.place(row)}: {series!r} has no value under {name!r}. Fill one in."
            raise InputError(problem, ("data", "static"))
        if (differs := column > lowest[records.series]).any():
            row = int(differs.argmax())
            raise InputError(
                f"{records.cells.cite(name, int(records.rows[row]))} differs from other rows of "
                f"{records.names[records.series[row]]!r}. Name a column that changes under `known` "
                "or `past`.",
                ("data", "static"),
            )
        parts.append(encoded(records, name, lowest, categories))
    return np.hstack(parts)


def calendar_inputs(local: Ints, wanted: Sequence[str], ending: bool) -> Floats:
    """Hour and month as a sine and a cosine each, and the weekday as seven 0/1 columns.

    A midnight that is `ending` its interval is of the day before.
    """
    parts = []
    for name in wanted:
        if name == "weekday":
            parts.append(np.eye(7)[((local - ending) // DAY + 3) % 7])
        else:
            turns = local % DAY / DAY if name == "hour" else months_of(local - ending) % 12 / 12
            parts.append(np.column_stack([np.sin(2 * np.pi * turns), np.cos(2 * np.pi * turns)]))
    return np.hstack(parts)
