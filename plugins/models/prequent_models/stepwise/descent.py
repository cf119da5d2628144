"""Training one small network, compiled, so that little but its matrix products takes time."""

from typing import NamedTuple

import numpy as np

from prequent import Ints
from prequent_kernels import kernel, routine
from prequent_models.stepwise.arrays import Singles

_LARGEST_MISS = 20
_RATE = 3e-3
_DECAY = 0.1


class Layers(NamedTuple):
    """Two hidden layers, beside a linear path from the inputs to all outputs."""

    first: Singles
    first_bias: Singles
    second: Singles
    second_bias: Singles
    last: Singles
    last_bias: Singles
    linear: Singles
    """`(inputs, 1)`."""


class Lesson(NamedTuple):
    """What a network learns from."""

    inputs: Singles
    outcomes: Singles
    """`(n, 3)`: the target of the quantiles, that of the mean, and the weight."""
    noise: Singles
    """Added to the inputs. It is read from a random row on, and so are the dropout `masks`."""
    masks: Singles
    shares: Singles
    """The quantiles' probabilities."""
    start: Singles
    """Added to the outputs."""
    mean: bool


@kernel
def descend(
    lesson: Lesson, layers: Layers, slopes: Layers, flat: Singles, draws: Ints, done: int
) -> None:
    """A step for each row of `draws`: a place in the noise, one in the masks, and a batch's rows.

    `flat` is the weights and slopes that `layers` and `slopes` view, the weights' running average,
    and Adam's two moments.
    """
    batch, (width, hidden) = draws.shape[1] - 2, layers.first.shape
    inputs = np.empty((batch, width), np.float32)
    first, second = np.empty((batch, hidden), np.float32), np.empty((batch, hidden), np.float32)
    near, far = np.empty((batch, hidden), np.float32), np.empty((batch, hidden), np.float32)
    pulls, linear = np.empty((batch, len(lesson.start)), np.float32), np.empty(batch, np.float32)
    outcomes = np.empty((batch, 3), np.float32)
    for step in range(len(draws)):
        for row in range(batch):
            for column in range(3):
                outcomes[row, column] = lesson.outcomes[draws[step, 2 + row], column]
        for row in range(batch):
            given, noise = lesson.inputs[draws[step, 2 + row]], lesson.noise[draws[step, 0] + row]
            for column in range(width):
                inputs[row, column] = given[column] + noise[column]
        np.dot(inputs, layers.first, first)
        _activate(first, layers.first_bias)
        for row in range(batch):
            mask = lesson.masks[draws[step, 1] + row]
            for unit in range(hidden):
                first[row, unit] *= mask[unit]
        np.dot(first, layers.second, second)
        _activate(second, layers.second_bias)
        np.dot(second, layers.last, pulls)
        np.dot(inputs, layers.linear.reshape(width), linear)
        _pull(lesson, outcomes, layers.last_bias, pulls, linear, slopes.last_bias)
        np.dot(linear, inputs, slopes.linear.reshape(width))
        np.dot(second.T, pulls, slopes.last)
        np.dot(pulls, layers.last.T, near)
        _gate(near, second, slopes.second_bias)
        np.dot(first.T, near, slopes.second)
        np.dot(near, layers.second.T, far)
        _gate(far, first, slopes.first_bias)
        np.dot(inputs.T, far, slopes.first)
        _adam(flat, done + step + 1)


@routine
def _activate(units: Singles, bias: Singles) -> None:
    for row in range(len(units)):
        for unit in range(units.shape[1]):
            value = units[row, unit] + bias[unit]
            units[row, unit] = value if value > 0 else np.float32(0)


@routine
def _pull(
    lesson: Lesson, outcomes: Singles, bias: Singles, found: Singles, linear: Singles, sums: Singles
) -> None:
    """Replace the outputs of the last layer and the linear path with the loss's slopes at them."""
    sums[:], last = 0, len(lesson.shares)
    for row in range(len(found)):
        sunk, weight, total = outcomes[row, 0] - linear[row], outcomes[row, 2], np.float32(0)
        for place in range(last):
            above = found[row, place] + bias[place] + lesson.start[place] > sunk
            found[row, place] = weight * (np.float32(above) - lesson.shares[place])
        miss = found[row, last] + bias[last] + linear[row] - outcomes[row, 1]
        found[row, last] = lesson.mean * weight * min(max(miss, -_LARGEST_MISS), _LARGEST_MISS)
        for place in range(last + 1):
            total += found[row, place]
            sums[place] += found[row, place]
        linear[row] = total


@routine
def _gate(pulls: Singles, units: Singles, sums: Singles) -> None:
    """Stop the slopes at idle units, and add up the others."""
    sums[:] = 0
    for row in range(len(units)):
        for unit in range(units.shape[1]):
            pull = pulls[row, unit] * np.float32(units[row, unit] > 0)
            pulls[row, unit] = pull
            sums[unit] += pull


@routine
def _adam(flat: Singles, step: int) -> None:
    rate = np.float32(_RATE * min(step / 30, 1))
    weights, slopes, averaged, first, second = flat[0], flat[1], flat[2], flat[3], flat[4]
    kept, correction = np.float32(1 - rate * _DECAY), np.float32(1 / (1 - 0.99**step))
    # Numbers that fade to nothing would be subnormal on the way, and many times slower.
    tiny = np.float32(1e-12)
    for place in range(len(weights)):
        slope = slopes[place] + tiny
        first[place] += np.float32(0.1) * (slope - first[place])
        second[place] += np.float32(0.01) * (slope * slope - second[place])
        size = np.sqrt(second[place] * correction) + np.float32(1e-6)
        weights[place] = weights[place] * kept - rate * first[place] / size
    if step % 2 == 0:
        share = np.float32(min(1, 8 / step))
        for place in range(len(weights)):
            averaged[place] += share * (weights[place] - averaged[place])
