"""Which series go together, and which rows must be read to gather them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prequent import InputError, Ints, Request, listing
from prequent_loaders.folder.catalogue import Catalogue
from prequent_loaders.folder.files import PATH
from prequent_loaders.folder.shares import Share, Sieve
from prequent_loaders.folder.survey import Report, Survey

MOST_READS = 30
"""How many times over the table may be read to gather its series."""
_MEASURED = 200
"""Series."""

Tally: TypeAlias = dict[str, NDArray[Any]]
"""For each series: the `hash` of its name, its `count` of rows, and the `first` and the `last`."""


@dataclass(frozen=True)
class Census:
    """The pass over the key columns."""

    sieve: Sieve

    def __call__(self, share: Share) -> Tally:
        tallies, at = [], 0
        for table in share.tables():
            firsts, hashes = self.sieve.runs(table)
            counts = np.diff(firsts, append=len(table))
            if self.sieve.where:
                kept = self.sieve.wanted(table)
                hashes, firsts = hashes.repeat(counts)[kept], np.flatnonzero(kept)
                counts = np.ones(len(firsts), np.int64)
            rows = {"first": at + firsts, "last": at + firsts + counts - 1}
            tallies.append(_summed({"hash": hashes, "count": counts, **rows})[0])
            at += len(table)
        return _summed(_stacked(tallies))[0]


@dataclass(frozen=True)
class Sizes:
    read: int
    """Rows of a partition, as they are stored."""
    held: int
    """Its steps, which is less where the panel has more columns than the files."""
    horizon: int
    length: int = 0
    """The usual steps of a series, where many steps have no row."""

    def cuts(self, counts: Ints, groups: Ints) -> list[int]:
        """The series that start a part: if one is near, the first that starts in its row group."""
        weights, size = np.maximum(counts, self.length) + self.horizon, self.held
        if counts.sum() <= 2 * size:
            return []
        before, total = np.cumsum(weights) - weights, int(weights.sum())
        fresh = np.flatnonzero(np.diff(groups, prepend=-1))
        cuts, at_fresh = [0], before[fresh]
        while (left := total - before[cuts[-1]]) > 1.5 * size:
            wanted = total - left + left / round(left / size)
            cut = int(fresh[_nearest(at_fresh, wanted)])
            if abs(before[cut] - wanted) > size / 4:
                cut = max(_nearest(before, wanted), cuts[-1] + 1)
            if cut == len(before) or total - before[cut] < size / 4:
                break
            cuts.append(cut)
        return cuts[1:]


def share_out(
    table: Catalogue, sieve: Sieve, sizes: Sizes, request: Request, survey: Survey | None
) -> list[Share]:
    """One share, if `where` leaves few rows. `survey` measures series that may lack most rows."""
    steps = np.arange(0, table.rows, sizes.read)
    edges = np.unique([*table.groups[table.groups.searchsorted(steps)], table.rows]).tolist()
    spans, keys = list(pairwise(edges)), table.only([*sieve.series, *sieve.where])
    tallies: list[Tally] = []
    # In growing waves, so that a folder which cannot be gathered is refused early, and before
    # there is an entry for each of its rows.
    while len(tallies) < len(spans):
        wave = spans[len(tallies) : max(8 * len(tallies), MOST_READS * 6 // 5)]
        found = request.each(Census(sieve), [keys.share([span]) for span in wave])
        for (first, _), own in zip(wave, found, strict=True):
            tallies.append(own | {"first": own["first"] + first, "last": own["last"] + first})
        plan = _Plan(table, tallies, sizes.cuts)
        if plan.rows_read > MOST_READS * max(wave[-1][1], len(plan.members) * sizes.read):
            raise _scattered(table, sieve, sizes)
    if survey and plan.members[1:]:
        few = min(_MEASURED, len(plan.members[0]))
        first = next(_Plan(table, tallies, lambda *_: [few]).shares(sieve))
        if measured := Report.model_validate_json(request.each(survey, [first])[0]).found:
            plan = _Plan(table, tallies, replace(sizes, length=measured.steps // few).cuts)
    return list(plan.shares(sieve))


class _Plan:
    """Series in the order of their first rows, cut into parts."""

    def __init__(
        self, table: Catalogue, tallies: list[Tally], cut: Callable[[Ints, Ints], list[int]]
    ) -> None:
        self.table, entries = table, _stacked(tallies)
        self.series, owners = _summed(entries)
        order = np.argsort(self.series["first"])
        groups = table.groups.searchsorted(self.series["first"][order], "right")
        cuts = cut(self.series["count"][order], groups)
        self.members = np.split(order, cuts) if len(order) else []
        parts = np.empty(len(order), np.int64)
        parts[order] = np.searchsorted(cuts, np.arange(len(order)), "right")
        # One span of rows for each part and each tally, which makes them ascend within a part.
        sources = np.arange(len(tallies)).repeat([len(each["hash"]) for each in tallies])
        spans = _summed(entries | {"hash": parts[owners] * len(tallies) + sources})[0]
        order = np.argsort(spans["hash"])
        self.parts, self.firsts = spans["hash"][order] // len(tallies), spans["first"][order]
        self.stops = spans["last"][order] + 1

    @property
    def rows_read(self) -> int:
        """A row group can only be read from its start."""
        groups = self.table.groups
        return int((self.stops - groups[groups.searchsorted(self.firsts, "right") - 1]).sum())

    def shares(self, sieve: Sieve) -> Iterator[Share]:
        for part, members in enumerate(self.members):
            own = slice(*self.parts.searchsorted([part, part + 1]))
            firsts, stops = self.firsts[own], self.stops[own]
            apart = firsts[1:] > stops[:-1]
            firsts, stops = firsts[np.append(True, apart)], stops[np.append(apart, True)]
            share = self.table.share(list(zip(firsts.tolist(), stops.tolist(), strict=True)))
            if (rows := int(self.series["count"][members].sum())) < share.rows:
                share = replace(share, rows=rows, sieve=sieve, series=self.series["hash"][members])
            yield share


def _nearest(rows: Ints, wanted: float) -> int:
    at = int(rows.searchsorted(wanted))
    return at - int(at == len(rows) or wanted - rows[at - 1] < rows[at] - wanted)


def _stacked(tallies: list[Tally]) -> Tally:
    return {name: np.concatenate([each[name] for each in tallies]) for name in tallies[0]}


def _summed(entries: Tally) -> tuple[Tally, Ints]:
    """With each hash once, and where each entry went."""
    codes, hashes = pd.factorize(entries["hash"])
    tally = {"hash": hashes}
    ways = {"count": (np.add, 0), "first": (np.minimum, 2**62), "last": (np.maximum, 0)}
    for name, (way, start) in ways.items():
        tally[name] = np.full(len(hashes), start, np.int64)
        way.at(tally[name], codes, entries[name])
    return tally, codes


def _scattered(table: Catalogue, sieve: Sieve, sizes: Sizes) -> InputError:
    return InputError(
        f"The series of {table.root.name} are spread so widely over its files or row groups that "
        f"gathering them would read it more than {MOST_READS} times. Write it again sorted by "
        f"{listing(sieve.series)}, in row groups of up to {sizes.read:,} rows, as DuckDB's "
        "`COPY (FROM 'old/**/*.parquet' ORDER BY ...) TO 'new.parquet'` does.",
        PATH,
    )
