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
        return halved(task.steps, rows)


def halved(steps: Sequence[int], rows: Callable[[Sequence[int]], int]) -> list[Sequence[int]]:
    """The steps, cut in halves until each part keeps enough training rows."""
    if len(steps) == 1 or rows(steps) >= _ENOUGH * rows(steps[-1:]):
        return [steps]
    return halved(steps[: len(steps) // 2], rows) + halved(steps[len(steps) // 2 :], rows)


@hookimpl
def prequent_strategies() -> dict[str, type[Strategy]]:
    return {"mimo": Mimo}
