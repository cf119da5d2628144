"""Exponential smoothing with error, trend and season."""

import math
from itertools import product
from typing import Any, Literal, Self

import numpy as np

from prequent import Context, Floats, Ints, State, Task, hookimpl
from prequent_models.rolling import Rows, Table
from prequent_models.seasons import chosen_period
from prequent_models.smoothing import LEAST_WEIGHT, Smoothing, extent, named, smoothers

# The bounds of alpha, beta, gamma and phi. A trend that never fades must not turn on a whim.
_BOUNDS = {
    "none": [[LEAST_WEIGHT, 0, LEAST_WEIGHT, 1], [1, 0, 1, 1]],
    "add": [[LEAST_WEIGHT, 0, LEAST_WEIGHT, 1], [1, 0.2, 1, 1]],
    "damped": [[LEAST_WEIGHT, 0, LEAST_WEIGHT, 0.8], [1, 1, 1, 0.98]],
}
_ESTIMATES = {"none": 3, "add": 5, "damped": 6}
"""The weights, the starting values and the variance, besides the season's."""
_LEAST_SHARE = 0.02


class Ets(Smoothing):
    """Exponential smoothing. The forms that `auto` leaves open are averaged, by their AICc."""

    error: Literal["auto", "add", "mul"] = "auto"
    """Whether errors keep their size or grow with the level. `mul` needs positive readings."""
    trend: Literal["auto", "none", "add", "damped"] = "auto"
    """No trend, a straight one, or one that levels off."""
    seasonal: Literal["auto", "none", "add", "mul"] = "auto"
    """No season, one that is added, or one that multiplies. `mul` needs positive readings."""

    def prepare(self, task: Task) -> Self:
        chosen_period(self.period, task, "seasonal" if self.seasonal in ("add", "mul") else None)
        return self

    def estimated(self, rows: Rows, firsts: Ints, period: int, context: Context) -> Table:
        from prequent_models.statistical.exponential import estimate

        low, high, count = extent(rows, firsts)
        if "mul" in (self.error, self.seasonal) and (low <= 0).any():
            context.note("ETS is additive where a series has readings at or below zero.")
        errors, trends, seasons = map(np.array, zip(*self._forms(period), strict=True))
        numbers = _numbers(errors, trends, seasons, period)
        seasonal, chosen = seasons != "none", self.seasonal == "auto"
        # Where the level hardly moves, ratios add nothing to differences and lose digits.
        ratios = (errors == "mul") & (self.error == "auto") | (seasons == "mul") & chosen
        tried = (~ratios | (low > 0) & (1.01 * low < high)) & ~(
            chosen & seasonal & (rows.stops - firsts < 2 * period)[:, None]
        )
        numbers |= {key: numbers[key] & (low > 0) for key in ("relative", "multiplies")}
        numbers |= {"share": tried, "trust": math.nan if chosen else 1}
        table = smoothers(len(firsts), len(trends), **numbers)
        bounds, found = np.array([_BOUNDS[each] for each in trends]), named(table)
        bounds[~seasonal, :, 2] = 0
        sums = estimate(rows.readings, firsts, rows.stops, found, bounds, 1.0 * (trends == "add"))
        estimates = [_ESTIMATES[each] for each in trends] + seasonal * found["trust"] * period
        found["share"] = _shares(sums[:, :, 0], count, estimates, tried)
        # The first reading is all but given, and the variance is no cause of error.
        return {"smoothers": table, "variance": sums[:, :, 1] / (count + 1 - estimates).clip(1)}

    def tabled(self, saved: State) -> Table:
        error, trend, season = map(np.array, saved["form"])
        numbers = _numbers(error, trend, season, saved["period"])
        numbers |= dict(zip(("alpha", "beta", "gamma", "phi"), saved["weights"], strict=True))
        numbers |= {"slope": 0 if trend == "none" else math.nan}
        variance = {"variance": np.array([[saved["variance"]]])} if "variance" in saved else {}
        return {"smoothers": smoothers(1, 1, **numbers), **variance}

    def _forms(self, period: int) -> list[tuple[str, ...]]:
        """Error, trend and season, the simplest first."""
        errors = ["add", "mul"] if self.error == "auto" else [self.error]
        trends = list(_BOUNDS) if self.trend == "auto" else [self.trend]
        seasons = ["none", "add", "mul"] if self.seasonal == "auto" else [self.seasonal]
        return [
            form
            for form in product(errors, trends, seasons if period > 1 else ["none"])
            if form[::2] != ("add", "mul") or self.seasonal == "mul"
        ]


def _numbers(errors: Any, trends: Any, seasons: Any, period: int) -> dict[str, Any]:
    """What the names of forms say about their smoothers."""
    return {
        "relative": errors == "mul",
        "multiplies": seasons == "mul",
        "period": np.where(seasons == "none", 1, period),
        "head": np.where(trends == "none", 10, max(10, 2 * period)),
        "slope": np.where(trends == "damped", math.nan, 0),
    }


def _shares(squares: Floats, count: Ints, estimates: Floats, tried: Any) -> Floats:
    """Akaike's weights, at half their sharpness: one-step errors say little about later steps."""
    misfit = np.log(np.maximum(squares / count, 1e-24))
    aicc = count * (misfit + 2 * estimates / np.maximum(count - estimates - 1, 1e-3))
    aicc = np.where(tried, np.fmin(aicc, 1e300), math.inf)
    shares: Floats = np.exp((aicc.min(axis=1, keepdims=True) - aicc) / 4)
    return shares * (shares >= _LEAST_SHARE)


@hookimpl
def prequent_models() -> dict[str, type[Ets]]:
    return {"ets": Ets}
