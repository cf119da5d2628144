"""What the forecasters, refits and trials of one run share."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Protocol, TypeVar, cast
from weakref import WeakKeyDictionary, WeakValueDictionary

from prequent.work.workers import Workers

CAPACITY = 512 * 2**20


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


Kept = TypeVar("Kept", bound=Sized)
Value = TypeVar("Value")
Extra = TypeVar("Extra")


class Cache:
    """Results by content. Past `capacity` bytes, the least recently used go."""

    def __init__(self, capacity: int = CAPACITY) -> None:
        self.capacity = capacity
        self._kept: OrderedDict[Hashable, Sized] = OrderedDict()
        self._size = 0
        self._shared: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
        self._extras: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
        self._locks: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()
        self._guard = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """Each of a cluster's workers fills a cache of its own."""
        return type(self), (self.capacity,)

    def lock(self, key: Hashable) -> threading.Lock:
        with self._guard:
            return self._locks.setdefault(key, threading.Lock())

    def keep(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """The value kept under `key`, made if it is not there. Hold a lock to make it only once."""
        with self._guard:
            if key in self._kept:
                self._kept.move_to_end(key)
                return cast(Kept, self._kept[key])
        value = make()
        with self._guard:
            self._kept[key] = value
            self._size += value.nbytes
            while self._size > self.capacity and self._kept:
                self._size -= self._kept.popitem(last=False)[1].nbytes
        return value

    def share(
        self, key: Hashable, make: Callable[[], tuple[Value, Extra]], workers: Workers
    ) -> tuple[Value, Extra]:
        """Make a value, and what goes with it, once for all who ask while another holds it."""
        with workers.holding(self.lock(key)):
            value = self._shared.get(key)
            if value is None:
                value, extra = make()
                self._shared[key], self._extras[value] = value, extra
            return value, self._extras[value]
