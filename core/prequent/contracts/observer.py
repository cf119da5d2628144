"""The observer contract."""

from abc import abstractmethod
from typing import ClassVar

from prequent.contracts.plugin import Plugin
from prequent.events import Event


class Observer(Plugin):
    """Hears what a run does. Each backtest or fit that names it gets a new one."""

    kind: ClassVar[str] = "observer"

    @abstractmethod
    def observe(self, event: Event) -> None:
        """Called from the run's threads, one event at a time: `Started` first, and `Ended` last."""
