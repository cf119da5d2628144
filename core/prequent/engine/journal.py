"""Passing a run's events on to its observers, and keeping those that belong in the result."""

import copy
import threading
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd

from prequent.discovery.registry import Registry
from prequent.errors import listing, reason
from prequent.events import Drew, Ended, Epoch, Event, Fallback, Note, Started, Trial

Listener = Callable[[Event], None]

MAX_NOTES = 12
"""For each forecaster: ten thousand series may each have something to say."""
MAX_EPOCHS = 20_000
_OPEN = (Started, Trial, Ended)
"""The events that hold something which can be written to."""


class Journal:
    def __init__(
        self,
        registry: Registry,
        on_event: Listener | None,
        observers: Sequence[tuple[str, Listener]] = (),
    ) -> None:
        self.id = uuid.uuid4().hex
        self.scores: pd.DataFrame | None = None
        self.notes: list[Note] = []
        self.epochs: list[Epoch] = []
        self.trials: list[Trial] = []
        self.fallbacks: dict[tuple[str, str], Fallback] = {}
        self.random: set[str] = set()
        """The forecasters that have read the seed."""
        self._registry = registry
        self._own = list(observers)
        self._own += [("on_event", on_event)] if on_event else []
        self._failed: list[Listener] = []
        self._noted: set[Note] = set()
        self._counts: Counter[str] = Counter()
        self._lock = threading.RLock()
        self._ended = False

    def __call__(self, event: Event) -> None:
        with self._lock:
            # A fit that was left behind may still speak.
            if self._ended:
                return
            if isinstance(event, Drew):
                self.random.add(event.forecaster)
                return
            if isinstance(event, Note):
                if event in self._noted:
                    return
                self._noted.add(event)
                self._counts[event.forecaster] += 1
                if event.forecaster and self._counts[event.forecaster] > MAX_NOTES:
                    return
                self.notes.append(event)
            elif isinstance(event, Epoch) and len(self.epochs) < MAX_EPOCHS:
                self.epochs.append(event)
            elif isinstance(event, Trial):
                self.trials.append(event)
            elif isinstance(event, Fallback):
                self.fallbacks.setdefault((event.forecaster, event.series), event)
            self._pass_on(event)

    @contextmanager
    def running(self, options: Mapping[str, Any]) -> Iterator[None]:
        """Say that the run starts, and that it ends, however it does."""
        self(Started("", self.id, options))
        error = None
        try:
            yield
        except BaseException as fault:
            error = reason(fault)
            raise
        finally:
            with self._lock:
                self(Ended("", self.id, self.scores, error))
                self._ended = True

    def sum_up(self, forecaster: str) -> None:
        """Note what a forecaster's many small events came to."""
        with self._lock:
            texts = []
            fallbacks = [
                self.fallbacks[key] for key in sorted(self.fallbacks) if key[0] == forecaster
            ]
            if fallbacks:
                first = fallbacks[0]
                texts.append(
                    f"The naive forecast stood in, at some or all origins, for {len(fallbacks):,} "
                    f"series: {listing(each.series for each in fallbacks)}. "
                    f"For {first.series!r}: {first.reason}"
                )
            if (unshown := self._counts[forecaster] - MAX_NOTES) > 0:
                texts.append(f"{unshown:,} more notes are left out.")
            for text in texts:
                self.notes.append(Note(forecaster, text))
                self._pass_on(self.notes[-1])

    def _pass_on(self, event: Event) -> None:
        """Each observer gets its own copy, so that nothing it does can change a result."""
        for name, observer in [*self._registry.listeners(), *self._own]:
            try:
                if observer not in self._failed:
                    observer(copy.deepcopy(event) if isinstance(event, _OPEN) else event)
            except (Exception, SystemExit) as error:
                self._failed.append(observer)
                self(Note("", f"The observer {name!r} failed, and hears no more: {reason(error)}"))
