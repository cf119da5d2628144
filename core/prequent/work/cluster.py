"""Handing tasks to a host's executor or to a Dask cluster."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from prequent.work.cache import Cache
from prequent.work.workers import POLL_SECONDS, Workers, cores

Value = TypeVar("Value")


@dataclass(frozen=True)
class Shared:
    """What stays on a worker from one task to the next."""

    given: Any
    """A panel, or what the jobs on all partitions have in common."""
    cache: Cache


class Cluster:
    """Wraps a `concurrent.futures.Executor` or a `distributed.Client`."""

    def __init__(self, executor: Any) -> None:
        # The executor from `Client.get_executor()` would send the data again with every task.
        self._executor = getattr(executor, "_client", executor)
        self._dask = hasattr(self._executor, "nthreads")
        self._sent: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
        self._lock = threading.Lock()

    @property
    def width(self) -> int:
        """How many tasks to keep under way: enough that no worker waits for the next."""
        return 2 * max(sum(self._executor.nthreads().values()) if self._dask else cores(), 1)

    def run(
        self, task: Callable[[Shared], Value], given: Any, cache: Cache, workers: Workers
    ) -> Value:
        if self._dask:
            future = self._executor.submit(task, self._send(given), pure=False)
        else:
            future = self._executor.submit(task, Shared(given, cache))
        done = threading.Event()
        future.add_done_callback(lambda _: done.set())
        with workers.idle():
            while not done.wait(POLL_SECONDS):
                if workers.cancelled:
                    future.cancel()
                    workers.checkpoint()
        value: Value = future.result()
        return value

    def _send(self, given: Any) -> Any:
        """Send it once. As a task's result, unlike scattered data, it outlives a worker."""
        with self._lock:
            if given not in self._sent:
                self._sent[given] = self._executor.submit(
                    partial(Shared, given, Cache()), pure=False
                )
            return self._sent[given]
