"""The observer contract."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from prequent.contracts.plugin import Plugin
from prequent.events import Event


@dataclass(frozen=True)
class Made:
    """What a call or a command has made by its end. It is for reading only."""

    result: Any = None
    """The backtest's `Result`, which after an error may lack some forecasters."""
    fitted: Any = None
    """The `Fitted` forecaster, if there was a fit."""
    files: Mapping[str, Path] = field(default_factory=dict)
    """What the host has written, by name, such as `report.html`."""
    error: str | None = None
    """What failed, if anything did."""
    cancelled: bool = False
    """Whether the error is that the run was stopped."""


class Observer(Plugin):
    """Hears what a run does. Each call of `backtest` or `fit`, or each command, gets a new one."""

    kind: ClassVar[str] = "observer"

    def open(self, options: Mapping[str, Any]) -> None:
        """Called once, before any event, with the keys of the whole run, as in a run file."""

    @abstractmethod
    def observe(self, event: Event) -> None:
        """Called from the run's threads, one event at a time.

        Each target's backtest or fit begins with `Started`, and ends with `Ended`.
        """

    def close(self, made: Made) -> None:
        """Called once, last, however the run has ended."""
