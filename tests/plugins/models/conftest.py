from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import prequent


@pytest.fixture
def tried():
    """Backtest one model on values, or on a table with `y`: forecasts and actuals by origin."""

    def backtest(model, values, *, horizon=1, test=20, data=None, forecaster=None, **keys):
        frame = values if isinstance(values, pd.DataFrame) else pd.DataFrame({"y": values})
        frame = frame if "t" in frame else frame.assign(t=np.arange(len(frame)))
        run = prequent.Run(
            data={"time": "t", "target": "y", **(data or {})},
            horizon=horizon,
            backtest={"test": test},
            forecasters={"it": {"model": model, **(forecaster or {})}},
            levels=[],
            **keys,
        )
        result = prequent.backtest(run, frame)

        def column(name, of="it"):
            rows = result.forecasts[result.forecasts["forecaster"] == of]
            return rows[name].to_numpy(float).reshape(-1, max(horizon, 1))

        forecast, actual = column("forecast"), column("actual")
        return SimpleNamespace(
            forecast=forecast,
            actual=actual,
            mae=np.nanmean(np.abs(actual - forecast)),
            naive_mae=np.nanmean(np.abs(actual - column("forecast", "naive"))),
            notes=" ".join(map(str, result.notes)),
            run=run,
            frame=frame,
        )

    return backtest


@pytest.fixture
def waves():
    """240 positive values: a season of 12 on a slow rise, with noise."""
    steps = np.arange(240)
    noise = np.random.default_rng(0).normal(0, 0.5, 240)
    return 50 + 0.05 * steps + 5 * np.sin(2 * np.pi * steps / 12) + noise
