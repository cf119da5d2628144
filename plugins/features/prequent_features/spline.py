"""A bent response to a column, for a model that is linear."""

from typing import Annotated

import numpy as np
from pydantic import Field

from prequent import Feature, Floats, View, hookimpl


class Spline(Feature):
    """How far a column lies above each of some knots, as degree-days do for temperature.

    With these, a linear model can bend its response at each knot. A `known` column is taken at each
    time that is forecast, and any other at the origin.
    """

    column: str | None = None
    """A `past` or `known` column. Left out: the target."""
    knots: Annotated[int, Field(ge=1, le=50)] | tuple[float, ...] = 4
    """How many, spread over the training values; or a list of them, in the column's units."""

    def fit(self, view: View) -> Floats:
        if not isinstance(self.knots, int):
            return np.array(self.knots)
        values = self._values(view)
        values = values[~np.isnan(values)]
        shares = (np.arange(self.knots) + 0.75) / (self.knots + 0.5)
        return np.unique(np.quantile(values, shares)) if len(values) else values

    def compute(self, state: Floats, view: View) -> dict[str, Floats]:
        values = self._values(view)[:, :, None]
        # Differences of scaled values, so that series of any size bend alike.
        above = view.scaled(self.column, np.maximum(values, state))
        above -= view.scaled(self.column, np.broadcast_to(state, above.shape))
        return {f"spline of {self.column}" if self.column else "spline": above}

    def _values(self, view: View) -> Floats:
        now, ahead = view.past(self.column, 1), view.ahead(self.column)
        return now if ahead is None else np.hstack([now, ahead])[:, view.steps]


@hookimpl
def prequent_features() -> dict[str, type[Feature]]:
    return {"spline": Spline}
