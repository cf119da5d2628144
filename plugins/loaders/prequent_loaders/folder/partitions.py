"""A folder as a dataset: whole if it is small, and otherwise in partitions that load alike."""

from dataclasses import dataclass, replace
from functools import cached_property

from prequent import Dataset, InputError, Panel, Reader, Request
from prequent_loaders.cells.text import distinct
from prequent_loaders.clock.slots import MAX_SLOTS, refuse_large
from prequent_loaders.columns.selection import Cells
from prequent_loaders.columns.sources import Source
from prequent_loaders.folder.catalogue import Catalogue, catalogue
from prequent_loaders.folder.files import PATH
from prequent_loaders.folder.settling import Surveys
from prequent_loaders.folder.shares import NARROW, Share, Sieve
from prequent_loaders.folder.sharing import Sizes, share_out
from prequent_loaders.folder.survey import Survey
from prequent_loaders.loading import Loading
from prequent_loaders.panel.inputs import CALENDAR_WIDTHS, MAX_CATEGORIES
from prequent_loaders.records.whole import Whole

PARTITION_ROWS = 1_000_000
"""About how many a partition has. A table of up to twice as many is read whole."""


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
    def panel(self) -> Panel:
        refuse_large(self.rows, self.width)
        return super().panel


def load_folder(request: Request, loading: Loading) -> Dataset:
    shares, notes = _shares(request, loading)
    _refuse_vast(max(shares, key=lambda share: share.rows))
    if len(shares) == 1:
        panel, layout = loading.load([shares[0].source()], notes)
        return Dataset([lambda: panel], layout, tuple(notes))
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
    table, _, _ = _opened(request)
    share = table.share([(0, table.rows)])
    if request.data.where:
        (share,) = _shared(table, (), Sizes(PARTITION_ROWS, table.rows, 0), request, None)
    _refuse_vast(share)
    return share.source()


def _opened(request: Request) -> tuple[Catalogue, Cells, list[str]]:
    """The table with the columns in use; a sample of them; and notes."""
    table = catalogue(request.data, request.layout)
    cells = table.sample(request)
    notes = [*table.notes, *table.check_columns(cells, request)]
    # Other columns only help to word a refusal, or to settle a decimal mark.
    few = table.rows <= 2 * _rows(len(table.schema)) and table.unpacked <= Reader.max_bytes // 2
    if not (few or request.data.wide):
        table = table.only([*cells.columns, "ds"], stamps=True)  # `unique_id` is found by `ds`.
    return table, cells, notes


def _shares(request: Request, loading: Loading) -> tuple[list[Share], list[str]]:
    data, layout = request.data, request.layout
    table, cells, notes = _opened(request)
    read = held = max(PARTITION_ROWS // len(table.schema), 1)
    if not data.wide:
        known = (cells.columns[name] for name in data.known)
        marks = sum(len(distinct(each)[1]) for each in known if each.dtype.kind not in "iufb")
        added = min(marks, MAX_CATEGORIES) + sum(CALENDAR_WIDTHS[name] for name in data.calendar)
        read, held = _rows(len(cells.columns)), _rows(len(cells.columns) + added)
    # A wide table's series may be named by their rows, which only the whole of it can do.
    series = data.series_columns if data.wide or cells.by_file else cells.series
    if table.rows <= 2 * held or not (series or data.where):
        return [table.share([(0, table.rows)])], notes
    sparse = data.gaps or "sum" in (data.resample, data.duplicates)
    survey = Survey(loading, saved=bool(layout)) if sparse and not data.wide else None
    return _shared(table, series, Sizes(read, held, request.horizon), request, survey), notes


def _rows(columns: int) -> int:
    return max(PARTITION_ROWS * NARROW // max(columns, NARROW), 1)


def _shared(
    table: Catalogue, series: tuple[str, ...], sizes: Sizes, request: Request, survey: Survey | None
) -> list[Share]:
    data, layout = request.data, request.layout
    sieve = Sieve(series, data.where, not layout or layout.plain_spaces)
    if not (shares := share_out(table, sieve, sizes, request, survey)):
        asked = " and ".join(f"{wanted!r} under {name!r}" for name, wanted in data.where.items())
        raise InputError(f"No row of {table.root.name} has {asked}. Correct it.", ("data", "where"))
    return shares


def _refuse_vast(share: Share) -> None:
    rows, width = share.rows, len(share.columns)
    if rows > MAX_SLOTS or rows * width > Reader.max_cells:
        raise InputError(
            f"{share.root} would be read at once: {rows:,} rows of {width:,} columns, or "
            f"{rows * width:,} cells; the limits are {MAX_SLOTS:,} rows and {Reader.max_cells:,} "
            "cells. Keep a part of it with `where`. Only many `series` make partitions.",
            PATH,
        )
