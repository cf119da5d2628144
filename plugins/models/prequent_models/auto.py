"""A forecaster that chooses and combines others by itself."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
from pydantic import Field

from prequent import (
    Context,
    Floats,
    Forecast,
    Histories,
    HistoryModel,
    InputError,
    Outcomes,
    PluginError,
    Plugins,
    State,
    hookimpl,
)
from prequent_models.candidates import NAIVE, STEPWISE, Candidate, added, candidates
from prequent_models.extremes import extremes_of, tamed
from prequent_models.jumps import widened
from prequent_models.weighting import Split, aims_at_mean, for_rows, judged

Value = TypeVar("Value")

_LEAST_SHARE = 0.03
_TRIM = 0.15
_DARINGS = np.linspace(1, 0.5, 11)
_HORIZONS_FOR_DARING = 200
_MOST_SERIES = 16
"""Series err together, so more than this many are no further evidence."""
_MOST_FORECASTS = 100_000
_AMPLE_FORECASTS = 25_000
"""Beyond so many, forecasts that overlap are thinned: they say much the same."""
_ORIGINS_FOR_ALSO = 48
_FORECASTS_FOR_ALSO = 512
"""What is added may be slow, so it gets a thinner backtest: the larger of these two."""
_CLEARLY = 0.5
"""Quantiles narrow once the blend's error is below this share of their own model's."""


class Auto(HistoryModel):
    """Backtests several forecasters on the end of the training span, and combines the best."""

    composite: ClassVar[bool] = True
    listed_in: ClassVar[str] = "also"
    classifies: ClassVar[bool] = True
    nowcasts: ClassVar[bool] = True

    also: tuple[str | dict[str, Any], ...] = Field(default=(), max_length=100)
    """More candidates: forecasters as in a run file, or the names of models."""

    def calibrated(self, registry: Plugins) -> bool:
        return STEPWISE.label in registry.names("model")

    def fit(self, histories: Histories, context: Context) -> State:
        task, mean = context.task, aims_at_mean(context)
        split = self._split(histories)
        may_log = _lacking(context, "transform", "log") is None
        tried = _available(candidates(histories, split, task, may_log, mean), context)
        tried += [added(each, context) for each in self.also]
        tried, errors, weights, daring, grounds = _weighed(
            tried, len(histories), split, mean, context
        )
        shares = dict(zip(tried, weights[:-1].mean(axis=0), strict=True))
        wanted = task.probabilities if task.predict == "value" else ()
        chosen, members = _survivors(
            # It stays for its quantiles, and for series that are too new for the others.
            [each for each in tried if shares[each] >= _LEAST_SHARE or each is STEPWISE],
            lambda each: context.fit(each.forecaster, quantiles=wanted if each.spreads else ()),
            context,
        )
        context.note(f"{grounds}auto chose {_described(chosen, shares)}.")
        places = [tried.index(each) for each in chosen]
        serves = np.reshape([_serves(each, histories) for each in chosen], (-1, len(weights)))
        return {
            "members": members,
            "reads": [each.reads for each in chosen],
            "weights": weights[:, places] * serves.T,
            "names": list(histories.series),
            "naive": context.fit(NAIVE.forecaster),
            "trim": _TRIM,
            "daring": daring,
            "extremes": extremes_of(histories),
            # Where most readings are 0, a record is a large order and no new level.
            "wary": not task.sparse,
            "narrowing": _narrowing(chosen, errors[places], shares),
        }

    def _split(self, histories: Histories) -> Split:
        steps = len(histories.task.steps)
        if self.also:
            return Split.of(histories, max(_ORIGINS_FOR_ALSO * steps, _FORECASTS_FOR_ALSO))
        thin = Split.of(histories, _AMPLE_FORECASTS)
        return thin if thin.stride <= steps else Split.of(histories, _MOST_FORECASTS)

    def restore(self, saved: State) -> State:
        """Files of formats 1 and 2 took the middle half. Format 4 added the last two keys."""
        return {"trim": 0.25, "daring": 1.0, "extremes": None, "wary": False} | saved

    def predict(self, state: State, histories: Histories) -> Floats | Forecast:
        naive: Floats = state["naive"].predict(histories)
        if not state["members"]:
            return naive
        weights = for_rows(state["weights"], state["names"], histories)
        weights = weights * (histories.lengths >= np.array(state["reads"])[:, None])
        weights *= [member.serves(histories) for member in state["members"]]
        changes, spreads = np.zeros((len(weights), *naive.shape)), []
        seen = _seen(state, histories)
        for member, own, change, weight in zip(
            state["members"], seen, changes, weights, strict=True
        ):
            if (rows := weight > 0).any():
                forecast = member.announced(own.select(rows))
                change[rows] = forecast.point - naive[rows]
                if forecast.quantiles is not None:
                    spreads.append((weight, forecast))
        point: Floats = naive + state["daring"] * trimmed_mean(changes, weights, state["trim"])
        if not spreads:
            return point
        count = len(histories.task.probabilities)
        quantiles = _quantiles(spreads, point, state["narrowing"], count)
        if state["wary"]:
            (weight, forecast), nimble = spreads[0], point.copy()
            nimble[weight > 0] = forecast.point
            quantiles = widened(quantiles, point, nimble, histories)
        return Forecast(point, quantiles=quantiles)


def _seen(state: State, histories: Histories) -> list[Histories]:
    """For each member, the histories without inputs far outside those that it trained on."""
    extremes, names = state["extremes"], histories.panel.names
    if extremes is None:
        return [histories] * len(state["members"])
    places = {name: place for place, name in enumerate(state["names"])}
    shared = tamed(histories, extremes[[-1] * len(names)], noted=True)
    own = tamed(shared, extremes[[places.get(name, -1) for name in names]], noted=False)
    return [shared if None in member.state else own for member in state["members"]]


def trimmed_mean(forecasts: Floats, weights: Floats, trim: float) -> Floats:
    """The weighted mean, less a share of the weight at each end: a wild forecast is ignored.

    Takes `(members, n, steps)` and `(members, n)`. A row without any weight gives zeros.
    """
    totals = weights.sum(axis=0)
    shares = np.divide(weights, totals, out=np.zeros(weights.shape), where=totals > 0)
    means = np.empty(forecasts.shape[1:])
    for step in range(forecasts.shape[2]):
        order = np.argsort(forecasts[:, :, step], axis=0)
        reached = np.take_along_axis(shares, order, axis=0).cumsum(axis=0).clip(trim, 1 - trim)
        inside = np.diff(reached, axis=0, prepend=trim)
        means[:, step] = (inside * np.take_along_axis(forecasts[:, :, step], order, 0)).sum(0)
    return means / (1 - 2 * trim)


def _quantiles(
    spreads: list[tuple[Floats, Forecast]], centre: Floats, narrowing: float, count: int
) -> Floats:
    """The members' weighted mean, moved to the centre. Each forecast has the rows it weighs in."""
    quantiles, totals = np.zeros((*centre.shape, count)), np.zeros(len(centre))
    for weight, forecast in spreads:
        assert forecast.quantiles is not None
        rows, own = np.flatnonzero(weight > 0)[~forecast.failed], forecast.quantiles
        moved = narrowing * (own - forecast.point[:, :, None]) + centre[weight > 0, :, None]
        # Where readings are often 0, so are the lower quantiles, wherever the centre lies.
        own = np.where(own == 0, 0, moved)
        quantiles[rows] += weight[rows, None, None] * own[~forecast.failed]
        totals[rows] += weight[rows]
    with np.errstate(invalid="ignore"):
        return np.asarray(quantiles / totals[:, None, None])


def _weighed(
    tried: list[Candidate], series: int, split: Split, mean: bool, context: Context
) -> tuple[list[Candidate], Floats, Floats, Floats, str]:
    """Those that work, their errors, `(series + 1, candidates)` weights, `_daring`, and why.

    A weight falls with a power of the error over all series. The power grows with the horizons
    and series tested, so little evidence gives an average and much evidence a choice.
    """
    errors, own = np.ones(len(tried)), np.ones((series + 1, len(tried)))
    outcomes: list[Outcomes] = []
    grounds = "With too few steps for a backtest, " if len(tried) > 1 else ""
    if len(tried) > 1 and split.length >= 2 * split.test:
        tested, outcomes = _survivors(
            tried,
            lambda each: context.backtest(each.rehearsed, test=split.test, stride=split.stride),
            context,
        )
        if tested:
            tried, (errors, own) = tested, judged(outcomes, mean)
            grounds = f"After a backtest on the last {split.test:,} training steps, "
    horizons = split.test / max(len(context.task.steps), split.stride)
    power = 1.5 * (horizons * min(series, _MOST_SERIES)) ** 0.25
    weights = [each.trust for each in tried] * (errors**-power).clip(1e-12) / own**2
    weights /= weights.sum(axis=1, keepdims=True)
    daring = np.ones(len(context.task.steps))
    ample = horizons >= _HORIZONS_FOR_DARING and context.task.predict == "value"
    if ample and outcomes and NAIVE in tried:
        daring = _daring(outcomes, outcomes[tried.index(NAIVE)], weights, mean)
    return tried, errors, weights, daring, grounds


def _daring(outcomes: list[Outcomes], naive: Outcomes, weights: Floats, mean: bool) -> Floats:
    """For each step, the share of the blend's change from the naive forecast to keep.

    The weights serve all steps, but at the first few the last value is much harder to beat.
    """
    changes = np.array([each.forecast - naive.forecast for each in outcomes])
    blend = trimmed_mean(changes, weights[naive.series].T, _TRIM)
    sizes = np.bincount(naive.series, np.nansum(np.abs(naive.error), axis=1))[naive.series, None]
    sizes[sizes == 0] = np.inf
    losses = [
        np.nansum(np.abs((naive.error - share * blend) / sizes) ** (1 + mean), axis=0)
        for share in _DARINGS
    ]
    # One stretch of time is weak evidence for the next, so it goes only halfway.
    return np.asarray((1 + _DARINGS[np.argmin(losses, axis=0)]) / 2)


def _narrowing(chosen: list[Candidate], errors: Floats, shares: dict[Candidate, float]) -> float:
    weights = np.array([shares[each] for each in chosen])
    if not (spreading := weights * [each.spreads for each in chosen]).any():
        return 1.0
    ratio = np.average(errors**-1.0, weights=spreading) / np.average(errors**-1.0, weights=weights)
    return float(min(1, ratio / _CLEARLY))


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
        except (InputError, PluginError) as error:
            # That one of its own does not suit the data is what trying is for.
            if candidate.named or isinstance(error, PluginError):
                context.note(f"auto left out {candidate.label}. {error}")
            return None

    # The slowest come last in the list, and should start first.
    results = context.map(attempt, tried[::-1])[::-1]
    kept = [each for each, result in zip(tried, results, strict=True) if result is not None]
    return kept, [result for result in results if result is not None]


def _serves(candidate: Candidate, histories: Histories) -> Floats:
    """1 for each series that is long enough for a candidate, and last for any other series."""
    if candidate.pooled:
        return np.ones(len(histories) + 1)
    needed = 2 if candidate.reads == 1 else 2 * candidate.reads + histories.task.horizon
    return np.append(histories.lengths >= needed, 1.0)


def _described(chosen: Sequence[Candidate], shares: dict[Candidate, float]) -> str:
    total, ranked = sum(map(shares.__getitem__, chosen)), sorted(chosen, key=lambda c: -shares[c])
    return ", ".join(f"{each.label} ({shares[each] / total:.0%})" for each in ranked) or NAIVE.label


@hookimpl
def prequent_models() -> dict[str, type[Auto]]:
    return {"auto": Auto}
