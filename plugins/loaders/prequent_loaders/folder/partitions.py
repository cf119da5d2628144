"""A folder as a dataset: whole if it is small, and otherwise in partitions that load alike."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from prequent import Data, Dataset, InputError, Panel, Reader, Request
from prequent_loaders.cells.text import distinct, label
from prequent_loaders.clock.slots import MAX_SLOTS, refuse_large
from prequent_loaders.columns.selection import Cells
from prequent_loaders.columns.sources import Source
from prequent_loaders.folder.catalogue import Catalogue, catalogue
from prequent_loaders.folder.files import PATH
from prequent_loaders.folder.settling import Surveys
from prequent_loaders.folder.shares import Share, Sieve
from prequent_loaders.folder.sharing import share_out
from prequent_loaders.loading import Loading
from prequent_loaders.panel.inputs import CALENDAR_WIDTHS
from prequent_loaders.records.whole import Whole

PARTITION_ROWS = 1_000_000
"""About how many a partition has. A table of up to twice as many is read whole."""
_NARROW = 10
"""Columns. A table with more has fewer rows in a partition."""


@dataclass(frozen=True)
class Partition:
    """Loads some whole series. Its fields say all that it reads."""

    share: Share
    loading: Loading
    whole: Whole

    def __call__(self) -> Panel:
        loading = self.loading
        assert loading.layout
        records = replace(loading.records([self.share.source()], []), whole=self.whole)
        return loading.panel(loading.with_readings(records, []), loading.layout.categories, [])[0]


@dataclass(frozen=True, eq=False)
class _Partitioned(Dataset):
    rows: int = 0
    width: int = 0

    @cached_property
    def panel(self) -> Panel:  # type: ignore[override]
        refuse_large(self.rows, self.width)
        return super().panel


def load_folder(request: Request, loading: Loading) -> Dataset:
    shares, notes = _shares(request, PARTITION_ROWS)
    if len(shares) == 1:
        panel, layout = loading.load([_whole(shares[0])], notes)
        return Dataset([lambda: panel], layout, tuple(notes))
    loading = replace(loading, data=loading.data.model_copy(update={"where": _plain(loading.data)}))
    surveys = Surveys(request, loading, shares)
    layout, whole = surveys.settle()
    # What error codes were judged by would tie each partition to the files of all the others.
    loading = replace(loading, layout=layout.model_copy(update={"readings": {}, "strays": {}}))
    kept = [share for share, report in zip(shares, surveys.reports, strict=True) if report.found]
    return _Partitioned(
        [Partition(share, loading, whole) for share in kept],
        layout,
        (*notes, *surveys.notes(layout)),
        rows=sum(each.rows for each in surveys.found),
        width=max(each.width for each in surveys.found),
    )


def read_folder(request: Request) -> Source:
    """As one table."""
    return _whole(_shares(request, None)[0][0])


def _shares(request: Request, rows: int | None) -> tuple[list[Share], list[str]]:
    """Of about that many rows each, or with None one of all; and notes."""
    data, layout = request.data, request.layout
    table = catalogue(data, layout)
    cells = table.sample(request)
    notes = [*table.notes, *table.check_columns(cells, request)]
    few = table.rows * len(table.schema) <= 2 * PARTITION_ROWS * _NARROW
    if not (data.wide or (few and table.unpacked <= Reader.max_bytes // 2)):
        table = table.only(_needed(cells), stamps=True)
    whole = table.share([(0, table.rows)])
    size = max(int((rows or MAX_SLOTS) / _breadth(table, cells, data)), 1)
    held = {Reader.fold(name) for name in table.schema.names}
    series = () if cells.by_file or not held >= {*map(Reader.fold, cells.series)} else cells.series
    if (rows and table.rows <= 2 * size) or not ((rows and series) or data.where):
        return [whole], notes
    if not data.wide:
        table = table.only(_needed(cells), stamps=True)
    sieve = Sieve(series if rows else (), _plain(data), not layout or layout.plain_spaces)
    if not (shares := share_out(table, sieve, request, size, 2 * size)):
        asked = " and ".join(f"{wanted!r} under {name!r}" for name, wanted in data.where.items())
        raise InputError(f"No row of {table.root.name} has {asked}. Correct it.", ("data", "where"))
    return shares, notes


def _needed(cells: Cells) -> list[str]:
    """`unique_id` names the series only beside `ds`."""
    return [*cells.columns, "ds"]


def _breadth(table: Catalogue, cells: Cells, data: Data) -> float:
    """For how many rows of a narrow table one row counts."""
    if data.wide:
        return len(table.schema)
    known = (cells.columns[name] for name in data.known)
    marks = sum(len(distinct(each)[1]) for each in known if each.dtype.kind not in "iufb")
    calendar = sum(CALENDAR_WIDTHS[name] for name in data.calendar)
    return max((len(cells.columns) + min(marks, 1000) + calendar) / _NARROW, 1)


def _plain(data: Data) -> dict[str, Any]:
    """`where`, with such values as dates given as the text that they match."""
    return {
        name: [
            each if isinstance(each, int | float) else label(each)
            for each in (wanted if isinstance(wanted, list | tuple) else [wanted])
        ]
        for name, wanted in data.where.items()
    }


def _whole(share: Share) -> Source:
    rows, width = share.rows, len(share.columns)
    if rows > MAX_SLOTS or rows * width > Reader.max_cells:
        raise InputError(
            f"{share.root} would be read at once: {rows:,} rows of {width:,} columns, where the "
            f"limits are {MAX_SLOTS:,} rows and {Reader.max_cells:,} cells. Keep a part of it with "
            "`where`; or to forecast in partitions, name the column of its `series`.",
            PATH,
        )
    return share.source()
