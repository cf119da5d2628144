"""The shape of standardised errors at each step, and how the steps hang together."""

import numpy as np

from prequent import Floats, Mask
from prequent_intervals.scales import normal_scores
from prequent_intervals.steps import Steps

_GRID = np.linspace(-3.2, 3.2, 64)
"""The normal scores at which quantiles are kept."""
SAMPLES = 1024
_PRIOR = 8.0
"""How many errors a tail needs before it counts as much as the shape that it falls back on."""
_SUREST = 25.0
"""Real series drift, so the coming spread is never known better than from this many errors."""


def fit_shapes(errors: Floats, weights: Floats, steps: Steps) -> Floats:
    """`(steps, grid)` quantiles: a step's own as far as its errors reach, else those of all steps,
    else the normal's. They are widened as Student's t is, for a spread that is itself a guess."""
    from scipy.special import ndtr, stdtrit

    probabilities = ndtr(_GRID)
    tails = np.minimum(probabilities, 1 - probabilities)
    looks = steps.freedom * (~np.isnan(errors)).any(axis=0) / np.sqrt(steps.overlap).clip(max=1.5)

    def blended(columns: Mask, fallback: Floats) -> Floats:
        values, weight = errors[:, columns], (weights * looks)[:, columns]
        real = ~np.isnan(values) & (weight > 0)
        if not real.any():
            return fallback
        order = np.argsort(values[real])
        values, weight = values[real][order], weight[real][order]
        reached = (np.cumsum(weight) - weight / 2) / weight.sum()
        seen = tails * looks[columns].max() * weights[~np.isnan(errors)].mean()
        trust = seen / (seen + _PRIOR)
        return np.asarray(
            trust * np.interp(probabilities, reached, values) + (1 - trust) * fallback
        )

    groups = np.ceil(np.log2(np.arange(1, errors.shape[1] + 1))).astype(np.int64)
    common = blended(groups >= 0, _GRID)
    shapes = np.array([blended(groups == each, common) for each in range(groups[-1] + 1)])[groups]
    medians = at(shapes, np.zeros(1))
    wider = stdtrit(np.minimum(steps.freedom, _SUREST)[:, None], probabilities) / _GRID
    return np.sort(medians + (shapes - medians) * wider, axis=1)


def at(shapes: Floats, scores: Floats) -> Floats:
    """`(steps, k)` quantiles at normal scores, which are `(k,)` or `(steps, k)`."""
    scores = np.broadcast_to(scores, (len(shapes), scores.shape[-1]))
    return np.array(
        [np.interp(each, _GRID, shape) for each, shape in zip(scores, shapes, strict=True)]
    )


def evenly(shapes: Floats) -> Floats:
    """`(steps, samples)` rising values, each as likely as the next."""
    return at(shapes, normal_scores((np.arange(SAMPLES) + 0.5) / SAMPLES))


def sample_paths(errors: Floats, shapes: Floats, gap: int, seed: int) -> Floats:
    """`(steps, samples)` errors with each step's shape, correlated between steps as these are."""
    from scipy.stats import qmc

    # Not by ranks: among the near ties of a series that is mostly 0, those follow the forecast.
    real, errors = 1.0 * ~np.isnan(errors), np.nan_to_num(errors.clip(shapes[:, 0], shapes[:, -1]))
    errors = errors / np.sqrt(
        np.maximum((errors**2).sum(axis=0), 1e-9) / np.maximum(real.sum(axis=0), 1)
    )
    # Two paths' worth of a random walk stand in where few whole ones were seen.
    steps = gap + np.arange(1.0, len(shapes) + 1)
    walk = np.minimum.outer(steps, steps) / np.sqrt(np.outer(steps, steps))
    variances, axes = np.linalg.eigh((errors.T @ errors + 2 * walk) / (real.T @ real + 2))
    factors = (axes * np.sqrt(variances.clip(min=0)))[:, ::-1]
    draws = qmc.Sobol(len(steps), rng=np.random.default_rng(seed)).random(SAMPLES)
    ranks = (factors @ normal_scores(draws.clip(1e-9, 1 - 1e-9)).T).argsort().argsort()
    return np.take_along_axis(evenly(shapes), ranks, axis=1)
