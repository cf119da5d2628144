"""Matching the paths of many series with one another, so that they miss together as they did."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from prequent.arrays import Floats
from prequent.contracts.histories import Histories
from prequent.contracts.metric import Outcomes

_MOST_ERRORS = 4_000_000
_ORIGINS = (20, 256)
_NOISE = 0.05
"""Added to errors of size 1, so that a series with none gets paths unrelated to the others'."""


@dataclass(frozen=True)
class Coupling:
    names: Sequence[str]
    errors: Floats
    """`(series, steps, origins)`, centred and of size 1; 0 where there is none."""
    seed: int

    @classmethod
    def none(cls, seed: int) -> Coupling:
        return cls((), np.zeros((0, 1, 1)), seed)

    @classmethod
    def fit(cls, histories: Histories, outcomes: Outcomes, seed: int) -> Coupling:
        groups, error = histories.by_time(), outcomes.error
        shape = (len(outcomes.names), error.shape[1])
        most = np.clip(_MOST_ERRORS // np.prod(shape), *_ORIGINS)
        chosen = np.unique(np.linspace(0, len(groups) - 1, most).astype(np.int64))
        errors = np.full((*shape, len(chosen)), np.nan)
        for column, place in enumerate(chosen):
            errors[outcomes.series[groups[place]], :, column] = error[groups[place]]
        real = ~np.isnan(errors)
        errors -= np.nansum(errors, 2, keepdims=True) / real.sum(2, keepdims=True).clip(1)
        return cls(list(outcomes.names), _sized(np.nan_to_num(errors)).astype(np.float32), seed)

    def matcher(
        self, names: Sequence[str], samples: int, whole: bool
    ) -> Callable[[slice, Floats], Floats]:
        """Takes the `(n, steps, k)` paths of a stretch of these series to `samples` matched ones.

        Each step keeps its values. Their order is that of random mixtures of the past errors, the
        same for all series. `whole` is for questions about more than one step.
        """
        places = {name: place for place, name in enumerate(self.names)}
        found = np.array([places.get(name, -1) for name in names])
        seen = self.errors.shape[2]
        mixtures = _whitened(np.random.default_rng(self.seed), max(seen, 64), samples)

        def matched(some: slice, paths: Floats) -> Floats:
            random = np.random.default_rng([self.seed, some.start])
            errors = _NOISE * random.standard_normal((*paths.shape[:2], len(mixtures)))
            errors[found[some] >= 0, :, :seen] += self.errors[found[some][found[some] >= 0]]
            errors = _lasting(errors, paths) if whole else errors
            evenly = ((np.arange(samples) + 0.5) * paths.shape[2] / samples).astype(np.int64)
            ordered = np.empty((*paths.shape[:2], samples))
            order = (errors.reshape(-1, len(mixtures)) @ mixtures).argsort().reshape(ordered.shape)
            np.put_along_axis(ordered, order, np.sort(paths)[:, :, evenly], axis=2)
            return ordered

        return matched


def _lasting(errors: Floats, paths: Floats) -> Floats:
    """A few past errors cannot show how long one series' last, but its own paths do."""
    lasting = _sized(paths - paths.mean(axis=2, keepdims=True)).mean(axis=1, keepdims=True)
    share, mean = (lasting**2).mean(2, keepdims=True).clip(max=1), errors.mean(1, keepdims=True)
    return np.asarray(np.sqrt(share) * _sized(mean) + np.sqrt(1 - share) * _sized(errors - mean))


def _whitened(random: np.random.Generator, rows: int, samples: int) -> Floats:
    """Normal draws whose rows, as far as there is room, are not even correlated by chance."""
    left, _, right = np.linalg.svd(random.standard_normal((rows, samples)), full_matrices=False)
    return np.asarray(left @ right)


def _sized(values: Floats) -> Floats:
    """With a mean square of 1 along the last axis, or else 0."""
    size = np.sqrt((values**2).mean(axis=-1, keepdims=True))
    return np.asarray(values / np.where(size > 0, size, np.inf))
