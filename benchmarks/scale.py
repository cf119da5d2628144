"""STL and ridge on made-up daily panels, a week ahead from every origin of the last 20%.

    base     1,000 series of 1,000 steps
    series   ten times the series
    rows     ten times the steps

Timed from the frame to the scores. Peak memory includes the frame.
"""

from functools import partial

import numpy as np
import pandas as pd

import prequent
from measures import Measure, timed


def _backtest(series, steps):
    random = np.random.default_rng(0)
    values = random.normal(0, 0.2, (series, steps)).cumsum(axis=1)
    values += np.sin(np.arange(steps) * 2 * np.pi / 7) + random.normal(0, 0.3, values.shape)
    days = pd.date_range("1990-01-01", periods=steps)
    frame = pd.DataFrame(
        {
            "series": np.arange(series).repeat(steps),
            "day": np.tile(days, series),
            "y": values.ravel(),
        }
    )
    run = prequent.Run(
        data={"time": "day", "series": "series", "target": "y"},
        horizon=7,
        forecasters={"f": {"decomposer": "stl", "model": "ridge"}},
    )
    result, seconds = timed(lambda: prequent.backtest(run, frame))
    errors = f"MAE {result.score('f'):.4f}, seasonal naive {result.score('seasonal_naive'):.4f}"
    return Measure(seconds, f"{series:,} series of {steps:,} steps; {errors}")


scale_base = partial(_backtest, 1000, 1000)
scale_series = partial(_backtest, 10_000, 1000)
scale_rows = partial(_backtest, 1000, 10_000)
