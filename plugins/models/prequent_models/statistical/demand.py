"""The kernels for intermittent demand.

Each gives the mean demand after every `demand[start:stop]`. Histories with the same start are one
series', oldest first, and share one pass over it.
"""

import numpy as np

from prequent import Floats, Ints
from prequent_kernels import kernel, routine

# IMAPA's weight lies between 0.1 and 0.3. Errors and levels are so smooth in it that a polynomial
# through twelve weights gives them to seven digits, and no search has to read a series again.
_NODES = 12
_PLACES = np.cos(np.pi * (np.arange(_NODES) + 0.5) / _NODES)
_WEIGHTS = 0.2 + 0.1 * _PLACES
_TO_POWERS = np.ascontiguousarray(np.linalg.inv(np.vander(_PLACES)).T)
_GOLDEN = (5**0.5 - 1) / 2


@kernel
def croston(demand: Floats, starts: Ints, stops: Ints, alpha: float) -> Floats:
    rates = np.empty(len(starts))
    row, latest, size, interval = 0, 0, 0.0, 1.0
    for history in range(len(starts)):
        start = starts[history]
        if history == 0 or start != starts[history - 1]:
            row, latest, size, interval = start, start - 1, 0.0, 1.0
        while row < stops[history]:
            if demand[row] > 0:
                weight = alpha if latest >= start else 1.0
                size += weight * (demand[row] - size)
                interval += weight * (row - latest - interval)
                latest = row
            row += 1
        rates[history] = size / interval
    return rates


@kernel
def tsb(demand: Floats, starts: Ints, stops: Ints, alpha: float, beta: float) -> Floats:
    rates = np.empty(len(starts))
    row, size, chance = 0, 0.0, 0.0
    for history in range(len(starts)):
        start = starts[history]
        if history == 0 or start != starts[history - 1]:
            row, size, chance = start, 0.0, 0.0
        while row < stops[history]:
            sold = demand[row] > 0
            if sold:
                size += (alpha if size > 0 else 1.0) * (demand[row] - size)
            chance += (beta if row > start else 1.0) * (sold - chance)
            row += 1
        rates[history] = size * chance
    return rates


@kernel
def imapa(demand: Floats, starts: Ints, stops: Ints) -> Floats:
    rates, widest = np.empty(len(starts)), np.empty(len(starts), np.int64)
    first = row = count = latest = most = 0
    for history in range(len(starts)):
        start = starts[history]
        if history == first:
            row, count, latest, most = start, 0, start - 1, 0
        while row < stops[history]:
            if demand[row] > 0:
                count, latest = count + 1, row
            row += 1
        rates[history] = 0.0
        widest[history] = int(np.rint((latest + 1 - start) / count)) if count else 0
        most = max(most, widest[history])
        if history + 1 == len(starts) or starts[history + 1] != start:
            own = slice(first, history + 1)
            _aggregate(demand, start, stops[own], widest[own], most, rates[own])
            first = history + 1
    return rates


@routine
def _aggregate(
    demand: Floats, start: int, stops: Ints, widest: Ints, most: int, rates: Floats
) -> None:
    """Add up one series' rates from the totals of 1 to `widest` steps.

    Totals end at the origin, so origins a whole number of widths apart share a smoother.
    """
    levels, squares = np.empty((most, _NODES)), np.empty((most, _NODES))
    reached, powers = np.empty(most, np.int64), np.empty(_NODES)
    for width in range(1, most + 1):
        for phase in range(width):
            reached[phase] = start + phase
        for history in range(len(stops)):
            if width > widest[history]:
                continue
            phase = (stops[history] - start) % width
            level, square = levels[phase], squares[phase]
            for row in range(reached[phase], stops[history], width):
                total = 0.0
                for step in range(row, row + width):
                    total += demand[step]
                if row == start + phase:
                    for node in range(_NODES):
                        level[node], square[node] = total, 0.0
                for node in range(_NODES):
                    error = total - level[node]
                    square[node] += error * error
                    level[node] += _WEIGHTS[node] * error
            reached[phase] = stops[history]
            _interpolate(square, powers)
            place = _lowest(powers)
            _interpolate(level, powers)
            rate = max(level[0] + _value(powers, place), 0.0) / width
            rates[history] += rate / widest[history]


@routine
def _interpolate(values: Floats, powers: Floats) -> None:
    """The polynomial through the values less the first, which is exactly 0 if all are equal."""
    for power in range(_NODES):
        powers[power] = 0.0
    for node in range(1, _NODES):
        change = values[node] - values[0]
        for power in range(_NODES):
            powers[power] += change * _TO_POWERS[node, power]


@routine
def _value(powers: Floats, place: float) -> float:
    total = 0.0
    for power in range(_NODES):
        total = total * place + powers[power]
    return total


@routine
def _lowest(powers: Floats) -> float:
    """A golden-section search between -1 and 1. Where all is level, the middle."""
    low, high = -1.0, 1.0
    while high - low > 1e-6:
        left, right = high - _GOLDEN * (high - low), low + _GOLDEN * (high - low)
        rise = _value(powers, right) - _value(powers, left)
        if rise > 0:
            high = right
        elif rise < 0:
            low = left
        else:
            break
    return (low + high) / 2
