"""Small networks for quantiles and the mean. They need no extra."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate, pairwise
from math import prod
from typing import Any

import numpy as np

from prequent import Context, Floats, State
from prequent_models.grid import GRID, MEDIAN, normal_scores, pinballs
from prequent_models.stepwise.arrays import Sample, Singles
from prequent_models.stepwise.descent import Layers, Lesson, descend

_HIDDEN = 64
_BATCH = 256
_DROPOUT = 0.1
_NOISE = 0.05
"""Added to the inputs in training."""
_DRAWS = 1024
"""Rows of noise that are drawn once, and then read from a random place."""
_MOST_STEPS = 2500
_MOST_EPOCHS = 30
_PATIENCE = 3
_SETTLED = 500
"""After so many steps the averaged weights move smoothly, so a loss that stalls falls no more."""
_MOST_HELD = 4000
_WIDENINGS = np.geomspace(0.8, 3, 24)
_START = np.append(1.1 * normal_scores(GRID), 0).astype(np.float32)
"""What an untrained network says: normal errors around the first guess. The last is the mean."""


def fit(
    sample: Sample, count: int, mean: bool, random: np.random.Generator, context: Context
) -> State:
    """Each network holds out one fold. Together those say when to stop, and how far to widen."""
    outcomes = np.column_stack([sample.sunk, sample.targets, sample.weights])
    networks = [_Network(sample, outcomes, *each, mean) for each in enumerate(random.spawn(count))]
    held = np.concatenate([each.held for each in networks])
    targets, weights = sample.sunk[held], sample.weights[held]
    most = int(np.clip(_MOST_EPOCHS * sample.readings // _BATCH, 100, _MOST_STEPS))
    least, step, waited = np.inf, 0, 0
    while step < most and waited < _PATIENCE:
        step = min(step + max(16, step // 3), most)
        # Nothing is learned by heart before the readings have each been seen about once.
        if step < min(sample.readings // _BATCH, _SETTLED * 2 // 3, most):
            continue
        waited += 1
        found = np.concatenate(context.map(partial(_Network.learn, until=step), networks))
        context.checkpoint()
        loss = (weights @ pinballs(targets, found[:, :-1].astype(np.float64))).sum()
        if loss <= 1.003 * least:
            waited, best = 0, found
            kept = [[layer.copy() for layer in each.averaged] for each in networks]
        if loss > 0.999 * least and step > _SETTLED:
            break
        least = min(loss, least)
    quantiles = np.sort(best[:, :-1])
    losses = np.array([weights @ pinballs(targets, _widened(quantiles, by)) for by in _WIDENINGS])
    # A quantile is judged with its opposite, and drawn to what suits them all.
    losses += losses[:, ::-1]
    losses += losses.mean(axis=1, keepdims=True)
    widening = _WIDENINGS[losses.argmin(axis=0)] if len(held) else np.ones(len(GRID))
    return {
        "layers": kept,
        "widening": widening * _doubt(sample.readings / (context.task.horizon + 4)),
    }


def predict(state: State, inputs: Floats | Singles) -> tuple[Floats, Floats]:
    """`(n,)` means and `(n, len(GRID))` quantiles."""
    found = np.mean([_forward(each, inputs) for each in state["layers"]], axis=0) + _START
    return found[:, -1], np.sort(_widened(np.sort(found[:, :-1]), state["widening"]))


def _doubt(looks: float) -> Floats:
    """How much wider each quantile is after so few independent errors, as in Student's t."""
    return np.asarray(1 + (normal_scores(GRID) ** 2 + 1) / (3 * (1 + looks)))


def _widened(quantiles: Floats, factors: Floats) -> Floats:
    median = quantiles[:, MEDIAN, None]
    return np.asarray(median + factors * (quantiles - median))


class _Network:
    """One network in training."""

    def __init__(
        self, sample: Sample, outcomes: Singles, fold: int, random: np.random.Generator, mean: bool
    ) -> None:
        self._random, self._step = random, 0
        width, outputs = sample.inputs.shape[1], len(_START)
        shapes = [(width, _HIDDEN), (_HIDDEN,), (_HIDDEN, _HIDDEN), (_HIDDEN,)]
        shapes += [(_HIDDEN, outputs), (outputs,), (width, 1)]
        edges = list(pairwise([0, *accumulate(map(prod, shapes))]))
        self._flat = np.zeros((5, edges[-1][1]), np.float32)
        self._layers, self._slopes, self.averaged = (
            Layers(*(flat[a:b].reshape(each) for (a, b), each in zip(edges, shapes, strict=True)))
            for flat in self._flat[:3]
        )
        for layer in (self._layers.first, self._layers.second):
            layer[:] = random.normal(0, len(layer) ** -0.5, layer.shape)
        # Longer histories will bring inputs that training lacks, and that must sway nothing.
        self._layers.first[~sample.varied] = 0
        rows = _DRAWS + _BATCH
        noise = _NOISE * random.standard_normal((rows, width), np.float32) * sample.varied
        kept = random.random((rows, _HIDDEN)) >= _DROPOUT
        masks, shares = (kept / (1 - _DROPOUT)).astype(np.float32), np.array(GRID, np.float32)
        self._lesson = Lesson(sample.inputs, outcomes, noise, masks, shares, _START, mean)
        marked = sample.held(fold)
        self._rows, held = np.flatnonzero(~marked), np.flatnonzero(marked)
        self.held = held[:: max(1, len(held) // _MOST_HELD)]
        self._unseen = sample.inputs[self.held]

    def learn(self, until: int) -> Singles:
        """Train on to that step, and forecast the rows held out."""
        random, steps = self._random, until - self._step
        rows = self._rows[random.integers(len(self._rows), size=(steps, _BATCH))]
        draws = np.hstack([random.integers(_DRAWS, size=(steps, 2)), rows])
        descend(self._lesson, self._layers, self._slopes, self._flat, draws, self._step)
        self._step = until
        return _forward(self.averaged, self._unseen) + _START


def _forward(layers: Sequence[Singles], inputs: Singles | Floats) -> Singles:
    found: Any = inputs
    for weights, bias in (layers[:2], layers[2:4]):
        found = found @ weights
        found += bias
        np.maximum(found, 0, out=found)
    return np.asarray(found @ layers[4] + layers[5] + inputs @ layers[6])
