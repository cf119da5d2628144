"""Calling a history model, on the target or on each of its components."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from prequent.arrays import Floats
from prequent.contracts.context import Context
from prequent.contracts.forecast import Forecast
from prequent.contracts.histories import Histories
from prequent.contracts.model import HistoryModel, Member
from prequent.contracts.plugin import State, Task
from prequent.discovery.part import Part
from prequent.errors import InputError
from prequent.panel import ranges
from prequent.stages.stage import Leaf, checked, having, own
from prequent.windows.components import Components
from prequent.windows.design import Design

_NUMBERS_AT_ONCE = 2**20


class Checked(Leaf):
    """A plugin's history model, blamed by name for what it raises or returns."""

    model: Part[HistoryModel]

    @property
    def reads(self) -> int:
        return self.model.plugin.shortest if self.task.horizon else 1

    def prepare(self, task: Task) -> Self:
        if not task.horizon and not self.model.plugin.nowcasts:
            raise InputError(
                f"{self.model} forecasts from the target's history, which horizon 0 hides. "
                "Use a window model, such as ridge.",
                ("model",),
            )
        return self.but(task=task, model=self.model.prepared(self._whole(task))).refuse_short()

    def _whole(self, task: Task) -> Task:
        """A model forecasts through the gap, unless it leaves the forecasting to members."""
        return replace(task, gap=0) if task.gap and not self.model.plugin.composite else task

    def fit(self, histories: Histories, context: Context) -> State:
        # A batched model's series end at different times, which a member could learn across.
        training = None if self.model.plugin.batched else histories.panel.cut(histories.spans)
        histories = histories.facing(self._whole(histories.task))
        with self.model.blamed():
            return self.model.plugin.fit(histories, replace(histories.context, training=training))

    def forecast(self, state: State, histories: Histories) -> Forecast:
        task = self._whole(self.task)
        with self.model.blamed():
            answer = self.model.plugin.predict(state, histories.facing(task))
        forecast = checked(self.model, answer, (len(histories), len(task.steps)), task)
        if task is not self.task:
            forecast = forecast.changed(lambda each: each[:, self.task.gap :])
        reasons = {
            name: f"{self.model} made no forecast. {forecast.reasons.get(name, '')}".strip()
            for name in dict.fromkeys(histories.select(forecast.failed).series)
        }
        return replace(forecast, reasons=reasons) if forecast.reasons or reasons else forecast

    def own(self, state: State, histories: Histories) -> State:
        """That of each forecaster that the model has fitted in turn."""
        found: list[State] = []
        _with_members(state, lambda member: found.append(own(member, histories)))
        return found

    def having(self, state: State, owns: Sequence[State]) -> State:
        by_member = zip(*owns, strict=True)
        changed = _with_members(state, lambda member: having(member, next(by_member)))
        return changed if owns[0] else state

    def settled(self, state: State) -> dict[str, Any]:
        return {"model": self.model.spec}

    def dump(self, state: State) -> State:
        return {"state": self.model.dumped(state)}

    def restore(self, saved: State) -> State:
        return self.model.restored(saved["state"])


class ByComponent(Leaf):
    """Fits a history model to each component, and adds up the forecasts."""

    inner: Checked
    design: Design
    split: type[Components] = Components

    @property
    def reads(self) -> int:
        return self.split.depth(self.design)

    def prepare(self, task: Task) -> Self:
        design = self.design.prepared(task)
        return self.but(task=task, design=design, inner=self.inner.prepare(task)).refuse_short()

    def fit(self, histories: Histories, context: Context) -> State:
        return context.map(lambda each: self.inner.fit(each, context), self._parts(histories))

    def forecast(self, state: State, histories: Histories) -> Forecast:
        def total(batch: Histories) -> Forecast:
            pairs = zip(state, self._parts(batch), strict=True)
            parts = [self.inner.forecast(*pair) for pair in pairs]
            whole = Forecast.joined(parts)
            point = whole.point.reshape(len(parts), len(batch), -1).sum(axis=0)
            failed = np.logical_or.reduce([part.failed for part in parts])
            return Forecast(point, failed, whole.reasons)

        size = max(1, _NUMBERS_AT_ONCE // self.design.span)
        return Forecast.joined([total(batch) for batch in histories.batches(size)])

    def settled(self, state: State) -> dict[str, Any]:
        return {**self.inner.settled(None), **self.design.settled()}

    def dump(self, state: State) -> State:
        return {"components": [self.inner.dump(each) for each in state]}

    def restore(self, saved: State) -> State:
        return [self.inner.restore(each) for each in saved["components"]]

    def _parts(self, histories: Histories) -> list[Histories]:
        """For each component, a panel in which it is the target.

        Each origin has a decomposition of its own, and so becomes a series of its own.
        """
        filled, origins, span = histories.filled, histories.origins, self.design.span
        lengths = np.minimum(histories.lengths, span)
        panel = histories.panel.stretches(origins + 1 - lengths, lengths)
        panel = replace(
            panel, known=filled.known[ranges(origins + 1 - lengths, lengths + panel.horizon)]
        )
        rows, kept = ranges(panel.starts, lengths), np.arange(span) >= span - lengths[:, None]
        past = [column.trailing(origins, span)[kept] for column in filled.past]

        def part(component: Floats) -> Histories:
            values = np.array(panel.values)
            values[rows] = np.column_stack([component[kept], *past])
            return Histories.at(replace(panel, values=values), panel.ends - 1, histories.context)

        components = self.split(self.design, filled, histories.context).at(origins)
        return [part(each) for each in np.moveaxis(components, 2, 0)]


def _with_members(state: State, change: Callable[[Member], State]) -> State:
    if isinstance(state, Member):
        return change(state)
    if isinstance(state, Mapping):
        return {key: _with_members(each, change) for key, each in state.items()}
    if isinstance(state, list | tuple):
        return [_with_members(each, change) for each in state]
    return state
