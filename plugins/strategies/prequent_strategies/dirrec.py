"""One model for each step, which also reads the steps before it."""

from collections.abc import Callable, Sequence

import numpy as np

from prequent import Floats, Head, Origins, Strategy, Task, hookimpl


class Dirrec(Strategy):
    """One model for each step, which reads the window and the forecasts of all earlier steps."""

    def plan(self, task: Task, rows: Callable[[Sequence[int]], int]) -> list[Sequence[int]]:
        return [[step] for step in task.steps]

    def earlier_steps(self, steps: Sequence[int]) -> Sequence[int]:
        return range(1, steps[0])

    def predict(self, heads: Sequence[Head], origins: Origins, task: Task) -> Floats:
        forecasts = heads[0](origins)
        for head in heads[1:]:
            forecasts = np.hstack([forecasts, head(origins, forecasts)])
        return forecasts


@hookimpl
def prequent_strategies() -> dict[str, type[Strategy]]:
    return {"dirrec": Dirrec}
