"""Choosing ARIMA orders, on conditional sums of squares: far cheaper than the exact likelihood."""

import math
from collections.abc import Callable, Container, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.signal import lfilter
from statsmodels.tsa.statespace.tools import constrain_stationary_univariate, diff

from prequent import Floats, Mask
from prequent_models.seasons import autocorrelation

_SOUND = 0.99
"""The persistence from which a search passes a fit over."""
_STEADY = 0.999
"""The most persistence that any autoregression keeps, even where its order is given."""


class Orders(NamedTuple):
    """The textbook's letters. `constant` is a mean, or a drift after one difference."""

    p: int
    d: int
    q: int
    P: int
    D: int
    Q: int
    period: int
    constant: bool

    @property
    def lost(self) -> int:
        """Rows that differencing uses up."""
        return self.d + self.D * self.period

    @property
    def states(self) -> int:
        """The size of the Kalman filter's state."""
        return self.lost + max(self.p + self.P * self.period, self.q + self.Q * self.period + 1)


class Estimate(NamedTuple):
    aicc: float
    arma: Floats
    """The AR, MA, seasonal AR and seasonal MA coefficients, with statsmodels' signs."""
    effects: Floats
    """The coefficients of the `regressors`."""


def regressors(known: Floats, orders: Orders) -> Floats:
    """The `known` columns, then the constant's."""
    if not orders.constant:
        return known
    return np.column_stack([known, np.arange(len(known), dtype=float) ** (orders.d + orders.D)])


def differences(values: Floats) -> int:
    """How many differences, up to two, it takes to pass the KPSS test at the 5% level."""
    for count in range(2):
        if len(values) < 4 or np.ptp(values) < 1e-9:
            return count
        lags = int(3 * math.sqrt(len(values)) / 13) + 1
        kernel = 1 - np.arange(lags + 1) / (lags + 1)
        variance = values.var() * (2 * kernel @ autocorrelation(values)[: lags + 1] - 1)
        # statsmodels' own test warns whenever the statistic lies outside its table.
        if np.mean(np.cumsum(values - values.mean()) ** 2) < 0.463 * len(values) * variance:
            return count
        values = np.diff(values)
    return 2


def estimate(values: Floats, real: Mask, known: Floats, orders: Orders) -> Estimate:
    """Least squares over the rows that are `real`, with earlier errors taken as zero."""
    table = np.column_stack([values, regressors(known, orders)])
    table = diff(table, orders.d, orders.D, orders.period)
    real = real[orders.lost :]
    sizes = (orders.p, orders.q, orders.P, orders.Q)

    def coefficients(free: Floats) -> list[Floats]:
        parts = np.split(free, np.cumsum(sizes)[:-1])
        return [
            sign * constrain_stationary_univariate(part) if len(part) else part
            for sign, part in zip((1, -1, 1, -1), parts, strict=True)
        ]

    def solve(free: Floats) -> tuple[Floats, Floats]:
        ar, ma, seasonal_ar, seasonal_ma = coefficients(free)
        left = _polynomial(-ar, -seasonal_ar, orders.period)
        right = _polynomial(ma, seasonal_ma, orders.period)
        white = lfilter(left, right, table, axis=0)[real]
        effects = np.linalg.lstsq(white[:, 1:].T @ white[:, 1:], white[:, 0] @ white[:, 1:])[0]
        return white[:, 0] - white[:, 1:] @ effects, effects

    rows, count = int(real.sum()), sum(sizes) + table.shape[1]
    free = np.zeros(sum(sizes))
    if rows <= count + 1:
        return Estimate(math.inf, free, np.zeros(table.shape[1] - 1))
    if len(free):
        free = min(_starts(sizes), key=lambda each: float(np.sum(solve(each)[0] ** 2)))
        options = {"method": "lm", "ftol": 1e-5, "x_scale": 1, "max_nfev": 25}
        free = least_squares(lambda each: solve(each)[0], free, **options).x
    errors, effects = solve(free)
    variance = max(float(np.mean(errors**2)), 1e-18)
    aicc = rows * math.log(variance) + 2 * count * rows / (rows - count - 1)
    return Estimate(aicc, np.concatenate(coefficients(free.clip(-100, 100))), effects)


def is_sound(arma: Floats, orders: Orders, searched: Container[str]) -> bool:
    """Whether the parts whose order was searched are stable and invertible, with a margin."""
    parts = zip("pqPQ", _lags(arma, orders), strict=True)
    return all(_persistence(lags) < _SOUND for name, lags in parts if name in searched)


def steadied(arma: Floats, orders: Orders) -> Floats:
    """The coefficients, with any autoregression drawn back from the very edge of stability.

    There, rounding ruins the Kalman filter's starting variance. The likelihood then looks better
    than it is, and the forecasts can go anywhere.
    """
    ar, ma, seasonal_ar, seasonal_ma = _lags(arma, orders)
    for each in (ar, seasonal_ar):
        each *= (_STEADY / max(_persistence(each), _STEADY)) ** np.arange(1, len(each) + 1)
    return np.concatenate([-ar, ma, -seasonal_ar, seasonal_ma])


def search(first: Orders, limits: dict[str, int], aicc: Callable[[Orders], float]) -> Orders:
    """Step to the best neighbouring orders until none is better. Only those in `limits` move."""
    starts = [{name: min(size, limit) for name, limit in limits.items()} for size in (0, 1, 2)]
    best = min((first._replace(**start) for start in starts), key=aicc)  # type: ignore[arg-type]
    while (better := min([best, *_neighbours(best, limits)], key=aicc)) != best:
        best = better
    return best


def _lags(arma: Floats, orders: Orders) -> list[Floats]:
    """The four lag polynomials, each without its leading 1."""
    parts = np.split(arma, np.cumsum([orders.p, orders.q, orders.P]))
    return [sign * part for sign, part in zip((-1, 1, -1, 1), parts, strict=True)]


def _persistence(lags: Floats) -> float:
    """The size of the largest inverse root: at 1, a shock never fades."""
    return float(np.abs(np.roots([1, *lags])).max(initial=0))


def _starts(sizes: tuple[int, int, int, int]) -> Iterator[Floats]:
    """A coarse grid over each polynomial's first coefficient, in the unconstrained scale.

    Zeros will not do: AR and MA terms cancel there, and the first step can go anywhere.
    """
    grids = ((-2, -0.1), (-3, -0.5, 0.4), (-0.1,), (-0.5,))
    parts = [
        [first * np.eye(size)[0] for first in grid] if size else [np.empty(0)]
        for size, grid in zip(sizes, grids, strict=True)
    ]
    return map(np.concatenate, product(*parts))


def _neighbours(orders: Orders, limits: dict[str, int]) -> Iterator[Orders]:
    for names in [*([name] for name in limits), ["p", "q"]]:
        for step in (-1, 1):
            moved = {name: getattr(orders, name) + step for name in names}
            if all(0 <= size <= limits.get(name, -1) for name, size in moved.items()):
                yield orders._replace(**moved)


def _polynomial(plain: Floats, seasonal: Floats, period: int) -> Floats:
    """The product of the two lag polynomials, lowest power first."""
    spread = np.zeros(len(seasonal) * period + 1)
    spread[0], spread[period::period] = 1, seasonal
    return np.convolve(np.concatenate([[1.0], plain]), spread)
