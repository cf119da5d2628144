"""What all stages share."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, Self, cast

import numpy as np
from pydantic import ConfigDict

from prequent.arrays import Floats, Mask
from prequent.contracts.context import Context
from prequent.contracts.forecast import Forecast
from prequent.contracts.histories import Histories
from prequent.contracts.model import HistoryModel, Member
from prequent.contracts.plugin import State, Task
from prequent.discovery.part import Part
from prequent.errors import InputError


class Stage(HistoryModel):
    """A history model of the core's own. `dump` gives a dict, with keys that no other stage has."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    def but(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)

    def check(self, task: Task) -> None:
        """Refuse what fitting would, as far as that can be told without data."""
        self.prepare(task)

    def settled(self, state: State) -> dict[str, Any]:
        """The forecaster's keys that this stage reads, with their defaults written out."""
        return {}

    @abstractmethod
    def predict(self, state: State, histories: Histories) -> Forecast: ...


class Wrapper(Stage):
    """Changes the histories on their way in, or the values on their way out.

    Its state is what it learned itself, and the inner stage as a `Member`.
    """

    inner: Stage

    def learn(self, histories: Histories) -> State:
        return None

    def inward(self, learned: State, histories: Histories) -> Histories:
        return histories

    def outward(self, learned: State, histories: Histories, values: Floats) -> Floats:
        return values

    def check(self, task: Task) -> None:
        self.prepare(task)
        self.inner.check(task)

    def fit(self, histories: Histories, context: Context) -> State:
        learned = self.learn(histories)
        return learned, Member.fit(self.inner, self.inward(learned, histories))

    def predict(self, state: State, histories: Histories) -> Forecast:
        learned, inner = state
        forecast: Forecast = inner.forecast(self.inward(learned, histories))
        return forecast.mapped(histories, lambda rows, values: self.outward(learned, rows, values))

    def dump(self, state: State) -> State:
        return state[1].model.dump(state[1].state)

    def restore(self, saved: State) -> State:
        return None, Member(self.inner, self.inner.restore(saved))


class Leaf(Stage):
    """The innermost stage, which calls the model. It turns away histories that are too short."""

    task: Task
    """What it was fitted for."""
    model: Part[Any]

    @property
    @abstractmethod
    def reads(self) -> int:
        """Steps of history without which it makes no forecast."""

    @abstractmethod
    def forecast(self, state: State, histories: Histories) -> Forecast: ...

    def ready(self, histories: Histories) -> Mask:
        """The origins with history enough, of which a cleaner has left at least one reading."""
        if not self.task.horizon:
            return np.ones(len(histories), bool)
        read = histories.filled.target.last[histories.origins] >= 0
        return read & (histories.lengths >= self.reads)

    def refuse_short(self) -> Self:
        if self.reads > self.task.longest:
            raise InputError(
                f"It reads {self.reads:,} steps of history, but the training span has "
                f"{self.task.longest:,}. Shorten the test span."
            )
        return self

    def predict(self, state: State, histories: Histories) -> Forecast:
        histories = histories.facing(self.task)
        ready = self.ready(histories)
        if ready.all():
            return self.forecast(state, histories)
        reasons = {
            name: InputError(
                f"The history of {name!r} is shorter than the {self.reads:,} steps that the "
                "forecaster reads. Give it more of the past."
            )
            for name in dict.fromkeys(histories.select(~ready).series)
        }
        none = Forecast(np.full((len(ready), len(self.task.steps)), np.nan), ~ready, reasons)
        return (
            none.placed(ready, self.forecast(state, histories.select(ready)))
            if ready.any()
            else none
        )


def leaf_of(stage: Stage) -> Leaf:
    while not isinstance(stage, Leaf):
        stage = stage.inner  # type: ignore[attr-defined]
    return stage


def descend(member: Member) -> Iterator[tuple[Stage, State]]:
    """The stages of one fit with their states, from the outside in."""
    while isinstance(member.model, Wrapper):
        yield member.model, member.state
        member = member.state[1]
    assert isinstance(member.model, Leaf)
    yield member.model, member.state


def fitted_leaf(member: Member) -> Leaf:
    *_, (leaf, _) = descend(member)
    return cast(Leaf, leaf)


def settled(member: Member) -> dict[str, Any]:
    """The keys that would make the same fit, whatever the defaults become."""
    return {k: v for stage, state in descend(member) for k, v in stage.settled(state).items()}
