"""The feature contract."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol

import pandas as pd

from prequent.arrays import Floats, Ints
from prequent.contracts.plugin import Learner, State


class View(Protocol):
    """What is known at `n` origins, and no more. A `column` of None is the target."""

    @property
    def steps(self) -> Ints:
        """The steps that this copy of the model forecasts."""

    def times(self, steps: Sequence[int] | Ints) -> "pd.Index[Any]":
        """`(n * len(steps),)`: origin by origin, the times so many steps after it."""

    def past(self, column: str | None, length: int) -> Floats:
        """`(n, length)`, up to the origin, with gaps filled and what a strategy has fed back."""

    def ahead(self, column: str | None) -> Floats | None:
        """`(n, max(steps))`: a `known` column from step 1 on. None for any other."""

    def scaled(self, column: str | None, values: Floats) -> Floats:
        """A column's `(n, ...)` values as the window has them, alike for series of any size."""


class Feature(Learner):
    """Computes further inputs for a window model."""

    kind: ClassVar[str] = "feature"

    @property
    def reads(self) -> int:
        """Steps of history that it needs, the origin's included."""
        return 1

    def fit(self, view: View) -> State:
        """Learn from a sample of the training origins."""
        return None

    @abstractmethod
    def compute(self, state: State, view: View) -> Mapping[str, Floats]:
        """`(n, ...)` numbers by the name that the report gives them. No row may read another."""
