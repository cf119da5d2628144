"""What every step of a run has at hand."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from prequent.contracts.metric import Metric
from prequent.contracts.plugin import Task
from prequent.discovery.part import Part
from prequent.discovery.registry import Registry
from prequent.events import Epoch, Event, Note
from prequent.work.cache import Cache
from prequent.work.cluster import Cluster
from prequent.work.workers import Workers


def ignore(event: Event) -> None:
    """An observer for work whose events nobody needs."""


@dataclass(frozen=True)
class Session:
    task: Task
    registry: Registry
    workers: Workers
    cache: Cache
    seed: int = 0
    metric: Part[Metric] | None = None
    """What tuning optimises."""
    cluster: Cluster | None = None
    emit: Callable[[Event], None] = ignore
    forecaster: str = ""
    part: str = ""
    """Which of the forecaster's models is being fitted: a member, a series, a step."""

    def note(self, text: str) -> None:
        self.emit(Note(self.forecaster, text))

    def within(self, *parts: str) -> Self:
        return replace(self, part=", ".join(filter(None, (self.part, *parts))))

    def locally(self) -> Self:
        return replace(self, cluster=None)

    def muted(self) -> Self:
        return replace(self, emit=ignore)

    def without_curves(self) -> Self:
        """For refits, whose loss curves would be drawn over the first fit's."""
        return replace(
            self, emit=lambda event: None if isinstance(event, Epoch) else self.emit(event)
        )
