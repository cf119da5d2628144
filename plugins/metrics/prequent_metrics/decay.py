"""How fast the error grows along the horizon."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np

from prequent import Floats, Ints, Metric, Outcomes, Score, Several, State, hookimpl
from prequent_metrics.errors import Mae, Mse, Rmse
from prequent_metrics.pooling import BySeries

_ERRORS: dict[str, type[Mae]] = {"mae": Mae, "mse": Mse, "rmse": Rmse}


class Decay(Metric):
    """`(e[h] - e[h-1]) / e[h-1]` from the second step forecast: `mae_decay`. Overall, the mean."""

    better: ClassVar[None] = None

    of: Several[Literal["mae", "mse", "rmse"]] = ("mae", "mse")
    """The errors whose decay rates are given."""

    def score(self, outcomes: Outcomes) -> dict[str, Score]:
        return {f"{name}_decay": _by_step(_ERRORS[name]().score(outcomes)) for name in self.of}

    def tally(self, outcomes: Outcomes) -> State:
        return Mae().tally(outcomes), Mse().tally(outcomes)

    def merged(self, tallies: Sequence[State], some: Outcomes) -> dict[str, Score]:
        errors = {name: _ERRORS[name]() for name in self.of}
        return {
            f"{name}_decay": _by_step(error.merged([t[error.squared] for t in tallies], some))
            for name, error in errors.items()
        }

    def score_by_series(self, outcomes: Outcomes) -> dict[str, Score]:
        return {f"{name}_decay": _by_series(_ERRORS[name](), outcomes) for name in self.of}


def _by_step(error: Score) -> Score:
    rates, counts = _rates(error.steps, error.counts)
    reason = "Undefined after a step with no error." if np.isnan(rates[1:]).any() else None
    return Score(rates, Score.mean(rates[None]).overall, counts, reason)


def _by_series(error: Mae, outcomes: Outcomes) -> Score:
    pool, columns = (
        BySeries(outcomes.series),
        zip(outcomes.actual.T, outcomes.forecast.T, strict=True),
    )
    steps = [
        error.pooled(replace(outcomes, actual=actual[:, None], forecast=forecast[:, None]), pool)
        for actual, forecast in columns
    ]
    rates, counts = _rates(np.array([s.steps for s in steps]), np.array([s.counts for s in steps]))
    return replace(Score.mean(rates), counts=counts.sum(axis=0))


def _rates(errors: Floats, counts: Ints) -> tuple[Floats, Ints]:
    """Along the first axis, which is the steps."""
    before = np.insert(errors[:-1], 0, np.nan, axis=0)
    rates = (errors - before) / np.where(before > 0, before, np.nan)
    return rates, np.where(np.isnan(rates), 0, counts)


@hookimpl
def prequent_metrics() -> dict[str, type[Metric]]:
    return {"decay": Decay}
