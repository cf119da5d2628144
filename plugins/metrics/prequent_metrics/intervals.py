"""Scores for intervals, listed for each level: `coverage_80`, `coverage_95`."""

from typing import ClassVar, Literal, Self

import numpy as np

from prequent import Floats, InputError, Metric, Outcomes, Score, Task, hookimpl
from prequent_metrics.missing import mean_of_given
from prequent_metrics.pooling import Pool, Pooled


class Coverage(Pooled):
    """The share of actuals inside the interval, from 0 to 1."""

    better: ClassVar[Literal["lower", "higher"] | None] = None

    def prepare(self, task: Task) -> Self:
        if not task.levels:
            raise InputError("This metric scores intervals. Add `levels: [80, 95]`, or drop it.")
        return self

    def pooled(self, outcomes: Outcomes, pool: Pool) -> dict[str, Score]:
        misses = {level: _miss(outcomes, level) for level in outcomes.bounds}
        inside = {level: 1 - np.sign(miss) for level, miss in misses.items()}
        return {
            f"coverage_{level:g}": _mean(each, outcomes, pool) for level, each in inside.items()
        }


class Winkler(Coverage):
    """The interval's width, plus `2 / (1 - level)` times the distance by which it misses."""

    better: ClassVar[Literal["lower"]] = "lower"
    probabilistic: ClassVar[bool] = True

    def pooled(self, outcomes: Outcomes, pool: Pool) -> dict[str, Score]:
        scores = {level: _winkler(outcomes, level) for level in outcomes.bounds}
        return {f"winkler_{level:g}": _mean(each, outcomes, pool) for level, each in scores.items()}

    def loss(self, outcomes: Outcomes) -> Floats:
        return _winkler(outcomes, next(iter(outcomes.bounds)))


def _miss(outcomes: Outcomes, level: float) -> Floats:
    low, high = outcomes.bounds[level]
    return np.maximum(np.maximum(low - outcomes.actual, outcomes.actual - high), 0)


def _winkler(outcomes: Outcomes, level: float) -> Floats:
    low, high = outcomes.bounds[level]
    return high - low + 200 / (100 - level) * _miss(outcomes, level)


def _mean(values: Floats, outcomes: Outcomes, pool: Pool) -> Score:
    return mean_of_given(values, outcomes.actual, "interval", pool)


@hookimpl
def prequent_metrics() -> dict[str, type[Metric]]:
    return {"coverage": Coverage, "winkler": Winkler}
