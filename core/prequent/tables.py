"""Forecast arrays as the long tables that users get."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from prequent.arrays import Floats, Ints
from prequent.data.panel import Panel


def forecast_table(
    forecaster: str,
    panel: Panel,
    origins: Ints,
    forecasts: Floats,
    bounds: Mapping[float, tuple[Floats, Floats]],
) -> pd.DataFrame:
    """`forecaster, series, step, time, forecast`, and `lo_80, hi_80, ...`."""
    steps = np.arange(forecasts.shape[1]) + min(panel.horizon, 1)
    columns = {
        "forecaster": forecaster,
        "series": pd.Index(panel.names, dtype="str")[panel.series_of(origins).repeat(len(steps))],
        "step": np.tile(steps, len(origins)),
        "time": panel.times[(origins[:, None] + steps).ravel()],
        "forecast": forecasts.ravel(),
    }
    for level, (low, high) in bounds.items():
        columns |= {f"lo_{level:g}": low.ravel(), f"hi_{level:g}": high.ravel()}
    return pd.DataFrame(columns)
