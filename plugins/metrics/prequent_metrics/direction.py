"""Scores for forecasts of direction, where 1 is a rise and 0 is none."""

from dataclasses import replace
from typing import ClassVar, Literal, Self

import numpy as np

from prequent import InputError, Ints, Metric, Outcomes, Score, Task, hookimpl
from prequent_metrics.pooling import Pool, Pooled, as_score


class Accuracy(Pooled):
    """The share of directions that were right, from 0 to 1."""

    better: ClassVar[Literal["lower", "higher"] | None] = "higher"

    def prepare(self, task: Task) -> Self:
        if task.predict != "direction":
            raise InputError("This metric scores directions. Set `predict: direction`, or drop it.")
        return self

    def pooled(self, outcomes: Outcomes, pool: Pool) -> Score | dict[str, Score]:
        return pool.mean(1 - self.loss(outcomes))


class Precision(Accuracy):
    """The share of forecast rises that came true. `precision_0` is the same for no rise."""

    def pooled(self, outcomes: Outcomes, pool: Pool) -> dict[str, Score]:
        return _by_class(
            "precision", _matrix(outcomes, pool), forecast=1, actual=0, lacking="was never forecast"
        )


class Recall(Accuracy):
    """The share of rises that were forecast. `recall_0` is the same for no rise."""

    def pooled(self, outcomes: Outcomes, pool: Pool) -> dict[str, Score]:
        return _by_class(
            "recall", _matrix(outcomes, pool), forecast=0, actual=1, lacking="never happened"
        )


class F1(Accuracy):
    """The harmonic mean of precision and recall, for rises. `f1_0` is the same for no rise."""

    def pooled(self, outcomes: Outcomes, pool: Pool) -> dict[str, Score]:
        return _by_class(
            "f1", _matrix(outcomes, pool), 0.5, 0.5, lacking="was neither forecast nor happened"
        )


class Confusion(Accuracy):
    """The confusion matrix as counts, `tn`, `fp`, `fn` and `tp`, with a rise as the positive."""

    better: ClassVar[None] = None

    def pooled(self, outcomes: Outcomes, pool: Pool) -> dict[str, Score]:
        matrix = _matrix(outcomes, pool)
        cells = zip(("tn", "fp", "fn", "tp"), matrix.reshape(4, -1), strict=True)
        return {name: _score(cell.astype(float), matrix) for name, cell in cells}


class Support(Confusion):
    """How often each class happened: `support_0` and `support_1`."""

    def pooled(self, outcomes: Outcomes, pool: Pool) -> dict[str, Score]:
        matrix = _matrix(outcomes, pool)
        return {f"support_{c}": _score(matrix[c].sum(axis=0, dtype=float), matrix) for c in (0, 1)}


def _matrix(outcomes: Outcomes, pool: Pool) -> Ints:
    """`(actual, forecast, groups + 1)` counts, the last column over all groups."""
    cells = [
        [pool.sum((outcomes.actual == actual) & (outcomes.forecast == said)) for said in (0, 1)]
        for actual in (0, 1)
    ]
    return np.array(cells)


def _score(values: np.ndarray, matrix: Ints) -> Score:
    return as_score(values, matrix.sum(axis=(0, 1))[:-1])


def _by_class(
    name: str, matrix: Ints, forecast: float, actual: float, lacking: str
) -> dict[str, Score]:
    """Each class's hits, over a weighted sum of how often it was forecast and how often it came."""
    named = {}
    for label, each in ((name, 1), (f"{name}_0", 0)):
        total = forecast * matrix[:, each].sum(axis=0) + actual * matrix[each].sum(axis=0)
        score = _score(matrix[each, each] / np.where(total > 0, total, np.nan), matrix)
        reason = None if total.all() else f"Undefined where the class {lacking}."
        named[label] = replace(score, reason=reason)
    return named


@hookimpl
def prequent_metrics() -> dict[str, type[Metric]]:
    return {
        "accuracy": Accuracy,
        "precision": Precision,
        "recall": Recall,
        "f1": F1,
        "confusion": Confusion,
        "support": Support,
    }
