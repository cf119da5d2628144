"""Real downloads, loaded from column names alone and checked against their own text."""

import csv

import numpy as np
import pandas as pd
import pytest

from prequent import Data, Registry
from synthetic import load

LOAD = "Gesamt (Netzlast) [MWh] Berechnete Auflösungen"
MARKETS = ("beijing", "chongqing", "hubei", "shanghai", "tianjin")
ISO = "%Y-%m-%d"


def loaded(path, horizon=1, **keys):
    return load(Data(path=str(path), **keys), horizon, Registry())


def readings(result, column=0):
    return pd.Series(result.panel.values[:, column], result.panel.times)


@pytest.mark.parametrize(
    ("name", "time", "style", "target", "frequency"),
    [
        ("exports/investing_eua_futures.csv", "Date", "%m/%d/%Y", "Price", "rows"),
        ("exports/netease_baosteel_2017_gbk.csv", "日期", ISO, "收盘价", "rows"),
        ("exports/smard_germany_load_daily.csv", "Datum von", "%d.%m.%Y", LOAD, "D"),
        ("exports/yfinance_tsla.csv", "Price", ISO, "Close", "rows"),
        ("exports/usgs_03401385_15min.rdb", "datetime", f"{ISO} %H:%M", "04_00300", "15min"),
        ("oxygen/baffle_creek_2013_2014.csv", "TIMESTAMP", "%d/%m/%Y %H:%M", "DO_mg", "30min"),
        ("oxygen/peconic_river_2019_2020_30min.csv", "datetime_utc", "ISO8601", "do_mgl", "30min"),
        ("stocks/baosteel_600019.csv", "date", ISO, "close", "rows"),
        ("stocks/hengrui_600276.csv", "date", ISO, "close", "rows"),
        *[(f"carbon/pilot_{market}.csv", "日期", ISO, "成交价", "rows") for market in MARKETS],
    ],
)
def test_a_text_download_gives_its_own_values(data_dir, name, time, style, target, frequency):
    result = loaded(data_dir / name, target=target)
    assert (result.layout.time, result.layout.frequency) == (time, frequency)
    lines = (data_dir / name).read_text("gbk" if "gbk" in name else "utf-8-sig").splitlines()
    separator = ";" if "smard" in name else "\t" if "usgs" in name else ","
    rows = [*csv.DictReader((each for each in lines if each[0] != "#"), delimiter=separator)]
    values = readings(result).tz_localize(None)
    for row in (rows[2], rows[100], rows[-1]):
        cell = row[target].replace(".", "").replace(",", ".") if "smard" in name else row[target]
        assert values[pd.to_datetime(row[time], format=style)] == float(cell)


def test_volumes_in_thousands_and_percentages_are_read(data_dir):
    path = data_dir / "exports/investing_eua_futures.csv"
    newest = next(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    values = loaded(path, 0, target="Vol.", past=["Change %"]).panel.values[-1]
    expected = [float(newest["Vol."].rstrip("K")) * 1000, float(newest["Change %"].rstrip("%"))]
    np.testing.assert_allclose(values, expected)


def test_a_workbook_with_dates_as_numbers_gives_its_own_values(data_dir):
    path = data_dir / "carbon/guangdong_ohlc_2013_2024.xls"
    raw = pd.read_excel(path, engine="calamine", dtype=str)[::-1]
    values = readings(loaded(path, 0, target="收盘价"))
    assert list(values.index.strftime("%Y%m%d")) == list(raw["日期"])
    np.testing.assert_array_equal(values, raw["收盘价"].astype(float))


def test_a_workbook_with_repeated_headers_gives_its_own_values(data_dir):
    path, series = data_dir / "carbon/shenzhen_ohlc_2015_2023.xlsx", "市场交易指数"
    raw = pd.read_excel(path, engine="calamine", dtype=str, header=1)
    raw = raw[raw[series] == "SZEA"].sort_values("交易日期")
    panel = loaded(path, 0, target="收盘价", series=series, duplicates="first").panel
    assert (len(panel.names), panel.names[-1]) == (12, "SZEA")
    np.testing.assert_array_equal(panel.values[panel.starts[-1] :, 0], raw["收盘价"].astype(float))


def test_drive_cycles_start_at_their_stated_charge_and_end_empty(data_dir):
    keys = {"target": "soc", "reader": "arbin", "where": {"Step_Index": [7, 8]}}
    panel = loaded(data_dir / "battery/*bjdst*", 0, frequency="rows", **keys).panel
    np.testing.assert_allclose(panel.values[panel.starts, 0], [0.8, 0.5], atol=0.015)
    np.testing.assert_allclose(panel.values[panel.ends - 1, 0], 0, atol=1e-9)
