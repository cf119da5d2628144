"""Adding a run's `totals` to its series."""

from dataclasses import replace

import numpy as np
import pandas as pd

from prequent.arrays import Floats, Ints
from prequent.errors import InputError, listing
from prequent.panel import ALL, Panel, ranges
from prequent.spec.data import Data


def with_totals(panel: Panel, data: Data) -> tuple[Panel, list[str]]:
    """The panel with all series brought to one last step and the totals after them, and notes.

    A part counts from its first reading on, and its gaps are the total's too.
    """
    if panel.independent:
        raise InputError(
            "Only series on one clock add up. It takes a time column, and no `independent`."
        )
    keys, totals = _named(panel, data)
    panel, notes = _aligned(panel, data.gaps)
    places = {name: place for place, name in enumerate(panel.names)}
    sums = [
        _total(panel, name, np.array([places[n] for n in parts])) for name, parts in totals.items()
    ]
    for each in sums:
        if 2 * (gaps := np.isnan(each.values[: each.lengths[0], 0]).sum()) > each.lengths[0]:
            problem = f"At {gaps:,} of its {each.lengths[0]:,} steps, a part of {each.names[0]!r}"
            remedy = " has no reading. If a step with no row is 0, set "
            raise InputError([problem, remedy, ("data", "gaps"), " to zero."])
    return replace(Panel.joined([replace(panel, keys={}), *sums]), keys=keys, totals=totals), notes


def _named(panel: Panel, data: Data) -> tuple[dict[str, dict[str, str]], dict[str, list[str]]]:
    """The key columns with the totals in them, and each total's parts."""
    columns = data.series_columns if panel.keys else ("series",)
    keys = [dict(each) for each in panel.keys.values()] or [{name: name for name in panel.names}]
    if any(ALL in each.values() for each in keys):
        raise InputError(f"A series is called {ALL!r}, which stands for a total. Rename it.")
    totals: dict[str, list[str]] = {}
    for kept in dict.fromkeys(map(frozenset, data.totals)):
        if len(kept) == len(columns):
            raise InputError(
                f"The sums by {listing(sorted(kept))} are the series themselves. Remove that."
            )
        groups: dict[tuple[str, ...], list[str]] = {}
        for name in panel.names:
            values = (v[name] if k in kept else ALL for k, v in zip(columns, keys, strict=True))
            groups.setdefault(tuple(values), []).append(name)
        for group, parts in groups.items():
            if (name := "/".join(group)) in keys[0]:
                raise InputError(
                    f"Two series would be called {name!r}. Take the slash out of the names."
                )
            totals[name] = parts
            for column, value in zip(keys, group, strict=True):
                column[name] = value
    return dict(zip(panel.keys, keys, strict=False)), totals


def _aligned(panel: Panel, gaps: str | None) -> tuple[Panel, list[str]]:
    """Each series on every step from its first to the last of any."""
    rows = ranges(panel.starts, panel.lengths)
    places, clock = pd.factorize(panel.instants[rows], sort=True)
    edges = np.cumsum(panel.lengths)
    lengths, left = len(clock) - places[edges - panel.lengths], len(clock) - 1 - places[edges - 1]
    if np.array_equal(lengths, panel.lengths):
        return panel, []
    sizes, ahead = lengths + panel.horizon, np.arange(panel.horizon)
    ends = np.cumsum(sizes) - panel.horizon
    examples = np.append(np.empty(len(clock), np.int64), panel.ends[np.argmin(left)] + ahead)
    examples[places] = rows
    alike = examples[ranges(len(clock) - lengths, sizes)]
    moved = np.repeat(ends - len(clock), panel.lengths) + places
    values = np.full((len(alike), len(panel.columns)), np.nan)
    known = np.full((len(alike), len(panel.known_columns)), np.nan)
    values[moved], known[moved] = panel.values[rows], panel.known[rows]
    known[(ends - left)[:, None] + ahead] = panel.known[panel.ends[:, None] + ahead]
    # What ended early has no more `known` values of its own, and keeps its last.
    early = np.repeat(left > 0, sizes)
    known[early] = pd.DataFrame(known).groupby(np.repeat(ends, sizes)).ffill().to_numpy()[early]
    stopped = left > {"zero": 0, "missing": len(clock), None: panel.horizon}[gaps]
    values[ranges((ends - left)[stopped], left[stopped]), 0] = 0
    meanings = {
        "have stopped, and count as 0": stopped,
        "are late, and so are their totals": (left > 0) & ~stopped,
    }
    notes = [
        f"{chosen.sum():,} series end before the others. They {meaning}; see `data.gaps`: "
        f"{listing(np.array(panel.names)[chosen])}."
        for meaning, chosen in meanings.items()
        if chosen.any()
    ]
    times, calendar = panel.times[alike], panel.calendar[alike]
    return replace(
        panel, lengths=lengths, times=times, values=values, known=known, calendar=calendar
    ), notes


def _total(panel: Panel, name: str, parts: Ints) -> Panel:
    """The sum of the parts' targets, with the mean of their other columns."""
    lengths = panel.lengths[parts]
    length, sizes, longest = lengths.max(), lengths + panel.horizon, parts[np.argmax(lengths)]
    rows, steps = ranges(panel.starts[parts], sizes), ranges(length - lengths, sizes)

    def means(columns: Floats) -> Floats:
        found = np.empty((length + panel.horizon, columns.shape[1]))
        for into, column in zip(found.T, columns.T, strict=True):
            real = ~np.isnan(column)
            with np.errstate(invalid="ignore"):
                into[:] = np.bincount(steps, np.nan_to_num(column)) / np.bincount(steps, real)
        return found

    return replace(
        panel.between(longest, longest + 1),
        names=(name,),
        values=np.column_stack(
            [np.bincount(steps, panel.values[rows, 0]), means(panel.values[rows, 1:])]
        ),
        known=means(panel.known[rows]),
        # Of the parts that it starts with, since later ones are not known at every origin.
        static=panel.static[parts[lengths == length]].mean(axis=0, keepdims=True),
        keys={},
    )
