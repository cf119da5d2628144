"""A plugin under the name that a run gave it, so that its faults can be laid at its door."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Generic, Self

import numpy as np

from prequent.arrays import Floats, Mask
from prequent.contracts.plugin import Kind, Plugins, State, Task
from prequent.errors import Key, PluginError, PrequentError, reason, under
from prequent.spec.section import PluginSpec


class Part(Generic[Kind]):
    """`key` is where it is written, from its section of the run file."""

    def __init__(self, name: str, plugin: Kind, key: Key = ()) -> None:
        self.name, self.plugin, self.key = name, plugin, key

    @classmethod
    def build(cls, registry: Plugins, kind: Any, spec: PluginSpec, *key: str | int) -> "Part[Kind]":
        with under(*key):
            return cls(spec.name, registry.build(kind, spec), key)

    def __str__(self) -> str:
        return f"The {self.plugin.kind} {self.name!r}"

    @property
    def spec(self) -> PluginSpec:
        """Its name and every option, so that a later change of a default cannot alter it."""
        return PluginSpec(**self.plugin.model_dump(by_alias=True), name=self.name)

    def prepared(self, task: Task) -> Self:
        with self.blamed():
            plugin = self.plugin.prepare(task)
        if not isinstance(plugin, type(self.plugin)):
            raise PluginError(f"{self} returned {plugin!r} from `prepare`, instead of itself.")
        return type(self)(self.name, plugin, self.key)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            with under(*self.key):
                yield
        except PrequentError:
            raise
        except (Exception, SystemExit) as error:
            raise PluginError(f"{self} failed: {reason(error)}") from error

    def checked(self, values: Any, shape: tuple[int, ...], rows: Mask | None = None) -> Floats:
        """What the plugin returned, if it has the right shape and is finite in `rows`."""
        with self.blamed():
            array = np.asarray(values, dtype=np.float64)
        if array.shape != shape:
            raise PluginError(f"{self} returned the shape {array.shape}, instead of {shape}.")
        if not np.isfinite(array if rows is None else array[rows]).all():
            raise PluginError(f"{self} returned values that are NaN or infinite.")
        return array

    def dumped(self, state: State) -> "Dumped":
        return Dumped(self, state)

    def restored(self: "Part[Any]", saved: State) -> State:
        with self.blamed():
            return self.plugin.restore(saved)


@dataclasses.dataclass(frozen=True)
class Dumped:
    """A state on its way to a file, with the plugin to blame if it cannot be saved."""

    part: Part[Any]
    state: State
