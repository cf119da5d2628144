"""What the files' footers and a few of their rows tell, before the table is read."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from prequent import Data, InputError, Ints, Layout, Reader, Request
from prequent_loaders.cells.text import Column
from prequent_loaders.columns.selection import Cells, select
from prequent_loaders.columns.sources import named_columns
from prequent_loaders.columns.time_column import may_complete
from prequent_loaders.folder.files import PATH, File, list_files, unpacked_bytes
from prequent_loaders.folder.schemas import matched, own_columns, shown_name, united
from prequent_loaders.folder.shares import Share, Stretch, group_edges
from prequent_loaders.records.rows import matches, unmatched

_SAMPLED_GROUPS = 8
_SAMPLED_CELLS, _SAMPLED_BYTES = 200_000, 10**7
"""Of each."""


@dataclass(frozen=True)
class Catalogue:
    """The files that hold rows, laid end to end."""

    root: Path
    files: list[File]
    starts: Ints
    """Each file's first row, and one past the last."""
    groups: Ints
    """The same, of each row group."""
    unpacked: int
    """In bytes."""
    schema: pa.Schema
    kinds: dict[File, list[str]]
    """For one file of each kind, its columns."""
    notes: list[str]

    @property
    def rows(self) -> int:
        return int(self.starts[-1])

    def share(self, spans: list[tuple[int, int]]) -> Share:
        """The rows from the first of each pair to before the second."""
        stretches = []
        for first, stop in spans:
            low, high = self.starts.searchsorted([first + 1, stop])
            for at in range(low - 1, high):
                start, end = self.starts[at : at + 2].tolist()
                own = max(first, start) - start, min(stop, end) - start
                stretches.append(Stretch(self.files[at], *own))
        schema, rows = self.schema.serialize().to_pybytes(), sum(b - a for a, b in spans)
        return Share(str(self.root), schema, tuple(stretches), rows)

    def only(self, names: list[str], stamps: bool = False) -> Self:
        """With those columns, and with `stamps` any that may hold the rest of a time."""
        folded = set(map(Reader.fold, names))
        fields = [
            field
            for field in self.schema
            if Reader.fold(name := shown_name(field.name)) in folded
            or (stamps and may_complete(name))
        ]
        return replace(self, schema=pa.schema(fields, self.schema.metadata))

    def sample(self, request: Request) -> Cells:
        """The run's columns in the first rows of a few row groups, spread over the table."""
        picked = np.unique(np.linspace(0, len(self.groups) - 2, _SAMPLED_GROUPS).astype(np.int64))
        firsts = self.groups[picked]
        fitting = _SAMPLED_BYTES * self.rows // max(self.unpacked, 1)
        rows = min(_SAMPLED_CELLS // max(len(self.schema), 1), fitting) + 1
        stops = np.minimum(self.groups[picked + 1], firsts + rows)
        source = self.share(list(zip(firsts.tolist(), stops.tolist(), strict=True))).source()
        needs_target = request.layout is None or request.horizon > 0
        return select(request.data, [source], request.layout, needs_target)

    def check_columns(self, cells: Cells, request: Request) -> list[str]:
        """Refuse a file that lacks a column which places its rows. Inputs may have come later."""
        data, notes = request.data, []
        optional = {*data.past, *data.known, *data.static}
        if request.layout and not request.horizon:
            optional.add(data.target)
        held = {Reader.fold(shown_name(name)) for name in self.schema.names}
        for name in (name for name in cells.columns if Reader.fold(name) in held):
            for file, columns in self.kinds.items():
                if not matched([name], map(shown_name, columns)):
                    problem = f"There is no column {name!r} in {file.name}"
                    if name not in optional:
                        remedy = "as there is in other files. Add it, or remove the file."
                        raise InputError(f"{problem}, {remedy}", PATH)
                    notes.append(f"{problem}: the rows of such files are blank there.")
                    break
        return notes


def catalogue(data: Data, layout: Layout | None) -> Catalogue:
    assert isinstance(data.path, str)
    root = Path(data.path)
    listed = list_files(root)
    files, starts, groups, unpacked = [], [0], [np.zeros(1, np.int64)], 0
    kinds: dict[object, tuple[File, dict[str, pa.DataType], pa.Schema]] = {}
    for file in _asked(listed.files, data):
        with file.reading():
            footer = pq.read_metadata(file.path)
            stored = footer.schema.to_arrow_schema()
        if footer.num_rows:
            columns = own_columns(file, stored)
            kinds.setdefault(tuple(columns.items()), (file, columns, stored))
            files.append(file)
            groups.append(starts[-1] + group_edges(footer))
            starts.append(starts[-1] + footer.num_rows)
            unpacked += unpacked_bytes(footer)
    if not files:
        raise InputError(f"There are no rows in {root.name}. Give a table with data.", PATH)
    typed = {file: columns for file, columns, _ in kinds.values()}
    used = set(map(Reader.fold, named_columns(data, layout)))
    schema = united(typed, next(iter(kinds.values()))[2], used)
    names = {file: list(columns) for file, columns in typed.items()}
    edges = np.unique(np.concatenate(groups))
    return Catalogue(root, files, np.array(starts), edges, unpacked, schema, names, listed.notes)


def _asked(files: list[File], data: Data) -> list[File]:
    """Without the files whose keys `where` rules out, which are never opened."""
    for name, wanted in data.where.items():
        found = [[file.keys[key] for key in matched([name], file.keys).values()] for file in files]
        column: Column = pd.Series([next(iter(each), None) for each in found], dtype=object)
        kept = matches(column, wanted) | np.array([not each for each in found])
        if not kept.any():
            raise unmatched(column, name, wanted, Path(str(data.path)).name)
        files = [file for file, keep in zip(files, kept, strict=True) if keep]
    return files
