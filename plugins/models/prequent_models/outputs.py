"""One learner for each output, for libraries that learn a single target."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from prequent import Context, Floats, InputError

Fitted = TypeVar("Fitted")


def fit_each(
    targets: Floats, context: Context, fit: Callable[[Floats], Fitted]
) -> list[Fitted | float]:
    """Fit the columns of `(n, outputs)` targets side by side.

    A column that never varies is kept as its value, since classifiers refuse a single class.
    """

    def fit_column(column: Floats) -> Fitted | float:
        context.checkpoint()
        return float(column[0]) if np.ptp(column) == 0 else fit(np.ascontiguousarray(column))

    return context.map(fit_column, list(targets.T))


def predict_each(
    fitted: Sequence[Fitted | float], rows: int, predict: Callable[[Fitted], Floats]
) -> Floats:
    """`(rows, outputs)`, from what `fit_each` returned."""
    columns = [np.full(rows, each) if isinstance(each, float) else predict(each) for each in fitted]
    return np.column_stack(columns).astype(np.float64)


def refuse_zeros(targets: Floats, option: str, instead: str) -> None:
    """For the gamma loss, which is infinite at 0."""
    if (targets <= 0).any():
        problem = f"The gamma loss needs readings above 0, and some are 0. Use {instead}."
        raise InputError(problem, (option,))


def graded(margin: Floats) -> Floats:
    """A classifier's margin as a rough chance, which is above a half just where it is positive."""
    chance: Floats = (1 + np.tanh(margin)) / 2
    return np.where(margin > 0, np.maximum(chance, np.nextafter(0.5, 1)), chance)
