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
from prequent_models.statistical.likelihood import coefficients, improve, leave, misses, regress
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
        table, weights, varying = _table(columns, first, rows)
        if limits[series, 0, DIFFERENCES] < limits[series, 1, DIFFERENCES]:
            rest, own[CONSTANT], own[PERIOD] = np.empty(rows), 1, limits[series, 0, PERIOD]
            regress(table, (rest, weights, own, np.empty(rows + 1)), rest[:0], effects[series])
            _settle(table[0], rest, weights, limits[series], fits[series], own)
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

        recent, count = _recent(columns[0, first : first + rows], rows)
        if count == rows - recent:
            count = int(dot(weights, weights))
        else:  # bridged gaps make a series look smoother than it is, so use the readings alone
            changes = np.empty((len(table), rows - recent))
            for column in range(len(table)):
                level = table[column, recent] if lost else 0.0  # near the diffuse start
                for row in range(recent, rows):
                    value = table[column, row] - level
                    changes[column, row - recent] = value if weights[row] else math.nan
            problem = (np.empty(rows - recent), weights[:0], own, problem[3])
            size = lost + len(point) + (own[SEASONAL_AR] + own[SEASONAL_MA]) * own[PERIOD]
            cheap = (rows - recent) * size * size * (1 + varying / 4) < _MOST_WORK_REFINED
            if cheap and count > lost + len(point) + varying + own[CONSTANT] + 2:
                refined, others = rescaled(point, 0.0, 1.0), rescaled(slopes, 0.0, 1.0)
                improve(changes, problem, refined, others, 1e-3)
                if is_sound(refined, own, limits[series], float(count)):
                    point, slopes = refined, others
        leave(changes, slopes, problem[0])
        squares, factor = misses(problem, point, changes[0]), problem[3][-1]
        indices = fits[series].trust * (fits[series].period - 1)
        spare = count - lost - len(point) - varying - own[CONSTANT] - indices
        variances[series] = squares / (factor * factor * max(spare, 1.0))
        for column in range(len(slopes)):
            effects[series, column] = slopes[column]
        found = coefficients(point, own)
        for place in range(len(found)):
            arma[series, place] = found[place]
    return effects, variances


@routine
def _table(columns: Floats, first: int, rows: int) -> tuple[Floats, Floats, int]:
    """One series' columns, bridged, and a constant; 0 for each gap; how many known columns vary."""
    table, weights, varying = np.empty((len(columns) + 1, rows)), np.empty(rows), 0
    for column in range(len(columns)):
        for row in range(rows):
            weights[row] = 0.0 if math.isnan(columns[0, first + row]) else 1.0
            table[column, row] = columns[column, first + row] if weights[row] else math.nan
        bridge(table[column])
        if column and dot(table[column], table[column]):
            varying += 1
    for row in range(rows):
        table[-1, row] = 1.0
    return table, weights, varying


@routine
def _settle(
    values: Floats, rest: Floats, weights: Floats, limits: Ints, fit: Any, orders: Ints
) -> None:
    """Narrow the limits to one choice of differences, and take any fixed season from the values.

    Both are judged on the `rest`, which the known columns leave. `orders` has no differences yet.
    """
    rows, period = len(weights), limits[0, PERIOD]
    for row in range(rows):
        rest[row] = rest[row] if weights[row] else math.nan
    multiplies = period < 0  # never, but numba compiles anew for a literal
    if rows < 3 * period:
        for part in (SEASONAL_AR, SEASONAL_MA, SEASONAL_DIFFERENCES):
            limits[1, part] = limits[0, part]
    if by_phase(around_trend(rest, period, multiplies), period)[1] > _STRONG_SEASON:
        limits[0, SEASONAL_DIFFERENCES] = limits[1, SEASONAL_DIFFERENCES]
    orders[SEASONAL_DIFFERENCES] = limits[0, SEASONAL_DIFFERENCES]
    fit.trust = trust(rest, int(fit.period), multiplies)
    season = profile(rest, int(fit.period), multiplies, fit.trust)
    for row in range(rows):
        rest[row] -= season[row % len(season)]
        values[row] = values[row] - season[row % len(season)] if weights[row] else math.nan
    bridge(rest)
    bridge(values)
    if orders[SEASONAL_DIFFERENCES]:  # which removes the season, so the bridges must have it too
        fit.period = 1
        for row in range(rows):
            values[row] += season[row % len(season)]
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
        kalman, row, unread = started(ar, ma, differences, math.inf), _recent(errors, settled)[0], 0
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
