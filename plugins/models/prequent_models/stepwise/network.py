"""Small networks for quantiles and the mean. In NumPy they need no extra, and no compiling."""

from functools import partial
from itertools import accumulate, pairwise
from math import prod
from typing import Any

import numpy as np

from prequent import Context, Floats, State
from prequent_models.grid import GRID, MEDIAN, normal_scores, pinballs
from prequent_models.stepwise.arrays import Sample, Singles
from prequent_models.stepwise.kernels import adam

_HIDDEN = 64
_BATCH = 256
_RATE = 3e-3
_DECAY = 0.1
_DROPOUT = 0.1
_NOISE = 0.05
"""Added to the inputs in training."""
_DRAWS = 1024
"""Rows of noise that are drawn once, and then read from a random place."""
_MOST_STEPS = 2500
_MOST_EPOCHS = 30
_PATIENCE = 3
_MOST_HELD = 4000
_LARGEST_MISS = 20
_WIDENINGS = np.geomspace(0.8, 3, 24)
_SHARES = np.array([*GRID, 0.5], np.float32)
_START = np.append(1.1 * normal_scores(GRID), 0).astype(np.float32)
"""What an untrained network says: normal errors around the first guess. The last is the mean."""


def fit(
    sample: Sample, count: int, mean: bool, random: np.random.Generator, context: Context
) -> State:
    """Each network holds out one fold. Together those say when to stop, and how far to widen."""
    networks = [_Network(sample, *each, mean) for each in enumerate(random.spawn(count))]
    held = np.concatenate([each.held for each in networks])
    targets, weights = sample.sunk[held], sample.weights[held]
    most = int(np.clip(_MOST_EPOCHS * sample.readings // _BATCH, 100, _MOST_STEPS))
    least, step, waited = np.inf, 0, 0
    while step < most and waited < _PATIENCE:
        step, waited = min(step + max(16, step // 3), most), waited + 1
        found = np.concatenate(context.map(partial(_Network.learn, until=step), networks))
        context.checkpoint()
        loss = (weights @ pinballs(targets, found[:, :-1].astype(np.float64))).sum()
        if loss <= 1.003 * least:
            least, waited, quantiles = min(loss, least), 0, np.sort(found[:, :-1])
            kept = [[layer.copy() for layer in each.averaged] for each in networks]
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
    found = np.mean([_forward(each, inputs)[2] for each in state["layers"]], axis=0) + _START
    return found[:, -1], np.sort(_widened(np.sort(found[:, :-1]), state["widening"]))


def _doubt(looks: float) -> Floats:
    """How much wider each quantile is after so few independent errors, as in Student's t."""
    return np.asarray(1 + (normal_scores(GRID) ** 2 + 1) / (3 * (1 + looks)))


def _widened(quantiles: Floats, factors: Floats) -> Floats:
    median = quantiles[:, MEDIAN, None]
    return np.asarray(median + factors * (quantiles - median))


class _Network:
    """Two hidden layers, beside a linear path from the inputs to all outputs."""

    def __init__(self, sample: Sample, fold: int, random: np.random.Generator, mean: bool) -> None:
        self._sample, self._random, self._mean, self._step = sample, random, mean, 0
        width, outputs = sample.inputs.shape[1], len(_START)
        shapes = [(width, _HIDDEN), (_HIDDEN,), (_HIDDEN, _HIDDEN), (_HIDDEN,)]
        shapes += [(_HIDDEN, outputs), (outputs,), (width, 1)]
        edges = list(pairwise([0, *accumulate(map(prod, shapes))]))
        self._arrays = np.zeros((5, edges[-1][1]), np.float32)
        """The weights, their slopes, their running average, and Adam's two moments."""
        self._layers, self._slopes, self.averaged = (
            [flat[a:b].reshape(shape) for (a, b), shape in zip(edges, shapes, strict=True)]
            for flat in self._arrays[:3]
        )
        for layer in (self._layers[0], self._layers[2]):
            layer[:] = random.normal(0, len(layer) ** -0.5, layer.shape)
        # Longer histories will bring inputs that training lacks, and that must sway nothing.
        self._layers[0][~sample.varied] = 0
        rows = _DRAWS + _BATCH
        self._noise = _NOISE * random.standard_normal((rows, width), np.float32) * sample.varied
        kept = random.random((rows, _HIDDEN)) >= _DROPOUT
        self._masks = (kept / (1 - _DROPOUT)).astype(np.float32)
        marked = sample.held(fold)
        self._rows, held = np.flatnonzero(~marked), np.flatnonzero(marked)
        self.held = held[:: max(1, len(held) // _MOST_HELD)]

    def learn(self, until: int) -> Singles:
        """Train on to that step, and forecast the rows held out."""
        sample, random, (weights, slopes, averaged) = self._sample, self._random, self._arrays[:3]
        for step in range(self._step + 1, until + 1):
            chosen = self._rows[random.integers(len(self._rows), size=_BATCH)]
            one, other = random.integers(_DRAWS, size=2)
            inputs = sample.inputs[chosen] + self._noise[one : one + _BATCH]
            first, second, found = _forward(self._layers, inputs, self._masks[other:][:_BATCH])
            found += _START
            pulls = (found > sample.sunk[chosen, None]) - _SHARES
            misses = found[:, -1] - sample.targets[chosen]
            pulls[:, -1] = self._mean * misses.clip(-_LARGEST_MISS, _LARGEST_MISS)
            pulls *= sample.weights[chosen, None]
            _backward(self._layers, self._slopes, inputs, first, second, pulls)
            rate = _RATE * min(step / 30, 1)
            rates = np.array([rate, rate * _DECAY, 1 / (1 - 0.99**step)], np.float32)
            adam(weights, slopes, self._arrays[3:], rates)
            if step % 2 == 0:
                averaged += np.float32(min(1, 8 / step)) * (weights - averaged)
        self._step = until
        return _forward(self.averaged, sample.inputs[self.held])[2] + _START


def _forward(
    layers: list[Singles], inputs: Singles | Floats, mask: Singles | None = None
) -> tuple[Singles, Singles, Singles]:
    first: Any = inputs @ layers[0]
    first += layers[1]
    np.maximum(first, 0, out=first)
    if mask is not None:
        first *= mask
    second = first @ layers[2]
    second += layers[3]
    np.maximum(second, 0, out=second)
    return first, second, second @ layers[4] + layers[5] + inputs @ layers[6]


def _backward(
    layers: list[Singles],
    slopes: list[Singles],
    inputs: Singles,
    first: Singles,
    second: Singles,
    pulls: Singles,
) -> None:
    slopes[6][:, 0], ones = pulls.sum(axis=1) @ inputs, np.ones(len(pulls), np.float32)
    for place, given in ((4, second), (2, first), (0, inputs)):
        np.dot(given.T, pulls, out=slopes[place])
        np.dot(ones, pulls, out=slopes[place + 1])
        if place:
            pulls = pulls @ layers[place].T
            pulls *= given > 0
