"""The reader contract."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import pandas as pd

from prequent.contracts.plugin import Plugin


class Reader(Plugin):
    """Turns a file into a table."""

    kind: ClassVar[str] = "reader"

    @abstractmethod
    def read(self, path: Path, columns: Sequence[str]) -> pd.DataFrame:
        """The file's table. Cells may stay text: the core reads dates and numbers.

        `columns` are the names that the run asks for, by which to find the sheet and the header.
        """
