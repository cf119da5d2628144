"""The spread of a filter's forecasts, from how the shocks that it has not seen add up."""

import numpy as np
from scipy.signal import fftconvolve
from scipy.special import ndtri

from prequent import Floats, Forecast, Ints, Task
from prequent_models.rolling import Stretch


def unread(stretch: Stretch) -> Ints:
    """`(origins,)`: the steps from the last reading to each origin."""
    rows = np.arange(len(stretch.readings))
    last = np.maximum.accumulate(np.where(np.isnan(stretch.readings), 0, rows))
    return stretch.seen - 1 - last[stretch.seen - 1]


def accumulated(responses: Floats, sizes: Floats, gaps: Ints) -> Floats:
    """`(origins, horizon)` variances, given each step's shock's standard deviation in `sizes`.

    `responses` is how much of a shock shows at once, a step later and so on, for the horizon plus
    the longest of the `gaps`. Shocks in the gap before an origin have the first step's size.
    """
    steps, squares = np.arange(sizes.shape[1]), responses**2
    ahead = fftconvolve(sizes**2, squares[None, steps], axes=1)[:, steps]
    totals = np.cumsum(squares)
    before = sizes[:, :1] ** 2 * (totals[gaps[:, None] + steps] - totals[steps])
    return np.asarray(ahead.clip(0) + before)


def variance_of(errors: Floats, variances: Floats, estimated: int) -> float:
    """The factor that makes `variances` those of the errors, after so many estimates from them."""
    usable = ~np.isnan(errors) & (variances > 0)
    squares = errors[usable] ** 2 / variances[usable]
    return float(squares.sum() / max(len(squares) - estimated, 1))


def normal(points: list[Floats], variances: list[Floats], task: Task) -> Forecast:
    """The forecasts of several stretches, with normal quantiles if there are variances."""
    point = np.concatenate(points)
    if not variances:
        return Forecast(point)
    spread = np.sqrt(np.concatenate(variances))[:, :, None]
    return Forecast(point, quantiles=point[:, :, None] + spread * ndtri(task.probabilities))
