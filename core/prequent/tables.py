"""Forecast arrays as the long tables that users get."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from prequent.arrays import Floats, Ints
from prequent.panel import Panel


def forecast_table(
    forecaster: str,
    panel: Panel,
    origins: Ints,
    forecasts: Floats,
    bounds: Mapping[float, tuple[Floats, Floats]],
) -> pd.DataFrame:
    """`forecaster, series, step, time, forecast`, and `lo_80, hi_80, ...`."""
    steps = np.arange(forecasts.shape[1]) + min(panel.horizon, 1)
    names = pd.array([forecaster, *panel.names], dtype="str")
    series = panel.series_of(origins).repeat(len(steps))
    columns = {
        "forecaster": names.take(np.zeros_like(series)),
        "series": names.take(series + 1),
        "step": np.tile(steps, len(origins)),
        "time": panel.times.array.take((origins[:, None] + steps).ravel()),
        "forecast": forecasts.flatten(),
    }
    for level, (low, high) in bounds.items():
        columns |= {f"lo_{level:g}": low.flatten(), f"hi_{level:g}": high.flatten()}
    return pd.DataFrame(columns, copy=False)
