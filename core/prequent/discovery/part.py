"""A plugin under the name that a run gave it, so that its faults can be laid at its door."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeVar

import numpy as np

from prequent.arrays import Floats
from prequent.contracts.plugin import Plugin, Task
from prequent.discovery.registry import Registry
from prequent.errors import PluginError, PrequentError, reason, under
from prequent.spec.section import PluginSpec

Kind = TypeVar("Kind", bound=Plugin)


@dataclass(frozen=True)
class Part(Generic[Kind]):
    name: str
    plugin: Kind
    key: tuple[str | int, ...]
    """Where it is written, from its section of the run file."""

    @classmethod
    def build(
        cls, registry: Registry, kind: Any, spec: PluginSpec, *key: str | int
    ) -> "Part[Kind]":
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
        return replace(self, plugin=plugin)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            with under(*self.key):
                yield
        except PrequentError:
            raise
        except (Exception, SystemExit) as error:
            raise PluginError(f"{self} failed: {reason(error)}") from error

    def checked(self, values: Any, shape: tuple[int, ...]) -> Floats:
        """What the plugin returned, if it has the right shape and is finite."""
        with self.blamed():
            array = np.asarray(values, dtype=np.float64)
        if array.shape != shape:
            raise PluginError(f"{self} returned the shape {array.shape}, instead of {shape}.")
        if not np.isfinite(array).all():
            raise PluginError(f"{self} returned values that are NaN or infinite.")
        return array
