"""A run's observers, from the start of one call or command to its end."""

from dataclasses import replace
from functools import partial

from prequent.contracts.observer import Made, Observer
from prequent.contracts.plugin import Task
from prequent.discovery.part import Part
from prequent.discovery.registry import Registry
from prequent.engine.journal import Journal, Listener
from prequent.errors import CancelledError, reason
from prequent.events import Event, Note
from prequent.spec.run import Run


def observers_of(run: Run, registry: Registry) -> list[Part[Observer]]:
    named = enumerate(run.observers)
    return [Part.build(registry, Observer, each, "observers", at) for at, each in named]


class Audience:
    """They are opened by the first event, so a run that is refused leaves no record."""

    def __init__(self, run: Run, registry: Registry, on_event: Listener | None) -> None:
        self.made = Made()
        self._run, self._registry = run, registry
        self._journal = Journal(registry, on_event)
        self._parts: list[Part[Observer]] = []
        self._sound: dict[Part[Observer], bool] = {}
        """For each that was opened, whether it has not failed."""

    @property
    def notes(self) -> list[Note]:
        """Of those that failed to close."""
        return self._journal.notes

    def listeners(self, task: Task) -> list[tuple[str, Listener]]:
        self._parts = self._parts or [
            each.prepared(task) for each in observers_of(self._run, self._registry)
        ]
        return [(each.name, partial(self._tell, each)) for each in self._parts]

    def close(self, error: BaseException | None) -> None:
        cancelled = isinstance(error, CancelledError | KeyboardInterrupt)
        made = replace(self.made, error=reason(error) if error else None, cancelled=cancelled)
        for part in (part for part, sound in self._sound.items() if sound):
            # A new `Result` builds its frames anew, so none is shared with the host's.
            own = replace(made, result=made.result and made.result.with_notes({}))
            try:
                part.plugin.close(own)
            except (Exception, SystemExit) as fault:
                self._journal(Note("", f"{part} failed at the end of the run: {reason(fault)}"))

    def _tell(self, part: Part[Observer], event: Event) -> None:
        was, self._sound[part] = self._sound.get(part), False
        if was is None:
            part.plugin.open(self._run.model_dump(mode="json"))
        if was is not False:
            part.plugin.observe(event)
            self._sound[part] = True
