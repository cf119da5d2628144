"""One model for each block of steps."""

import math
from collections.abc import Callable, Sequence

from pydantic import Field

from prequent import Strategy, Task, hookimpl
from prequent_strategies.mimo import halved


class Dirmo(Strategy):
    """One model for each block of steps: between `direct` and `mimo`.

    A block is halved, as `mimo`'s horizon is, where scattered gaps leave it too few training rows.
    """

    block: int | None = Field(None, ge=1)
    """Steps to a model; the last may have fewer. Left out: the horizon's root, rounded up."""

    def plan(self, task: Task, rows: Callable[[Sequence[int]], int]) -> list[Sequence[int]]:
        steps = task.steps
        size = self.block or math.ceil(math.sqrt(len(steps)))
        blocks = (steps[first : first + size] for first in range(0, len(steps), size))
        return [part for block in blocks for part in halved(block, rows)]


@hookimpl
def prequent_strategies() -> dict[str, type[Strategy]]:
    return {"dirmo": Dirmo}
