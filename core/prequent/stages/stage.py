"""What all stages share."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self, cast

import numpy as np
from pydantic import ConfigDict

from prequent.arrays import Ints, Mask
from prequent.contracts.context import Context
from prequent.contracts.forecast import Forecast
from prequent.contracts.histories import Histories
from prequent.contracts.model import HistoryModel, Member
from prequent.contracts.plugin import State, Task
from prequent.discovery.part import Part
from prequent.errors import InputError, PluginError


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

    def own(self, state: State, histories: Histories) -> State:
        """What these series would have added to a fit on others, each for itself alone."""
        return None

    def having(self, state: State, owns: Sequence[State]) -> State:
        """The state for the series that one or more `own` were taken from."""
        return state


class Wrapper(Stage):
    """Changes the histories on their way in, or the forecast on its way out.

    Its state is what it learned itself, and the inner stage as a `Member`.
    """

    inner: Stage

    def learn(self, histories: Histories) -> State:
        return None

    def inward(self, learned: State, histories: Histories) -> Histories:
        return histories

    def taught(self, learned: State, histories: Histories) -> Histories:
        """What the inner stage trains on."""
        return self.inward(learned, histories)

    def outward(self, learned: State, histories: Histories, forecast: Forecast) -> Forecast:
        """Gets only the rows that did not fail."""
        return forecast

    def check(self, task: Task) -> None:
        self.prepare(task)
        self.inner.check(task)

    def fit(self, histories: Histories, context: Context) -> State:
        learned = self.learn(histories)
        return learned, Member.fit(self.inner, self.taught(learned, histories))

    def own(self, state: State, histories: Histories) -> State:
        return own(state[1], self.taught(state[0], histories))

    def having(self, state: State, owns: Sequence[State]) -> State:
        return state[0], having(state[1], owns)

    def predict(self, state: State, histories: Histories) -> Forecast:
        learned, inner = state
        forecast: Forecast = inner.forecast(self.inward(learned, histories))
        if (made := ~forecast.failed).all():
            return self.outward(learned, histories, forecast)
        if type(self).outward is Wrapper.outward or not made.any():
            return forecast
        return forecast.placed(
            made, self.outward(learned, histories.select(made), forecast.select(made))
        )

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
        """Steps of history that a forecast reads."""

    @abstractmethod
    def forecast(self, state: State, histories: Histories) -> Forecast: ...

    def ready(self, state: State, histories: Histories) -> Mask:
        """The origins with history enough, of which a cleaner has left at least one reading."""
        if not self.task.horizon:
            return np.ones(len(histories), bool)
        read = histories.filled.target.last[histories.origins] >= 0
        return read & (histories.lengths >= self.needs(state, histories))

    def needs(self, state: State, histories: Histories) -> Ints | int:
        """The steps that each history must have."""
        return self.reads

    def refuse_short(self) -> Self:
        if self.reads > self.task.longest:
            raise InputError(
                f"It reads {self.reads:,} steps of history, but the training span has "
                f"{self.task.longest:,}. Shorten the test span."
            )
        return self

    def predict(self, state: State, histories: Histories) -> Forecast:
        histories = histories.facing(self.task)
        ready = self.ready(state, histories)
        if ready.all():
            return self.forecast(state, histories)
        problem = (
            f"The history of {{!r}} is shorter than the {self.reads:,} steps that the forecaster "
            "reads. Give it more of the past."
        )
        parts = [Forecast.lacking(histories.select(~ready), problem.format)]
        parts += [self.forecast(state, histories.select(ready))] if ready.any() else []
        return Forecast.joined(parts).select(np.argsort(np.argsort(ready, kind="stable")))


def checked(model: Part[Any], answer: Any, shape: tuple[int, int], task: Task) -> Forecast:
    """What a model returned, if it is well formed. Paths are read as quantiles too."""
    if not isinstance(answer, Forecast):
        return Forecast(model.checked(answer, shape))
    failed, quantiles, paths = np.asarray(answer.failed), answer.quantiles, answer.paths
    if failed.shape != shape[:1] or failed.dtype != bool:
        raise PluginError(f"{model} did not mark `failed` with a boolean for each row.")
    if paths is not None:
        paths = model.checked(paths, (*shape, max(np.shape(paths)[-1], 1)), ~failed)
        if quantiles is None:
            quantiles = np.moveaxis(np.quantile(paths, task.probabilities, axis=2), 0, 2)
    if quantiles is not None:
        quantiles = np.sort(model.checked(quantiles, (*shape, len(task.probabilities)), ~failed))
    point = model.checked(answer.point, shape, ~failed)
    return Forecast(point, failed, answer.reasons, quantiles if task.probabilities else None, paths)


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


def own(member: Member, histories: Histories) -> State:
    return cast(Stage, member.model).own(member.state, histories)


def having(member: Member, owns: Sequence[State]) -> Member:
    return Member(member.model, cast(Stage, member.model).having(member.state, owns))


def with_leaf(member: Member, change: Callable[[Any, State], State]) -> Member:
    """One fit, with the state that `change` makes of its leaf and the leaf's state."""
    if isinstance(member.model, Wrapper):
        return Member(member.model, (member.state[0], with_leaf(member.state[1], change)))
    return Member(member.model, change(member.model, member.state))


def fitted_leaf(member: Member) -> Leaf:
    *_, (leaf, _) = descend(member)
    return cast(Leaf, leaf)


def settled(member: Member) -> dict[str, Any]:
    """The keys that would make the same fit, whatever the defaults become."""
    return {k: v for stage, state in descend(member) for k, v in stage.settled(state).items()}
