"""One table's columns, by name."""

import pandas as pd

from prequent import InputError, Reader, suggest
from prequent_loaders.cells.text import Column, text
from prequent_loaders.columns.sources import Source


class Header:
    """One table's columns by name, with the levels of its index."""

    def __init__(self, source: Source, target: str = "") -> None:
        self.source = source
        self.table = table = source.table
        names = table.columns.tolist()
        self.names = [text(name[0] if isinstance(name, tuple) else name) for name in names]
        if target and target not in self.names and (values := table.attrs.get("values")):
            self.names = [target if name == values else name for name in self.names]
        self.width = len(self.names)
        if table.index.name != "row" and (table.index.name or table.index.dtype.kind not in "iuf"):
            self.names += [text(name) or "time" for name in table.index.names]

    def __getitem__(self, position: int) -> Column:
        if position >= self.width:
            return pd.Series(self.table.index.get_level_values(position - self.width))
        return self.table.iloc[:, position]

    def find(self, name: str) -> int | None:
        found = [at for at, each in enumerate(self.names) if each == name] or [
            at for at, each in enumerate(self.names) if Reader.fold(each) == Reader.fold(name)
        ]
        twins = [at for at in found[1:] if at < self.width and not self[at].equals(self[found[0]])]
        if twins:
            raise InputError(
                f"Columns {found[0] + 1} and {twins[0] + 1} of {self.source.label} are both called "
                f"{name!r}. Rename one.",
                ("data",),
            )
        return found[0] if found else None

    def require(self, name: str, role: str) -> int:
        position = self.find(name)
        if position is None:
            advice = self.table.attrs.get("advice", "")
            remedy = suggest(name, [each[:60] for each in self.names])
            problem = f"There is no column {name!r} in {self.source.label}. {remedy}"
            more = (" ", *InputError(advice).pieces) if advice else ()
            raise InputError([problem, *more], ("data", role))
        return position
