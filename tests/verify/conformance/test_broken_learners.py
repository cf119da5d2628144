"""Each check on the plugins that make a forecast catches one that is broken for it."""

import itertools
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pytest
from pydantic import Field

from prequent import (
    Decomposer,
    Feature,
    Forecast,
    HistoryModel,
    InputError,
    Reconciler,
    Registry,
    Strategy,
    Transform,
    WindowModel,
)
from prequent_verify.conformance import assert_conforms, check_plugin

COUNT = itertools.count()


class Last(HistoryModel):
    def predict(self, state, histories):
        return histories.tail(1) + np.zeros(histories.task.horizon) + (state or 0)


class OneStep(Last):
    def predict(self, state, histories):
        return histories.tail(1)


class FailsOnOneSeries(Last):
    def predict(self, state, histories):
        if "b" in histories.series:
            raise RuntimeError("no b")
        return super().predict(state, histories)


class Unseeded(Last):
    def fit(self, histories, context):
        return next(COUNT)


class ReadsLaterRows(Last):
    def predict(self, state, histories):
        return super().predict(state, histories) + histories.tail(1)[-1]


class ReadsEarlierRows(Last):
    def predict(self, state, histories):
        return super().predict(state, histories) + histories.tail(1)[0]


class DividesBySpread(Last):
    def fit(self, histories, context):
        return 1 / float(histories.tail(50).std())


class NeedsTenSteps(Last):
    def fit(self, histories, context):
        return next(iter(histories)).values[9]


class KeepsAnObject(Last):
    def fit(self, histories, context):
        return frozenset()


class ForgetsOnLoading(Last):
    def fit(self, histories, context):
        return 1.0

    def restore(self, saved):
        return 0.0


class WritesToHistory(Last):
    def predict(self, state, histories):
        next(iter(histories)).readings[-1] = 0


class WritesToWindows(WindowModel):
    def fit(self, examples, context):
        return {"outputs": examples.outputs}

    def predict(self, state, windows):
        windows.sequence[:] = 0
        return np.zeros((len(windows), state["outputs"]))


class WritesToState(WritesToWindows):
    def predict(self, state, windows):
        state["calls"] = next(COUNT)
        return np.zeros((len(windows), state["outputs"]))


class OneOutputForEachStepOfTheHorizon(WindowModel):
    def fit(self, examples, context):
        return context.task.horizon

    def predict(self, state, windows):
        return np.zeros((len(windows), state))


class RefusesEverything(Last):
    def prepare(self, task):
        raise InputError("Never.")


class Banded(Last):
    def width(self, state, histories):
        return 1

    def predict(self, state, histories):
        point = super().predict(None, histories)
        offsets = np.array(histories.task.probabilities) - 0.5
        return Forecast(point, quantiles=point[:, :, None] + self.width(state, histories) * offsets)


class BandReadsLaterRows(Banded):
    def width(self, state, histories):
        return histories.tail(1)[-1]


class BandReadsEarlierRows(Banded):
    def width(self, state, histories):
        return histories.tail(1)[0]


class UnseededBand(Banded):
    def width(self, state, histories):
        return 1 + next(COUNT) / 100


class BandForgottenOnLoading(Banded, ForgetsOnLoading):
    def width(self, state, histories):
        return state


class OneQuantile(Last):
    def predict(self, state, histories):
        point = super().predict(state, histories)
        return Forecast(point, quantiles=point[:, :, None] if histories.task.quantiles else None)


class Halves(Decomposer):
    components = property(lambda self: ("one", "other"))

    def decompose(self, windows, keep):
        return np.stack([windows[:, -keep:] / 2] * 2, axis=2)


class LosesAPart(Halves):
    def decompose(self, windows, keep):
        return super().decompose(windows, keep) / 2


class CentresOnTheBatch(Halves):
    def decompose(self, windows, keep):
        return super().decompose(windows, keep) + windows.mean() * np.array([1, -1])


class SkipsAStep(Strategy):
    def plan(self, task, rows):
        return [task.steps[1:]]


class SmoothsAcrossOrigins(Strategy):
    def plan(self, task, rows):
        return [task.steps]

    def predict(self, heads, origins, task):
        return (heads[0](origins) + np.roll(heads[0](origins), -1, axis=0)) / 2


class FeedsBackUnannounced(Strategy):
    def plan(self, task, rows):
        return [task.steps[:1]]

    def predict(self, heads, origins, task):
        forecasts = [heads[0](origins)]
        for _ in task.steps[1:]:
            origins = origins.advance(forecasts[-1][:, 0])
            forecasts.append(heads[0](origins))
        return np.hstack(forecasts)


class WithholdsEarlierSteps(Strategy):
    def plan(self, task, rows):
        return [[step] for step in task.steps]

    def earlier_steps(self, steps):
        return range(1, steps[0])


class TrainsOnItsOwnTarget(WithholdsEarlierSteps):
    def earlier_steps(self, steps):
        return steps


def computing(compute, state=None):
    class Mine(Feature):
        def fit(self, view):
            return state and dict(state)

        def compute(self, state, view):
            return {"mine": compute(view.past(None, 1), view, state)}

    return Mine


def revising(revise, fit=lambda names, errors: None):
    class Mine(Reconciler):
        def fit(self, hierarchy, errors):
            return fit(hierarchy.names, errors)

        def reviser(self, state, hierarchy):
            def revised(forecasts):
                parts = forecasts[: hierarchy.parts]
                excess = forecasts[hierarchy.parts] - parts.sum(axis=0)
                return revise(parts, excess, state, hierarchy.names[: hierarchy.parts])

            return revised

    return Mine


def spreads(names, errors):
    return dict(zip(names, 1 + np.nansum(errors() ** 2, axis=0), strict=True))


def by_spread(parts, excess, state, names):
    return parts + excess / np.array([[state[name]] for name in names])


class FillsBackwards(Transform):
    def apply(self, state, table):
        later = np.roll(table.values, -1, axis=0)
        return replace(table, values=np.where(np.isnan(table.values), later, table.values))


class NeverInverts(Transform):
    def apply(self, state, table):
        return replace(table, values=table.values * 2)


class KnowsItsSeries(Transform):
    def fit(self, tables):
        return {table.series: 0 for table in tables}

    def apply(self, state, table):
        return replace(table, values=table.values + state[table.series])


class ScalesInPlace(Transform):
    def apply(self, state, table):
        table.values[:] *= 2
        return table


def offering(plugin):
    registry = Registry(allow=[])
    registry.add("mine", plugin)
    return registry


def failures(plugin, options=None):
    checks = check_plugin(plugin.kind, "mine", options, offering(plugin))
    return {each.name: each.detail for each in checks if not each.passed}


@pytest.mark.parametrize(
    ("plugin", "check", "detail"),
    [
        (OneStep, "shapes", "shape"),
        (FailsOnOneSeries, "shapes", "fell back to the naive forecast"),
        (RefusesEverything, "shapes", "Never."),
        (Unseeded, "determinism", "different forecasts"),
        (ReadsLaterRows, "no look-ahead", "after its origin"),
        (ReadsEarlierRows, "independent rows", "in a batch"),
        (DividesBySpread, "constant input", "ZeroDivisionError"),
        (NeedsTenSteps, "short input", "IndexError"),
        (KeepsAnObject, "saving and loading", "cannot be saved"),
        (ForgetsOnLoading, "saving and loading", "differs"),
        (BandReadsLaterRows, "own quantiles", "after its origin"),
        (BandReadsEarlierRows, "own quantiles", "in a batch"),
        (UnseededBand, "own quantiles", "different forecasts"),
        (BandForgottenOnLoading, "own quantiles", "was saved"),
        (OneQuantile, "own quantiles", "shape"),
        (WritesToHistory, "untouched inputs", "`predict`"),
        (WritesToWindows, "untouched inputs", "`predict`"),
        (WritesToState, "untouched inputs", "`predict`"),
        (LosesAPart, "shapes", "decomposer 'mine'"),
        (CentresOnTheBatch, "independent rows", "in a batch"),
        (SkipsAStep, "shapes", "strategy 'mine'"),
        (SmoothsAcrossOrigins, "no look-ahead", "after its origin"),
        (OneOutputForEachStepOfTheHorizon, "under a gap", "shape"),
        (FeedsBackUnannounced, "under a gap", "`feeds_back`"),
        (WithholdsEarlierSteps, "shapes", "for its earlier steps"),
        (TrainsOnItsOwnTarget, "shapes", "named [1] as steps before [1]"),
        (computing(lambda last, *_: last[:1]), "shapes", "a finite row for each origin"),
        (computing(lambda last, *_: np.roll(last, -1, 0)), "no look-ahead", "after its origin"),
        (computing(lambda last, *_: np.roll(last, 1, 0)), "independent rows", "in a batch"),
        (
            computing(lambda last, view, _: view.ahead("k")[:, -3:] * view.ahead("k")),
            "under a gap",
            "ValueError",
        ),
        (
            computing(lambda last, _, state: state.update(n=next(COUNT)) or last, {"n": 0}),
            "untouched inputs",
            "`compute`",
        ),
        (revising(lambda parts, *_: parts[:1]), "shapes", "reconciler 'mine'"),
        (revising(lambda parts, *_: 0.99 * parts), "forecasts that add up", "It changed"),
        (revising(lambda parts, excess, *_: parts + excess.mean()), "independent columns", "alone"),
        (revising(by_spread, spreads), "changed series", "KeyError"),
        (revising(lambda parts, *_: parts, lambda _, e: e()[1]), "few errors", "IndexError"),
        (revising(lambda p, e, *_: np.add(p, e / 3, out=p)), "untouched inputs", "`reviser`"),
        (FillsBackwards, "no look-ahead", "depend on later ones"),
        (NeverInverts, "inversion", "target back"),
        (KnowsItsSeries, "unseen series", "KeyError"),
        (ScalesInPlace, "untouched inputs", "`apply`"),
    ],
)
def test_a_broken_plugin_fails_the_check_for_its_fault(plugin, check, detail):
    assert detail in failures(plugin)[check]


@pytest.mark.parametrize(
    "plugin",
    [Last, Banded, Halves, computing(lambda last, *_: last), revising(lambda p, e, *_: p + e / 3)],
)
def test_the_plugins_that_were_broken_pass_when_whole(plugin):
    assert failures(plugin) == {}


@pytest.mark.parametrize(
    "suits",
    [
        lambda task: task.length > 20,
        lambda task: task.length > 500,
        lambda task: task.known and not task.past,
        lambda task: task.past and not task.known,
        lambda task: task.predict == "direction",
        lambda task: task.horizon == 0,
    ],
)
def test_a_plugin_that_refuses_some_tasks_is_checked_on_one_that_suits(suits):
    class Demanding(WritesToWindows):
        classifies: ClassVar[bool] = True

        def prepare(self, task):
            if not suits(task):
                raise InputError("Give it another task.")
            return self

        def predict(self, state, windows):
            return windows.flat[:, : state["outputs"]]

    assert failures(Demanding) == {}


def test_a_required_option_takes_its_example_or_is_asked_for():
    class WithExample(Last):
        size: int = Field(examples=[3])

    class Without(Last):
        size: int

    assert failures(WithExample) == failures(Without, {"size": 1}) == {}
    with pytest.raises(InputError, match="'size' is required"):
        failures(Without)


def test_the_helper_names_the_failed_check_and_leaves_the_registry_as_it_was():
    registry = offering(NeedsTenSteps)
    with pytest.raises(AssertionError, match="short input: The model 'mine' failed"):
        assert_conforms("model", "mine", registry=registry)
    assert registry.load("model", "mine") is NeedsTenSteps
    assert registry.names("model") == ["mine", "naive", "seasonal_naive"]
