"""The centre and the spread of scaled errors at each step, and how well each is known."""

from typing import NamedTuple

import numpy as np

from prequent import Floats, Ints

MEAN_TO_SD = np.sqrt(np.pi / 2)
_SHARED = 0.1
"""The correlation assumed between series' errors, which caps what many series can add."""
_CURVE = 3.0
"""How many errors the curve through all steps counts for, beside a step's own."""
_DOUBT = 7.0
"""A bias counts once its square is this many times its variance."""
_SLOPE = 0.5
"""How firmly the curve's power is drawn to a random walk's."""


class Steps(NamedTuple):
    """Each is `(steps,)`."""

    centre: Floats
    spread: Floats
    freedom: Floats
    """How many independent errors the spread rests on."""
    overlap: Floats
    """How many neighbouring origins tell as much as one."""


def fit_steps(errors: Floats, series: Ints, steps: Ints, stride: int) -> Steps:
    """From `(n, steps)` errors by series and time, NaN where there is none."""
    counts = (~np.isnan(errors)).sum(axis=0) / (1 + _SHARED * (len(np.unique(series)) - 1))
    moves = _spread(np.diff(errors, axis=0)[np.diff(series) == 0])
    centre, trust = _centre(errors, counts, np.maximum(steps / stride, 1))
    seen = spread = _spread(errors - centre)
    for _ in range(3):
        # Errors that last `runs` origins differ from the next by `2 / runs` of their variance.
        with np.errstate(all="ignore"):
            runs = np.nan_to_num(2 * (spread / moves) ** 2, nan=1, posinf=1).clip(1, 4 * steps)
        freedom = np.where(counts > 0, np.maximum(counts * 3 * runs / (2 * runs**2 + 1), 1), 0)
        # A centre taken from the same errors has absorbed some of them, and is itself uncertain.
        guess = trust * runs / np.maximum(counts, 1)
        own = seen / np.sqrt(1 - np.minimum(1.8 * guess, 0.9 * trust))
        pooled = freedom * np.nan_to_num(own) ** 2 + _CURVE * _curve(own, freedom, steps) ** 2
        spread = np.sqrt(pooled / (freedom + _CURVE))
    # A mean absolute error is worth a little less than a variance, and the curve adds about one.
    freedom = np.maximum(0.8 * np.minimum(freedom + 1, freedom.max()), 2)
    return Steps(centre, spread * np.sqrt(1 + np.minimum(guess, trust)), freedom, runs)


def _mean(values: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0))


def _spread(errors: Floats) -> Floats:
    """From absolute errors, which outliers sway less, but equal to the deviation of normal ones."""
    return np.asarray(MEAN_TO_SD * _mean(np.abs(errors)))


def _centre(errors: Floats, counts: Floats, runs: Floats) -> tuple[Floats, float]:
    """The mean error, as far as the steps together show that it is no accident; and how far."""
    mean, looks = np.nan_to_num(_mean(errors)), counts / runs
    with np.errstate(all="ignore"):
        evidence = np.nan_to_num(looks * (mean / _spread(errors - mean)) ** 2, posinf=1e9)
    weights = np.maximum(looks - 1, 0)
    if not (weights @ evidence):
        return np.zeros_like(mean), 0.0
    trust = max(0.0, 1 - (_DOUBT * weights.sum() / (weights @ evidence)) ** 4)
    tested = np.flatnonzero(counts)
    return trust * np.interp(np.arange(len(mean)), tested, mean[tested]), trust


def _curve(spread: Floats, freedom: Floats, steps: Ints) -> Floats:
    """A power of the step through the spreads: with nothing to go by, a random walk's."""
    logs = np.log(steps)
    known = (freedom > 0) & (spread > 0)
    if not known.any():
        return np.zeros_like(logs) if freedom.any() else MEAN_TO_SD * np.exp(logs / 2)
    x, y, weights = logs[known], np.log(spread[known]), freedom[known] / np.exp(logs[known])
    x_mean, y_mean = np.average([x, y], axis=1, weights=weights)
    slope = (weights @ ((x - x_mean) * (y - y_mean)) + _SLOPE / 2) / (
        weights @ (x - x_mean) ** 2 + _SLOPE
    )
    return np.asarray(np.exp(y_mean + np.clip(slope, 0, 1) * (logs - x_mean)))
