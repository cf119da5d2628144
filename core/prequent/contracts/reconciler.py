"""The reconciler contract."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from prequent.arrays import Floats, Ints
from prequent.contracts.plugin import Learner, State


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Series in order: first the `parts`, then the totals over them."""

    names: Sequence[str]
    parts: int
    members: Ints
    edges: Ints
    """Total `t` is the sum of the parts `members[edges[t] : edges[t + 1]]`: a matrix, as CSR."""

    @classmethod
    def of(cls, names: Sequence[str], totals: Mapping[str, Sequence[str]]) -> Hierarchy:
        """`totals` names the parts of each. Those that `names` lacks are left out."""
        places = {name: place for place, name in enumerate(names) if name not in totals}
        sums = [[places[n] for n in totals[each] if n in places] for each in names[len(places) :]]
        edges = np.cumsum([0, *map(len, sums)])
        return cls(names, len(places), np.array([n for each in sums for n in each], int), edges)

    def summed(self, parts: Floats) -> Floats:
        """`(parts, ...)` to `(series, ...)`."""
        return np.concatenate([parts, np.add.reduceat(parts[self.members], self.edges[:-1])])


class Reconciler(Learner):
    """Revises the parts' forecasts in the light of all. The core adds up the totals from them."""

    kind: ClassVar[str] = "reconciler"

    def fit(self, hierarchy: Hierarchy, errors: Callable[[], Floats]) -> State:
        """`errors()` backtests the forecaster on the end of the training span.

        It gives `(times, series)` errors, with NaN where there is none, and may have no rows.
        """
        return None

    @abstractmethod
    def reviser(self, state: State, hierarchy: Hierarchy) -> Callable[[Floats], Floats]:
        """A function from `(series, k)` forecasts to `(parts, k)`, each column for itself.

        Series may have come or gone since `fit`.
        """
