"""A metric's sums, taken for each step or for each series, so that one formula gives both."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prequent import Floats, Ints, Metric, Outcomes, Score, State


class Pool(Protocol):
    """Reduces `(n, steps)` values to one for each group, and last one over all. NaN is left out."""

    def sum(self, values: NDArray[Any]) -> NDArray[Any]: ...

    def variance(self, values: Floats) -> Floats:
        """NaN where they do not vary."""

    def count(self, values: NDArray[Any]) -> int:
        """How many are not NaN, in all."""
        return int(self.sum(~np.isnan(values).reshape(len(values), -1))[-1])

    def mean(self, values: Floats, reason: str | None = None) -> Score:
        gaps = np.isnan(values)
        sums, counts = (
            self.sum(np.where(gaps, 0, values) if gaps.any() else values),
            self.sum(~gaps),
        )
        with np.errstate(invalid="ignore"):
            return as_score(sums / counts, counts[:-1], reason)


class ByStep(Pool):
    def sum(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.append(sums := values.sum(axis=0), sums.sum())

    def variance(self, values: Floats) -> Floats:
        return np.array([_variance(each) for each in (*values.T, values)])


class BySeries(Pool):
    def __init__(self, series: Ints) -> None:
        self.series, self.firsts = series, np.flatnonzero(np.diff(series, prepend=-1))

    def sum(self, values: NDArray[Any]) -> NDArray[Any]:
        kind = np.result_type(values, np.int64)
        sums = np.add.reduceat(values.ravel(), self.firsts * values.shape[1], dtype=kind)
        return np.append(sums, sums.sum())

    def variance(self, values: Floats) -> Floats:
        groups = pd.Series(values.ravel()).groupby(self.series.repeat(values.shape[1]))
        return np.append(groups.var(ddof=0).where(groups.max() > groups.min()), _variance(values))


class _Recording(ByStep):
    """Keeps what a formula asks of one partition."""

    def __init__(self) -> None:
        self.asked: list[NDArray[Any]] = []

    def sum(self, values: NDArray[Any]) -> NDArray[Any]:
        self.asked.append(super().sum(values))
        return self.asked[-1]

    def variance(self, values: Floats) -> Floats:
        mean, variance = ByStep().mean(values), super().variance(values)
        counts, means = (
            np.append(mean.counts, mean.counts.sum()),
            np.append(mean.steps, mean.overall),
        )
        self.asked.append(np.nan_to_num([counts, means, variance]))
        return variance


class _Replaying(Pool):
    """Answers the same questions in the same order, for all partitions together."""

    def __init__(self, tallies: Sequence[State]) -> None:
        self._asked = map(np.array, zip(*tallies, strict=True))

    def sum(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(next(self._asked).sum(axis=0))

    def variance(self, values: Floats) -> Floats:
        counts, means, variances = np.moveaxis(next(self._asked), 1, 0)
        shares = counts / counts.sum(axis=0).clip(1)
        mean = (shares * means).sum(axis=0)
        variance = (shares * (variances + (means - mean) ** 2)).sum(axis=0)
        return np.where(variance > (1e-15 * mean) ** 2, variance, np.nan)


class Pooled(Metric):
    """A metric that needs only sums of its forecasts' values."""

    @abstractmethod
    def pooled(self, outcomes: Outcomes, pool: Pool) -> Score | Mapping[str, Score]: ...

    def score(self, outcomes: Outcomes) -> Any:
        return self.pooled(outcomes, ByStep())

    def score_by_series(self, outcomes: Outcomes) -> Score | Mapping[str, Score] | None:
        if type(self).score is not Pooled.score:  # A subclass has a formula of its own.
            return None
        return self.pooled(outcomes, BySeries(outcomes.series))

    def tally(self, outcomes: Outcomes) -> State:
        if type(self).score is not Pooled.score:
            return None
        self.pooled(outcomes, pool := _Recording())
        return pool.asked

    def merged(self, tallies: Sequence[State], some: Outcomes) -> Any:
        return self.pooled(some, _Replaying(tallies))


def as_score(values: NDArray[Any], counts: Ints, reason: str | None = None) -> Score:
    """From a pool's values, the last of which is over all."""
    return Score(values[:-1], float(values[-1]), counts, reason)


def _variance(values: Floats) -> float:
    real = values[~np.isnan(values)]
    return float(real.var()) if len(real) and np.ptp(real) else np.nan
