"""Exponential smoothing: statsmodels estimates the weights, and one pass serves every origin."""

import math
from typing import NamedTuple

import numpy as np
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

from prequent import Floats
from prequent_models.rolling import Stretch
from prequent_models.seasons import interpolated
from prequent_models.shocks import accumulated, unread

# statsmodels holds a whole season for every row, so a longer one is taken out and left fixed.
_LONGEST_MOVING_SEASON = 200


class Form(NamedTuple):
    """The three parts, each `none`, `add` or `mul`. A trend is `none`, `add` or `damped`."""

    error: str
    trend: str
    seasonal: str


class Weights(NamedTuple):
    """The share of the newest evidence in each part, and how much trend survives a step."""

    level: float
    trend: float = 0.0
    seasonal: float = 0.0
    damping: float = 1.0


class Start(NamedTuple):
    """The parts before the first reading."""

    level: float
    trend: float
    seasonal: Floats
    multiplicative: bool


def adjusted(readings: Floats, seasonal: Floats, multiplicative: bool) -> Floats:
    """The readings with the season taken out and the gaps bridged."""
    indices = np.resize(seasonal, len(readings))
    return interpolated(readings / indices if multiplicative else readings - indices)


def estimate(readings: Floats, form: Form, start: Start) -> tuple[Weights, float]:
    """The most likely weights, and their log-likelihood up to a constant that forms share."""
    if np.nanmin(readings) == np.nanmax(readings):
        return Weights(1.0), math.inf
    values = adjusted(readings, start.seasonal, start.multiplicative)
    indices = np.resize(start.seasonal, len(values))
    fixed = len(start.seasonal) > _LONGEST_MOVING_SEASON
    if not fixed:
        values = values * indices if start.multiplicative else values + indices
    shift, scale = (0.0 if "mul" in form else values[0]), np.nanstd(readings)
    seasonal = form.seasonal != "none" and not fixed
    model = ETSModel(
        (values - shift) / scale,
        error=form.error,
        trend=None if form.trend == "none" else "add",
        damped_trend=form.trend == "damped",
        seasonal=form.seasonal if seasonal else None,
        seasonal_periods=len(start.seasonal),
        initialization_method="known",
        initial_level=(start.level - shift) / scale,
        initial_trend=start.trend / scale,
        initial_seasonal=start.seasonal / (1 if start.multiplicative else scale),
    )
    with np.errstate(all="ignore"):  # a perfect fit has an infinite likelihood
        found = model.fit(maxiter=50, disp=False, return_params=True, warn_convergence=False)
        if not np.isfinite(found).all():
            found = model.start_params
        likelihood = float(model.loglike(found))
    if fixed and start.multiplicative:
        likelihood -= np.log(indices).sum()
    named = dict(zip(model.param_names, map(float, found), strict=True))
    level = named["smoothing_level"]
    weights = Weights(
        level,
        named.get("smoothing_trend", 0.0) / level,
        named.get("smoothing_seasonal", 0.0) / (1 - level),
        named.get("damping_trend", 1.0),
    )
    return weights, -math.inf if math.isnan(likelihood) else likelihood


def roll(stretch: Stretch, start: Start, weights: Weights, horizon: int) -> Floats:
    """`(origins, horizon)` forecasts. Across a gap the parts follow their own forecast."""
    path, indices = _projected(stretch, start, weights, horizon)
    return np.asarray(path * indices if start.multiplicative else path + indices)


def roll_with_variance(
    stretch: Stretch, start: Start, weights: Weights, horizon: int, relative: bool
) -> tuple[Floats, Floats]:
    """The same, and their variances if that of the errors, or the `relative` errors, is 1.

    Exact where all is additive, and otherwise to the first order in the errors.
    """
    alpha, beta, gamma, phi = weights
    gaps = unread(stretch)
    lags = np.arange(1, horizon + gaps.max())
    responses = alpha * (1 + beta * np.cumsum(phi**lags))
    responses += gamma * (1 - alpha) * (lags % len(start.seasonal) == 0)
    path, indices = _projected(stretch, start, weights, horizon)
    point = path * indices if start.multiplicative else path + indices
    # An error reaches the level with its own season taken out, and returns with the later one's.
    factors = indices if start.multiplicative else np.ones(path.shape)
    sizes = (point if relative else 1) / factors
    return point, factors**2 * accumulated(np.append(1, responses), sizes, gaps)


def _projected(stretch: Stretch, start: Start, weights: Weights, horizon: int) -> Floats:
    """`(2, origins, horizon)`: the level with its trend, and the seasonal indices."""
    alpha, beta, gamma, phi = weights
    level, trend, season = start.level, start.trend, start.seasonal.tolist()
    period = len(season)
    steps = np.arange(horizon)
    reach = np.cumsum(phi ** (steps + 1))
    readings = stretch.readings.tolist()
    parts = np.empty((2, len(stretch.seen), horizon))
    done = 0
    for origin, seen in enumerate(stretch.seen.tolist()):
        for row in range(done, seen):
            trend *= phi
            level += trend
            reading, index = readings[row], season[row % period]
            if math.isnan(reading):
                continue
            change = alpha * (
                (reading / index if start.multiplicative else reading - index) - level
            )
            level += change
            trend += beta * change
            if not start.multiplicative:
                season[row % period] += gamma * (reading - level - index)
            elif reading > 0 and level > 0:
                season[row % period] += gamma * (reading / level - index)
        done = seen
        parts[0, origin] = level + reach * trend
        parts[1, origin] = [season[row % period] for row in range(seen, seen + horizon)]
    return parts
