"""Estimating a regression with ARIMA errors of given orders, by maximum likelihood."""

import math
from typing import TypeAlias

import numpy as np

from prequent import Floats, Ints
from prequent_kernels import routine
from prequent_models.statistical.arma import CONSTANT, differencing, polynomials, step_up, zeros
from prequent_models.statistical.descent import dot, minimiser, solve
from prequent_models.statistical.kalman import observe, started, whiten

_STEADY = 0.999
"""The largest inverse root of any part. At 1, a shock never fades."""
_MOST_VARIANCE = 1e12
"""Of an autoregression. Beyond it rounding ruins a filter, and flatters its likelihood."""
_FIRST_AR = (0.1, 0.9)
_FIRST_MA = (0.95, 0.45, -0.4)

Problem: TypeAlias = tuple[Floats, Floats, Ints, Floats]
"""The regression's errors, which of them count, the orders, and room for their variances.

The errors are differenced, and a weight of 0 marks those that bridge a gap. With no weights at all
they are as read, gaps included, which is exact but slow.
"""


@routine
def coefficients(point: Floats, orders: Ints) -> Floats:
    """From the partial autocorrelations of each part, which are free between -1 and 1."""
    arma, first = np.empty(len(point)), 0
    for part in range(4):
        lags, factor = arma[first : first + orders[part]], -1.0 if part % 2 else 1.0
        for lag in range(len(lags)):
            step_up(lags, lag, point[first + lag])
        for lag in range(len(lags)):
            factor *= _STEADY
            lags[lag] *= factor
        first += len(lags)
    return arma


@routine
def misses(problem: Problem, point: Floats, errors: Floats) -> float:
    """One-step errors, scaled so that the likelihood rests on their squares alone.

    The last place in the problem's variances gets that scale.
    """
    values, weights, orders, variances = problem
    ar, ma = polynomials(coefficients(point, orders), orders)
    count, logs, product = 0.0, 0.0, 1.0
    if len(weights):
        whiten(values, ar, ma, errors, variances, _MOST_VARIANCE)
    else:
        differences = differencing(orders)
        kalman, count = started(ar, ma, differences, _MOST_VARIANCE), 1.0 - len(differences)
        for row in range(len(values)):
            errors[row], variances[row] = observe(kalman, values[row])
    for row in range(len(values)):
        if weights[row] > 0 if len(weights) else not math.isnan(values[row]):
            count, product = count + 1, product * variances[row]
            if product > 1e200:
                logs, product = logs + math.log(product), 1.0
        else:
            errors[row] = 0.0
    factor = variances[-1] = math.exp((logs + math.log(product)) / (2 * max(count, 1.0)))
    for row in range(len(values)):
        errors[row] *= factor
    return dot(errors, errors)


minimise = minimiser(misses)


@routine
def regress(table: Floats, problem: Problem, point: Floats, effects: Floats) -> None:
    """Generalised least squares of a table's first row on the others, the constant being last.

    Sets the `effects`, and the problem's errors to what they leave.
    """
    values, weights, orders, variances = problem
    count, rows = len(table) - 2 + orders[CONSTANT], len(values)
    white, normal = np.empty((count + 1, rows)), np.empty((count, count))
    effects[-1] = 0.0
    for column in range(count + 1 if count else 0):
        misses((table[column], weights, orders, variances), point, white[column])
        if column:
            effects[column - 1] = dot(white[column], white[0])
            for other in range(column):
                normal[column - 1, other] = dot(white[column], white[other + 1])
            # Of a column that differencing removes only rounding is left, which must not be used.
            normal[column - 1, column - 1] += 1e-14 * rows
    solve(normal, effects[:count])
    leave(table, effects, values)


@routine
def leave(table: Floats, effects: Floats, errors: Floats) -> None:
    """Write what the `effects` of the table's other rows leave of its first."""
    for row in range(len(errors)):
        errors[row] = table[0, row]
        for column in range(len(effects)):
            errors[row] -= effects[column] * table[column + 1, row]


@routine
def improve(
    table: Floats, problem: Problem, point: Floats, effects: Floats, tolerance: float
) -> float:
    """Improve `point` and `effects` in turn, from there or a better start. Gives the squares."""
    values, _, orders, _ = problem
    errors, trial = np.empty(len(values)), zeros(len(point))
    regress(table, problem, point, effects)
    best = misses(problem, point, errors)
    # Zeros will not do: AR and MA terms cancel there, and the first step can go anywhere.
    for ar in range(2 if orders[0] else 1):
        for ma in range(3 if orders[1] else 1):
            first = 0
            for part in range(4):
                if orders[part]:
                    trial[first] = (_FIRST_AR[ar], _FIRST_MA[ma], 0.1, 0.45)[part]
                first += orders[part]
            found = misses(problem, trial, errors)
            if found < best or math.isnan(best):
                best = found
                for place in range(len(point)):
                    point[place] = trial[place]
    low, high = np.empty(len(point)), np.empty(len(point))
    for place in range(len(point)):
        low[place], high[place] = -0.9999, 0.9999
    for _ in range(10):
        best = minimise(problem, point, (low, high), len(values), tolerance)
        if len(table) == 2 and not orders[CONSTANT]:
            break
        regress(table, problem, point, effects)
        before, best = best, misses(problem, point, errors)
        if not len(values) * (before - best) > 2 * tolerance * best:
            break
    return best
