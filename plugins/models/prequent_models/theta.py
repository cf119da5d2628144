"""The Theta method."""

import math
from typing import Literal, Self

import numpy as np
from pydantic import Field

from prequent import Context, Floats, Ints, State, Task, hookimpl
from prequent_models.rolling import Rows, Table
from prequent_models.seasons import chosen_period
from prequent_models.smoothing import LEAST_WEIGHT, Smoothing, extent, named, smoothers

_LEAST_MOVE = 1e-6
"""Ratios of readings that differ by a smaller share lose their digits."""
_LEAST_INDEX = 0.01
"""Against the highest. Dividing by less blows noise up, as in solar power at night."""


class Theta(Smoothing):
    """Simple exponential smoothing that drifts along part of the trend, around a fixed season."""

    theta: float = Field(2, ge=1, le=1e6)
    """The drift is `1 - 1 / theta` of the least-squares slope: none at 1, half at 2."""
    seasonal: Literal["auto", "none", "add", "mul"] = "auto"
    """How the season is taken out. `auto` keeps as much as is clear. `mul` needs all positive."""

    def prepare(self, task: Task) -> Self:
        chosen_period(self.period, task, "seasonal" if self.seasonal in ("add", "mul") else None)
        return self

    def estimated(self, rows: Rows, firsts: Ints, period: int, context: Context) -> Table:
        from prequent_models.statistical.exponential import estimate

        period = 1 if self.seasonal == "none" else period
        low, high, _ = extent(rows, firsts)
        multiplies = (low > 0) & (period > 1 and self.seasonal != "add")
        if self.seasonal == "auto":
            multiplies &= low < (1 - _LEAST_MOVE) * high
            for each in np.flatnonzero(multiplies & (low < _LEAST_INDEX * high)):
                multiplies[each] = not _vanishes(
                    rows.readings[firsts[each] : rows.stops[each]], period
                )
        table = smoothers(
            len(firsts),
            1,
            multiplies=multiplies,
            period=period,
            trust=math.nan if self.seasonal == "auto" else 1,
        )
        bounds = np.array([[[LEAST_WEIGHT, 0, 0, 1], [1, 0, 0, 1]]])
        drifts = np.array([1 - 1 / self.theta])
        estimate(rows.readings, firsts, rows.stops, named(table), bounds, drifts)
        return {"smoothers": table}

    def tabled(self, saved: State) -> Table:
        season = {"multiplies": saved["multiplicative"], "period": saved["period"]}
        trend = {"head": 1, "slope": saved["drift"]}
        return {"smoothers": smoothers(1, 1, alpha=saved["alpha"], **season, **trend)}


def _vanishes(readings: Floats, period: int) -> bool:
    """Whether some phase of the season is next to nothing."""
    real = np.flatnonzero(~np.isnan(readings))
    counts = np.bincount(real % period)
    means = np.bincount(real % period, readings[real])[counts > 0] / counts[counts > 0]
    return bool(means.min() < _LEAST_INDEX * means.max())


@hookimpl
def prequent_models() -> dict[str, type[Theta]]:
    return {"theta": Theta}
