"""The Theta method."""

import math
from typing import Literal, Self

import numpy as np
from pydantic import Field

from prequent import Context, Ints, State, Task, hookimpl
from prequent_models.rolling import Rows, Table
from prequent_models.seasons import chosen_period
from prequent_models.smoothing import LEAST_WEIGHT, Smoothing, extent, named, smoothers


class Theta(Smoothing):
    """Simple exponential smoothing that drifts along part of the trend, around a fixed season."""

    theta: float = Field(2, ge=1, le=1e6)
    """The drift is `1 - 1 / theta` of the least-squares slope: none at 1, half at 2."""
    seasonal: Literal["auto", "none", "add", "mul"] = "auto"
    """How the season is taken out. `auto` keeps as much as is clear. `mul` needs all positive."""
    period: int | None = Field(None, ge=1, le=10_000)
    """Steps in a season. By default the run's."""

    def prepare(self, task: Task) -> Self:
        chosen_period(self.period, task, "seasonal" if self.seasonal in ("add", "mul") else None)
        return self

    def season(self, task: Task) -> int:
        return chosen_period(self.period, task)

    def estimated(self, rows: Rows, firsts: Ints, period: int, context: Context) -> Table:
        from prequent_models.statistical.exponential import estimate

        period = 1 if self.seasonal == "none" else period
        table = smoothers(
            len(firsts),
            1,
            multiplies=period > 1 and self.seasonal != "add" and extent(rows, firsts)[0] > 0,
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


@hookimpl
def prequent_models() -> dict[str, type[Theta]]:
    return {"theta": Theta}
