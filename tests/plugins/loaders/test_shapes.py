"""Wide tables, several columns of names, and frames of other libraries."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import prequent
import prequent_verify
from prequent import InputError
from synthetic import run_of

pytestmark = pytest.mark.lowest

MONTHS = pd.date_range("2022-01-01", periods=24, freq="MS")


def shops():
    index = pd.MultiIndex.from_product([["north", "south"], ["tea", "007"], MONTHS])
    frame = index.to_frame(index=False, name=["store", "step", "t"])
    return frame.assign(y=np.random.default_rng(0).normal(50, 5, len(frame)))


@pytest.mark.parametrize("style", ["%Y-%m-%d", "%b %Y", "%YM%m", "Sales %b-%y", None])
def test_dates_across_read_as_the_long_table_does(loaded, style):
    long, keys = shops(), {"series": ["store", "step"], "static": "size"}
    wide = long.pivot_table("y", ["store", "step"], "t")
    wide.columns = wide.columns.strftime(style) if style else wide.columns
    wide = wide.assign(Total=1, size=2).reset_index()
    expected = loaded(long.assign(size=2), **keys).panel.digest
    for table in (wide, wide.to_csv(index=False), long.assign(size=2)):
        assert loaded(table, wide=True, **keys).panel.digest == expected


@pytest.mark.parametrize(
    ("times", "rows", "across"),
    [
        (pd.date_range("2024-01-01", periods=96, freq="30min"), {"Date": "%d.%m.%Y"}, "%H:%M"),
        (pd.date_range("2024-01-13", periods=48, freq="h"), {"Date": "%F"}, "H%H"),
        (pd.date_range("2024-01-01", "2024-03-31"), {"year": "%Y", "month": "%m"}, "d%d"),
        (MONTHS, {"Jahr": "%Y"}, "%B"),
        (MONTHS, {"YEAR": "%Y.0"}, "%b"),
    ],
)
def test_the_names_across_complete_each_row_s_stamp(loaded, times, rows, across):
    parts = {name: times.strftime(style) for name, style in {**rows, "part": across}.items()}
    wide = pd.DataFrame({**parts, "y": range(len(times))}).pivot_table("y", [*rows], "part")
    panel = loaded(wide.to_csv(), 0, wide=True, date_order="dmy").panel
    assert list(panel.times) == list(times)
    assert panel.values[:, 0].tolist() == list(range(len(times)))


def test_numbered_sensors_and_a_named_time_are_not_taken_for_wide(loaded):
    sensors = pd.DataFrame(np.arange(600.0).reshape(30, 20)).add_prefix("s")
    assert loaded(sensors, target="s3").panel.lengths[0] == 30
    years = "Year,Jan,Feb,Mar\n2020,1,2,3\n2021,4,5,6\n"
    for keys in ({"time": "Year"}, {"wide": False}):
        assert loaded(years, 0, target="Feb", **keys).panel.values[:, 0].tolist() == [2, 5]


def test_outputs_carry_the_columns_that_name_the_series():
    run = run_of("naive", data={"series": ["store", "step"]}, questions={"all": {"total": 3}})
    result, fitted = prequent.backtest(run, shops()), prequent.fit(run, shops())
    result.save(saved := io.BytesIO())
    saved.seek(0)
    fitted, result = prequent.load(io.BytesIO(fitted.to_bytes())), prequent.load_result(saved)
    live = fitted.forecast(shops()), fitted.answers(shops())
    for table in (*live, result.forecasts, result.series_scores):
        assert list(table.columns[1:4]) == ["series", "store", "step_key"]
        assert (table.series == table.store + "/" + table.step_key).all()
        assert set(table.series) == {"north/007", "north/tea", "south/007", "south/tea"}
    assert list(result.forecasts.columns[4:9]) == ["origin", "step", "time", "actual", "forecast"]


def test_parts_that_join_to_one_name_are_refused(loaded):
    with pytest.raises(InputError, match="Two series would be named 'a/b/c'"):
        loaded("t,p,q,y\n1,a/b,c,1\n1,a,b/c,1\n", series=["p", "q"])


def test_unique_id_names_the_series_beside_ds_only(loaded):
    frame = shops().query("step == 'tea'").rename(columns={"store": "unique_id"})
    result = loaded(frame.rename(columns={"t": "ds"}))
    assert result.panel.names == ("north", "south")
    assert loaded(frame[:1], layout=result.layout).panel.names == ("north",)
    assert loaded(frame[:24]).panel.names == ("y",)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_polars_and_arrow_work_wherever_pandas_does(convert):
    frame = shops()
    other = convert(frame.assign(t=frame.t.dt.date).astype({"store": "category"}))
    run = run_of({"model": "ridge", "window": 3}, 1, {"series": ["store", "step"]})
    for call in (
        lambda table: prequent.read(run, table),
        lambda table: prequent.backtest(run, table).forecasts,
        lambda table: prequent.fit(run, table).forecast(table),
        lambda table: prequent_verify.audit(run, table, cuts=1).checks,
    ):
        pd.testing.assert_frame_equal(*(call(each).astype(str) for each in (frame, other)))
    with pytest.raises(InputError, match="not LazyFrame"):
        prequent.fit(run, frame).forecast(pl.from_pandas(frame).lazy())
