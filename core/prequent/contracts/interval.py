"""The interval contract."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import ClassVar

from prequent.arrays import Floats, Ints
from prequent.contracts.context import Context
from prequent.contracts.histories import Histories
from prequent.contracts.metric import Outcomes
from prequent.contracts.plugin import Learner, State


class Interval(Learner):
    """Puts bounds around any forecaster's forecasts, at each of `task.levels`."""

    kind: ClassVar[str] = "interval"

    memory: ClassVar[int] = 0
    """How many origins before its own a live forecast looks back on, to catch up on errors."""

    @abstractmethod
    def fit(
        self, histories: Histories, backtest: Callable[[Ints], Outcomes], context: Context
    ) -> State:
        """Learn from the training span of each series.

        `backtest(test)` tries the forecaster on the last `test[s]` steps of each, or raises
        `InputError` if they are too short.
        """

    @abstractmethod
    def bounds(
        self, state: State, histories: Histories, outcomes: Outcomes
    ) -> Mapping[float, tuple[Floats, Floats]]:
        """Each level to `(n, steps)` lower and upper bounds, NaN where it has none.

        `outcomes` has a row for each history. An error may be used only at origins that have
        seen it: those of its series whose `histories.lengths` are at least its step longer.
        """

    def needs(self, level: float) -> str:
        """What bounds at a level take, to tell a user why some are missing."""
        return "more data"
