"""The plugin under test, with its options, watched for writing to its arguments."""

import copy
import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from prequent import Hierarchy, InputError, Outcomes, Plugin, Registry, Request, Table, Windows
from prequent_verify.conformance.check import require

SPACE = {"window": {"low": 4, "high": 8, "step": 2}, "anchor": ["last", "none"]}

# Required options whose meaning the contracts fix, so that a plugin needs no example of its own.
_EXAMPLES = {("tuner", "space"): SPACE, ("model", "members"): ["naive", "seasonal_naive"]}
_WATCHED = {
    "model": ("predict",),
    "decomposer": ("decompose",),
    "transform": ("fit", "apply", "invert"),
    "feature": ("compute",),
    "reconciler": ("fit", "reviser"),
    "metric": ("score", "loss"),
    "interval": ("predict",),
    "loader": ("load", "read"),
}


@dataclass(frozen=True)
class Subject:
    kind: str
    spec: dict[str, Any]
    """Its name and options, as in a run file."""
    registry: Registry
    """A copy of the caller's, in which the name stands for the watched plugin."""
    writes: list[str]
    """The methods that were seen to change an argument."""

    @classmethod
    def of(cls, kind: str, name: str, options: Mapping[str, Any], registry: Registry) -> "Subject":
        """Raises `InputError` for an unknown kind, name or option."""
        registry.names(kind)
        plugin = registry.load(kind, name)
        spec = {**_examples(plugin, options), **options, "name": name}
        subject = cls(kind, spec, copy.deepcopy(registry), [])
        methods = {each: _watch(plugin, each, subject.writes) for each in _WATCHED.get(kind, ())}
        watched = type(plugin.__name__, (plugin,), {"__module__": plugin.__module__, **methods})
        subject.registry.add(name, watched)
        subject.build()
        return subject

    def build(self, **options: Any) -> Any:
        plugin = self.registry.load(self.kind, self.spec["name"])
        return self.registry.build(plugin, self.spec | options)

    def untouched(self) -> str:
        methods = " and ".join(f"`{each}`" for each in dict.fromkeys(self.writes))
        require(not methods, f"{methods} wrote to an argument or to the state. Work on a copy.")
        return "Its arguments, the state among them, stay as they were."


def _examples(plugin: type[Plugin], given: Mapping[str, Any]) -> dict[str, Any]:
    """A value for each required option that is not given."""
    examples = {}
    for name, field in plugin.model_fields.items():
        key = field.alias or name
        if field.is_required() and key not in given:
            if not field.examples and (plugin.kind, key) not in _EXAMPLES:
                raise InputError(
                    f"The option {key!r} is required. Give it a value for the check, or give its "
                    "field `examples=[...]`."
                )
            examples[key] = field.examples[0] if field.examples else _EXAMPLES[plugin.kind, key]
    return examples


def _watch(plugin: type[Plugin], method: str, writes: list[str]) -> Callable[..., Any]:
    def watching(self: Plugin, *arguments: Any, **named: Any) -> Any:
        # Bound through the descriptor, since it may be a static method.
        owner = next(each for each in plugin.__mro__ if method in vars(each))
        answer = call(vars(owner)[method].__get__(self, type(self)), *arguments, **named)
        # A reconciler answers with a function, which gets the forecasts.
        return partial(call, answer) if method == "reviser" else answer

    def call(function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
        before = _snapshot([arguments, named])
        try:
            answer = function(*arguments, **named)
        except ValueError as error:
            if "read-only" in str(error):
                writes.append(method)
            raise
        if _snapshot([arguments, named]) != before:
            writes.append(method)
        return answer

    return watching


def _snapshot(value: object) -> object:
    """The plain data inside a value. A library's objects are not looked into."""
    if isinstance(value, Windows | Table | Outcomes | Request | Hierarchy):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    if isinstance(value, pd.DataFrame):
        return value.to_csv()
    if isinstance(value, Mapping):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return [_snapshot(each) for each in value]
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    return repr(value) if isinstance(value, int | float | str | np.generic) else None
