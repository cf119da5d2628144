"""Running independent work on the local cores."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from prequent.errors import CancelledError

Item = TypeVar("Item")
Value = TypeVar("Value")

POLL_SECONDS = 0.05
_GRACE_SECONDS = 1.0
"""How long a cancelled run waits for its fits to reach a checkpoint."""


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Workers:
    """Threads, of which at most `count` compute at a time.

    A thread holds a permit while it computes and hands it back while it waits. So nested work can
    neither deadlock nor oversubscribe the cores. `width` is how many items of one `map` are under
    way at once: more than `count` when they wait for a cluster.
    """

    def __init__(self, count: int, *cancel: threading.Event, width: int = 0) -> None:
        self._width = max(count, width)
        self._free, self._waiting = count, 0
        self._changed = threading.Condition()
        self._thread = threading.local()
        self._cancel = cancel

    def __reduce__(self) -> tuple[Any, ...]:
        """On a cluster, each job has one thread."""
        return type(self), (1,)

    def alone(self) -> "Workers":
        """For work that keeps to its own thread, and is cancelled along with this."""
        return Workers(1, *self._cancel)

    @property
    def cancelled(self) -> bool:
        return any(event.is_set() for event in self._cancel)

    def checkpoint(self) -> None:
        if self.cancelled:
            raise CancelledError("The run was cancelled.")

    def map(self, work: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
        items = list(items)
        if min(len(items), self._width) <= 1:
            return [self._checked(work, item) for item in items]
        futures: list[Future[Value]] = [Future() for _ in items]
        queue = deque(zip(futures, items, strict=True))
        with self.idle():
            try:
                self._start_lane(work, queue, self._width)
                return [future.result() for future in futures]
            finally:
                queue.clear()

    def both(self, first: Callable[[], Item], second: Callable[[], Value]) -> tuple[Item, Value]:
        results: list[Any] = self.map(lambda work: work(), (first, second))
        return results[0], results[1]

    def until_cancelled(self, work: Callable[[], object]) -> None:
        """Work in another thread, so that what reaches no checkpoint can be left behind."""
        faults: list[BaseException] = []

        def run() -> None:
            try:
                work()
            except BaseException as fault:
                faults.append(fault)

        thread = threading.Thread(target=run, name="prequent", daemon=True)
        thread.start()
        while thread.is_alive() and not self.cancelled:
            thread.join(POLL_SECONDS)
        thread.join(_GRACE_SECONDS)
        if faults and not isinstance(faults[0], CancelledError):
            raise faults[0]

    @contextmanager
    def idle(self) -> Iterator[None]:
        """Free this thread's core while it waits."""
        if not getattr(self._thread, "permitted", False):
            yield
            return
        self._release(1)
        try:
            yield
        finally:
            self._acquire()

    @contextmanager
    def borrowing(self, most: int) -> Iterator[int]:
        """This thread's core and those that nobody is waiting for, up to `most` in all."""
        own = 0 if getattr(self._thread, "permitted", False) else 1
        with self._changed:
            taken = max(0, min(self._free - self._waiting, most - 1 + own))
            self._free -= taken
        try:
            yield max(1, taken + 1 - own)
        finally:
            self._release(taken)

    @contextmanager
    def holding(self, lock: threading.Lock) -> Iterator[None]:
        """Hold a lock, staying idle until it is free."""
        if not lock.acquire(blocking=False):
            with self.idle():
                lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def _checked(self, work: Callable[[Item], Value], item: Item) -> Value:
        self.checkpoint()
        return work(item)

    def _start_lane(
        self, work: Callable[[Item], Value], queue: deque[tuple[Future[Value], Item]], lanes: int
    ) -> None:
        """A thread that works through the queue.

        It starts the next lane only once it has a core itself, so waiting items are not threads.
        """

        def run(more: int) -> None:
            self._thread.permitted = True
            while queue:
                self._acquire()
                try:
                    future, item = queue.popleft()
                except IndexError:
                    self._release(1)
                    return
                try:
                    if more and queue:
                        self._start_lane(work, queue, more)
                    more = 0
                    settle = partial(future.set_result, self._checked(work, item))
                except BaseException as error:
                    settle = partial(future.set_exception, error)
                # The core is free by the time that whoever waits for the result wakes up.
                self._release(1)
                settle()

        threading.Thread(target=run, args=(lanes - 1,), name="prequent").start()

    def _acquire(self) -> None:
        with self._changed:
            self._waiting += 1
            self._changed.wait_for(lambda: self._free)
            self._waiting -= 1
            self._free -= 1

    def _release(self, count: int) -> None:
        with self._changed:
            self._free += count
            self._changed.notify(count)
