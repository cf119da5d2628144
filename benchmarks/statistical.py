"""The statistical models beside statsforecast's, from a long table to a table of forecasts.

Both sides fit and forecast on one thread, after a first call on a few series that loads or compiles
their code. The `arrays` sides time the models alone, on series that are already laid out.
"""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import prequent
from competitions import COMPETITIONS
from measures import DATA, Measure, timed


def car_parts():
    """The parts with no gaps, which statsforecast cannot take."""
    table = pd.read_parquet(DATA / "suite/car_parts.parquet")
    series = [values.to_numpy(float) for _, values in table.groupby("series", observed=True)["y"]]
    return [values for values in series if not np.isnan(values).any()], 12, 12


def competition(name, every=1):
    each = COMPETITIONS[name]
    return list(each.read().values())[::every], each.horizon, each.season


def simulated():
    """20,000 monthly series with 186 training values: a season on a drifting level, with noise."""
    random, shape = np.random.default_rng(0), (20_000, 186 + 18)
    level = 200 + random.normal(0.1, 1, shape).cumsum(axis=1)
    phase = np.arange(shape[1]) / 12 + random.random((shape[0], 1))
    season = 1 + random.uniform(0, 0.2, (shape[0], 1)) * np.sin(2 * np.pi * phase)
    return list(level * season + random.normal(0, 3, shape)), 18, 12


def table(series):
    lengths = [len(values) for values in series]
    steps = np.concatenate([np.arange(length) for length in lengths])
    names = np.repeat(np.arange(len(series)), lengths)
    return pd.DataFrame({"unique_id": names, "ds": steps, "y": np.concatenate(series)})


def ours(model, frame, horizon, season):
    run = prequent.Run(
        data={"time": "ds", "target": "y", "series": "unique_id", "independent": True},
        horizon=horizon,
        season=season,
        forecasters={"f": {"model": model}},
        levels=[],
    )
    forecast = prequent.fit(run, frame, workers=1).forecast()
    return forecast["series"], forecast["forecast"]


def theirs(model, frame, horizon, season):
    from statsforecast import StatsForecast

    forecast = StatsForecast([peer(model, season)], freq=1).forecast(df=frame, h=horizon)
    return forecast["unique_id"], forecast.iloc[:, -1]


def peer(model, season):
    from statsforecast import models

    return {
        "croston": models.CrostonSBA(),
        "tsb": models.TSB(0.1, 0.1),
        "imapa": models.IMAPA(),
        "ets": models.AutoETS(season),
        "arima": models.AutoARIMA(season_length=season),
        "theta": models.Theta(season),
    }[model]


def judged(forecast, series, horizon, season, first):
    """Its MASE, and how far it lies from the first side's forecast."""
    scales = np.array([np.abs(x[season:-horizon] - x[: -horizon - season]).mean() for x in series])
    errors = np.abs(forecast - [values[-horizon:] for values in series]).mean(axis=1)
    detail = f"MASE {np.mean(errors[scales > 0] / scales[scales > 0]):.4f}"
    if first:
        np.save("statistical.npy", forecast)
    elif Path("statistical.npy").exists():
        apart = np.abs(forecast - np.load("statistical.npy"))
        share = apart.sum() / np.abs(forecast).sum()
        detail += f"; differs by {share:.2g} of the forecast, and at most by {apart.max():.2g}"
    return detail


def frames(side, model, read, repeats):
    series, horizon, season = read()
    training = [values[:-horizon] for values in series]
    side(model, table(training[:3]), horizon, season)
    work = partial(side, model, table(training), horizon, season)
    (names, values), seconds = timed(work, repeats)
    order = np.argsort(names.astype(int).to_numpy(), kind="stable")
    forecast = values.to_numpy(float)[order].reshape(-1, horizon)
    return Measure(seconds, judged(forecast, series, horizon, season, side is ours))


def our_arrays(model):
    series, horizon, season = car_parts()
    lengths = np.array([len(values) - horizon for values in series])
    demand, stops = np.concatenate([values[:-horizon] for values in series]), np.cumsum(lengths)
    rates = prequent.Registry().build(prequent.Model, model).rates
    forecast, seconds = timed(
        lambda: np.repeat(rates(demand, stops - lengths, stops)[:, None], horizon, 1), 9
    )
    return Measure(seconds, judged(forecast, series, horizon, season, True))


def their_arrays(model):
    series, horizon, season = car_parts()
    training, fitter = [values[:-horizon] for values in series], peer(model, season)
    forecast, seconds = timed(lambda: [fitter.forecast(y, horizon)["mean"] for y in training], 9)
    return Measure(seconds, judged(np.array(forecast), series, horizon, season, False))


SIDES = {
    "croston": ("croston", car_parts, 9),
    "tsb": ("tsb", car_parts, 9),
    "imapa": ("imapa", car_parts, 9),
    "ets": ("ets", partial(competition, "m3", 7), 1),
    "arima": ("arima", partial(competition, "m3", 7), 1),
    "theta": ("theta", simulated, 1),
    "theta_m3": ("theta", partial(competition, "m3"), 1),
    "ets_nn5": ("ets", partial(competition, "nn5"), 1),
    "arima_nn5": ("arima", partial(competition, "nn5", 3), 1),
    "theta_nn5": ("theta", partial(competition, "nn5"), 1),
}
for job, arguments in SIDES.items():
    globals()[f"{job}_prequent"] = partial(frames, ours, *arguments)
    globals()[f"{job}_statsforecast"] = partial(frames, theirs, *arguments)
for model in ("croston", "tsb", "imapa"):
    globals()[f"{model}_arrays_prequent"] = partial(our_arrays, model)
    globals()[f"{model}_arrays_statsforecast"] = partial(their_arrays, model)
