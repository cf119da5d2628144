"""A forecaster with its plugins built and its defaults settled."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from prequent.arrays import Ints
from prequent.contracts.decomposer import Decomposer
from prequent.contracts.model import HistoryModel, Model, WindowModel
from prequent.contracts.plugin import Task
from prequent.contracts.strategy import Strategy
from prequent.contracts.transform import Transform
from prequent.discovery.part import Part
from prequent.discovery.registry import Registry
from prequent.errors import InputError, under
from prequent.lazy import lazy
from prequent.spec.forecaster import Forecaster
from prequent.spec.run import BASELINES
from prequent.spec.section import validate

_DEFAULT_NUMBERS = 2048
"""The most that a default window holds, over all its columns."""


@dataclass(frozen=True)
class Plan:
    spec: Forecaster
    task: Task
    """The run's task."""
    model: Part[Model]
    strategy: Part[Strategy]
    decomposer: Part[Decomposer] | None
    transforms: tuple[Part[Transform], ...]

    @classmethod
    def build(cls, spec: Forecaster, task: Task, registry: Registry) -> Plan:
        """Load the plugins and check their options. Needs no data."""
        return cls(
            spec,
            task,
            Part.build(registry, Model, spec.model, "model"),
            Part.build(registry, Strategy, spec.strategy, "strategy"),
            Part.build(registry, Decomposer, spec.decomposer, "decomposer")
            if spec.decomposer
            else None,
            tuple(
                Part.build(registry, Transform, each, "transforms", index)
                for index, each in enumerate(spec.transforms)
            ),
        )

    @lazy
    def windowed(self) -> bool:
        return isinstance(self.model.plugin, WindowModel)

    @property
    def composite(self) -> bool:
        return isinstance(self.model.plugin, HistoryModel) and self.model.plugin.composite

    @property
    def pooled(self) -> bool:
        return self.model.plugin.pooled if self.spec.pool is None else self.spec.pool

    @property
    def separate(self) -> bool:
        """Whether each component has a model of its own, as it always has under a history model."""
        return bool(self.decomposer) and (self.spec.components == "separate" or not self.windowed)

    @property
    def classifies(self) -> bool:
        """Whether the model learns the direction itself."""
        needs_values = self.separate or (self.windowed and self.strategy.plugin.feeds_back)
        return (
            self.task.predict == "direction" and self.model.plugin.classifies and not needs_values
        )

    @lazy
    def model_task(self) -> Task:
        return self.task if self.classifies else replace(self.task, predict="value")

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
        """Steps decomposed at each origin."""
        span = self.decomposer.plugin.span if self.decomposer else None
        return max(span or 0, self.keep) if self.windowed else span or self.window

    @lazy
    def depth(self) -> int:
        """Steps of history that a training row needs."""
        causal = self.decomposer and "decomposition" not in self.spec.lookahead
        return max(self.span if causal else self.window, self.lag)

    @property
    def reads(self) -> int:
        """Steps of history without which it makes no forecast. A baseline makes do with one."""
        if not self.task.horizon or self.model.name in BASELINES:
            return 1
        return self.depth if self.windowed or self.decomposer else 2

    def prepared(self, lengths: Ints) -> Plan:
        """Settle the defaults for training series of these lengths, or refuse them."""
        task = replace(self.task, length=typical(lengths))
        plan = replace(self, task=task)
        plan._check_task()
        plan = replace(
            plan,
            model=self.model.prepared(plan.model_task),
            strategy=self.strategy.prepared(task) if self.windowed else self.strategy,
            decomposer=self.decomposer and self.decomposer.prepared(task),
            transforms=tuple(each.prepared(task) for each in self.transforms),
        )
        needed, longest = plan.depth + task.horizon, int(lengths.max())
        if plan.windowed and needed > longest:
            raise InputError(
                f"One training row takes {needed:,} steps ({plan.depth:,} of history and a horizon "
                f"of {task.horizon:,}), but the training span has {longest:,}. Shorten the window, "
                "the decomposer's span, the horizon or the test span.",
                ("window",),
            )
        if plan.reads > longest:
            raise InputError(
                f"It reads {plan.reads:,} steps of history, but the training span has {longest:,}. "
                "Shorten the test span."
            )
        return plan

    def members(self, registry: Registry) -> list[Plan]:
        """The forecasters in a composite model's `members` option."""
        plans = []
        written = getattr(self.model.plugin, "members", None) if self.composite else None
        for index, each in enumerate(written or ()):
            with under("model", "members", index):
                plans.append(Plan.build(member(each), self.model_task, registry))
        return plans

    def resolved(self) -> Forecaster:
        """The forecaster with every default written out."""
        settled: dict[str, Any] = {
            "model": self.model.spec,
            "window": self.window if self.windowed or self.decomposer else None,
            "strategy": self.strategy.spec,
            "decomposer": self.decomposer and self.decomposer.spec,
            "transforms": tuple(each.spec for each in self.transforms),
            "pool": self.pooled,
        }
        return self.spec.model_copy(update=settled)

    def _check_task(self) -> None:
        task, model = self.task, self.model.plugin
        if self.windowed and self.spec.anchor == "season" and task.horizon and not task.season:
            raise InputError("There is no season to anchor on. Set `season`.", ("anchor",))
        if self.decomposer and (self.composite or not task.horizon):
            remedy = "Give it to the members." if task.horizon else "Horizon 0 hides the target."
            raise InputError(f"A decomposer cannot be used here. {remedy}", ("decomposer",))
        if not task.horizon and isinstance(model, HistoryModel) and not model.nowcasts:
            raise InputError(
                f"{self.model} forecasts from the target's history, which horizon 0 hides. "
                "Use a window model, such as ridge.",
                ("model",),
            )


def member(written: Any) -> Forecaster:
    """A forecaster inside another, where looking ahead would go unmarked."""
    spec = validate(Forecaster, written)
    if spec.lookahead:
        raise InputError("A member of another forecaster cannot look ahead.", ("lookahead",))
    return spec


def typical(lengths: Ints) -> int:
    """The length of the series that the median row lies in."""
    ordered = np.sort(lengths)
    return int(ordered[np.searchsorted(np.cumsum(ordered), ordered.sum() / 2)])
