"""`prequent run DATA --target y --horizon H` on made-up data, the report included.

shops    300 daily series of two years that end on five dates, two months apart; 14 days ahead
sensor   one series of 100,000 hours; 24 hours ahead

The seconds are the CPU time of the whole process, on all its threads, and the median of three runs.
A small run comes first, so that no kernel is left to compile. The other side imports
statsmodels.api.
"""

import resource
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from measures import Measure


def shops(count=300, days=730, apart=61):
    """Each has its own size, trend, waves of a week and a year, wandering level and noise."""
    random, frames = np.random.default_rng(0), []
    for shop in range(count):
        end = pd.Timestamp("2024-12-31") - pd.Timedelta(days=shop % 5 * apart)
        dates = pd.date_range(end=end, periods=days)
        logs = random.normal(4, 1) + random.normal(0, 0.15) * np.arange(days) / 365
        logs += random.normal(0, 0.15, 7)[dates.day_of_week]
        logs += random.uniform(0, 0.3) * np.sin(2 * np.pi * dates.day_of_year.to_numpy() / 365)
        logs += random.normal(0, 0.01, days).cumsum() + random.normal(0, 0.1, days)
        frames.append(pd.DataFrame({"shop": f"s{shop}", "day": dates, "y": np.exp(logs).round(2)}))
    return pd.concat(frames)


def sensor(hours=100_000):
    """A trend, waves of a day and a year, quieter weekends, and noise that lingers."""
    random, ages = np.random.default_rng(0), np.arange(hours)
    times = pd.date_range("2012-01-01", periods=hours, freq="h")
    values = 100 + ages / 5000 + 15 * np.sin(2 * np.pi * ages / 24) - 10 * (times.day_of_week > 4)
    values += 20 * np.sin(2 * np.pi * ages / 8766) + random.normal(0, 1, hours)
    values += np.convolve(random.normal(0, 1.5, hours), 0.9 ** np.arange(100))[:hours]
    return pd.DataFrame({"time": times, "y": values.round(2)})


def shops_prequent():
    return _one_line(shops(), shops(count=10), "--series", "shop", "--horizon", "14")


def sensor_prequent():
    return _one_line(sensor(), sensor(hours=1000), "--horizon", "24")


def shops_statsmodels():
    command = (sys.executable, "-c", "import statsmodels.api")
    _cpu(command)
    return Measure(statistics.median(_cpu(command) for _ in range(3)), "CPU seconds")


sensor_statsmodels = shops_statsmodels


def _one_line(frame, small, *flags):
    program = Path(sys.executable).with_name("prequent")
    command = (program, "run", "data.csv", "--target", "y", *flags, "--out", "one-line")
    small.to_csv("data.csv", index=False)
    _cpu(command)
    frame.to_csv("data.csv", index=False)
    seconds = statistics.median(_cpu(command) for _ in range(3))
    scores = pd.read_csv("one-line/scores.csv", index_col="forecaster")
    errors = scores.query("metric == 'mae' and step == 'all'")["value"]
    found = ", ".join(f"{name} {errors[name]:.4f}" for name in ("auto", "seasonal_naive"))
    return Measure(seconds, f"CPU seconds; MAE: {found}")


def _cpu(command):
    # A run must find nothing of the one before, to resume from or to replace.
    shutil.rmtree("one-line", ignore_errors=True)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
