"""Backtests of XGBoost.

    direct   Peconic River, 48 lags, a model of 100 trees for each of 4 steps, every origin of the
             last 20%. Timed from the table in memory to the forecasts; imports are left out.
    pooled   M4 Hourly's 414 series, 48 lags, each series standardised, one model of 100 trees of
             depth 6 on every row, fed its own forecasts for the 48 test steps. Timed like `direct`.
             Left to themselves, Prequent sorts each lag into 64 bins here and mlforecast into 256,
             so the last side gives mlforecast 64 too.
    modes    The honest EMD-XGBoost study on CSI 300, with causal modes as inputs. Timed as a whole
             process, from the file to the scores.

Each library keeps its own default target: Prequent learns the change, the peers the level.
"""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

import competitions
from measures import CSI_300, Measure, oxygen, timed, training_length

LAGS, HORIZON, TREES = 48, 4, 100
M4 = competitions.COMPETITIONS["m4"]
REPEATS = 5
"""For the sides that take only seconds, where noise would otherwise decide."""
PAST = ["open", "high", "low", "volume", "amount"]
STUDY = {"max_depth": 7, "n_estimators": 90, "subsample": 0.3, "gamma": 200}


def direct_prequent():
    import prequent

    forecaster = {
        "window": LAGS,
        "strategy": "direct",
        "model": {"name": "xgboost", "n_estimators": TREES},
        "level": True,
    }
    run = prequent.Run(data={"target": "do_mgl"}, horizon=HORIZON, forecasters={"f": forecaster})
    frame, registry = oxygen().reset_index(), prequent.Registry()
    registry.load("model", "xgboost")
    result, seconds = timed(lambda: prequent.backtest(run, frame, registry=registry), REPEATS)
    return _scored(result.outcomes["f"].forecast, seconds)


def direct_xgboost():
    """On ready arrays of what Prequent gives it, with XGBoost's own threads."""
    from xgboost import XGBRegressor

    values = oxygen().to_numpy()
    rows = sliding_window_view(values, LAGS + HORIZON)
    last = rows[:, LAGS - 1, None]
    inputs, targets = (
        np.hstack([rows[:, :LAGS] - last, last]).astype(np.float32),
        rows[:, LAGS:] - last,
    )
    test = training_length(values) - LAGS

    def step(target):
        model = XGBRegressor(n_estimators=TREES).fit(
            inputs[: test - HORIZON], target[: test - HORIZON]
        )
        return model.predict(inputs[test:])

    changes, seconds = timed(lambda: np.column_stack([step(each) for each in targets.T]), REPEATS)
    return _scored(last[test:] + changes, seconds)


def direct_darts():
    from darts import TimeSeries
    from darts.models import XGBModel

    readings = oxygen()
    split = training_length(readings)

    def backtest():
        series = TimeSeries.from_series(readings)
        model = XGBModel(lags=LAGS, output_chunk_length=HORIZON, n_estimators=TREES).fit(
            series[:split]
        )
        return model.historical_forecasts(
            series, start=split, forecast_horizon=HORIZON, retrain=False, last_points_only=False
        )

    forecasts, seconds = timed(backtest, REPEATS)
    return _scored([each.values()[:, 0] for each in forecasts], seconds)


def direct_skforecast():
    from skforecast.direct import ForecasterDirect
    from skforecast.model_selection import TimeSeriesFold, backtesting_forecaster
    from xgboost import XGBRegressor

    readings = oxygen()
    forecaster = ForecasterDirect(
        estimator=XGBRegressor(n_estimators=TREES), steps=HORIZON, lags=LAGS
    )
    folds = TimeSeriesFold(
        HORIZON,
        training_length(readings),
        fold_stride=1,
        allow_incomplete_fold=False,
        verbose=False,
    )
    (_, forecasts), seconds = timed(
        lambda: backtesting_forecaster(
            forecaster, readings, folds, "mean_absolute_error", show_progress=False
        )
    )
    return _scored(forecasts["pred"].to_numpy().reshape(-1, HORIZON), seconds)


def direct_mlforecast(sampled=250):
    from mlforecast import MLForecast
    from xgboost import XGBRegressor

    readings = oxygen()
    split = training_length(readings)
    frame = pd.DataFrame({"unique_id": 0, "ds": readings.index, "y": readings.to_numpy()})

    def backtest(origins):
        model = MLForecast(XGBRegressor(n_estimators=TREES), "30min", lags=list(range(1, LAGS + 1)))
        known = frame[: split + origins + HORIZON - 1]
        return model.cross_validation(
            known, origins, HORIZON, step_size=1, refit=False, max_horizon=HORIZON
        )

    (_, fitting), (forecasts, seconds) = (
        timed(lambda: backtest(1)),
        timed(lambda: backtest(sampled)),
    )
    origins = len(readings) - split - HORIZON + 1
    seconds = fitting + (seconds - fitting) * (origins - 1) / (sampled - 1)
    measure = _scored(forecasts["XGBRegressor"].to_numpy().reshape(-1, HORIZON), seconds)
    return Measure(seconds, f"{measure.detail}; the time is scaled from those")


def _scored(forecasts, seconds):
    values = oxygen().to_numpy()
    actual = sliding_window_view(values[training_length(values) :], HORIZON)[: len(forecasts)]
    return Measure(
        seconds, f"MAE {np.abs(actual - forecasts).mean():.4f} at {len(actual):,} origins"
    )


def pooled_prequent():
    import prequent

    forecaster = {
        "window": LAGS,
        "strategy": "recursive",
        "model": {"name": "xgboost", "n_estimators": TREES},
    }
    run = prequent.Run(
        data={"time": "time", "target": "value", "series": "series", "independent": True},
        horizon=M4.horizon,
        season=M4.season,
        backtest={"test": M4.horizon},
        forecasters={"f": forecaster},
        levels=[],
    )
    frame, registry = competitions.table(M4, validation=False, every=1), prequent.Registry()
    result, seconds = timed(lambda: prequent.backtest(run, frame, registry=registry), REPEATS)
    return _scored_on_m4(result.forecasts.query("forecaster == 'f'"), "forecast", seconds)


def pooled_mlforecast(bins=None):
    from mlforecast import MLForecast
    from mlforecast.target_transforms import LocalStandardScaler
    from xgboost import XGBRegressor

    frame = competitions.table(M4, validation=False, every=1).reset_index(drop=True)

    def backtest():
        model = MLForecast(
            XGBRegressor(n_estimators=TREES, max_bin=bins),
            freq=1,
            lags=list(range(1, LAGS + 1)),
            target_transforms=[LocalStandardScaler()],
        )
        return model.cross_validation(frame, 1, M4.horizon, "series", "time", "value")

    forecasts, seconds = timed(backtest, REPEATS)
    return _scored_on_m4(forecasts, "XGBRegressor", seconds)


pooled_mlforecast_64_bins = partial(pooled_mlforecast, 64)


def _scored_on_m4(forecasts, column, seconds):
    by_series, errors = forecasts.groupby("series", observed=True)[column], []
    for name, values in M4.read().items():
        past, actual = np.split(values, [-M4.horizon])
        forecast = by_series.get_group(name).to_numpy()
        misses, unit = np.abs(actual - forecast), np.abs(past[M4.season :] - past[: -M4.season])
        errors.append([200 * misses / (np.abs(actual) + np.abs(forecast)), misses / unit.mean()])
    smape, mase = np.mean(errors, axis=(0, 2))
    return Measure(seconds, f"sMAPE {smape:.2f}, MASE {mase:.3f}")


def modes_prequent():
    forecaster = {
        "window": 25,
        "decomposer": "emd",
        "scale": False,
        "model": {"name": "xgboost", **STUDY},
        "level": True,
    }
    run = {
        "data": {"path": str(CSI_300), "target": "close", "past": PAST},
        "horizon": 1,
        "backtest": {"test": "5%"},
        "forecasters": {"f": forecaster},
        "metrics": ["rmse"],
    }
    Path("modes.yaml").write_text(json.dumps(run))
    command = [
        Path(sys.executable).with_name("prequent"),
        "backtest",
        "modes.yaml",
        "--out",
        "modes",
    ]
    _process(command)  # compiles the kernel, if that is not cached yet
    _, seconds = _process(command)
    scores = pd.read_csv("modes/scores.csv").query("forecaster == 'f' and step == 'all'")
    return Measure(seconds, f"RMSE {scores['value'].item():.2f}, with the tests and the report")


def modes_darts():
    printed, seconds = _process([sys.executable, __file__])
    return Measure(seconds, f"RMSE {float(printed.split()[-1]):.2f}")


def _process(command):
    return timed(lambda: subprocess.run(command, capture_output=True, text=True, check=True).stdout)


def _darts_with_a_pyemd_loop():
    """A covariate has one value a day, so each day takes the end points of its own modes."""
    from darts import TimeSeries
    from darts.models import XGBModel
    from PyEMD import EMD

    table = pd.read_csv(CSI_300)
    windows = sliding_window_view(table["close"].to_numpy(), 256)
    ends = np.zeros((len(windows), 6))
    for end, window in zip(ends, windows, strict=True):
        *modes, end[-1] = EMD(FIXE=10).emd(window, max_imf=5)[:, -1]
        end[: len(modes)] = modes
    split, table = training_length(table, 0.05) - 255, table[255:]
    series = TimeSeries.from_values(table["close"].to_numpy())
    inputs = TimeSeries.from_values(np.hstack([ends, table[PAST]]))
    model = XGBModel(lags=25, lags_past_covariates=25, **STUDY).fit(series[:split], inputs)
    forecasts = model.historical_forecasts(series, inputs, start=split, retrain=False)
    return np.sqrt(np.mean((forecasts.values() - series.values()[split:]) ** 2))


if __name__ == "__main__":
    print(_darts_with_a_pyemd_loop())
