"""How often `monitor` raises an alarm: python benchmarks/false_alarms.py [--faults] [KIND ...]

Each kind of hourly data is made up afresh for every seed: a target, a `past` input of the same
kind, and a `known` input that moves the target. A forecaster is fitted on the start and saved.
Then all of the table, or on odd seeds only its last rows, is monitored. An alarm is any failed
check on any series. With --faults, the last rows of one series are spoilt, and an alarm is right.

With --real, each seed takes a stretch of a real file instead. Nobody vouches that it is sound.
"""

import argparse
import io
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import prequent
from measures import DATA
from prequent_verify import monitor

YEAR = 8766


def noise(random, hours, memory=0.7):
    return lfilter([1], [1, -memory], random.normal(size=len(hours)))


def wave(random, hours, period):
    return np.sin(2 * np.pi * (hours / period + random.random()))


def solar(random, hours):
    """The days lengthen or shorten with the year, and clouds come and go."""
    height = -np.cos(2 * np.pi * hours / 24) + 0.4 * wave(random, hours, YEAR)
    return 50 * height.clip(0) / (1 + np.exp(-1 - 0.3 * noise(random, hours, 0.95)))


def patchy(random, hours):
    return np.where(random.random(len(hours)) < 0.2, np.nan, 15 + noise(random, hours))


KINDS = {
    "stationary": lambda r, h: 15 + noise(r, h),
    "seasonal": lambda r, h: 15 + 4 * wave(r, h, 24) + wave(r, h, 168) + noise(r, h),
    "trending": lambda r, h: 15 + 0.02 * h + noise(r, h),
    "walk": lambda r, h: 15 + 0.2 * noise(r, h, 1),
    "intermittent": lambda r, h: (
        (r.random(len(h)) < r.uniform(0.03, 0.3)) * r.geometric(0.3, len(h))
    ),
    "rounded": lambda r, h: np.round(15 + 0.3 * noise(r, h, 0.97)),
    "solar": solar,
    "yearly": lambda r, h: 15 + 10 * wave(r, h, YEAR) + 2 * wave(r, h, 24) + 0.3 * noise(r, h),
    "heavy-tailed": lambda r, h: 15 + lfilter([1], [1, -0.7], r.standard_t(3, len(h))),
    "patchy": patchy,
}
DRIVEN = ("stationary", "seasonal", "trending", "yearly")
"""The kinds that the known input moves. The others keep their zeros, steps and surprise."""


def stick(table, rows):
    table.loc[rows[-100:], "y"] = table["y"].ffill().loc[rows[-100]]


def fahrenheit(table, rows):
    table.loc[rows[-100:], "x"] = 1.8 * table["x"] + 32


def shrink(table, rows):
    table.loc[rows[-100:], "x"] = table["x"] / 1000


def shift(table, rows):
    table.loc[rows[-200:], "y"] = table["y"] + 5 * table.loc[rows[:-200], "y"].std()


def unlink(table, rows):
    table.loc[rows[-300:], "y"] = table["y"] - 3 * table["k"]


FAULTS = {"stuck": stick, "°F": fahrenheit, "÷1000": shrink, "shift": shift, "relation": unlink}


def made_up(kind, random, series, steps):
    hours, tables = np.arange(steps), []
    for place in range(series):
        y, x = (KINDS[kind](random, hours).astype(float) for _ in "yx")
        k = random.normal(size=steps)
        columns = {"y": y + 3 * k * (kind in DRIVEN), "x": x, "k": k}
        time = pd.date_range("2024-01-01", periods=steps, freq="h")
        tables.append(pd.DataFrame({"time": time, "site": f"s{place}", **columns}))
    return pd.concat(tables, ignore_index=True)


SETUPS = {
    "single": (1, {}, {}),
    "panel": (20, {}, {}),
    "wide": (300, {}, {}),
    "totals": (4, {"totals": [[]]}, {}),
    "targets": (2, {"target": ["y", "x"], "past": []}, {}),
    "day-ahead": (1, {}, {"gap": 3, "issue": "10:00"}),
    "unprofiled": (1, {}, {}),
}
"""The number of series, and more keys of `data` and of the run."""


def saved(run, table):
    return prequent.load(io.BytesIO(prequent.fit(run, table, workers=1).to_bytes()))


def made_up_trial(kind, seed, asked):
    """A forecaster, and by the name of each fault a newer table."""
    random = np.random.default_rng([seed, list(KINDS).index(kind)])
    series, columns, keys = SETUPS[asked.setup]
    trained = int(random.choice([500, 1000, 2000]))
    since = int(random.choice([400, 1000] if asked.faults or series > 1 else [60, 400, 3000]))
    table = made_up(kind, random, series, trained + since)
    hours = table.groupby("site").cumcount()
    data = {"time": "time", "series": "site", "target": "y", "past": ["x"], "known": ["k"]}
    run = prequent.Run(
        data=data | columns,
        horizon=int(random.choice([1, 6])),
        levels=[80] if "issue" in keys else [80, 95],
        forecasters={"model": asked.model},
        **keys,
    )
    fitted, rows = saved(run, table[hours < trained]), table.index[table["site"] == "s0"]
    if asked.setup == "unprofiled":
        # As from a file of format 1 or 2.
        fitted = replace(fitted, _profile=None)
    tables = {}
    for name, spoil in (FAULTS if asked.faults else {"sound": lambda *_: None}).items():
        if name != "relation" or kind in DRIVEN:
            spoil(newer := table.copy(), rows)
            tables[name] = newer[hours >= (trained + since - 400) * (seed % 2)]
    return fitted, tables


REAL = {
    "peconic": (
        "oxygen/peconic_river_2019_2020_30min.csv",
        {"time": "datetime_utc", "target": "do_mgl"},
        {"horizon": 6},
        ([30, 120, 365], [7, 14, 60]),
    ),
    "baffle": (
        "oxygen/baffle_creek_2013_2014.csv",
        {"time": "TIMESTAMP", "target": "DO_mg", "past": ["Temp_degC", "pH"]}
        | {"frequency": "30min", "resample": "mean"},
        {"horizon": 6},
        ([30, 120, 240], [7, 14, 60]),
    ),
    "victoria": (
        "jobs/vic_elec.csv",
        {"time": "Time", "target": "Demand", "known": ["Temperature", "Holiday"]}
        | {"frequency": "h", "resample": "mean", "timezone": "Australia/Melbourne"},
        {"horizon": 24, "gap": 14, "issue": "10:00"},
        ([120, 365, 730], [14, 60, 180]),
    ),
    "m5": (
        "jobs/m5_eight_items.csv",
        {"time": "ds", "series": "unique_id", "target": "y", "known": ["sell_price"]},
        {"horizon": 7},
        ([365, 730, 1200], [14, 60, 365]),
    ),
}
"""A file, its `data`, more keys, and the days of training and since to choose from."""


@cache
def real_table(name):
    path, data, *_ = REAL[name]
    table, time = pd.read_csv(DATA / path), data["time"]
    table[time] = pd.to_datetime(table[time], dayfirst=name == "baffle", utc="timezone" in data)
    return table


def real_trial(name, seed, asked):
    (_, data, keys, days), random = REAL[name], np.random.default_rng(seed)
    table, time, target = real_table(name), data["time"], data["target"]
    trained, since = (pd.Timedelta(days=random.choice(each)) for each in days)
    first, last = table[time].min(), table[time].max()
    start = first + (last - first - trained - since) * random.random()
    table = table[table[time].between(start, start + trained + since)]
    run = prequent.Run(data=data, levels=[80, 95], forecasters={"model": asked.model}, **keys)
    fitted, tables = saved(run, table[table[time] < start + trained]), {"as it is": table}
    if asked.faults and "series" not in data:
        late = table[time] > table[time].max() - pd.Timedelta(hours=100)
        held = table[target].mask(late, table[target].ffill()[late].iloc[0])
        tables["stuck"] = table.assign(**{target: held})
        for column in table.filter(like="Temp"):
            spoilt = table[column].mask(late, 1.8 * table[column] + 32)
            tables["°F"] = table.assign(**{column: spoilt})
    return fitted, tables


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=", ".join([*KINDS, *REAL]))
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first", type=int, default=1000, help="seeds below were for development")
    parser.add_argument("--setup", choices=SETUPS, default="single")
    parser.add_argument("--model", default="ridge")
    parser.add_argument("--faults", action="store_true")
    parser.add_argument("--real", action="store_true")
    parser.add_argument("--verbose", action="store_true", help="print each alarm on unspoilt data")
    asked = parser.parse_args()
    trial, all_alarms, all_trials = (
        real_trial if asked.real else made_up_trial,
        Counter(),
        Counter(),
    )
    for kind in asked.kinds or (REAL if asked.real else KINDS):
        if (kind, asked.setup) == ("patchy", "totals"):
            continue  # A total over so many gaps is refused.
        alarms, checks = Counter(), Counter()
        for seed in range(asked.first, asked.first + asked.seeds):
            fitted, tables = trial(kind, seed, asked)
            for name, table in tables.items():
                failed = monitor(fitted, table).query("not passed")
                if asked.verbose and len(failed) and name not in FAULTS:
                    print(seed, *failed.to_numpy()[:3].tolist(), sep="\n  ")
                alarms[name] += len(failed) > 0
                all_trials[name] += 1
                checks.update(f"{name} by {check}" for check in set(failed["check"]))
        all_alarms.update(alarms)
        counts = ", ".join(f"{name} {count}" for name, count in alarms.items())
        print(f"{kind}, alarms in {asked.seeds} seeds: {counts}; {dict(checks)}", flush=True)
    print("In all:", ", ".join(f"{k} {all_alarms[k]} of {n}" for k, n in all_trials.items()))


if __name__ == "__main__":
    main()
