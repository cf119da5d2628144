import numpy as np
import pandas as pd
import pytest

from prequent import Data, InputError, Loader, Request, backtest
from synthetic import run_of

pytestmark = pytest.mark.lowest


def table(times, **columns):
    return pd.DataFrame({"t": times, "y": np.arange(len(times), dtype=float), **columns})


def hours(count, start="2024-01-01", **keys):
    return pd.date_range(start, periods=count, freq="h", **keys)


@pytest.mark.parametrize(
    ("frequency", "periods"),
    [
        *[("30min", (48, 336)), ("h", (24, 168)), ("D", (7,)), ("W-WED", (52,)), ("28D", (13,))],
        *[("MS", (12,)), ("ME", (12,)), ("QS", (4,)), ("QE-NOV", (4,)), ("YS", ()), ("YE", ())],
    ],
)
@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_a_regular_clock_goes_on_as_pandas_does(loaded, frequency, periods, zone):
    times = pd.date_range("2019-01-01", periods=22, freq=frequency, tz=zone)
    result = loaded(table(times[:20].delete(7)))
    assert list(result.panel.times) == list(times)
    assert result.panel.periods == periods
    assert np.flatnonzero(np.isnan(result.panel.values)).tolist() == [7, 20, 21]
    stated = loaded(table(times[:20].delete(7)), frequency=result.layout.frequency)
    assert stated.panel.digest == result.panel.digest
    assert list(loaded(table(times[19:20]), layout=result.layout).panel.times) == list(times[19:])


@pytest.mark.parametrize(
    ("times", "future"),
    [
        ([2017, 2018, 2019], [2020, 2021]),
        ([0.1, 0.2, 0.3], [0.4, 0.5]),
        ([201911, 201912, 202001], ["2020-02-01", "2020-03-01"]),
        (["2019Q2", "2019Q3", "2019Q4"], ["2020-01-01", "2020-04-01"]),
        (["2019-01-15", "2019-02-15", "2019-03-15"], ["2019-04-15", "2019-05-15"]),
        (["2020-01-31", "2020-02-28", "2020-03-31", "2020-05-29"], ["2020-06-30", "2020-07-31"]),
    ],
)
def test_years_months_and_quarters_get_their_future_stamps(loaded, times, future):
    expected = [pd.Timestamp(each) if isinstance(each, str) else each for each in future]
    assert list(loaded(table(times)).panel.times[-2:]) == expected


def test_trading_days_are_a_step_a_row_and_the_future_skips_the_weekend(loaded):
    days = pd.bdate_range("2024-01-01", "2024-01-25").delete(10)
    result = loaded(table(days))
    assert result.layout.frequency == "rows"
    assert list(result.panel.times) == [*days, *pd.to_datetime(["2024-01-26", "2024-01-29"])]
    assert result.panel.periods == ()


def test_jittery_numeric_time_is_a_step_a_row(loaded):
    result = loaded(table([0.0, 1.02, 1.99, 3.01, 9.4]))
    assert (result.layout.frequency, result.panel.lengths[0]) == ("rows", 5)


@pytest.mark.parametrize("start", ["2024-03-30 20:00", "2024-10-26 20:00"])
@pytest.mark.parametrize("newest_first", [False, True])
def test_stamps_across_a_clock_change_are_ordered_by_instant(loaded, start, newest_first):
    times = hours(14, start, tz="Europe/Berlin")
    order = slice(None, None, -1 if newest_first else 1)
    offsets = loaded(table(times[:12].astype(str))[order], calendar=["hour"]).panel
    local = table(times[:12].tz_localize(None))[order]
    assert loaded(local, timezone="Europe/Berlin", calendar=["hour"]).panel.digest == offsets.digest
    assert list(offsets.times.astype(str)) == list(times.astype(str))
    np.testing.assert_array_equal(offsets.values[:12, 0], range(12))
    np.testing.assert_allclose(offsets.calendar[:, 0], np.sin(2 * np.pi * times.hour / 24))


def test_a_local_time_that_never_happened_is_refused(loaded):
    with pytest.raises(InputError, match="never happened in Europe/Berlin"):
        loaded(table(hours(5, "2024-03-31")), timezone="Europe/Berlin")


def test_stamps_off_the_grid_keep_their_step_and_are_never_dated_earlier(loaded):
    times = hours(50) + pd.to_timedelta(np.random.default_rng(0).integers(-90, 90, 50), "s")
    result = loaded(table(times))
    assert result.layout.frequency == "h"
    np.testing.assert_array_equal(result.panel.values[:50, 0], range(50))
    assert (result.panel.times[:50] >= times).all()
    assert list(result.panel.times[50:]) == list(hours(52)[50:])


def test_a_spacing_that_changes_is_named_and_resample_labels_on_the_right(loaded):
    frame = table(hours(30).append(pd.date_range("2024-01-02 06:00", periods=60, freq="15min")))
    with pytest.raises(InputError, match=r"15 minutes elsewhere, but one hour .*frequency` to h"):
        loaded(frame)
    panel = loaded(frame, frequency="h", resample="mean").panel
    expected = frame.set_index("t").y.resample("h", closed="right", label="right").mean()
    assert list(panel.times[:-2]) == list(expected.index)
    np.testing.assert_array_equal(panel.values[:-2, 0], expected)


@pytest.mark.parametrize("frequency", ["W-SUN", "ME", "QE"])
def test_days_summed_to_longer_steps_equal_pandas_but_for_the_partial_ones(loaded, frequency):
    frame = table(pd.date_range("2024-01-03", periods=300))
    result = loaded(frame, 0, frequency=frequency, resample="sum")
    expected = frame.set_index("t").y.resample(frequency).sum()[1:-1]
    assert list(result.panel.times) == list(expected.index)
    np.testing.assert_array_equal(result.panel.values[:, 0], expected)
    assert any("only in part" in note for note in result.notes)


def test_a_frequency_that_would_drop_readings_is_refused(loaded):
    with pytest.raises(InputError, match=r"data\.resample"):
        loaded(table(hours(100)), frequency="D")


def test_a_year_typed_as_2204_is_refused_with_its_row(loaded):
    frame = table(pd.date_range("2024-01-01", periods=50, freq="min").astype(str))
    frame.loc[20, "t"] = "2204-01-01 00:20:00"
    with pytest.raises(InputError, match=r"table\.csv, row 22: '2204-01-01 00:20:00'"):
        loaded(frame.to_csv(index=False))


def test_a_grid_past_the_limit_is_refused(loaded):
    seconds = pd.date_range("2024-01-01", periods=50, freq="s")
    with pytest.raises(InputError, match="limit is 50,000,000"):
        loaded(table(seconds.append(seconds + pd.Timedelta(days=9000))))


@pytest.mark.parametrize(("fitted", "newer"), [("h", "D"), ("h", "15min"), ("B", "h"), ("B", "W")])
def test_newer_data_at_another_spacing_is_refused(loaded, fitted, newer):
    layout = loaded(table(pd.date_range("2024-01-01", periods=30, freq=fitted))).layout
    with pytest.raises(InputError, match="fitted on steps of"):
        loaded(table(pd.date_range("2024-03-01", periods=9, freq=newer)), layout=layout)


def test_start_and_end_are_inclusive_and_a_date_is_its_whole_day(loaded):
    panel = loaded(table(hours(96)), 0, start="2024-01-02", end="2024-01-03").panel
    assert list(panel.times) == list(hours(48, "2024-01-02"))


def test_a_date_becomes_an_instant_in_the_zone_of_the_data(loaded, registry):
    result = loaded(table(hours(48, tz="Asia/Tokyo")))
    request = Request(Data(target="y"), 2, registry, layout=result.layout)
    assert (
        registry.build(Loader, "table").instant("2024-01-02", request) == result.panel.instants[24]
    )
    with pytest.raises(InputError, match=r"backtest\.test: .* numbers"):
        backtest(run_of(backtest={"test": "2024-01-02"}), table([1, 2, 3]))


def test_months_followed_by_days_are_named_as_a_change_of_spacing(loaded):
    months = pd.date_range("2018-01-01", periods=24, freq="MS")
    with pytest.raises(InputError, match="one day elsewhere, but one month from 2018-01-01"):
        loaded(table(months.append(pd.date_range("2020-01-01", periods=100))))


@pytest.mark.parametrize(
    ("frequency", "words"),
    [
        *[("W-SAT", "one week"), ("2W-SUN", "2 weeks"), ("MS", "one month"), ("h", "one hour")],
        *[("30min", "30 minutes"), ("QE-DEC", "one quarter"), ("YS-JAN", "one year")],
        *[("D", "one day"), ("250ms", "250 milliseconds")],
    ],
)
def test_the_clock_is_named_in_words(loaded, frequency, words):
    notes = loaded(table(pd.date_range("2019-01-01", periods=20, freq=frequency))).notes
    assert f"The clock has steps of {words} ({frequency})." in notes


@pytest.mark.parametrize(
    ("zone", "fitted", "newer"),
    [
        ("Europe/Berlin", "2024-01-01", "2024-06-01"),
        ("Europe/Berlin", "2024-01-01", "2024-03-20"),
        ("America/New_York", "2024-06-01", "2024-12-01"),
        ("Europe/London", "2024-01-01", "2024-03-20"),
    ],
)
def test_newer_stamps_keep_their_day_after_the_clocks_change(loaded, zone, fitted, newer):
    old, new = (pd.date_range(start, periods=22, tz=zone).astype(str) for start in (fitted, newer))
    panel = loaded(table(new[:20]), layout=loaded(table(old)).layout).panel
    assert list(panel.times.astype(str)) == list(new)


def test_newer_stamps_in_utc_are_converted_to_the_saved_offset(loaded):
    times = hours(20, tz="Europe/Berlin")
    layout = loaded(table(times.astype(str))).layout
    result = loaded(table(times.tz_convert("UTC").astype(str)), 0, layout)
    assert list(result.panel.times.astype(str)) == list(times.astype(str))
    assert "converted to UTC+01:00" in " ".join(result.notes)


def test_years_are_numbers_on_one_clock_until_a_frequency_dates_them(loaded):
    frame = table([*range(2000, 2010), *range(2000, 2020)], s=["a"] * 10 + ["b"] * 20)
    numbered = loaded(frame, series="s").panel
    assert (numbered.dated, numbered.independent) == (False, False)
    assert loaded(frame, series="s", frequency="YS").panel.dated


def test_rows_after_the_last_reading_are_named(loaded):
    frame = table(pd.date_range("2024-01-01", periods=10), k=1)
    frame.loc[7:, "y"] = np.nan
    assert "left out: 3. The forecast starts after 2024-01-07." in loaded(frame).notes[-1]
    assert "left out" not in " ".join(loaded(frame, known=["k"]).notes)


def test_resampling_says_which_rows_a_step_holds(loaded):
    frame = table(pd.date_range("2024-01-01", "2024-03-31"))
    starts, ends = (
        " ".join(loaded(frame, frequency=f, resample="sum").notes) for f in ("MS", "ME")
    )
    assert "2024-01-01 holds 2024-01-01 to 2024-01-31" in starts
    assert "2024-01-31 holds 2024-01-01 to 2024-01-31" in ends


def test_blanks_in_a_known_column_are_counted(loaded):
    frame = table(hours(4), promo=[1, np.nan, np.nan, 1], price=2.0)
    notes = " ".join(loaded(frame, known=["promo", "price"]).notes)
    assert "'promo' is blank beside 2 readings" in notes
    assert "price" not in notes


@pytest.mark.parametrize("frequency", ["BME", "BMS", "BQE", "SMS", "SME", "SMS-16"])
@pytest.mark.parametrize("stated", [False, True])
def test_business_and_half_months_go_on_as_pandas_does(loaded, frequency, stated):
    times = pd.date_range("2021-01-01", periods=36, freq=frequency)
    result = loaded(table(times[:24]), 12, frequency=frequency if stated else None)
    assert list(result.panel.times) == list(times)
    assert list(loaded(table(times[23:24]), 12, result.layout).panel.times) == list(times[23:])


def test_any_two_days_of_the_month_are_a_clock_and_a_fortnight_is_not(loaded):
    days = [f"2024-{month:02}-{day:02}" for month in range(1, 8) for day in (5, 20)]
    assert list(loaded(table(days[:-2])).panel.times) == list(pd.to_datetime(days))
    for count in (5, 6, 30):
        fortnights = pd.date_range("2024-02-01", periods=count, freq="14D")
        assert loaded(table(fortnights)).layout.frequency == "2W-THU"


@pytest.mark.parametrize(("stated", "kept"), [("MS", "ME"), ("W-SUN", "W-WED"), ("QE", "QS-JAN")])
def test_a_frequency_that_the_stamps_contradict_is_named(loaded, stated, kept):
    times = pd.date_range("2020-01-01", periods=14, freq=kept)
    result = loaded(table(times[:12]), frequency=stated)
    assert list(result.panel.times) == list(times)
    assert f"is {stated}, but the stamps keep to {kept}" in " ".join(result.notes)
    assert "keep to" not in " ".join(loaded(table(times), frequency=kept).notes)


def test_a_series_that_ended_early_is_forecast_from_its_end_and_named(loaded):
    days = pd.date_range("2024-01-01", periods=30)
    frame = pd.concat([table(days[:n], s=s) for s, n in (("old", 10), ("late", 29), ("new", 30))])
    result = loaded(frame, series="s")
    assert result.panel.times[result.panel.ends[2]] == days[10]
    assert "forecast from there: 'old'." in " ".join(result.notes)
    assert "'old'" not in " ".join(loaded(frame, series="s", independent=True).notes)


@pytest.mark.parametrize("start", ["2024-03-09 20:00", "2024-11-02 20:00"])
@pytest.mark.parametrize("step", ["1h", "15min"])
def test_stamps_that_end_their_interval_cross_a_clock_change(loaded, start, step):
    starts = pd.date_range(start, periods=40, freq=step, tz="America/New_York")
    ends = starts + pd.Timedelta(step)
    for walls in (starts.tz_localize(None) + pd.Timedelta(step), ends.tz_localize(None)):
        panel = loaded(table(walls), 0, timezone="America/New_York", stamps="end").panel
        assert list(panel.times) == list(ends)
        np.testing.assert_array_equal(panel.values[:, 0], range(40))


def test_a_midnight_that_ends_its_interval_is_of_the_day_before(loaded):
    keys = {"start": "2024-01-02", "end": "2024-01-02", "calendar": "weekday"}
    panel = loaded(table(hours(96)), 0, stamps="end", **keys).panel
    assert list(panel.times) == list(hours(24, "2024-01-02 01:00"))
    assert panel.calendar[:, 1].all()
