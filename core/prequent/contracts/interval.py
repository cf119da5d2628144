"""The interval contract."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, TypeAlias

import numpy as np

from prequent.arrays import Floats, Ints
from prequent.contracts.context import Context
from prequent.contracts.histories import Histories
from prequent.contracts.metric import Outcomes
from prequent.contracts.plugin import Learner, State, Task
from prequent.errors import InputError

Rehearse: TypeAlias = Callable[[Ints, int, int], tuple[Histories, Outcomes]]
"""`rehearse(origins, stride, fits)` backtests the forecaster at the last `origins[s]` origins of
each training series, `stride` apart, in so many fits. Raises `InputError` on too little data."""

_SHARE = 0.4
"""Of each training series, the part that the errors are measured on."""
_FEWEST_ORIGINS = 20
"""Where the stride would leave fewer, they are taken closer together."""
_MOST_ORIGINS = 2000
_MOST_ERRORS = 300_000
_FEW_ROWS = 1000
_FITS = 4
"""On so few rows a model trained on the start is unlike the final one, and refits cost little."""


def usual_rehearsal(histories: Histories) -> tuple[Ints, int, int]:
    """Arguments for `rehearse`. All who ask with the same ones share one backtest."""
    task, lengths = histories.task, histories.lengths
    most = min(_MOST_ORIGINS, max(_MOST_ERRORS // (len(lengths) * len(task.steps)), 20))
    spans, stride = (_SHARE * lengths).astype(np.int64), task.stride
    if spans.max() < _FEWEST_ORIGINS * stride:
        stride = max(int(spans.max()) // _FEWEST_ORIGINS, histories.panel.spacing)
    return np.clip(spans // stride, 1, most), stride, _FITS if lengths.sum() <= _FEW_ROWS else 1


class Distribution(ABC):
    """What may follow some origins. `rows` are places among them."""

    @abstractmethod
    def quantiles(self, rows: Ints) -> Floats:
        """`(rows, steps, len(task.probabilities))`, NaN where there are none."""

    def paths(self, rows: Ints) -> Floats:
        """`(rows, steps, samples)`: equally likely futures."""
        raise InputError(
            "It gives no whole paths, which `questions` and `reconcile` need. Use `conformal`."
        )


class Interval(Learner):
    """Says how uncertain any forecaster's forecasts are.

    `outcomes` has a row for each history, with the model's own `quantiles`, `paths` or
    `probability` if it gave any. An error may be used only at origins that have seen it: those of
    its series whose `histories.lengths` are at least its step longer.
    """

    kind: ClassVar[str] = "interval"

    passes_through: ClassVar[bool] = False
    """Whether it relies on the model's own quantiles, and so has the model asked for them."""

    def fit(self, histories: Histories, rehearse: Rehearse, context: Context) -> State:
        """Learn from the training span of each series."""
        return None

    @abstractmethod
    def predict(self, state: State, histories: Histories, outcomes: Outcomes) -> Distribution:
        """What may follow each history."""

    def chances(self, state: State, histories: Histories, outcomes: Outcomes) -> Floats:
        """`(n, steps)`: in a run on direction, the probability of a rise."""
        raise InputError("It gives no probability of a rise. Use `conformal`.")

    def memory(self, task: Task) -> int:
        """How many origins before its own a live forecast looks back on, to catch up on errors."""
        return 0

    def needs(self, probability: float) -> str:
        """What a quantile takes, to tell a user why some are missing."""
        return "more data"
