"""Seeded random tables: each gives a sound panel or an input error, and nothing else."""

import datetime as dt
import random

import numpy as np
import pandas as pd
import pytest

from prequent import InputError

ODD = [
    *[
        "",
        " ",
        "NA",
        "inf",
        "1,234",
        "1.234",
        "-",
        "Total",
        "y",
        '"',
        "a\nb",
        "1e999",
        "٣",
        ".",
        "Q1",
    ],
    *["01/02/2024", "2024-02-30", "9999-12-31", "0001-01-01", "12:30", "2024-01-01T00:00+05:30"],
    *[None, np.nan, np.inf, 0, -1, 1e-300, 1e19, 10**400, 20240101, True, [1], pd.NaT, b"\xff"],
    *[dt.date(2024, 1, 1), dt.time(1), pd.Timestamp("2204-01-01", tz="UTC"), pd.Timedelta(days=1)],
]
OPTIONS = {
    "frequency": [
        "rows",
        "h",
        "D",
        "B",
        "W",
        "MS",
        "QE",
        "SMS",
        "BME",
        "3D",
        "2",
        "0",
        "-1h",
        "1ns",
        "x",
    ],
    "duplicates": ["mean", "last", "sum"],
    "gaps": ["zero", "missing"],
    "stamps": ["end"],
    "missing": [[0, "Total"]],
    "timezone": ["America/Sao_Paulo", "+01:00"],
    "start": ["2024", 3, "2024-01-01 00:00+01:00", "soon"],
    "end": ["2024-06", 1e30],
    "calendar": [["hour", "weekday", "month"]],
    "where": [{"s": ["a", 1]}, {"x": None}],
    "series": ["s", ["s"]],
    "time": ["t"],
}


def random_case(rng):
    size = rng.choice([1, 2, 3, 8, 30])
    step, zone = (
        rng.choice(["s", "h", "D", "B", "W", "ME", "YS"]),
        rng.choice([None, "Europe/Rome"]),
    )
    dates = pd.date_range("2024-03-29", periods=3 * size, freq=step, tz=zone)
    times = rng.choice(
        [dates, dates.astype(str), dates.strftime("%d/%m/%y"), np.arange(3 * size) / 3]
    )
    rows = rng.choice([range(size), rng.choices(range(3 * size), k=size)])
    columns = {"t": [times[row] for row in rows], "s": rng.choices("aab", k=size)}
    columns |= {name: [rng.random() for _ in rows] for name in "yx"}
    for _ in range(rng.choice([0, 0, 1, 4])):
        columns[rng.choice("ttsyx")][rng.randrange(size)] = rng.choice(ODD)
    frame = pd.DataFrame({name: pd.Series(cells, dtype=object) for name, cells in columns.items()})
    keys = {key: rng.choice(values) for key, values in OPTIONS.items() if rng.random() < 0.15}
    if keys.get("frequency", "rows") != "rows" and rng.random() < 0.5:
        keys["resample"] = "sum"
    keys[rng.choice(["past", "known", "known", "static"] if size < 3 else ["past", "known"])] = [
        "x"
    ]
    return frame.to_csv(index=False) if rng.random() < 0.4 else frame, keys


@pytest.mark.parametrize("seed", range(4))
def test_any_table_gives_a_sound_panel_or_an_input_error(loaded, seed):
    rng, results = random.Random(seed), 0
    for _ in range(100):
        (table, keys), horizon = random_case(rng), rng.choice([0, 3])
        try:
            result = loaded(table, horizon, **keys)
            again = loaded(table, horizon, result.layout, **keys)
        except InputError:
            continue
        panel, results = result.panel, results + 1
        assert again.panel.digest == panel.digest
        assert len(panel.times) == len(panel.values) == (panel.lengths + horizon).sum()
        assert not np.isinf(panel.values).any()
        for times in np.split(panel.instants, panel.starts[1:]):
            assert (np.diff(times) > 0).all()
    assert results > 20
