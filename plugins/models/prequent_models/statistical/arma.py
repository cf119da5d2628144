"""The algebra of ARMA processes, whose shocks have a variance of 1.

A polynomial in the lag is an array of its coefficients, from the leading 1 on.
"""

import math

import numpy as np

from prequent import Floats, Ints
from prequent_kernels import routine

AR, MA, SEASONAL_AR, SEASONAL_MA, DIFFERENCES, SEASONAL_DIFFERENCES, PERIOD, CONSTANT = range(8)
"""The places in `orders`. The constant is 0 or 1: a mean, or a drift after one difference."""


@routine
def zeros(size: int) -> Floats:
    """Compiles in a fraction of the time that NumPy's takes."""
    values = np.empty(size)
    for place in range(size):
        values[place] = 0.0
    return values


@routine
def times(polynomial: Floats, factor: Floats, sign: float, spacing: int) -> Floats:
    """Multiplied by `1 + sign * (factor[0] * lag**spacing + ...)`."""
    product = zeros(len(polynomial) + len(factor) * spacing)
    for power in range(len(factor) + 1):
        weight = sign * factor[power - 1] if power else 1.0
        for place in range(len(polynomial)):
            product[place + power * spacing] += weight * polynomial[place]
    return product


@routine
def polynomials(arma: Floats, orders: Ints) -> tuple[Floats, Floats]:
    """Those of the autoregression and the moving average.

    `arma` holds the coefficients of the four parts end to end, with the usual signs.
    """
    ar, ma, first = _one(), _one(), 0
    for part in range(4):
        factor, spacing = arma[first : first + orders[part]], orders[PERIOD] if part > MA else 1
        if part % 2:
            ma = times(ma, factor, 1.0, spacing)
        else:
            ar = times(ar, factor, -1.0, spacing)
        first += orders[part]
    return ar, ma


@routine
def differencing(orders: Ints) -> Floats:
    """The polynomial of the differences."""
    differences = one = _one()
    for count in range(orders[DIFFERENCES] + orders[SEASONAL_DIFFERENCES]):
        spacing = 1 if count < orders[DIFFERENCES] else orders[PERIOD]
        differences = times(differences, one, -1.0, spacing)
    return differences


@routine
def _one() -> Floats:
    one = np.empty(1)
    one[0] = 1.0
    return one


@routine
def step_up(lags: Floats, size: int, partial: float) -> None:
    """Levinson's step in place, from an autoregression's first `size` coefficients to one more."""
    for near in range((size + 1) // 2):
        far = size - 1 - near
        lags[near], lags[far] = lags[near] - partial * lags[far], lags[far] - partial * lags[near]
    lags[size] = partial


@routine
def step_down(lags: Floats) -> float:
    """Coefficients to partial autocorrelations, in place. Gives the variance: inf if unstable."""
    variance = 1.0
    for size in range(len(lags) - 1, -1, -1):
        partial = lags[size]
        if not abs(partial) < 1:
            return math.inf
        if partial:
            step_up(lags, size, -partial)
            lags[size], gain = partial, 1 / (1 - partial * partial)
            variance *= gain
            for lag in range(size):
                lags[lag] *= gain
    return variance


@routine
def carried(polynomial: Floats, values: Floats, row: int) -> float:
    """What the autoregression makes of the values before a row."""
    total = 0.0
    for lag in range(min(len(polynomial) - 1, row), 0, -1):
        if polynomial[lag]:
            total -= polynomial[lag] * values[row - lag]
    return total


@routine
def responses(ar: Floats, ma: Floats, steps: int) -> Floats:
    """How much of a shock shows at once, a step later, and so on."""
    shown = np.empty(steps)
    for step in range(steps):
        shown[step] = (ma[step] if step < len(ma) else 0.0) + carried(ar, shown, step)
    return shown


@routine
def autocovariances(ar: Floats, ma: Floats, count: int, most: float) -> Floats:
    """At the first lags from 0: the autoregression's own, smeared by the moving average.

    They are NaN unless the autoregression's variance is below `most`.
    """
    size = len(ar) - 1
    partials, lags, own = np.empty(size), np.empty(size), np.empty(count + len(ma))
    for lag in range(size):
        partials[lag] = -ar[lag + 1]
    rest = step_down(partials)
    own[0] = rest if rest < most else math.nan
    for lag in range(1, len(own)):
        if lag > size:
            own[lag] = carried(ar, own, lag)
            continue
        partial = partials[lag - 1]
        own[lag] = partial * rest
        for earlier in range(lag - 1):
            own[lag] += lags[earlier] * own[lag - 1 - earlier]
        step_up(lags, lag - 1, partial)
        rest *= 1 - partial * partial
    covariances = zeros(count)
    for apart in range(len(ma)):
        weight = 0.0
        for lag in range(len(ma) - apart):
            weight += ma[lag] * ma[lag + apart]
        for lag in range(count if weight else 0):
            both = own[lag + apart] + own[abs(lag - apart)]
            covariances[lag] += weight * (both if apart else both / 2)
    return covariances
