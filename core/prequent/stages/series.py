"""Sharing fits out among series, so that one which fails does not stop the others."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from prequent.arrays import Ints
from prequent.contracts.context import Context
from prequent.contracts.forecast import Forecast
from prequent.contracts.histories import Histories
from prequent.contracts.model import Member
from prequent.contracts.plugin import State, Task
from prequent.errors import Failure, InputError, PluginError
from prequent.stages.stage import Stage, fitted_leaf, having, own

Members = dict[str | None, Member | Failure]
"""By series, its fit or why it has none. Under None stands the one for any series."""


class Pooled(Stage):
    """One fit for all series. The state is `Members`, as it is for the two stages below."""

    inner: Stage

    def check(self, task: Task) -> None:
        self.inner.check(task)

    def fit(self, histories: Histories, context: Context) -> Members:
        try:
            return {None: Member.fit(self.inner, histories.facing(self.task_for(histories)))}
        except InputError as error:
            # One fold may have too little to train on while the folds of later series have enough.
            return {None: error}

    def task_for(self, histories: Histories) -> Task:
        return for_histories(histories)

    def predict(self, state: Members, histories: Histories) -> Forecast:
        if None in state:
            return _attempt(state[None], histories)
        panel, parts = histories.panel, []
        runs = panel.runs(histories.origins)
        for member, group in groupby(runs, lambda run: state.get(panel.names[run[0]])):
            (first, head), (last, tail) = (served := list(group))[0], served[-1]
            origins = histories.origins[head.start : tail.stop] - panel.starts[first]
            some = Histories.at(panel.between(first, last + 1), origins, histories.context)
            parts.append(_attempt(member, some))
        return Forecast.joined(parts)

    def own(self, state: Members, histories: Histories) -> State:
        if None not in state:
            return self.fit(histories, histories.context)
        return own(fit, histories) if isinstance(fit := state[None], Member) else None

    def having(self, state: Members, owns: Sequence[State]) -> Members:
        if None not in state:
            return {name: fit for members in owns for name, fit in members.items()}
        return {None: having(fit, owns)} if isinstance(fit := state[None], Member) else state


class PerSeries(Pooled):
    """A fit for each series."""

    def fit(self, histories: Histories, context: Context) -> Members:
        members: Members = {}
        for _, alone in histories.blocks(1):
            context.checkpoint()
            name = alone.panel.names[0]
            # A lone series is called after the target, and needs no label on its loss curve.
            named = context if name == context.task.target else context.within(name)
            try:
                alone = replace(alone, context=named).facing(for_histories(alone))
                members[name] = Member.fit(self.inner, alone)
            except (InputError, PluginError) as error:
                members[name] = error
        return members


class Batched(Pooled):
    """A fit for each series, all made in one call to a model that keeps them apart itself."""

    like: Task | None = None
    """The sample's task. A partition's fit is set up by it, however long its own series are."""

    def fit(self, histories: Histories, context: Context) -> Members:
        return dict.fromkeys(histories.series, super().fit(histories, context)[None])

    def own(self, state: Members, histories: Histories) -> State:
        like = fitted_leaf(fit).task if (fit := only_fit(state)) else self.like
        return self.but(like=like).fit(histories, histories.context)

    def task_for(self, histories: Histories) -> Task:
        task = for_histories(histories)
        if not (like := self.like):
            return task
        return replace(task, length=like.length, longest=max(task.longest, like.longest))


class OrNaive(Stage):
    """Fills the rows that failed with the naive forecast. They stay marked."""

    inner: Pooled
    naive: Member
    """Already fitted, since it is pooled even where the forecaster is not."""
    task: Task

    def fit(self, histories: Histories, context: Context) -> Members:
        return self.inner.fit(histories, context)

    def own(self, state: Members, histories: Histories) -> State:
        return self.inner.own(state, histories.facing(self.task))

    def having(self, state: Members, owns: Sequence[State]) -> Members:
        return self.inner.having(state, owns)

    def predict(self, state: Members, histories: Histories) -> Forecast:
        histories = histories.facing(self.task)
        forecast = self.inner.predict(state, histories)
        if not forecast.failed.any():
            return forecast
        naive = self.naive.forecast(histories.select(forecast.failed))
        return replace(forecast.placed(forecast.failed, naive), failed=forecast.failed)


def for_lengths(task: Task, lengths: Ints) -> Task:
    """The task of a fit on series of these lengths."""
    ordered = np.sort(lengths)
    typical = ordered[np.searchsorted(np.cumsum(ordered), ordered.sum() / 2)]
    return replace(task, length=int(typical), longest=int(ordered[-1]))


def for_histories(histories: Histories) -> Task:
    lengths = histories.lengths
    task = for_lengths(histories.task, lengths[histories.sampled])
    return replace(task, longest=int(lengths.max()))


def only_fit(state: State) -> Member | None:
    """The forecaster's fit, if it has just one."""
    members = {each for each in state.values() if isinstance(each, Member)}
    return members.pop() if len(members) == 1 else None


def _attempt(member: Member | Failure | None, histories: Histories) -> Forecast:
    if member is None:
        problem = "Each series has a model of its own, and none was fitted for {!r}."
        return Forecast.lacking(histories, problem.format)
    if not isinstance(member, Member):
        return Forecast.lacking(histories, lambda _: member)
    histories.context.checkpoint()
    try:
        return member.forecast(histories)
    except (InputError, PluginError) as error:
        if len(apart := [alone for _, alone in histories.blocks(1)]) == 1:
            failure = error
            return Forecast.lacking(histories, lambda _: failure)
    # Trying each series alone finds the ones at fault.
    return Forecast.joined(histories.context.map(lambda each: _attempt(member, each), apart))
