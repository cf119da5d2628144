"""Some rows of some files, read as a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from prequent import InputError, Ints, Mask, Reader
from prequent_loaders.cells.text import Column, labels, run_starts
from prequent_loaders.columns.header import Header
from prequent_loaders.columns.sources import Source
from prequent_loaders.folder.files import PATH, File, unpacked_bytes
from prequent_loaders.folder.schemas import TEXT, conformed, matched, own_columns, shown_name
from prequent_loaders.records.rows import matches

NARROW = 10
"""Columns. Of a table with more, fewer rows are held at once."""
_BYTES = 2**28
"""Held at once, unpacked, however long the cells."""
_BUFFER = 2**20
"""Bytes of a column that are read at once, so that a vast row group is never held whole."""


class Stretch(NamedTuple):
    """Successive rows of a file."""

    file: File
    first: int
    stop: int

    def batches(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        with self.file.reading():
            footer = pq.read_metadata(self.file.path)
            stored = footer.schema.to_arrow_schema()
            own = own_columns(self.file, stored)
            names = [name for name in matched(schema.names, own).values() if name in stored.names]
            texts = [name for name in names if own[name] == TEXT]
            edges = group_edges(footer)
            groups = np.flatnonzero((edges[1:] > self.first) & (edges[:-1] < self.stop)).tolist()
            at = int(edges[groups[0]]) if groups else self.stop
            options = {"read_dictionary": texts, "buffer_size": _BUFFER, "pre_buffer": False}
            with pq.ParquetFile(self.file.path, metadata=footer, **options) as file:
                fitting = _BYTES * footer.num_rows // max(unpacked_bytes(footer), 1)
                size = max(min(self.stop - at, _at_once(schema), fitting), 1)
                for batch in file.iter_batches(size, groups, names, use_threads=False):
                    first = max(self.first, at)
                    if first < (stop := min(at + len(batch), self.stop)):
                        rows = batch.slice(first - at, stop - first)
                        yield conformed(rows, first, self.file, stored, schema)
                    if (at := at + len(batch)) >= self.stop:
                        break


@dataclass(frozen=True)
class Sieve:
    """The columns that name the series, and the values that `where` asks of others."""

    series: tuple[str, ...]
    where: dict[str, Any]
    plain_spaces: bool

    def runs(self, table: pa.Table) -> tuple[Ints, Ints]:
        """The first row of each run of one series, and a hash of its name.

        Two names with one hash would only share a partition.
        """
        columns = self._columns(table, self.series)
        if not columns:
            return np.zeros(1, np.int64), np.zeros(1, np.int64)
        firsts = run_starts(columns)
        if firsts is not None:
            columns = [column.iloc[firsts] for column in columns]
        parts = (labels(column, self.plain_spaces) for column in columns)
        # Joined names that are alike must meet, to be refused, however they were put together.
        codes, names = reduce(_joined, parts)
        hashes = pd.util.hash_array(np.array(names, object), categorize=False).view(np.int64)
        return np.arange(len(table)) if firsts is None else firsts, hashes[codes]

    def wanted(self, table: pa.Table) -> Mask:
        rows = np.ones(len(table), bool)
        columns = self._columns(table, list(self.where))
        for column, values in zip(columns, self.where.values(), strict=True):
            rows &= matches(column, values)
        return rows

    def _columns(self, table: pa.Table, names: Sequence[str]) -> list[Column]:
        header = Header(Source(as_frame(table.slice(0, 0))))
        frame = as_frame(table.select([header.require(name, "series") for name in names]))
        return [frame.iloc[:, at] for at in range(len(names))]


@dataclass(frozen=True)
class Share:
    """Says all that is read: the rows of `stretches`, end to end, that are of these series."""

    root: str
    schema: bytes
    stretches: tuple[Stretch, ...]
    rows: int
    """How many are kept."""
    sieve: Sieve | None = None
    """None where all rows are kept."""
    series: Ints | None = None
    """The hashes of their names."""

    @property
    def columns(self) -> pa.Schema:
        return pa.ipc.read_schema(pa.py_buffer(self.schema))

    def tables(self) -> Iterator[pa.Table]:
        """All rows, about a million at a time."""
        schema, held, rows, size = self.columns, [], 0, 0
        for stretch in self.stretches:
            for batch in stretch.batches(schema):
                held.append(batch)
                rows, size = rows + len(batch), size + batch.nbytes
                if rows >= _at_once(schema) or size >= _BYTES:
                    yield pa.Table.from_batches(held)
                    held, rows, size = [], 0, 0
        if held:
            yield pa.Table.from_batches(held)

    def source(self) -> Source:
        tables, kept, at, size = [], [], 0, 0
        for table in self.tables():
            if self.sieve and self.series is not None:
                firsts, hashes = self.sieve.runs(table)
                own = pd.Index(hashes).isin(self.series)
                sizes = np.diff(firsts, append=len(table))
                rows = own.repeat(sizes) & self.sieve.wanted(table)
                kept.append(at + np.flatnonzero(rows))
            at += len(table)
            tables.append(_filtered(table, rows) if kept else table)
            if (size := size + tables[-1].nbytes) > (limit := 2 * Reader.max_bytes):
                problem = f"The columns in use of {self.root} unpack to over {limit // 10**6:,} MB."
                raise InputError(f"{problem} Check that they hold no long texts.", PATH)
        frame = as_frame(pa.concat_tables(tables)) if tables else pd.DataFrame()
        root, positions = Path(self.root), np.concatenate(kept) if kept else None
        return _Gathered(frame, root, root.stem, self.stretches, positions)


@dataclass(frozen=True)
class _Gathered(Source):
    stretches: tuple[Stretch, ...] = ()
    kept: Ints | None = None

    def place(self, position: int) -> str:
        position = position if self.kept is None else int(self.kept[position])
        for file, first, stop in self.stretches:
            if position < stop - first:
                return f"{file.name}, row {first + position} (from 0)"
            position -= stop - first
        raise IndexError(position)


def group_edges(footer: pq.FileMetaData) -> Ints:
    """The first row of each row group, and one past the last."""
    return np.cumsum([0, *(footer.row_group(at).num_rows for at in range(footer.num_row_groups))])


def as_frame(table: pa.Table) -> pd.DataFrame:
    frame: pd.DataFrame = table.to_pandas(
        date_as_object=False, use_threads=False, split_blocks=True
    )
    frame.columns = pd.Index([n if "time" in frame else shown_name(n) for n in table.column_names])
    return frame


def _at_once(schema: pa.Schema) -> int:
    return 2**20 * NARROW // max(len(schema), NARROW)


def _filtered(table: pa.Table, rows: Mask) -> pa.Table:
    """Without the texts of the other rows, which would outweigh these."""
    table = table.filter(rows)
    for at, field in enumerate(table.schema):
        if field.type == TEXT:
            table = table.set_column(at, field, table[at].cast(pa.string()).dictionary_encode())
    return table


def _joined(
    left: tuple[Ints, tuple[str, ...]], right: tuple[Ints, tuple[str, ...]]
) -> tuple[Ints, tuple[str, ...]]:
    codes, pairs = pd.factorize(left[0].astype(np.int64) * len(right[1]) + right[0])
    parts = zip(*(each.tolist() for each in np.divmod(pairs, len(right[1]))), strict=True)
    return codes, tuple(f"{left[1][one]}/{right[1][other]}" for one, other in parts)
