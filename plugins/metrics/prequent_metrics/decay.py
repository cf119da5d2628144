"""How fast the error grows along the horizon."""

from typing import ClassVar, Literal

import numpy as np

from prequent import Metric, Outcomes, Score, Several, hookimpl
from prequent_metrics.errors import Mae, Mse, Rmse

_ERRORS: dict[str, type[Mae]] = {"mae": Mae, "mse": Mse, "rmse": Rmse}


class Decay(Metric):
    """`(e[h] - e[h-1]) / e[h-1]` from the second step forecast: `mae_decay`. Overall, the mean."""

    better: ClassVar[None] = None

    of: Several[Literal["mae", "mse", "rmse"]] = ("mae", "mse")
    """The errors whose decay rates are given."""

    def score(self, outcomes: Outcomes) -> dict[str, Score]:
        return {f"{name}_decay": _rates(_ERRORS[name]().score(outcomes)) for name in self.of}


def _rates(error: Score) -> Score:
    before = np.append(np.nan, error.steps[:-1])
    rates = (error.steps - before) / np.where(before > 0, before, np.nan)
    reason = "Undefined after a step with no error." if np.isnan(rates[1:]).any() else None
    counts = np.where(np.isnan(rates), 0, error.counts)
    return Score(rates, Score.mean(rates[None]).overall, counts, reason)


@hookimpl
def prequent_metrics() -> dict[str, type[Metric]]:
    return {"decay": Decay}
