"""The sweep's made-up tables, and their files in each reader's format."""

import numpy as np
import pandas as pd

HORIZON, WINDOW, SPAN, STEPS = 4, 24, 96, 200
SHAPES = {"panel": ("D", 7), "long": ("h", 24)}
"""Each shape's clock and season. A panel grows by series of `STEPS` days, the other in length."""


def table(shape, rows, sparse=False):
    """A season on a wandering level, with noise; or if `sparse`, counts that are mostly 0."""
    random, (clock, season) = np.random.default_rng(20), SHAPES[shape]
    count, steps = (rows // STEPS, STEPS) if shape == "panel" else (1, rows)
    turns = np.arange(steps) / season + random.random((count, 1))
    level = 100 * np.exp(random.normal(0, 0.003, (count, steps)).cumsum(axis=1))
    values = level * (1 + 0.1 * np.sin(2 * np.pi * turns)) + random.normal(0, 2, level.shape)
    if sparse:
        values = random.poisson(np.abs(values) / 300).astype(float)
    times = pd.date_range("1990-01-01", periods=steps, freq=clock)
    names = np.repeat([f"item {number}" for number in range(count)], steps)
    return pd.DataFrame(
        {"unique_id": names, "ds": np.tile(times, count), "y": values.ravel().round(3)}
    )


def series_of(frame):
    """`(series, steps)`."""
    return frame["y"].to_numpy().reshape(frame["unique_id"].nunique(), -1)


def _write_tsf(frame, path):
    clock = "daily" if frame["ds"].iloc[1].hour == 0 else "hourly"
    head = f"@attribute unique_id string\n@attribute start date\n@frequency {clock}\n@data\n"
    lines = (
        f"{name}:{own['ds'].iloc[0]:%Y-%m-%d %H-%M-%S}:{','.join(map(str, own['y']))}\n"
        for name, own in frame.groupby("unique_id", sort=False)
    )
    path.write_text(head + "".join(lines))


def _read_tsf(path):
    rows = [line.split(":") for line in path.read_text().splitlines()[4:]]
    values = [np.array(row[2].split(","), float) for row in rows]
    counts = list(map(len, values))
    starts = pd.to_datetime([row[1] for row in rows], format="%Y-%m-%d %H-%M-%S")
    steps = np.concatenate([np.arange(count) for count in counts])
    unit = "D" if "daily" in path.read_text()[:100] else "h"
    names = np.repeat([row[0] for row in rows], counts)
    times = starts.repeat(counts) + steps.astype(f"timedelta64[{unit}]")
    return pd.DataFrame({"unique_id": names, "ds": times, "y": np.concatenate(values)})


def _write_usgs(frame, path):
    body = frame.to_csv(sep="\t", index=False, header=False)
    path.write_text(f"# Made up\nunique_id\tds\ty\n15s\t20d\t14n\n{body}")


def _write_arbin(frame, path):
    seconds = np.arange(len(frame))
    counters = {"Charge_Capacity(Ah)": 0.0, "Discharge_Capacity(Ah)": seconds / 1000}
    frame.assign(**{"Test_Time(s)": seconds}, **counters).to_csv(path, index=False)


def _read_csv(path, **options):
    return pd.read_csv(path, parse_dates=["ds"], **options)


# By reader: the suffix, how a table is written, and how pandas or NumPy reads it back.
FORMATS = {
    "arbin": (".csv", _write_arbin, _read_csv),
    "csv": (".csv", lambda frame, path: frame.to_csv(path, index=False), _read_csv),
    "excel": (
        ".xlsx",
        lambda frame, path: frame.to_excel(path, index=False),
        lambda path: pd.read_excel(path, engine="calamine"),
    ),
    "json": (
        ".json",
        lambda frame, path: frame.to_json(path, orient="records", date_format="iso", date_unit="s"),
        lambda path: pd.read_json(path, convert_dates=["ds"]),
    ),
    "parquet": (".parquet", lambda frame, path: frame.to_parquet(path), pd.read_parquet),
    "tsf": (".tsf", _write_tsf, _read_tsf),
    "usgs": (".rdb", _write_usgs, lambda path: _read_csv(path, sep="\t", skiprows=[0, 2])),
}
