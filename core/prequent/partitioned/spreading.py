"""Doing the same work on each partition, on threads or on a cluster."""

import re
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any, TypedDict, TypeVar

from prequent.contracts.context import Context, ignore
from prequent.events import Event, Note, Progress
from prequent.work.cache import Cache
from prequent.work.cluster import Shared

Item = TypeVar("Item")
Value = TypeVar("Value")

_PARTICULARS = re.compile(r": '.*|('[^']*')|\b[\d,]+\b(?!%)")


class Spreading(TypedDict, total=False):
    """Where work is done."""

    cancel: threading.Event | None
    """Set it to stop the run with a `CancelledError`."""
    workers: int | None
    """How many local threads compute at once. Left out: one for each core."""
    executor: Executor | None
    """Where fits run instead: any `concurrent.futures.Executor`, or a Dask `Client`."""


@dataclass(frozen=True, eq=False)
class _Work:
    """What all items share. It goes to each worker once."""

    work: Callable[[Any, Context], Any]
    context: Context

    def on(self, item: Any) -> tuple[Any, list[Event]]:
        events: list[Event] = []
        return self.work(item, replace(self.context, cache=Cache(), emit=events.append)), events


def spread(
    context: Context,
    work: Callable[[Item, Context], Value],
    items: Sequence[Item],
    about: Sequence[Any] | None = None,
    on_job: Callable[[], None] | None = None,
    take: Callable[[Value], None] | None = None,
) -> list[Value]:
    """Each job keeps to one thread, so no more partitions are in memory than there are threads.

    `about` says for each item all that its result depends on, so that a resumed run can reuse it.
    The results are returned; or `take` gets each in the items' order, so that few are held at once.
    """
    alone = replace(context, workers=context.workers.alone(), emit=ignore, sample=None)
    shared, done = _Work(work, replace(alone, cluster=None, store=None)), count(1)
    notes: list[list[Note]] = [[] for _ in items]
    values: list[Value] = []
    early: dict[int, Value] = {}
    waiting, lock = deque(range(len(items))), threading.Lock()

    def made(item: Item, own: Context) -> Value:
        value: Value
        if cluster := own.cluster:
            value, events = cluster.run(partial(_there, item), shared, own.cache, own.workers)
        else:
            value, events = shared.on(item)
        for event in events:
            own.emit(event)
        return value

    def job(place: int) -> None:
        def hear(event: Event) -> None:
            notes[place].append(event) if isinstance(event, Note) else context.emit(event)

        make, own = partial(made, items[place]), replace(context, emit=hear)
        early[place] = own.kept(about[place], make) if about else make(own)
        with lock:
            while waiting and waiting[0] in early:
                (take or values.append)(early.pop(waiting.popleft()))
        if on_job:
            on_job()
        elif len(items) > 1:
            context.emit(Progress(context.forecaster, next(done), len(items)))

    context.map(job, range(len(items)))
    for note in _merged(notes):
        context.emit(note)
    return values


def _merged(notes: Sequence[Sequence[Note]]) -> Iterator[Note]:
    """Each partition's notes. One stands for those of others that differ in counts and lists."""
    kinds: dict[tuple[str, int], list[Note]] = {}
    for own in notes:
        seen = Counter[str]()
        for note in dict.fromkeys(own):
            seen[kind := _PARTICULARS.sub(r"\1", note.text)] += 1
            kinds.setdefault((kind, seen[kind]), []).append(note)
    for first, *others in kinds.values():
        also = f", and likewise in {len(others):,} more" * bool(others)
        yield replace(first, text=f"In one partition{also}: {first.text}")


def spread_for_loader(
    context: Context, work: Callable[[Any], Any], items: Sequence[Any]
) -> list[Any]:
    """A loader's `Request.each`."""
    return spread(context, partial(_plainly, work), items, [(work, item) for item in items])


def _plainly(work: Callable[[Any], Any], item: Any, context: Context) -> Any:
    return work(item)


def _there(item: Any, shared: Shared) -> Any:
    return shared.given.on(item)
