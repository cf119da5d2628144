"""Statistics of the latest steps."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from prequent import Feature, Floats, Several, State, View, hookimpl


class Rolling(Feature):
    """Statistics of a column's latest steps.

    They end at the origin; for a `known` column, at each time that is forecast.
    """

    steps: Several[Annotated[int, Field(ge=2, le=100_000)]] = Field(min_length=1)
    """How many steps each statistic covers, such as `[7, 28]`."""
    statistics: Several[Literal["mean", "median", "std", "min", "max"]] = Field(
        default=("mean",), min_length=1
    )
    """Which are computed."""
    column: str | None = None
    """A `past` or `known` column. Left out: the target."""

    @property
    def reads(self) -> int:
        return max(self.steps)

    def compute(self, state: State, view: View) -> dict[str, Floats]:
        past, ahead = view.past(self.column, self.reads), view.ahead(self.column)
        values = view.scaled(self.column, past if ahead is None else np.hstack([past, ahead]))
        stops = [self.reads] if ahead is None else self.reads + view.steps
        return {
            f"{statistic} of {length} steps"
            + (f" of {self.column}" if self.column else ""): np.column_stack(
                [getattr(np, statistic)(values[:, stop - length : stop], axis=1) for stop in stops]
            )
            for length in self.steps
            for statistic in self.statistics
        }


@hookimpl
def prequent_features() -> dict[str, type[Feature]]:
    return {"rolling": Rolling}
