"""The strategy contract."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, Protocol

import numpy as np

from prequent.arrays import Floats
from prequent.contracts.plugin import Plugin, Task


class Origins(Protocol):
    """What is known at a batch of origins."""

    def advance(self, values: Floats) -> Origins:
        """The same batch a step later, as if `values`, `(n,)`, had been read."""


class Head(Protocol):
    """One fitted model."""

    def __call__(self, origins: Origins, earlier: Floats | None = None, /) -> Floats:
        """`(n, its steps)`, given `(n, its earlier steps)` if it has any; in the target's units."""


class Strategy(Plugin):
    """Covers the horizon with one or more copies of a window model."""

    kind: ClassVar[str] = "strategy"

    feeds_back: ClassVar[bool] = False
    """Whether it calls `advance`. Its models then forecast values even in a direction run."""

    @abstractmethod
    def plan(self, task: Task, rows: Callable[[Sequence[int]], int]) -> Sequence[Sequence[int]]:
        """The steps that each model learns. `rows(steps)` counts the training rows it would get."""

    def earlier_steps(self, steps: Sequence[int]) -> Sequence[int]:
        """The steps before `steps` that their model takes as inputs, beside the window.

        It trains on their readings, and `predict` gives it forecasts of them. Under a strategy
        that overrides this, models forecast values even in a direction run.
        """
        return ()

    def predict(self, heads: Sequence[Head], origins: Origins, task: Task) -> Floats:
        """`(n, len(task.steps))`, from the models in the order of `plan`: side by side."""
        return np.concatenate([head(origins) for head in heads], axis=1)
