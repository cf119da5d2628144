"""One model for each step."""

from collections.abc import Callable, Sequence

from prequent import Strategy, Task, hookimpl


class Direct(Strategy):
    """One model for each step."""

    def plan(self, task: Task, rows: Callable[[Sequence[int]], int]) -> list[Sequence[int]]:
        return [[step] for step in task.steps]


@hookimpl
def prequent_strategies() -> dict[str, type[Strategy]]:
    return {"direct": Direct}
