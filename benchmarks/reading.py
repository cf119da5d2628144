"""Reading a CSV of ten million rows, beside `pandas.read_csv` with its dates parsed.

    panel    10,000 series of 1,000 days
    meter    one series of minutes, so that no two stamps are alike

Prequent is timed from the file to its series on their clock. The detail gives the CPU time, which
other work on the machine disturbs less.
"""

import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import prequent
from measures import Measure, timed

ROWS = 10_000_000


def _file(kind):
    """Written by the first side that needs it."""
    path = Path(f"{kind}.csv")
    if not path.exists():
        values = np.random.default_rng(0).normal(100, 10, ROWS).round(3)
        if kind == "panel":
            names = pa.array([f"shop {number}" for number in range(ROWS // 1000)])
            days = np.tile(np.datetime64("2020-01-01") + np.arange(1000), len(names))
            columns = {"shop": names.take(np.arange(ROWS) // 1000), "time": days}
        else:
            columns = {"time": np.datetime64("2000-01-01", "s") + 60 * np.arange(ROWS)}
        options = pyarrow.csv.WriteOptions(quoting_style="none")
        pyarrow.csv.write_csv(pa.table({**columns, "y": values}), path, options)
    return path


def _measure(read):
    started = time.process_time()
    _, seconds = timed(read)
    return Measure(seconds, f"{time.process_time() - started:.2f} s of CPU")


def _prequent(kind):
    def read(path):
        data = {"path": path, "target": "y", "series": "shop" if kind == "panel" else None}
        return prequent.Study(prequent.Run(data=data, horizon=7, forecasters={}))

    # A first, small file has the plugins imported, as pandas is on its side.
    pd.read_csv(_file(kind), nrows=9).to_csv("small.csv")
    read("small.csv")
    return _measure(partial(read, _file(kind)))


def _pandas(kind):
    return _measure(partial(pd.read_csv, _file(kind), parse_dates=["time"]))


panel_prequent, panel_pandas = partial(_prequent, "panel"), partial(_pandas, "panel")
meter_prequent, meter_pandas = partial(_prequent, "meter"), partial(_pandas, "meter")
