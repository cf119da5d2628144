"""The `columns` option that transforms share."""

import re
from collections.abc import Sequence
from typing import Self

from prequent import InputError, Several, Table, Task, Transform, suggest


class OnColumns(Transform):
    columns: Several[str] | None = None
    """The columns to work on, of the target and `past`. Left out: all of them."""

    def prepare(self, task: Task) -> Self:
        for name in self.columns or ():
            # An earlier `pca` adds columns that the task does not know.
            if name not in (task.target, *task.past) and not re.fullmatch(r"pc\d+", name):
                raise self._unknown(name, (task.target, *task.past))
        return self

    def chosen(self, table: Table) -> list[int]:
        """The places of the chosen columns."""
        for name in self.columns or ():
            if name not in table.columns:
                raise self._unknown(name, table.columns)
        return [table.columns.index(name) for name in self.columns or table.columns]

    def _unknown(self, name: str, valid: Sequence[str]) -> InputError:
        problem = f"{name!r} is neither the target nor a `past` column. {suggest(name, valid)}"
        return InputError(problem, ("columns",))
