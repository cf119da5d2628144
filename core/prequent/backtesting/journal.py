"""Passing a run's events on to its observers, and keeping those that belong in the result."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence

from prequent.errors import listing
from prequent.events import Epoch, Event, Fallback, Note, Trial

MAX_NOTES = 12
"""For each forecaster: ten thousand series may each have something to say."""
MAX_EPOCHS = 20_000


class Journal:
    def __init__(self, observers: Sequence[Callable[[Event], None]]) -> None:
        self.notes: list[Note] = []
        self.epochs: list[Epoch] = []
        self.trials: list[Trial] = []
        self.fallbacks: dict[tuple[str, str], Fallback] = {}
        self._observers = observers
        self._noted: set[Note] = set()
        self._counts: Counter[str] = Counter()
        self._lock = threading.RLock()

    def __call__(self, event: Event) -> None:
        with self._lock:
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
        for observer in self._observers:
            observer(event)
