"""A forecaster that chooses and combines others by itself."""

from collections.abc import Callable, Sequence
from typing import ClassVar, TypeVar

import numpy as np

from prequent import (
    Context,
    Floats,
    Histories,
    HistoryModel,
    InputError,
    PluginError,
    State,
    hookimpl,
)
from prequent_models.candidates import NAIVE, Candidate, candidates
from prequent_models.weighting import Split, for_rows, weigh

Value = TypeVar("Value")

_LEAST_SHARE = 0.03


class Auto(HistoryModel):
    """Backtests several forecasters on the end of the training span, and combines the best."""

    composite: ClassVar[bool] = True
    classifies: ClassVar[bool] = True
    nowcasts: ClassVar[bool] = True

    def fit(self, histories: Histories, context: Context) -> State:
        split = Split.of(histories)
        may_log = _lacking(context, "transform", "log") is None
        tried = _available(candidates(histories, split, context.task, may_log), context)
        if split.length >= 2 * split.test:
            tried, outcomes = _survivors(
                tried,
                lambda each: context.backtest(
                    each.forecaster, test=split.test, stride=split.stride
                ),
                context,
            )
            weights = weigh(outcomes, split)
            grounds = f"After a backtest on the last {split.test:,} training steps"
        else:
            weights = np.full((len(histories) + 1, len(tried)), 1 / len(tried))
            grounds = "With too few steps for a backtest"
        columns = {each.label: column for each, column in zip(tried, weights.T, strict=True)}
        shares = {label: column[:-1].mean() for label, column in columns.items()}
        chosen = [each for each in tried if shares[each.label] >= _LEAST_SHARE]
        chosen, members = _survivors(chosen, lambda each: context.fit(each.forecaster), context)
        context.note(f"{grounds}, auto chose {_described(chosen, shares)}.")
        weights = np.array([columns[each.label] * _serves(each, histories) for each in chosen]).T
        return {
            "members": members,
            "reads": [each.reads for each in chosen],
            "weights": weights,
            "names": list(histories.series),
            "naive": context.fit(NAIVE.forecaster),
        }

    def predict(self, state: State, histories: Histories) -> Floats:
        naive: Floats = state["naive"].predict(histories)
        if not state["members"]:
            return naive
        weights = for_rows(state["weights"], state["names"], histories)
        weights = weights * (histories.lengths >= np.array(state["reads"])[:, None])
        changes = np.zeros((len(weights), *naive.shape))
        for member, change, rows in zip(state["members"], changes, weights > 0, strict=True):
            if rows.any():
                change[rows] = member.predict(histories.select(rows)) - naive[rows]
        return naive + interquartile_mean(changes, weights)


def interquartile_mean(forecasts: Floats, weights: Floats) -> Floats:
    """The mean of the middle half, by weight, so that one wild forecast is ignored.

    Takes `(members, n, steps)` and `(members, n)`. A row without any weight gives zeros.
    """
    totals = weights.sum(axis=0)
    shares = np.divide(weights, totals, out=np.zeros(weights.shape), where=totals > 0)
    means = np.empty(forecasts.shape[1:])
    for step in range(forecasts.shape[2]):
        order = np.argsort(forecasts[:, :, step], axis=0)
        reached = np.take_along_axis(shares, order, axis=0).cumsum(axis=0).clip(0.25, 0.75)
        inside = np.diff(reached, axis=0, prepend=0.25)
        means[:, step] = 2 * (inside * np.take_along_axis(forecasts[:, :, step], order, 0)).sum(0)
    return means


def _lacking(context: Context, kind: str, name: str) -> str | None:
    """Why a plugin cannot be used, if so."""
    try:
        context.registry.load(kind, name)
    except InputError as error:
        return error.problem
    return None


def _available(tried: list[Candidate], context: Context) -> list[Candidate]:
    names = sorted({each.model["name"] for each in tried})
    lacking = {name: why for name in names if (why := _lacking(context, "model", name))}
    for name, why in lacking.items():
        context.note(f"auto left out {name}, and may choose otherwise where it is present. {why}")
    return [each for each in tried if each.model["name"] not in lacking]


def _survivors(
    tried: list[Candidate], work: Callable[[Candidate], Value], context: Context
) -> tuple[list[Candidate], list[Value]]:
    """The candidates on which the work succeeds, and its results."""

    def attempt(candidate: Candidate) -> Value | None:
        try:
            return work(candidate)
        except InputError:  # It does not suit the data, which is what trying is for.
            return None
        except PluginError as error:
            context.note(f"auto left out {candidate.label}. {error}")
            return None

    # The slowest come last in the list, and should start first.
    results = context.map(attempt, tried[::-1])[::-1]
    kept = [each for each, result in zip(tried, results, strict=True) if result is not None]
    return kept, [result for result in results if result is not None]


def _serves(candidate: Candidate, histories: Histories) -> Floats:
    """1 for each series that a candidate has a model for, and last for series not trained on."""
    if candidate.pooled:
        return np.ones(len(histories) + 1)
    needed = 1 if candidate.reads == 1 else 2 * candidate.reads + histories.task.horizon
    return np.append(histories.lengths >= needed, 0.0)


def _described(chosen: Sequence[Candidate], shares: dict[str, float]) -> str:
    total = sum(shares[each.label] for each in chosen)
    labels = sorted((each.label for each in chosen), key=lambda label: -shares[label])
    return ", ".join(f"{label} ({shares[label] / total:.0%})" for label in labels) or NAIVE.label


@hookimpl
def prequent_models() -> dict[str, type[Auto]]:
    return {"auto": Auto}
