"""The hooks. Each hands over plugin classes by name, except the last, which observes a run."""

from collections.abc import Mapping
from typing import Protocol

import pluggy

from prequent.contracts.decomposer import Decomposer
from prequent.contracts.metric import Metric
from prequent.contracts.model import Model
from prequent.contracts.reader import Reader
from prequent.contracts.recipe import Recipe
from prequent.contracts.strategy import Strategy
from prequent.contracts.transform import Transform
from prequent.contracts.tuner import Tuner
from prequent.events import Event

hookspec = pluggy.HookspecMarker("prequent")
hookimpl = pluggy.HookimplMarker("prequent")

KINDS = {
    "decomposer": "decomposers",
    "strategy": "strategies",
    "model": "models",
    "metric": "metrics",
    "transform": "transforms",
    "tuner": "tuners",
    "reader": "readers",
    "recipe": "recipes",
}
"""Each kind and its plural, as in the hook `prequent_models` and the group `prequent.models`."""


class Hooks(Protocol):
    @hookspec
    def prequent_decomposers(self) -> Mapping[str, type[Decomposer]]: ...

    @hookspec
    def prequent_strategies(self) -> Mapping[str, type[Strategy]]: ...

    @hookspec
    def prequent_models(self) -> Mapping[str, type[Model]]: ...

    @hookspec
    def prequent_metrics(self) -> Mapping[str, type[Metric]]: ...

    @hookspec
    def prequent_transforms(self) -> Mapping[str, type[Transform]]: ...

    @hookspec
    def prequent_tuners(self) -> Mapping[str, type[Tuner]]: ...

    @hookspec
    def prequent_readers(self) -> Mapping[str, type[Reader]]: ...

    @hookspec
    def prequent_recipes(self) -> Mapping[str, type[Recipe]]: ...

    @hookspec
    def prequent_event(self, event: Event) -> None:
        """Observe a run. Called from the run's worker threads, one event at a time."""
