"""The kernels of exponential smoothing, which serve ETS and Theta alike.

`smoothers` is a `(series, forms)` array of `smoothing.SMOOTHER`. One with no share is passed over.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from prequent import Floats, Ints
from prequent_kernels import kernel, routine
from prequent_models.statistical.classical import adjusted, extremes, line, profile, rescaled, trust
from prequent_models.statistical.descent import dot, minimiser

_FIRST_WEIGHTS = (1.0, 0.05, 0.05, 0.95)
_TRIED = ((0, 0.9), (0, 0.4), (0, 0.15), (0, 0.03), (2, 0.3), (1, 0.2))
"""Changes to one of those at a time, kept if better. The likelihood often has several peaks."""
_TOLERANCE = 0.01

Parts: TypeAlias = tuple[float, float, float]
"""The level, the trend, and the seasonal index of the row at hand."""
Weights: TypeAlias = tuple[float, float, float, float]


@routine
def _start(readings: Floats, smoother: Any, drift: float) -> tuple[float, float, Floats]:
    """The level, trend and season before the first reading. A `drift` sets the smoother's slope."""
    multiplies = smoother.multiplies > 0
    season = profile(readings, int(smoother.period), multiplies, smoother.trust)
    values = adjusted(readings, season, multiplies)
    if drift:
        smoother.slope = drift * line(values)[1]
    head = values[: int(smoother.head)]
    mean, slope = line(head)
    slope = slope if math.isnan(smoother.slope) else smoother.slope
    return mean - slope * (len(head) + 1) / 2, slope, season


@routine
def _advance(parts: Parts, reading: float, weights: Weights, multiplies: bool) -> Parts:
    """One row on. Across a gap the parts follow their own forecast."""
    (level, trend, index), (alpha, beta, gamma, phi) = parts, weights
    trend *= phi
    level += trend
    if math.isnan(reading):
        return level, trend, index
    change = alpha * ((reading / index if multiplies else reading - index) - level)
    level += change
    if not multiplies:
        index += gamma * (reading - level - index)
    elif reading > 0 and level > 0:
        index += gamma * (reading / level - index)
    return level, trend + beta * change, index


@routine
def _response(weights: Weights, reach: float, seasonal: bool) -> tuple[float, float]:
    """How much of a shock shows a step later, and the steps of trend that it has by then."""
    alpha, beta, gamma, phi = weights
    reach = phi * (1 + reach)
    return alpha * (1 + beta * reach) + gamma * (1 - alpha) * seasonal, reach


@routine
def _misses(problem: Any, point: Floats, errors: Floats) -> float:
    """One-step errors, scaled so that the likelihood rests on their squares alone.

    The last place in `season` gets that scale.
    """
    values, (level, trend, first), season, relative, multiplies = problem
    weights, period = (point[0], point[1], point[2], point[3]), len(first)
    for phase in range(period):
        season[phase] = first[phase]
    phase = unread = count = 0
    logs, product, spread, reach = 0.0, 1.0, 1.0, 0.0
    for row in range(len(values)):
        value, index, path = values[row], season[phase], level + weights[3] * trend
        level, trend, season[phase] = _advance((level, trend, index), value, weights, multiplies)
        phase = phase + 1 if phase + 1 < period else 0
        if math.isnan(value):
            errors[row], unread = 0.0, unread + 1
            response, reach = _response(weights, reach, period > 1 and unread % period == 0)
            spread += response * response
            continue
        expected = path * index if multiplies else path + index
        errors[row], count = value - expected, count + 1
        if relative or unread:
            size = (abs(expected) if relative else 1.0) * (math.sqrt(spread) if unread else 1.0)
            errors[row] /= size
            product, unread, spread, reach = product * size, 0, 1.0, 0.0
            if not 1e-100 < product < 1e100:
                logs, product = logs + math.log(product), 1.0
    factor = season[period] = math.exp((logs + math.log(product)) / count)
    for row in range(len(values) if factor != 1 else 0):
        errors[row] *= factor
    return dot(errors, errors)


_minimise = minimiser(_misses)


@kernel
def estimate(
    readings: Floats, firsts: Ints, stops: Ints, smoothers: Any, bounds: Floats, drifts: Floats
) -> Floats:
    """Set each smoother's weights to the most likely within its form's `(2, 4)` bounds.

    A form's drift is the share of the whole series' slope that it starts with. Gives two sums of
    squared errors for each smoother: one to compare forms by, and one for the variance.
    """
    sums, point = np.empty((len(firsts), len(drifts), 2)), np.empty(4)
    for series in range(len(firsts)):
        own = readings[firsts[series] : stops[series]]
        low, high = extremes(own)
        scale, errors = high - low if high > low else 1.0, np.empty(len(own))
        for form in range(len(drifts)):
            smoother = smoothers[series, form]
            sums[series, form, 0] = sums[series, form, 1] = math.nan
            if not smoother.share:
                continue
            relative, multiplies = smoother.relative > 0, smoother.multiplies > 0
            values = rescaled(own, 0.0 if relative or multiplies else own[0], scale)
            if math.isnan(smoother.trust):
                smoother.trust = trust(values, int(smoother.period), multiplies)
            start = _start(values, smoother, drifts[form])
            smoother.slope *= scale
            season = np.empty(len(start[2]) + 1)
            problem = (values, start, season, relative, multiplies)
            least, most, best = bounds[form, 0], bounds[form, 1], math.inf
            for each in range(4):
                point[each] = min(max(_FIRST_WEIGHTS[each], least[each]), most[each])
            for each, weight in _TRIED:
                if least[each] <= weight <= most[each] and high > low:
                    before, point[each] = point[each], weight
                    found = _misses(problem, point, errors)
                    best, point[each] = (found, weight) if found < best else (best, before)
            _minimise(problem, point, (least, most), len(own), _TOLERANCE)
            smoother.alpha, smoother.beta = point[0], point[1]
            smoother.gamma, smoother.phi = point[2], point[3]
            sums[series, form, 0] = best = _misses(problem, point, errors)
            unit = (1.0 if relative else scale) / season[-1]
            sums[series, form, 1] = best * unit * unit
    return sums


@kernel
def roll(
    readings: Floats, passes: Ints, stops: Ints, smoothers: Any, noise: Floats, into: Floats
) -> None:
    """Write each history's forecasts `into[0]`, and their variances into any `into[1]`.

    `noise` is each smoother's one-step variance. Both are averaged by the smoothers' shares.
    """
    for place in range(len(passes)):
        fit, first, settled = passes[place, 0], passes[place, 1], passes[place, 2]
        total = 0.0
        for form in range(smoothers.shape[1]):
            smoother = smoothers[fit, form]
            if not smoother.share:
                continue
            total += smoother.share
            share, multiplies = smoother.share / total, smoother.multiplies > 0
            weights = (smoother.alpha, smoother.beta, smoother.gamma, smoother.phi)
            level, trend, season = _start(readings[first:settled], smoother, 0.0)
            period, horizon = len(season), into.shape[2]
            rows = stops[passes[place, 4] - 1] - first + horizon
            squares, totals = _squares(weights, period, rows if len(into) > 1 else 0)
            variances = np.empty(horizon)
            row, phase, unread = first, 0, 0
            for history in range(passes[place, 3], passes[place, 4]):
                while row < stops[history]:
                    parts = _advance(
                        (level, trend, season[phase]), readings[row], weights, multiplies
                    )
                    level, trend, season[phase] = parts
                    unread = unread + 1 if math.isnan(readings[row]) else 0
                    row, phase = row + 1, phase + 1 if phase + 1 < period else 0
                reach, later = 0.0, phase
                for step in range(horizon):
                    reach = smoother.phi * (1 + reach)
                    path, index = level + reach * trend, season[later]
                    later = later + 1 if later + 1 < period else 0
                    point = path * index if multiplies else path + index
                    into[0, history, step] += share * (point - into[0, history, step])
                    if len(into) == 1:
                        continue
                    # A shock reaches the level with its own season taken out, and returns with
                    # the later one's. Those in a gap before the origin have the first step's size.
                    factor = index if multiplies else 1.0
                    size = (point if smoother.relative else 1.0) / factor
                    size *= size
                    for ahead in range(0 if step else horizon):
                        variances[ahead] = size * (totals[unread + ahead] - totals[ahead])
                    rest = variances[step:]
                    for ahead in range(len(rest)):
                        rest[ahead] += size * squares[ahead]
                    variance = noise[fit, form] * factor * factor * rest[0]
                    into[1, history, step] += share * (variance - into[1, history, step])


@routine
def _squares(weights: Weights, period: int, steps: int) -> tuple[Floats, Floats]:
    """The squares of what shows of a shock at once, a step later and so on; and their totals."""
    squares, totals = np.empty(steps), np.empty(steps)
    response, reach, total = 1.0, 0.0, 0.0
    for step in range(steps):
        total += response * response
        squares[step], totals[step] = response * response, total
        response, reach = _response(weights, reach, period > 1 and (step + 1) % period == 0)
    return squares, totals
