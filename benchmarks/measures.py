"""What every side of a benchmark shares: its data, its stopwatch and its answer."""

import math
import os
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

DATA = Path(os.environ.get("PREQUENT_DATA", "../shared/data")).absolute()
CSI_300 = DATA / "csi300/csi300_2002_2022.csv"


@dataclass(frozen=True)
class Measure:
    seconds: float
    detail: str = ""
    """The side's error, or how its answer compares, and whether its time is scaled."""


def timed(work, repeats=1):
    """What `work` returns, and the median of the seconds it took."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - started)
    return answer, statistics.median(times)


def oxygen(rows=None):
    """The Peconic River series, its gaps filled forwards so that every side has the same rows."""
    table = pd.read_csv(DATA / "oxygen/peconic_river_2019_2020_30min.csv", parse_dates=[0])
    return table.set_index("datetime_utc")["do_mgl"].asfreq("30min").ffill().iloc[:rows]


def training_length(values, test=0.2):
    return len(values) - math.ceil(test * len(values))
