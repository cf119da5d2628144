"""Order lines, meters and calendar steps."""

import io

import numpy as np
import pandas as pd
import pytest

import prequent
import prequent_verify
from prequent import InputError
from synthetic import run_of

pytestmark = pytest.mark.lowest

DAILY, MONTHLY = ({"frequency": each, "resample": "sum"} for each in ("D", "MS"))


def orders(start="2024-01-01", days=182, count=150, seed=0):
    """Lines at random hours, with one on the first day and one on the last."""
    random = np.random.default_rng(seed)
    hours = np.append(random.integers(0, days * 24, count), [9, days * 24 - 9])
    times = pd.Timestamp(start) + pd.to_timedelta(np.sort(hours), "h")
    return pd.DataFrame({"t": times, "y": random.integers(1, 9, len(times)).astype(float)})


def meter(start="2024-01-01", periods=240, **keys):
    return pd.DataFrame({"t": pd.date_range(start, periods=periods, freq="h", **keys), "y": 1.0})


def steps(result, series=0):
    panel = result.panel
    rows = slice(panel.starts[series], panel.ends[series])
    return pd.Series(panel.values[rows, 0], panel.times[rows]).to_dict()


@pytest.mark.parametrize(
    "frequency", ["D", "2D", "7D", "B", "W", "2W", "W-WED", "MS", "ME", "2MS", "2ME", "QS", "SMS"]
)
@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_a_step_holds_its_period_and_is_dated_as_pandas_dates_it(loaded, frequency, zone):
    frame = orders("2024-02-01", count=1500)
    expected = frame.set_index("t").y.resample(frequency).max().tz_localize(zone)
    # An hour that never happened in the zone is of the same day as the next.
    frame["t"] = frame.t.dt.tz_localize(zone, nonexistent="shift_forward")
    keys = {"frequency": frequency, "resample": "max", "duplicates": "last"}
    frame = frame.groupby("t", as_index=False).max()
    result = loaded(frame, **keys)
    assert steps(result) == expected.to_dict()
    assert steps(loaded(frame[900:], layout=result.layout, **keys)).keys() < set(expected.index)


def test_order_lines_are_zero_from_each_first_row_to_the_last_date(loaded):
    frame = pd.concat([orders().assign(s="a"), orders("2024-02-10", 30, 5).assign(s="b")])
    result = loaded(frame, series="s", **DAILY)
    sold = frame[frame.s == "b"].set_index("t").y.resample("D").sum()
    assert (
        steps(result, 1)
        == sold.reindex(pd.date_range("2024-02-10", "2024-06-30"), fill_value=0).to_dict()
    )
    assert steps(loaded(frame, series="s", independent=True, **DAILY), 1) == sold.to_dict()
    kept = steps(loaded(frame, series="s", gaps="missing", **DAILY), 1)
    assert np.isnan([*kept.values()]).sum() == (sold == 0).sum()


def test_zeros_follow_a_partial_first_month_and_stop_before_a_partial_last(loaded):
    days = ["2024-01-20", "2024-03-09", "2024-05-03", "2024-02-11", "2024-05-02"]
    frame = pd.DataFrame({"t": days, "y": 2, "s": [*"aaabc"], "size": [1, 1, 1, 2, 3]})
    result = loaded(frame, series="s", static="size", **MONTHLY)
    months = pd.date_range("2024-02-01", periods=3, freq="MS")
    assert steps(result, 0) == dict(zip(months, [0, 2, 0], strict=True))
    assert steps(result, 1) == dict(zip(months, [2, 0, 0], strict=True))
    assert result.panel.static.tolist() == [[1], [2]]
    assert "left out: 'c'" in " ".join(result.notes)


def test_start_and_end_inside_the_table_make_their_months_whole(loaded, registry):
    frame, keys = orders(count=20), {"start": "2024-02-01", "end": "2024-04-30", **MONTHLY}
    expected = frame.set_index("t").y.resample("MS").sum()[1:4].to_dict()
    assert steps(loaded(frame, **keys)) == expected
    assert steps(loaded(prequent.read(run_of(data=keys), frame, registry), **keys)) == expected


def test_a_week_is_whole_without_the_days_that_never_have_rows(loaded):
    frame = pd.DataFrame({"t": pd.bdate_range("2024-01-01", periods=30), "y": 1})
    keys = {"frequency": "W", "resample": "sum"}
    result = loaded(frame, **keys)
    assert [*steps(result).values()] == [5] * 6
    assert [*steps(loaded(frame[-10:], layout=result.layout, **keys)).values()] == [5, 5]
    assert [*steps(loaded(frame[:-1], **keys)).values()] == [5] * 5


def test_months_make_whole_years_whichever_day_they_are_dated(loaded):
    months = pd.date_range("2020-01-01", "2023-06-01", freq="MS")
    for frame in (pd.DataFrame({"t": months.repeat(each), "y": 1 / each}) for each in (1, 4)):
        assert [*steps(loaded(frame, frequency="YE", resample="sum")).values()] == [12] * 3
        assert len(steps(loaded(frame, frequency="ME", resample="sum"))) == len(months)


def test_a_meter_keeps_its_gaps_and_loses_its_unfinished_days(loaded):
    frame = meter("2024-01-01 05:00", 24 * 20)
    frame = frame[frame.t.dt.day != 7]
    result = loaded(pd.concat([frame, frame[50:53]]), **DAILY)
    assert [*steps(result)] == list(pd.date_range("2024-01-02", "2024-01-20"))
    np.testing.assert_array_equal([*steps(result).values()], [24] * 5 + [np.nan] + [24] * 13)
    assert "are low" not in " ".join(result.notes)
    assert "are low: 1, from 2024-01-03" in " ".join(
        loaded(frame.drop(range(50, 55)), **DAILY).notes
    )


def test_stamps_that_end_their_hour_fill_the_day_before(loaded):
    frame = meter("2024-03-30 01:00", 71, tz="Europe/Berlin")
    days = pd.date_range("2024-03-30", periods=3, tz="Europe/Berlin")
    assert steps(loaded(frame, stamps="end", **DAILY)) == dict(zip(days, [24, 23, 24], strict=True))


def test_rows_ahead_make_an_unfinished_month_the_first_to_forecast(loaded):
    frame = pd.DataFrame({"t": pd.date_range("2024-01-01", "2024-05-20"), "y": 1.0, "k": 1})
    frame.loc[frame.t > "2024-04-10", "y"] = np.nan
    panel = loaded(frame, known="k", **MONTHLY).panel
    np.testing.assert_array_equal(panel.values[:, 0], [31, 29, 31, np.nan, np.nan])
    np.testing.assert_array_equal(panel.known[:, 0], [31, 29, 31, 30, np.nan])


def test_a_saved_forecaster_reads_newer_rows_by_its_own_rules():
    def again(frame, newer):
        saved = prequent.fit(run_of("naive", 1, DAILY), frame).to_bytes()
        forecast = prequent.load(io.BytesIO(saved)).forecast(newer)
        return str(forecast.time[0].date()), forecast.forecast[0]

    hourly = meter("2024-08-01", 60)
    hourly = pd.concat([hourly, hourly[30:31]])
    assert again(meter(), hourly) == ("2024-08-03", 24)
    assert again(orders(), hourly) == ("2024-08-04", 12)
    assert again(orders(), hourly[hourly.t < "2024-08-03"]) == ("2024-08-03", 25)


@pytest.mark.parametrize(("frequency", "first"), [("MS", "2024-05-01"), ("ME", "2024-05-31")])
def test_the_step_that_holds_the_test_date_is_tested(frequency, first):
    run = run_of("naive", 1, {**DAILY, "frequency": frequency}, backtest={"test": "2024-05-15"})
    assert prequent.backtest(run, orders()).forecasts.time.min() == pd.Timestamp(first)


@pytest.mark.parametrize("frequency", ["D", "W", "MS"])
def test_the_audit_alters_whole_steps(frequency):
    frame = pd.concat([orders(days=1096, count=400, seed=n).assign(s=n) for n in (0, 1)])
    frame["x"] = frame.y
    honest = {"model": "ridge", "window": 3}
    run = run_of(
        horizon=1,
        data={"frequency": frequency, "resample": "sum", "series": "s", "past": "x"},
        forecasters={"honest": honest, "cheat": {**honest, "lookahead": "inputs"}},
        backtest={"test": 6},
    )
    found = prequent_verify.audit(run, frame, cuts=2)
    assert found.leaking == ["cheat"]
    assert {*found.checks.query("forecaster == 'honest'").passed} == {True}


def test_only_small_counts_with_many_absent_steps_need_the_key(loaded):
    counts = orders().set_index("t").y.resample("D").sum().reset_index()
    sparse = counts[counts.y > 0]
    with pytest.raises(InputError, match=r"data\.gaps"):
        loaded(sparse)
    assert steps(loaded(sparse, gaps="zero")) == counts.set_index("t").y.to_dict()
    for frame in (sparse.assign(y=sparse.y + 0.5), sparse.assign(y=sparse.y * 50), counts[3::1]):
        assert loaded(frame).layout.gaps == "missing"
    assert np.isnan(loaded(sparse, 0, gaps="missing").panel.values).sum() == (counts.y == 0).sum()
