"""Chosen earlier values, beyond the window."""

from typing import Annotated

import numpy as np
from pydantic import Field

from prequent import Feature, Floats, Several, State, View, hookimpl


class Lags(Feature):
    """A column's value so many steps before each time that is forecast.

    Where that is not yet known at the origin, it is the value twice as far back, or three times.
    """

    steps: Several[Annotated[int, Field(ge=1, le=100_000)]] = Field(min_length=1)
    """How far back, such as `[168]` for the same hour a week before."""
    column: str | None = None
    """A `past` or `known` column. Left out: the target."""

    @property
    def reads(self) -> int:
        return max(self.steps)

    def compute(self, state: State, view: View) -> dict[str, Floats]:
        past, ahead = view.past(self.column, self.reads + 1), view.ahead(self.column)
        values = past if ahead is None else np.hstack([past, ahead])
        found = {}
        for lag in self.steps:
            places = view.steps - lag
            places = (
                places if ahead is not None else np.unique(np.minimum(places, -(-places % lag)))
            )
            name = f"lag {lag}" + (f" of {self.column}" if self.column else "")
            found[name] = view.scaled(self.column, values[:, self.reads + places])
        return found


@hookimpl
def prequent_features() -> dict[str, type[Feature]]:
    return {"lags": Lags}
