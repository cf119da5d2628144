"""How much history a forecaster reads, with its defaults settled."""

from dataclasses import dataclass, replace
from typing import Any, Self

from prequent.contracts.decomposer import Decomposer
from prequent.contracts.feature import Feature
from prequent.contracts.plugin import Task
from prequent.discovery.part import Part
from prequent.lazy import lazy
from prequent.spec.forecaster import Forecaster

_DEFAULT_NUMBERS = 2048
"""The most that a default window holds, over all its columns."""


@dataclass(frozen=True)
class Design:
    spec: Forecaster
    task: Task
    decomposer: Part[Decomposer] | None
    windowed: bool
    features: tuple[Part[Feature], ...] = ()
    fed: bool = False
    """Whether its strategy feeds forecasts back."""
    chained: bool = False
    """Whether its strategy gives some models the forecasts of earlier steps."""
    counts: bool = False
    """Whether the target is measured from 0, in units of its mean."""

    def prepared(self, task: Task) -> Self:
        decomposer = self.decomposer and self.decomposer.prepared(task)
        features = tuple(each.prepared(task) for each in self.features)
        return replace(self, task=task, decomposer=decomposer, features=features)

    def settled(self) -> dict[str, Any]:
        return {
            "window": self.window,
            "decomposer": self.decomposer and self.decomposer.spec,
            "features": tuple(each.spec for each in self.features),
        }

    @property
    def separate(self) -> bool:
        """Whether each component has a model of its own, as it always has under a history model."""
        return bool(self.decomposer) and (self.spec.components == "separate" or not self.windowed)

    @property
    def final(self) -> bool:
        """Whether a model's answer stands as it is, so that it can be a quantile or a chance."""
        return not (self.fed or self.chained or self.separate)

    @property
    def classifies(self) -> bool:
        """Whether the model learns the direction itself."""
        return self.task.predict == "direction"

    @lazy
    def window(self) -> int:
        if self.spec.window:
            return self.spec.window
        task = self.task
        wanted = max(task.season or 0, min(2 * task.horizon, 512), 8) if task.horizon else 4
        affordable = max(8, _DEFAULT_NUMBERS // (1 + len(task.past) + len(task.known)))
        return max(1, min(wanted, (task.length - task.horizon) // 3, affordable))

    @lazy
    def lag(self) -> int:
        """Steps from one anchor to the next: 1, the season, or 0 where there is no anchor."""
        if self.spec.anchor == "none" or not self.task.horizon:
            return 0
        return 1 if self.spec.anchor == "last" else self.task.season or 1

    @lazy
    def keep(self) -> int:
        """Steps of components kept at each origin."""
        if not self.windowed:
            return self.span
        reach = -(-self.task.horizon // self.lag) * self.lag if self.separate and self.lag else 0
        return max(self.window, reach + 1)

    @lazy
    def span(self) -> int:
        """Steps decomposed at each origin; the window where nothing is."""
        span = self.decomposer.plugin.span if self.decomposer else None
        return max(span or 0, self.keep) if self.windowed else span or self.window
