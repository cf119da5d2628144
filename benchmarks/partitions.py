"""A made-up retailer's folder of Parquet files: daily series of 1,000 steps, a thousand to a file.

    beyond     `theta` and pooled `ridge` backtest the last 14 days: in memory on a tenth of the
               series, then in partitions on a tenth and on all, on threads and on a cluster
    theta      that backtest on the cluster, beside statsforecast's
    boosted    pooled recursive XGBoost on the cluster, beside mlforecast's
    client     what the process that starts a run holds for each series, on series of 60 steps
    resumed    the command is killed at half time and resumed; a worker is killed at half time

The cluster has two workers of one thread. Times run from the folder to the forecasts on disk and
their error, without starting the cluster. PREQUENT_SERIES sets the number of series, and
PREQUENT_BESIDE that of the jobs with a peer: a tenth, as the peers take so long.
"""

import json
import os
import re
import resource
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from measures import Measure, timed

SERIES = int(os.environ.get("PREQUENT_SERIES", 100_000))
BESIDE = int(os.environ.get("PREQUENT_BESIDE", SERIES // 10))
STEPS, HORIZON, SEASON, LAGS, PER_FILE = 1000, 14, 7, 14, 1000
TREES = {"n_estimators": 100, "max_depth": 6, "learning_rate": 0.1}
DATA = {"time": "ds", "series": "unique_id", "target": "y"}
BOTH = {"theta": {"model": "theta"}, "ridge": {"model": "ridge"}}


def _sales(number, steps):
    """Sizes that differ, a wandering level, a weekly pattern of each series' own, and noise."""
    random, shape = np.random.default_rng(number), (PER_FILE, steps)
    week = 0.15 * np.sin(np.arange(SEASON)) + random.normal(0, 0.08, (PER_FILE, SEASON))
    logs = random.normal(0, 0.01, shape).cumsum(axis=1) + week[:, np.arange(steps) % SEASON]
    logs += random.normal(3, 0.7, (PER_FILE, 1)) + random.normal(0, 0.1, shape)
    names = [f"item{number * PER_FILE + each:08}" for each in range(PER_FILE)]
    days = np.tile(pd.date_range("2022-01-01", periods=steps), PER_FILE)
    return pd.DataFrame(
        {"unique_id": np.repeat(names, steps), "ds": days, "y": np.exp(logs).ravel()}
    )


def _folder(series, steps=STEPS):
    folder = Path(f"sales-{series}-{steps}").absolute()
    folder.mkdir(exist_ok=True)
    for number in range(series // PER_FILE):
        if not (file := folder / f"{number:05}.parquet").exists():
            _sales(number, steps).to_parquet(file, index=False)
    return str(folder)


def _peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )


@contextmanager
def _cluster():
    from distributed import Client

    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(**options, host="127.0.0.1", silence_logs=50) as client:
        yield client


def _workers(client):
    return f"workers peak at {max(client.run(_peak).values()):,.0f} MB"


def _keys(series, forecasters, steps=STEPS):
    data = DATA | {"path": _folder(series, steps)}
    keys = {"horizon": HORIZON, "backtest": {"test": HORIZON}, "forecasters": forecasters}
    return {"data": data, **keys}


def _backtest(keys, frame=None, **host):
    import prequent

    return timed(lambda: prequent.backtest(prequent.Run(**keys), frame, **host))


def _forecasts(result):
    table = result.forecasts.sort_values(["forecaster", "series", "step"])
    return table["forecast"].to_numpy()


def _errors(result, names):
    return ", ".join(f"{name} MAE {result.score(name):.5f}" for name in names)


def beyond_memory():
    keys = _keys(SERIES // 10, BOTH)
    result, seconds = _backtest(keys, pd.read_parquet(keys["data"].pop("path")))
    np.save("in-memory.npy", _forecasts(result))
    return Measure(seconds, f"{SERIES // 10:,} series; {_errors(result, BOTH)}")


def _beyond(share, **host):
    result, seconds = _backtest(_keys(SERIES // share, BOTH), **host)
    detail = f"{SERIES // share:,} series; {_errors(result, BOTH)}"
    if share > 1:
        apart = np.abs(_forecasts(result) / np.load("in-memory.npy") - 1).max()
        detail += f"; differs from memory by {apart:.0e}"
    return Measure(seconds, detail)


def _on_cluster(work):
    with _cluster() as client:
        measure = work(executor=client)
        return Measure(measure.seconds, f"{measure.detail}; {_workers(client)}")


beyond_tenth = partial(_beyond, 10)
beyond_all = partial(_beyond, 1)
beyond_tenth_on_dask = partial(_on_cluster, beyond_tenth)
beyond_all_on_dask = partial(_on_cluster, beyond_all)


def _ours(forecaster, executor):
    result, seconds = _backtest(_keys(BESIDE, {"f": forecaster}), executor=executor)
    return Measure(seconds, f"{BESIDE:,} series; MAE {result.score('f'):.4f}")


def _theirs(backtest, column, executor):
    """`backtest` takes the table as a Dask frame, a partition to a file, to its forecasts."""
    import dask.dataframe as dd

    def work():
        backtest(dd.read_parquet(folder)).to_parquet("theirs", overwrite=True)
        table = dd.read_parquet("theirs")
        return (table["y"] - table[column]).abs().mean().compute()

    folder = _folder(BESIDE)
    error, seconds = timed(work)
    return Measure(seconds, f"{BESIDE:,} series; MAE {error:.4f}")


def _statsforecast(table):
    from statsforecast import StatsForecast
    from statsforecast.models import Theta

    models = StatsForecast([Theta(season_length=SEASON)], freq="D")
    return models.cross_validation(df=table, h=HORIZON, n_windows=1)


def _mlforecast(table):
    import xgboost.dask  # noqa: F401  mlforecast uses it without importing it.
    from mlforecast.distributed import DistributedMLForecast
    from mlforecast.distributed.models.dask.xgb import DaskXGBForecast
    from mlforecast.target_transforms import LocalStandardScaler

    models = DistributedMLForecast(
        {"f": DaskXGBForecast(**TREES)},
        freq="D",
        lags=list(range(1, LAGS + 1)),
        target_transforms=[LocalStandardScaler()],
    )
    return models.cross_validation(table, n_windows=1, h=HORIZON)


_XGBOOST = {"model": {"name": "xgboost", **TREES}, "strategy": "recursive", "window": LAGS}
theta_prequent = partial(_on_cluster, partial(_ours, {"model": "theta"}))
theta_statsforecast = partial(_on_cluster, partial(_theirs, _statsforecast, "Theta"))
boosted_prequent = partial(_on_cluster, partial(_ours, _XGBOOST))
boosted_mlforecast = partial(_on_cluster, partial(_theirs, _mlforecast, "f"))


def _client(series, executor):
    import prequent

    started, keys = time.process_time(), _keys(series, {"f": {"model": "theta"}}, 60)
    writing = time.process_time() - started
    study = prequent.Study(prequent.Run(**keys), executor=executor)
    _, seconds = timed(study.backtest)
    tested, cpu = _peak(), time.process_time() - started - writing
    saved = len(study.fit().to_bytes()) / 1e6
    held = f"{tested:,.0f} MB and {cpu:.0f} CPU s to backtest, {_peak():,.0f} MB to fit"
    return Measure(seconds, f"{series:,} series; {held}; the model takes {saved:,.0f} MB")


client_fewer = partial(_on_cluster, partial(_client, SERIES))
client_more = partial(_on_cluster, partial(_client, 10 * SERIES))


def _command(out, *flags):
    Path("run.yaml").write_text(json.dumps(_keys(SERIES // 2, BOTH)))
    program = Path(sys.executable).with_name("prequent")
    arguments = [program, "backtest", "run.yaml", "--out", out, *flags]
    return subprocess.Popen(arguments, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True)


def _finished(process):
    said = process.communicate()[1]
    assert not process.returncode, said
    return said


def _like_unbroken(out):
    def read(folder):
        tables = pd.read_parquet(Path(folder, "backtest")), pd.read_csv(Path(folder, "scores.csv"))
        return [each.sort_values(list(each)[:4], ignore_index=True) for each in tables]

    same = all(map(pd.DataFrame.equals, read(out), read("unbroken")))
    return "the same results" if same else "OTHER RESULTS"


def resumed_unbroken():
    _folder(SERIES // 2)
    _, seconds = timed(lambda: _finished(_command("unbroken")))
    Path("unbroken.seconds").write_text(str(seconds))
    return Measure(seconds, f"{SERIES // 2:,} series")


def resumed_killed():
    """Both halves together: what they take beyond the unbroken run is the work that was redone."""
    half, process = float(Path("unbroken.seconds").read_text()) / 2, _command("killed")
    time.sleep(half)
    process.kill()
    process.wait()
    said, rest = timed(lambda: _finished(_command("killed", "--resume")))
    reused = re.search(r"Reused \S+", said)[0].lower()
    redone = f"{reused} jobs; {rest / half - 1:+.0%} of the first half's time again"
    return Measure(half + rest, f"{_like_unbroken('killed')}; {redone}")


def resumed_worker_lost():
    half = float(Path("unbroken.seconds").read_text()) / 2
    with _cluster() as client:
        victim = min(client.run(os.getpid).values())
        threading.Timer(half, os.kill, (victim, 9)).start()
        address = client.scheduler.address
        _, seconds = timed(lambda: _finished(_command("lost", "--dask", address)))
    return Measure(seconds, f"{_like_unbroken('lost')}; Dask starts a new worker")
