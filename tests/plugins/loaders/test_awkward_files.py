"""Small made-up files, each in the form of a real download."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import prequent
from prequent import InputError

pytestmark = pytest.mark.lowest

FOLDER = Path(__file__).parent / "awkward"
NEW_YORK = {"timezone": "America/New_York"}


def summed(frequency):
    return {"frequency": frequency, "resample": "sum"}


@pytest.fixture
def opened(loaded):
    return lambda name, target, **keys: loaded(None, 3, path=FOLDER / name, target=target, **keys)


def readings(panel):
    return panel.values[: panel.lengths[0], 0]


@pytest.mark.parametrize(
    ("name", "target", "keys", "steps", "future"),
    [
        ("sentinel_999.csv", "TMK", {"missing": -999}, 29, ["2024-03-30", "2024-03-31"]),
        ("orders_absent_days.csv", "units", summed("D"), 91, ["2024-04-01", "2024-04-02"]),
        ("orders_same_stamp.csv", "units", summed("W"), 12, ["2024-03-31", "2024-04-07"]),
        ("orders_timed.csv", "units", summed("D"), 19, ["2024-01-20", "2024-01-21"]),
        ("partial_last_month.csv", "units", summed("ME"), 8, ["2023-09-30", "2023-10-31"]),
        ("yyyymmddhh_sorted_by_value.csv", "Sessions", {}, 36, ["2024-04-07 12:00"]),
        ("yyyymmddhh_date.csv", "temp", {}, 36, ["2024-04-07 12:00", "2024-04-07 13:00"]),
        ("interval_stamps.csv", "Price", {}, 36, ["2024-01-14 12:00", "2024-01-14 13:00"]),
        ("two_tables.csv", "ret", {}, 24, ["2024-01-01", "2024-02-01"]),
        ("yyyyww.csv", "sales", {}, 36, ["2024-04-15", "2024-04-22"]),
        ("fiscal_short.csv", "spend", {}, 12, ["2012-01-01", "2013-01-01"]),
        ("opening_hours.csv", "visitors", {}, 36, ["2024-01-07 09:00", "2024-01-07 10:00"]),
        ("mon_sat.csv", "sales", {}, 36, ["2024-02-12", "2024-02-13"]),
        ("blank_weekends.csv", "price", {}, 28, ["2024-02-08", "2024-02-09", "2024-02-12"]),
        ("semi_month.csv", "pay", {}, 36, ["2024-07-01", "2024-07-15"]),
        ("random_day_month.csv", "v", {}, 36, ["2024-01-15", "2024-02-15"]),
        ("months_across.csv", "y", {"wide": True}, 144, ["2024-01-01", "2024-02-01"]),
        ("records.json", "value", {}, 30, ["2024-01-31"]),
        ("one_csv.zip", "value", {}, 30, ["2024-01-31"]),
        ("spaces.txt", "tmax", {}, 30, ["2023-07-01", "2023-08-01"]),
        ("series.tsf", "y", {}, 30, ["2024-01-31"]),
        ("no_header.csv", "column 5", {}, 30, ["2024-01-02 06:00Z"]),
        ("dotted_time.csv", "co", {}, 36, ["2024-03-14 12:00", "2024-03-14 13:00"]),
        ("mmwr53.csv", "cases", {}, 33, ["2015-03-08", "2015-03-15"]),
        ("ons_mixed.csv", "ZZ01", {}, 24, ["2024-01-01", "2024-02-01"]),
        ("ons_mixed.csv", "ZZ01", {"frequency": "QS"}, 8, ["2024-01-01", "2024-04-01"]),
        ("ons_mixed.csv", "ZZ01", {"frequency": "YS"}, 2, ["2024-01-01", "2025-01-01"]),
        ("hour_ending_dst.csv", "MW", {**NEW_YORK, "stamps": "end"}, 35, ["2024-03-11 02:00Z"]),
    ],
)
def test_a_file_gets_its_clock_and_keeps_it_as_newer_data(
    opened, name, target, keys, steps, future
):
    result = opened(name, target, **keys)
    panel = result.panel
    assert panel.lengths[0] == steps
    assert list(panel.times[steps:][: len(future)]) == list(map(pd.Timestamp, future))
    assert np.isnan(readings(panel)).sum() == (2 if "missing" in keys else 0)
    layout = prequent.Layout.model_validate_json(result.layout.model_dump_json())
    assert opened(name, target, layout=layout, **keys).panel.digest == panel.digest
    stated = {"time": layout.time, "frequency": layout.frequency}
    assert opened(name, target, **keys | stated).panel.digest == panel.digest


@pytest.mark.parametrize(
    ("name", "target", "keys", "words"),
    [
        ("sentinel_999.csv", "TMK", {}, "row 10: '-999'.*`data.missing`"),
        ("orders_absent_days.csv", "units", {}, "`data.gaps`"),
        ("wide_years.csv", "2023", {}, "`data.wide`"),
        ("wide_m4.csv", "V5", {}, "`data.wide`"),
        ("wide_m4.csv", "y", {}, "`data.wide`"),
        ("months_across.csv", "Jan", {}, "`data.wide`"),
        ("store_item.csv", "units", {}, "`data.series` to 'store', 'item'"),
        ("hour_ending_dst.csv", "MW", NEW_YORK, "end their hour, set `data.stamps`"),
        ("no_header.csv", "close", {}, "'column 2'"),
    ],
)
def test_a_file_is_refused_naming_the_key_that_reads_it(opened, name, target, keys, words):
    with pytest.raises(InputError, match=words):
        opened(name, target, **keys)


@pytest.mark.parametrize(
    ("name", "target", "keys", "first", "last"),
    [
        ("orders_absent_days.csv", "units", summed("D"), [6, 0, 4, 0, 0, 4], 5),
        ("orders_same_stamp.csv", "units", summed("W"), [3] * 12, 3),
        ("orders_timed.csv", "units", summed("D"), [20, 40], 380),
        ("partial_last_month.csv", "units", summed("ME"), [350, 280], 280),
        ("two_tables.csv", "ret", {}, [2.5, -1.1], 3),
        ("percent_mixed.xlsx", "change", {}, [2] * 30, 2),
        ("less_than_one.csv", "kites: (Worldwide)", {}, [3, 4, 0.5, 0.5], 32),
        ("wide_years.csv", "y", {"wide": True}, [2993, 3003], 3223),
        ("wide_m4.csv", "y", {"wide": True}, [49.7, 54.7], None),
        ("months_across.csv", "y", {"wide": True}, [97.8, 100.7], 158),
        ("no_header.csv", "column 5", {}, [101.3, 100.1], 97.1),
        ("spaces.txt", "tmax", {}, [15.1, 16.3], 16.9),
        ("series.tsf", "y", {}, [9.9, 9.3], 9.6),
        ("records.json", "value", {}, [54.5, 47.3], 50.3),
        ("dotted_time.csv", "co", {}, [3.4, 2.7], 3),
    ],
)
def test_a_file_gives_its_own_values(opened, name, target, keys, first, last):
    values = readings(opened(name, target, **keys).panel)
    assert values[: len(first)].tolist() == first
    assert last is None or values[-1] == last


@pytest.mark.parametrize("mark", ["fred_dot", "question_mark", "two_dots"])
def test_punctuation_alone_is_a_gap(opened, mark):
    cells = pd.read_csv(FOLDER / f"missing_{mark}.csv")["value"]
    values = readings(opened(f"missing_{mark}.csv", "value").panel)
    np.testing.assert_array_equal(values, pd.to_numeric(cells, errors="coerce"))
    assert np.isnan(values).sum() == 2


@pytest.mark.parametrize(
    ("name", "target", "keys", "names"),
    [
        ("nbsp_name.csv", "sales", {"series": "shop"}, ("North Gate",)),
        ("store_item.csv", "units", {"series": ["store", "item"]}, ("A/x", "A/y", "B/x", "B/y")),
        ("wide_m4.csv", "y", {"wide": True}, ("H1", "H2", "H3")),
        ("series.tsf", "y", {}, ("T1", "T2")),
    ],
)
def test_a_file_gives_its_series(opened, name, target, keys, names):
    assert opened(name, target, **keys).panel.names == names


def test_the_cycles_and_notes_say_how_a_file_was_read(opened):
    assert opened("mon_sat.csv", "sales").panel.periods == (6,)
    assert opened("random_day_month.csv", "v").panel.periods == (12,)
    assert "half its limit: 2" in " ".join(opened("less_than_one.csv", "kites: (Worldwide)").notes)
    lines = opened("orders_same_stamp.csv", "units", **summed("W"))
    assert "exactly are all counted: 24" in " ".join(lines.notes)


@pytest.mark.parametrize(
    ("name", "target", "horizon", "low", "high"),
    [("falling_counts.csv", "units", 7, 0, 10), ("spike_last.csv", "y", 6, 5, 60)],
)
@pytest.mark.parametrize("model", ["ridge", "theta"])
def test_forecasts_stay_among_possible_values(name, target, horizon, low, high, model):
    data = {"path": FOLDER / name, "target": target}
    run = prequent.Run(data=data, horizon=horizon, forecasters={"f": model})
    assert prequent.fit(run).forecast()["forecast"].between(low, high).all()


def test_a_name_that_the_terminal_cannot_show_is_escaped(tmp_path):
    data = f"{{path: '{FOLDER / 'accent_name.csv'}', target: sales, series: shop}}"
    (tmp_path / "run.yaml").write_text(f"data: {data}\nhorizon: 3\nforecasters: {{}}\n")
    done = subprocess.run(
        [sys.executable, "-c", "from prequent_cli.main import main; main()", "run", "run.yaml"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    assert r"\u5317\u5e97" in done.stdout.decode("cp1252")
