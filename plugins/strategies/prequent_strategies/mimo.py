"""One model for all steps."""

from collections.abc import Callable, Sequence

from prequent import Strategy, Task, hookimpl

_ENOUGH = 0.25


class Mimo(Strategy):
    """One model for all steps.

    A training row needs a real reading at every step. Where scattered gaps leave under a quarter
    of the rows, the horizon is halved, each half with its own model, until enough remain.
    """

    def plan(self, task: Task, rows: Callable[[Sequence[int]], int]) -> list[Sequence[int]]:
        def split(steps: Sequence[int]) -> list[Sequence[int]]:
            if len(steps) == 1 or rows(steps) >= _ENOUGH * rows(steps[-1:]):
                return [steps]
            return split(steps[: len(steps) // 2]) + split(steps[len(steps) // 2 :])

        return split(task.steps)


@hookimpl
def prequent_strategies() -> dict[str, type[Strategy]]:
    return {"mimo": Mimo}
