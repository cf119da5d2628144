"""The reader contract."""

import unicodedata
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import pandas as pd

from prequent.contracts.plugin import Plugin


class Reader(Plugin):
    """Turns a file into a table."""

    kind: ClassVar[str] = "reader"

    suffixes: ClassVar[tuple[str, ...]] = ()
    """The files that it gets unless the run names a reader, such as `.xlsx`; `*` for all others."""
    max_bytes: ClassVar[int] = 10**9
    """The largest file that is read. A reader that unpacks one holds its content to this too."""
    max_cells: ClassVar[int] = 200_000_000
    """The largest table, in rows times columns."""

    @abstractmethod
    def read(self, path: Path, columns: Sequence[str]) -> pd.DataFrame:
        """The file's table. Cells may stay text: the core reads dates and numbers.

        `columns` are the names that the run asks for, by which to find the sheet and the header.
        Raise `InputError` for a file that cannot be read; the core adds the file's name.

        An index called `row` gives the row numbers that messages cite. The table's `attrs` may
        hold `time` and `series` (those columns, for a run that names none), `values` (a column
        with no name of its own, which takes the target's), `separator` (of a text file, as a clue
        to the decimal mark), `titles` (the cells above the header, which pages may repeat),
        `percent` (the columns in which 0.02 was given as the 2% that it shows), `notes` (for the
        user) and `advice` (what to try when a column is not found, worded as in an `InputError`).
        """

    @staticmethod
    def fold(name: object) -> str:
        """A column's name without its letter case and spaces: names match when these are equal."""
        text = unicodedata.normalize("NFKC", str(name)).casefold()
        return "".join(text.split()).replace("_", "").strip("\ufeff\u200b")
