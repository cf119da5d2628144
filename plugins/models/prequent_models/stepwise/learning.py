"""Fitting networks and trees to one sample of rows, and forecasting with them together."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import pairwise

import numpy as np

from prequent import Context, Floats, Forecast, Histories, Ints, Panel, State, ranges, read_off
from prequent_models.grid import GRID, MEDIAN, normal_scores
from prequent_models.stepwise import FOLDS, network, trees
from prequent_models.stepwise.arrays import Sample, Singles
from prequent_models.stepwise.design import Design
from prequent_models.stepwise.inputs import Inputs

_ROWS_FOR_EACH_NETWORK = 25_000
_MOST_READINGS = 1_000_000
_LONGEST = 100_000
_READINGS_AT_ONCE = 2**17
_ROWS_AT_ONCE = 2**13
_SERIES_FOR_FOLDS = 30
_SINK = 0.5
_LOOKS = 5
"""How many separate stretches of a step's length it takes to trust the learners halfway."""
_SHARED = 0.1
"""The correlation assumed between series on one clock, which caps what many of them can teach."""
_UNTRAINED = 1.6
"""The spread with nothing learned, in mean absolute errors. Normal errors would have 1.25."""
_TREES = 0.25
"""Their share in the point forecast, before any evidence."""
_READINGS_FOR_SHARE = 1000


def fit(training: Panel, cycles: list[int], networks: int, mean: bool, context: Context) -> State:
    random = np.random.default_rng(context.seed)
    training = _bounded(training, random)
    length = np.quantile(training.lengths, 0.5, weights=training.lengths, method="inverted_cdf")
    design = Design.of(training, cycles, int(length))
    state = {"design": asdict(design), "mean": mean, "networks": None, "trees": None}
    sample = _sample(training, design, networks * _ROWS_FOR_EACH_NETWORK, context, random)
    if sample is not None:
        one, other = random.spawn(2)
        jobs = [
            partial(network.fit, sample, networks, mean, one, context),
            partial(trees.fit, sample, mean, other, context),
        ]
        state["networks"], state["trees"] = context.map(lambda job: job(), jobs)
        state["share"] = _share(state, sample)
        shared = 0 if training.independent else _SHARED * (len(training.names) - 1)
        state["evidence"] = sample.readings / (1 + shared)
    return state


def _share(state: State, sample: Sample) -> float:
    """The trees', from the rows that neither they nor the first network learned from."""
    held = np.flatnonzero(sample.held(0))
    held = held[:: max(1, len(held) // _ROWS_AT_ONCE)]
    first = state["networks"] | {"layers": state["networks"]["layers"][:1]}
    means, layers = network.predict(first, sample.inputs[held])
    values, shares = means if state["mean"] else layers[:, MEDIAN], np.linspace(0, 0.6, 7)
    shifts = np.outer(shares, trees.predict(state["trees"], sample.inputs[held]) - values)
    losses = np.abs(sample.aimed(state["mean"])[held] - values - shifts) ** (1 + state["mean"])
    # The other networks would have made up for some of what the trees did.
    best = 0.8 * shares[np.argmin(losses @ sample.weights[held])]
    return float(best + (_TREES - best) / (1 + sample.readings / _READINGS_FOR_SHARE))


def forecast(state: State, histories: Histories) -> Forecast:
    design, steps = Design(**state["design"]), np.array(histories.task.steps)
    wanted = histories.task.probabilities
    point = np.empty((len(histories), len(steps)))
    quantiles = np.empty((*point.shape, len(wanted)))

    def predict(job: tuple[Inputs, slice, Ints]) -> None:
        inputs, rows, origins = job
        ahead = np.tile(steps, len(origins))
        found, guess, error = inputs.at(origins.repeat(len(steps)), ahead)
        values, layers = _corrections(state, found, ahead)
        floor = inputs.floors[origins].repeat(len(steps))
        point[rows] = np.maximum(guess + error * values, floor).reshape(-1, len(steps))
        if wanted:
            layers = guess[:, None] + error[:, None] * read_off(layers, GRID, wanted)
            quantiles[rows] = np.maximum(layers, floor[:, None]).reshape(
                -1, len(steps), len(wanted)
            )

    size = max(1, _ROWS_AT_ONCE // len(steps))
    for first, panel in _parts(histories.panel):
        start, stop = histories.origins.searchsorted([first, first + len(panel.values)])
        if start < stop:
            inputs, cuts = Inputs(panel, design), range(start, stop, size)
            chunks = [slice(each, min(each + size, stop)) for each in cuts]
            histories.context.map(
                predict, [(inputs, rows, histories.origins[rows] - first) for rows in chunks]
            )
    return Forecast(point, quantiles=quantiles if wanted else None)


def _corrections(state: State, inputs: Floats, steps: Ints) -> tuple[Floats, Floats]:
    """Of the first guess, in usual errors: `(n,)` points and `(n, len(GRID))` quantiles."""
    untrained = _UNTRAINED * normal_scores(GRID)
    if state["networks"] is None:
        return np.zeros(len(steps)), np.tile(untrained, (len(steps), 1))
    means, layers = network.predict(state["networks"], inputs)
    values = means if state["mean"] else layers[:, MEDIAN]
    shift = state["share"] * (trees.predict(state["trees"], inputs) - values)
    layers = layers + (not state["mean"]) * shift[:, None]
    # A span that is few horizons long shows one season or one trend, and teaches that it lasts.
    trust = 1 / (1 + _LOOKS * (steps + 2) / state["evidence"])
    return trust * (values + shift), untrained + trust[:, None] * (layers - untrained)


def _parts(panel: Panel) -> Iterator[tuple[int, Panel]]:
    """Whole series, few enough to summarise in little memory: their first row, and their panel."""
    edges = np.flatnonzero(np.diff(panel.starts // _READINGS_AT_ONCE, prepend=-1, append=-1))
    for first, stop in pairwise(edges.tolist()):
        yield int(panel.starts[first]), panel.between(first, stop)


def _bounded(training: Panel, random: np.random.Generator) -> Panel:
    """The latest readings of a sample of the series."""
    lengths = np.minimum(training.lengths, _LONGEST)
    order = random.permutation(len(lengths))
    kept = np.sort(order[np.cumsum(lengths[order]) <= _MOST_READINGS])
    firsts = (training.ends - lengths)[kept]
    read = np.append(np.flatnonzero(~np.isnan(training.values[:, 0])), len(training.values))
    firsts = np.minimum(read[read.searchsorted(firsts)], training.ends[kept] - 1)
    training = training.stretches(firsts, training.ends[kept] - firsts)
    # A backtest has the `known` values after the span, and a live fit may not: neither reads them.
    known = np.array(training.known)
    known[ranges(training.ends, np.full(len(kept), training.horizon))] = np.nan
    return replace(training, known=known)


def _sample(
    training: Panel, design: Design, most: int, context: Context, random: np.random.Generator
) -> Sample | None:
    """Readings with a step each. Later readings, and those of short series, are likelier.

    None where no series has moved and then had a reading to learn from.
    """
    horizon, rows = context.task.horizon, ranges(training.starts, training.lengths)
    ages, lengths = training.offsets(rows), training.lengths.repeat(training.lengths)
    odds = (ages + lengths / 5) / lengths**1.5 * (ages > 1) * ~np.isnan(training.values[rows, 0])
    if not (readings := int(np.count_nonzero(odds))):
        return None
    count = min(most, readings * min(horizon + 1, 10))
    drawn = np.cumsum(odds).searchsorted((np.arange(count) + 0.5) / count * odds.sum())
    steps = random.integers(1, np.minimum(horizon, ages[drawn] - 1) + 1)
    targets, pieces, filled = rows[drawn], list[Singles](), 0
    folds = _folds(training, targets)
    for offset, panel in _parts(training):
        inputs = Inputs(panel, design)
        start, stop = targets.searchsorted([offset, offset + len(panel.values)])
        for each in range(start, stop, _ROWS_AT_ONCE):
            context.checkpoint()
            some = slice(each, min(each + _ROWS_AT_ONCE, stop))
            own = targets[some] - offset
            found, guess, error = inputs.at(own - steps[some], steps[some], np.float32)
            usual = inputs.usual[panel.ends[panel.series_of(own)] - 1]
            kept = (error > 0) & (usual + design.unit > 0) & ~np.isnan(guess)
            misses = ((panel.values[own, 0] - guess)[kept] / error[kept]).clip(-1e6, 1e6)
            sizes = error[kept] / np.where(usual > 0, usual, design.unit)[kept]
            sunk = misses - _SINK * design.floored * (panel.values[own[kept], 0] == 0)
            if not pieces:
                given = np.empty((count, found.shape[1]), np.float32)
            given[filled : filled + len(misses)] = found if kept.all() else found[kept]
            filled += len(misses)
            pieces.append(np.array([misses, sunk, sizes, folds[some][kept]], np.float32))
    wanted, sunk, heft, parts = np.hstack(pieces)
    if len(wanted) < 2:
        return None
    # A miss counts by its size in the series' own units, as it does in a score.
    given, heft = given[:filled], (heft / np.median(heft)).clip(0.25, 4)
    return Sample(given, wanted, sunk, heft, parts, np.asarray(given.any(axis=0)), readings)


def _folds(training: Panel, rows: Ints) -> Floats:
    """Whole series where they are many and unrelated; otherwise stretches of time."""
    series = training.series_of(rows)
    if training.independent and len(training.names) >= _SERIES_FOR_FOLDS:
        return np.asarray(series % FOLDS)
    # Neighbours share their history, so a stretch is two horizons long where there is room.
    share = training.lengths[series] / FOLDS
    stretch = np.minimum(np.maximum(2 * training.horizon, share / 8), share / 1.3).clip(1)
    return np.asarray(((training.ends[series] - 1 - rows) // stretch - 1) % FOLDS)
