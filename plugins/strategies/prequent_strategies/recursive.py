"""One model for step 1, fed its own forecasts."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Self

import numpy as np

from prequent import Floats, Head, InputError, Origins, Strategy, Task, hookimpl, listing


class Recursive(Strategy):
    """One model for step 1, fed its own forecasts. The window is decomposed anew after each."""

    feeds_back: ClassVar[bool] = True

    def prepare(self, task: Task) -> Self:
        if task.past and task.horizon > 1:
            raise InputError(
                f"A recursive forecast would need the future of the `past` columns "
                f"({listing(task.past)}). Use `mimo` or `direct`, or drop those columns."
            )
        return self

    def plan(self, task: Task, rows: Callable[[Sequence[int]], int]) -> list[Sequence[int]]:
        return [task.steps[:1]]

    def predict(self, heads: Sequence[Head], origins: Origins, task: Task) -> Floats:
        forecasts = []
        for _ in task.steps:
            forecasts.append(heads[0](origins)[:, 0])
            origins = origins.advance(forecasts[-1])
        return np.column_stack(forecasts)


@hookimpl
def prequent_strategies() -> dict[str, type[Strategy]]:
    return {"recursive": Recursive}
