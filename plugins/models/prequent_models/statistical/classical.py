"""The classical decomposition of one series. Readings start with a number, and hold NaN in gaps."""

import math

import numpy as np

from prequent import Floats
from prequent_kernels import routine


@routine
def extremes(readings: Floats) -> tuple[float, float]:
    """The lowest and the highest."""
    low, high = math.inf, -math.inf
    for row in range(len(readings)):
        reading = readings[row]
        if not math.isnan(reading):
            low, high = min(low, reading), max(high, reading)
    return low, high


@routine
def rescaled(readings: Floats, centre: float, scale: float) -> Floats:
    values = np.empty(len(readings))
    for row in range(len(readings)):
        values[row] = (readings[row] - centre) / scale
    return values


@routine
def bridge(values: Floats) -> None:
    """Fill gaps in place with straight lines, and level after the last reading."""
    last = 0
    for row in range(1, len(values)):
        if not math.isnan(values[row]):
            for inside in range(last + 1, row):
                share = (inside - last) / (row - last)
                values[inside] = values[last] + share * (values[row] - values[last])
            last = row
    for row in range(last + 1, len(values)):
        values[row] = values[last]


@routine
def around_trend(readings: Floats, period: int, relative: bool) -> Floats:
    """Distance from the centred moving average over one period. NaN at the ends and in gaps.

    All is NaN where there are fewer than two cycles, or ratios of values at or below zero.
    """
    around = rescaled(readings, math.nan, 1.0)
    if period == 1 or len(readings) < 2 * period or (relative and extremes(readings)[0] <= 0):
        return around
    first, half, window = readings[0], period // 2, 0.0
    values = rescaled(readings, first, 1.0)  # which keeps the digits that move
    bridge(values)
    for row in range(2 * half):
        window += values[row]
    for row in range(half, len(values) - half):
        window += values[row + half]
        ends = 0.0 if period % 2 else (values[row - half] + values[row + half]) / 2
        trend = (window - ends) / period
        window -= values[row - half]
        around[row] = (readings[row] - first - trend) / (trend + first if relative else 1.0)
    return around


@routine
def by_phase(values: Floats, period: int) -> tuple[Floats, float, float]:
    """The mean at each phase, and two measures of how they differ beyond chance.

    One is the share of the values' variance that the means explain, and the other the share of
    their own variance that is no accident. Values are taken to be of about unit size.
    """
    means, phases, count, total, squares, between = np.empty(period), 0, 0, 0.0, 0.0, 0.0
    for phase in range(period):
        own, own_total, own_squares = 0, 0.0, 0.0
        for row in range(phase, len(values), period):
            value = values[row]
            if not math.isnan(value):
                own, own_total, own_squares = (
                    own + 1,
                    own_total + value,
                    own_squares + value * value,
                )
        means[phase] = own_total / max(own, 1)
        if own > 1:  # a lone value shows nothing that repeats
            phases, count, total = phases + 1, count + own, total + own_total
            squares, between = squares + own_squares, between + own_total * means[phase]
    common = total * total / max(count, 1)
    if phases < 2 or between - common <= 1e-20 * count + 1e-12 * common:
        return means, 0.0, 0.0
    chance = max(squares - between, 0.0) / (count - phases)
    strength = 1 - chance * (count - 1) / (squares - common)
    return means, strength, max(1 - chance * (phases - 1) / (between - common), 0.0)


@routine
def trust(values: Floats, period: int, multiplies: bool) -> float:
    """How much of the seasonal indices to believe, from 0 to 1. Values are of about unit size.

    Under three cycles the moving average leaves too few values to judge by, so the changes from
    step to step are used.
    """
    if period == 1 or len(values) < 2 * period:
        return 0.0
    evidence = around_trend(values, period, multiplies)
    for row in range(1, len(values) if len(values) < 3 * period else 0):
        before, now = values[row - 1], values[row]
        evidence[row] = (now - before) / (now + before if multiplies else 1.0)
    share = by_phase(evidence, period)[2]
    return share * share


@routine
def profile(readings: Floats, period: int, multiplies: bool, trusted: float) -> Floats:
    """`(period,)` seasonal indices from that of the first reading, neutral as far as untrusted."""
    indices, mean = by_phase(around_trend(readings, period, multiplies), period)[0], 0.0
    for phase in range(period):
        mean += indices[phase] / period
    for phase in range(period):
        effect = trusted * (indices[phase] - mean)
        indices[phase] = 1 + effect / (1 + mean) if multiplies else effect
    return indices


@routine
def adjusted(readings: Floats, indices: Floats, multiplies: bool) -> Floats:
    """The readings with the season taken out and the gaps bridged."""
    values, phase = np.empty(len(readings)), 0
    for row in range(len(readings)):
        index = indices[phase]
        values[row] = readings[row] / index if multiplies else readings[row] - index
        phase = phase + 1 if phase + 1 < len(indices) else 0
    bridge(values)
    return values


@routine
def line(values: Floats) -> tuple[float, float]:
    """The mean of values without gaps, and their least-squares slope."""
    rows, total, moment = float(len(values)), 0.0, 0.0
    for row in range(len(values)):
        total += values[row] - values[0]
        moment += (values[row] - values[0]) * (row - (rows - 1) / 2)
    return values[0] + total / rows, 12 * moment / max(rows * (rows * rows - 1), 1.0)
