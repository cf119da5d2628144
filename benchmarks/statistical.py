"""The statistical models beside statsforecast's: python benchmarks/statistical.py [JOB ...]

Both sides go from a long table to a table of forecasts, on one thread, after a first call on a few
series that loads or compiles their code. The `arrays` jobs time the models alone, on series that
are already laid out. Times are CPU seconds, and the last horizon of each series is held out.
"""

import os
import platform
import statistics
import sys
import tempfile
import time
import warnings
from functools import partial
from importlib.metadata import version

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import prequent
from competitions import COMPETITIONS
from measures import DATA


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


def timed(work):
    """What `work` returns, and its time: the median of up to nine runs, within about a second."""
    times = []
    while len(times) < 9 and sum(times) < 1:
        started = time.process_time()
        answer = work()
        times.append(time.process_time() - started)
    return answer, statistics.median(times)


def tables(model, training, horizon, season):
    """Each side's `(series, horizon)` forecasts and time."""
    for side in (ours, theirs):
        side(model, table(training[:3]), horizon, season)
        (names, values), seconds = timed(partial(side, model, table(training), horizon, season))
        order = np.argsort(names.astype(int).to_numpy(), kind="stable")
        yield values.to_numpy(float)[order].reshape(-1, horizon), seconds


def arrays(model, training, horizon, season):
    lengths = np.array([len(values) for values in training])
    demand, stops = np.concatenate(training), np.cumsum(lengths)
    rates, fitter = prequent.Registry().build(prequent.Model, model).rates, peer(model, season)
    for work in (
        lambda: np.repeat(rates(demand, stops - lengths, stops)[:, None], horizon, 1),
        lambda: np.array([fitter.forecast(values, horizon)["mean"] for values in training]),
    ):
        work()
        yield timed(work)


# The model, the data, what is timed, and the least ratio of their time to ours that we aim for.
JOBS = {
    "ets": ("ets", partial(competition, "m3", 7), tables, 20),
    "arima": ("arima", partial(competition, "m3", 7), tables, 20),
    "theta": ("theta", simulated, tables, 20),
    "ets_m3": ("ets", partial(competition, "m3"), tables, None),
    "theta_m3": ("theta", partial(competition, "m3"), tables, None),
    "ets_nn5": ("ets", partial(competition, "nn5"), tables, None),
    "arima_nn5": ("arima", partial(competition, "nn5", 3), tables, None),
    "theta_nn5": ("theta", partial(competition, "nn5"), tables, None),
    **{
        model + suffix: (model, car_parts, sides, 10)
        for model in ("croston", "tsb", "imapa")
        for suffix, sides in (("", tables), ("_arrays", arrays))
    },
}


def compare(job):
    model, read, sides, aim = JOBS[job]
    series, horizon, season = read()
    training, actual = [x[:-horizon] for x in series], np.array([x[-horizon:] for x in series])
    (forecast, seconds), (rival, rival_seconds) = sides(model, training, horizon, season)
    scales = np.array([np.abs(x[season:] - x[:-season]).mean() for x in training])
    errors = np.abs(np.stack([forecast, rival]) - actual).mean(axis=2)
    mase, rival_mase = errors[:, scales > 0] / scales[scales > 0]
    chance = np.std(mase - rival_mase) / np.sqrt(len(mase))
    ratio, apart = rival_seconds / seconds, np.abs(forecast - rival).sum() / np.abs(rival).sum()
    verdict = "" if aim is None else f"{'meets' if ratio >= aim else 'MISSES'} {aim}"
    print(
        f"{job:<15}{len(series):>7,}{seconds:>10.3g}{rival_seconds:>10.3g}{ratio:>8,.1f}x  "
        f"{verdict:<10}{mase.mean():>8.4f}{rival_mase.mean():>8.4f}{chance:>8.4f}{apart:>9.2g}",
        flush=True,
    )


def first_calls():
    """What compiling costs, since `main` starts with an empty cache."""
    frame, seconds = table([np.arange(40.0) % 3]), {}
    ours("naive", frame, 1, 1)
    for model in ("ets", "theta", "arima", "croston", "tsb", "imapa"):
        started = time.process_time()
        ours(model, frame, 1, 3)
        seconds[model] = time.process_time() - started
    each = ", ".join(f"{model} {value:.1f}" for model, value in seconds.items())
    total = sum(seconds.values())
    print(f"Compiling: {total:.1f} s, which {'meets' if total < 20 else 'MISSES'} 20 ({each})")


def main(jobs):
    if not set(jobs) <= set(JOBS):
        sys.exit(f"{__doc__}\nThe jobs: {', '.join(JOBS)}")
    if not DATA.is_dir():
        sys.exit(f"{DATA} does not exist. Set PREQUENT_DATA to the folder of data sets.")
    peers = f"statsforecast {version('statsforecast')}"
    print(f"{platform.machine()}, Python {platform.python_version()}, {peers}")
    warnings.simplefilter("ignore")
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        if not jobs:
            os.environ["NUMBA_CACHE_DIR"] = folder
            first_calls()
        print("Columns: series; our time, theirs, the ratio, the aim; our MASE, theirs, the")
        print("standard error of their difference; how far apart the forecasts are, as a share.")
        for job in jobs or JOBS:
            compare(job)


if __name__ == "__main__":
    main(sys.argv[1:])
