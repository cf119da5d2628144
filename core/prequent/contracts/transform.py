"""The transform contract."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from prequent.arrays import Floats
from prequent.contracts.plugin import Learner, State


@dataclass(frozen=True)
class Table:
    """One series: the target in column 0, then the `past` columns."""

    series: str
    columns: tuple[str, ...]
    values: Floats
    """`(steps, columns)`, read-only, with NaN in gaps. At horizon 0 the target may be all NaN."""


class Transform(Learner):
    """Cleans, scales or replaces columns before gaps are filled."""

    kind: ClassVar[str] = "transform"

    by_series: ClassVar[str | None] = None
    """The key of its state that maps each series to what was learned from it alone, if one does.
    Beyond memory, the rest of the state comes from a sample, and this from every partition."""

    def fit(self, tables: Sequence[Table]) -> State:
        """Learn from the training span of each series."""
        return None

    @abstractmethod
    def apply(self, state: State, table: Table) -> Table:
        """The same steps, the target still first. A row may depend on itself and earlier rows.

        The series may be one that `fit` did not see. A cleaner blanks values and changes no other.
        """

    def invert(self, state: State, series: str, values: Floats) -> Floats:
        """Take forecasts of the transformed target, of any shape, back to the target's units."""
        return values
