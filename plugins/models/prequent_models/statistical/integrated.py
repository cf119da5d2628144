"""The kernels of ARIMA. `fits` is an array of `arima.FIT`, with one for each series."""

import math
from typing import Any

import numpy as np

from prequent import Floats, Ints
from prequent_kernels import kernel, routine
from prequent_models.statistical.arma import (
    CONSTANT,
    DIFFERENCES,
    PERIOD,
    SEASONAL_AR,
    SEASONAL_DIFFERENCES,
    SEASONAL_MA,
    carried,
    differencing,
    polynomials,
    responses,
    zeros,
)
from prequent_models.statistical.classical import (
    around_trend,
    bridge,
    by_phase,
    profile,
    rescaled,
    trust,
)
from prequent_models.statistical.descent import dot
from prequent_models.statistical.kalman import observe, started
from prequent_models.statistical.likelihood import coefficients, descend, misses, regress
from prequent_models.statistical.orders import differenced, is_sound, search, settle_differences

_STRONG_SEASON = 0.64
_MOST_ROWS_FILTERED = 5_000
_MOST_WORK_REFINED = 1e7
"""In rows times the square of the state's size, which is what the Kalman filter costs."""


@kernel
def estimate(
    columns: Floats, edges: Ints, limits: Ints, fits: Any, orders: Ints, arma: Floats
) -> tuple[Floats, Floats]:
    """Fill in the last three. Gives each series' effects, the constant's last, and shock variance.

    `columns` holds the readings and the known columns, each as a row of about unit size, and
    `edges` says where the series meet. `limits` has each one's lowest orders, then its highest.
    """
    effects, variances = np.empty((len(fits), len(columns))), np.empty(len(fits))
    for series in range(len(fits)):
        first, rows, own = edges[series], edges[series + 1] - edges[series], orders[series]
        table, weights, varying = np.empty((len(columns) + 1, rows)), np.empty(rows), 0
        for column in range(len(columns)):
            varies = False
            for row in range(rows):
                table[column, row] = columns[column, first + row]
                varies |= table[column, row] != 0
            varying += varies and column > 0
        for row in range(rows):
            table[-1, row], weights[row] = 1.0, 0.0 if math.isnan(table[0, row]) else 1.0
        bridge(table[0])
        if limits[series, 0, DIFFERENCES] < limits[series, 1, DIFFERENCES]:
            _settle(table, weights, limits[series], fits[series], own)
        for place in range(len(own)):
            own[place] = limits[series, 0, place]

        differences = differencing(own)
        lost = len(differences) - 1
        for row in range(rows if lost else 0):
            table[-1, row] = row
        changes = np.empty((len(table), rows - lost))
        for column in range(len(table)):
            differenced(table[column], differences, changes[column])
        problem = (np.empty(rows - lost), weights[lost:], own, np.empty(rows + 1))
        point, slopes = search(changes, problem, limits[series], varying)

        errors = table[0]
        for column in range(len(slopes)):
            effects[series, column] = slopes[column]
            for row in range(rows):
                errors[row] -= slopes[column] * table[column + 1, row]
        differenced(errors, differences, problem[0])
        for row in range(rows):
            errors[row] = errors[row] if weights[row] else math.nan
        recent, count = _recent(errors, rows)
        if count == rows - recent:
            count = int(dot(weights, weights))
        else:  # bridged gaps make a series look smoother than it is, so use the readings alone
            values = rescaled(errors[recent:], errors[recent] if lost else 0.0, 1.0)
            problem = (values, weights[:0], own, problem[3])
            size = lost + len(point) + (own[SEASONAL_AR] + own[SEASONAL_MA]) * own[PERIOD]
            if count > lost + len(point) + 2 and len(values) * size * size < _MOST_WORK_REFINED:
                refined = rescaled(point, 0.0, 1.0)
                descend(problem, refined, 1e-3)
                point = refined if is_sound(refined, own, limits[series]) else point
        squares, factor = misses(problem, point, errors[: len(problem[0])]), problem[3][-1]
        spare = count - lost - len(point) - varying - own[CONSTANT]
        variances[series] = squares / (factor * factor * max(spare, 1))
        found = coefficients(point, own)
        for place in range(len(found)):
            arma[series, place] = found[place]
    return effects, variances


@routine
def _settle(table: Floats, weights: Floats, limits: Ints, fit: Any, orders: Ints) -> None:
    """Narrow the limits to one choice of differences, and take any fixed season from the table.

    Both are judged on what the known columns leave. `orders` must be zeros.
    """
    rows, period = len(weights), limits[0, PERIOD]
    rest, orders[CONSTANT], orders[PERIOD] = np.empty(rows), 1, period
    regress(table, (rest, weights, orders, np.empty(rows + 1)), rest[:0], zeros(len(table) - 1))
    for row in range(rows):
        rest[row] = rest[row] if weights[row] else math.nan
    multiplies = period < 0  # never, but numba compiles anew for a literal
    if rows < 3 * period:
        for part in (SEASONAL_AR, SEASONAL_MA, SEASONAL_DIFFERENCES):
            limits[1, part] = limits[0, part]
    if by_phase(around_trend(rest, period, multiplies), period)[1] > _STRONG_SEASON:
        limits[0, SEASONAL_DIFFERENCES] = limits[1, SEASONAL_DIFFERENCES]
    orders[SEASONAL_DIFFERENCES] = limits[0, SEASONAL_DIFFERENCES]
    fit.period = 1 if orders[SEASONAL_DIFFERENCES] else fit.period
    fit.trust = trust(rest, int(fit.period), multiplies)
    season = profile(rest, int(fit.period), multiplies, fit.trust)
    for row in range(rows):
        rest[row] -= season[row % len(season)]
        table[0, row] = table[0, row] - season[row % len(season)] if weights[row] else math.nan
    bridge(rest)
    bridge(table[0])
    settle_differences(rest, orders)
    limits[0, DIFFERENCES] = orders[DIFFERENCES]
    count = orders[DIFFERENCES] + orders[SEASONAL_DIFFERENCES]
    limits[0, CONSTANT], limits[1, CONSTANT] = count == 0, count < 2


@routine
def _recent(values: Floats, stop: int) -> tuple[int, int]:
    """The row from which the Kalman filter starts, and the readings from there to `stop`."""
    first = count = 0
    for row in range(stop - 1, -1, -1):
        if count < _MOST_ROWS_FILTERED and not math.isnan(values[row]):
            first, count = row, count + 1
    return first, count


@kernel
def roll(
    readings: Floats,
    known: Floats,
    passes: Ints,
    stops: Ints,
    fits: Any,
    orders: Ints,
    arma: Floats,
    effects: Floats,
    noise: Floats,
    into: Floats,
) -> None:
    """Write each history's forecasts `into[0]`, and their variances into any `into[1]`."""
    horizon = into.shape[2]
    for place in range(len(passes)):
        series, first = passes[place, 0], passes[place, 1]
        fit, settled = fits[series], passes[place, 2] - first
        errors = rescaled(readings[first : stops[passes[place, 4] - 1]], fit.centre, fit.scale)
        explained = np.empty(len(errors) + horizon)
        for row in range(len(explained)):
            explained[row] = fit.drift * row
            for column in range(known.shape[1]):
                explained[row] += effects[series, column] * known[first + row, column]
        for row in range(len(errors)):
            errors[row] -= explained[row]
        judged = errors[:settled]
        if not fit.net:
            judged = rescaled(readings[first : first + settled], fit.centre, fit.scale)
        season = profile(judged, int(fit.period), fit.period < 0, fit.trust)
        for row in range(len(explained)):
            explained[row] += season[row % len(season)]
            if row < len(errors):
                errors[row] -= season[row % len(season)]

        (ar, ma), differences = (
            polynomials(arma[series], orders[series]),
            differencing(orders[series]),
        )
        kalman, row, unread = started(ar, ma, differences), _recent(errors, settled)[0], 0
        state, whole, path = kalman[0][:-1], kalman[2], np.empty(horizon)
        level = errors[row] if len(differences) > 1 else 0.0  # the diffuse start is only near zero
        totals, total = responses(whole, ma, len(explained) if len(into) > 1 else 0), 0.0
        for lag in range(len(totals)):
            totals[lag] = total = total + totals[lag] * totals[lag]
        for history in range(passes[place, 3], passes[place, 4]):
            while row < stops[history] - first:
                observe(kalman, errors[row] - level)
                row, unread = row + 1, unread + 1 if math.isnan(errors[row]) else 0
            for step in range(horizon):
                path[step] = state[step] if step < len(state) else carried(whole, path, step)
                scaled = path[step] + level + explained[row + step]
                into[0, history, step] = fit.centre + fit.scale * scaled
                if len(totals):
                    variance = noise[series] * totals[unread + step]
                    into[1, history, step] = variance * fit.scale * fit.scale
