"""What the core offers a model while it fits."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from prequent.arrays import Floats
from prequent.contracts.metric import Outcomes
from prequent.contracts.model import Histories
from prequent.contracts.plugin import Task

if TYPE_CHECKING:
    from prequent.discovery.registry import Registry

Item = TypeVar("Item")
Value = TypeVar("Value")


class Member(Protocol):
    """Another forecaster, fitted. It can be kept in a state, and is saved with it."""

    def predict(self, histories: Histories) -> Floats:
        """`(n, steps)`: values, or 0 and 1 for direction."""


class Context(Protocol):
    """The run as one fit sees it. Nothing here reaches past the fit's training span.

    A `forecaster` is written as in a run file: `{"model": "ridge", "window": 24}`.
    """

    @property
    def task(self) -> Task: ...

    @property
    def seed(self) -> int:
        """The only source of randomness that a fit may use."""

    @property
    def registry(self) -> Registry: ...

    def map(self, work: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
        """Do independent work on the free cores. It may nest. Each item should use one thread."""

    def cores(self, most: int) -> AbstractContextManager[int]:
        """Borrow idle cores for a library's own threads: `with context.cores(8) as threads`.

        Other work waits until they are returned, so borrow for a short stretch at a time.
        """

    def note(self, text: str) -> None:
        """Tell the user something, in a sentence."""

    def epoch(self, epoch: int, loss: float, held_out: float | None = None) -> None:
        """Record a point of the loss curve."""

    def checkpoint(self) -> None:
        """Raise `CancelledError` if the run was cancelled. Call it now and then in a long fit."""

    def fit(self, forecaster: Mapping[str, Any]) -> Member:
        """Fit another forecaster on the same training span."""

    def backtest(
        self, forecaster: Mapping[str, Any], *, test: int, stride: int = 1, refit: int | None = None
    ) -> Outcomes:
        """Backtest a forecaster on the last `test` steps of each training series.

        Series too short for that are left out; the rows are the same for every forecaster. Raises
        `InputError` when the forecaster does not suit the data, and `PluginError` when it fails.
        """
