"""Choosing the orders of one series: differences by tests, and the rest stepwise by AICc."""

import math

import numpy as np

from prequent import Floats, Ints
from prequent_kernels import routine
from prequent_models.statistical.arma import (
    CONSTANT,
    DIFFERENCES,
    SEASONAL_DIFFERENCES,
    carried,
    differencing,
    step_down,
    zeros,
)
from prequent_models.statistical.classical import extremes, line, rescaled
from prequent_models.statistical.descent import dot
from prequent_models.statistical.likelihood import Problem, coefficients, improve

_KPSS_LIMITS = (0.347, 1.0)
"""The 10% level. A second difference carries the latest slope on for ever, so it needs far more."""

_SEARCHED = (0, 1, 2, 3, CONSTANT)
_STARTS = [(0, 0, 0, 0, 0), (0, 0, 0, 0, 1), (1, 0, 1, 0, 1), (0, 1, 0, 1, 1), (1, 1, 1, 1, 1)]
_STARTS += [(2, 2, 1, 1, 1), (4, 3, 0, 0, 0)]
_UPWARDS = np.array([*np.eye(5, dtype=np.int64), (1, 1, 0, 0, 0), (0, 0, 1, 1, 0)])
_MOVES = np.concatenate([_STARTS, -_UPWARDS, _UPWARDS])
_FIRST_MOVE = len(_STARTS)
_ROWS_PER_LAG = 40


@routine
def differenced(values: Floats, differences: Floats, changes: Floats) -> Floats:
    """Written into the start of `changes`, and that part returned."""
    lost = len(differences) - 1
    for row in range(lost, len(values)):
        changes[row - lost] = values[row] - carried(differences, values, row)
    return changes[: max(len(values) - lost, 0)]


@routine
def settle_differences(values: Floats, orders: Ints) -> None:
    """Add ordinary differences, up to two in all, until the values pass the KPSS test."""
    for count in range(orders[DIFFERENCES] + orders[SEASONAL_DIFFERENCES], 2):
        changes = differenced(values, differencing(orders), np.empty(len(values)))
        low, high = extremes(changes)
        if len(changes) < 4 or high - low < 1e-9 or kpss(changes) < _KPSS_LIMITS[count]:
            return
        orders[DIFFERENCES] += 1


@routine
def kpss(values: Floats) -> float:
    """The statistic of Kwiatkowski, Phillips, Schmidt and Shin, against a steady level."""
    centred, lags = rescaled(values, line(values)[0], 1.0), int(3 * math.sqrt(len(values)) / 13) + 1
    variance, total, squares = dot(centred, centred), 0.0, 0.0
    for lag in range(1, lags + 1):
        variance += 2 * (1 - lag / (lags + 1)) * dot(centred[lag:], centred)
    for row in range(len(centred)):
        total += centred[row]
        squares += total * total
    return squares / (len(values) * variance)


@routine
def is_sound(point: Floats, orders: Ints, limits: Ints, rows: float) -> bool:
    """Whether the parts whose order is searched are stable and invertible, with a margin.

    It narrows in a long series, which can show that a cycle such as the tide's hardly fades.
    """
    arma, first, largest = coefficients(point, orders), 0, 1 - min(0.01, 5 / rows)
    for part in range(4):
        lags, factor = arma[first : first + orders[part]], -1.0 if part % 2 else 1.0
        for lag in range(len(lags)):
            factor /= largest
            lags[lag] *= factor
        if limits[0, part] < limits[1, part] and math.isinf(step_down(lags)):
            return False
        first += len(lags)
    return True


@routine
def search(table: Floats, problem: Problem, limits: Ints, columns: int) -> tuple[Floats, Floats]:
    """Step to the best neighbouring orders until none is better, and leave them in the problem.

    Gives their point and effects. `columns` counts the known columns that vary.
    """
    orders, rows = problem[2], dot(problem[1], problem[1])
    kinds, base, best = 1, np.empty(5, np.int64), np.empty(5, np.int64)
    for each in range(5):
        base[each] = best[each] = limits[0, _SEARCHED[each]]
        kinds *= limits[1, _SEARCHED[each]] - base[each] + 1
    point, effects = zeros(best[0] + best[1] + best[2] + best[3]), zeros(len(table) - 1)
    tried, lowest, move, moved = zeros(kinds), math.inf, 0, True
    while move < len(_MOVES) or moved:
        if move == len(_MOVES) or move == _FIRST_MOVE:
            move, moved = _FIRST_MOVE, False
            for each in range(5):
                base[each] = best[each]
        kind = 0
        for each in range(5):
            low, high = limits[0, _SEARCHED[each]], limits[1, _SEARCHED[each]]
            orders[_SEARCHED[each]] = order = min(max(base[each] + _MOVES[move, each], low), high)
            kind = kind * (high - low + 1) + order - low
        move, size = move + 1, orders[0] + orders[1] + orders[2] + orders[3]
        count = size + columns + orders[CONSTANT] + 1
        # The large starts find cycles that no single step leads to, but overfit a short series.
        rash = _FIRST_MOVE - 2 < move <= _FIRST_MOVE and rows < _ROWS_PER_LAG * size
        if tried[kind] or rash or rows <= count + 1:
            continue
        tried[kind] = 1.0
        # A neighbour starts from the best so far, less or plus its last lags.
        trial, slopes, first, was = zeros(size), zeros(len(effects)), 0, 0
        for part in range(4 if move > _FIRST_MOVE else 0):
            for lag in range(min(orders[part], best[part])):
                trial[first + lag] = point[was + lag]
            first, was = first + orders[part], was + best[part]
        squares = improve(table, problem, trial, slopes, 0.03 if kinds > 1 else 1e-4)
        aicc = rows * math.log(max(squares / rows, 1e-18)) + 2 * count * rows / (rows - count - 1)
        if aicc < lowest and squares < math.inf and is_sound(trial, orders, limits, rows):
            lowest, point, effects, moved = aicc, trial, slopes, True
            for each in range(5):
                best[each] = orders[_SEARCHED[each]]
    for each in range(5):
        orders[_SEARCHED[each]] = best[each]
    return point, effects
