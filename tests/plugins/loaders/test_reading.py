import numpy as np
import pandas as pd
import pytest

from prequent import InputError

pytestmark = pytest.mark.lowest


def file(times, values):
    return "date;y\n" + "".join(f"{t};{y}\n" for t, y in zip(times, values, strict=True))


def numbers(*cells):
    return file(pd.date_range("2024-01-01", periods=len(cells)).date, cells)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.135.124,50", "7,5"], [1135124.5, 7.5]),
        (["1,234.5", "2,000"], [1234.5, 2000]),
        (["1,234", "987"], [1234, 987]),
        (["1 234,5", "1'000"], [1234.5, 1000]),
        (["19.35K", "1.2M"], [19350, 1.2e6]),
        (["-0.7%", "+2%"], [-0.7, 2]),
        (["$5.10", "(3.20)", "\u22124", "1e-3"], [5.1, -3.2, -4, 0.001]),
        (["Yes", "no", "TRUE"], [1, 0, 1]),
        (["1", "", "NA", "n/a", "NaN", "null", "None", "-", "--"], [1] + [np.nan] * 8),
    ],
)
def test_numbers_as_people_write_them_are_read(loaded, cells, expected):
    np.testing.assert_array_equal(loaded(numbers(*cells), 0).panel.values[:, 0], expected)


@pytest.mark.parametrize("word", ["inf", "broken", "1.2.3", "10\u00b2"])
@pytest.mark.parametrize("length", [3, 3000])
def test_a_word_among_numbers_is_refused_with_its_row(loaded, word, length):
    with pytest.raises(InputError, match=f"data.target: table.csv, row 3: '{word}'"):
        loaded(numbers("1.5", word, *["2.5"] * length))


def test_an_ambiguous_number_is_refused_until_the_mark_is_given(loaded):
    text = numbers("1,234", "2,345")
    with pytest.raises(InputError, match=r"1234 or 1\.234.*data\.decimal"):
        loaded(text)
    assert loaded(text, decimal=",").panel.values[0, 0] == 1.234
    assert loaded(text, decimal=".").panel.values[0, 0] == 1234


@pytest.mark.parametrize(
    "style",
    ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y%m%d", "%d-%b-%y", "%A, %B %d, %Y", "%Y年%m月%d日"],
)
def test_dates_in_any_usual_style_are_read(loaded, style):
    days = pd.date_range("2024-01-25", periods=12)
    assert list(loaded(file(days.strftime(style), range(12)), 0).panel.times) == list(days)


@pytest.mark.parametrize(
    "text",
    [
        "when,y\n1/13/2024 11:00 AM,1\n1/13/2024 12:00 PM,2\n",
        "Date,Time,y\n2024-01-13,11:00,1\n2024-01-13,12:00,2\n",
        "Date,Time,y\n2024-01-13,11.00,1\n2024-01-13,12.00,2\n",
        "Date,Interval,y\n2024-01-13,11:00 - 12:00,1\n2024-01-13,12:00 - 13:00,2\n",
        "time,y\n45304.458333333,1\n45304.5,2\n",
    ],
)
def test_times_of_day_in_any_usual_style_are_read(loaded, text):
    expected = ["2024-01-13 11:00:00", "2024-01-13 12:00:00"]
    assert list(loaded(text, 0).panel.times.astype(str)) == expected


def test_ambiguous_dates_are_refused_until_the_order_is_given(loaded):
    text = file(["01/02/2024", "01/03/2024", "01/04/2024"], range(3))
    with pytest.raises(InputError, match=r"row 2: '01/02/2024'.*data\.date_order"):
        loaded(text)
    assert loaded(text, date_order="dmy").layout.frequency == "MS"
    assert loaded(text, date_order="mdy").layout.frequency == "D"


def test_ambiguous_dates_are_read_in_the_only_order_that_is_regular(loaded):
    months = pd.date_range("2022-01-01", periods=24, freq="MS")
    assert list(loaded(file(months.strftime("%d/%m/%Y"), range(24)), 0).panel.times) == list(months)


def test_newer_data_uses_the_saved_style_unless_it_shows_another(loaded):
    layout = loaded(file(["30/01/2024", "31/01/2024"], ["1,5", "2,5"])).layout
    for text in ("date;y\n01/02/2024;1,234\n", "y,DATE\n1.234,2024-02-01\n"):
        panel = loaded(text, layout=layout).panel
        assert (panel.times[0], panel.values[0, 0]) == (pd.Timestamp("2024-02-01"), 1.234)


def test_titles_totals_and_repeated_headers_are_left_out_and_counted(loaded):
    text = (
        "Y\n\nDate, Y \n2024-01-01,1\n\nDate, Y \n2024-01-02,2\nTotal,3\nSource: us, 2024, ours\n"
    )
    result = loaded(text, 0)
    assert result.panel.values[:, 0].tolist() == [1, 2]
    assert any("left out: 4" in note for note in result.notes)


@pytest.mark.parametrize("stamp", ["2024-13-03", "3rd of Mrach 2024"])
def test_a_mistyped_last_date_is_not_taken_for_a_footer(loaded, stamp):
    with pytest.raises(InputError, match=f"row 4: '{stamp}'"):
        loaded(file(["2024-01-01", "2024-01-02", stamp], range(3)))


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "empty"), ("date,y\n", "no rows"), ("date,yy\n2024-01-01,1\n", "'yy'.*separator")],
)
def test_a_file_without_the_data_is_refused(loaded, text, message):
    with pytest.raises(InputError, match=message):
        loaded(text)


def test_a_table_without_times_is_taken_in_order(loaded):
    result = loaded("name,y\nb,3\na,1\n,\nc,2\nTotal,6\n", 1)
    np.testing.assert_array_equal(result.panel.values[:, 0], [3, 1, 2, np.nan])
    assert result.layout.time is None
    assert "No time column" in result.notes[0]


@pytest.mark.parametrize("style", ["%b-%y", "%m/%d/%y"])
@pytest.mark.parametrize("start", ["1925", "1945", "1955", "1965", "1995"])
def test_two_digit_years_stay_in_order(loaded, style, start):
    months = pd.date_range(start, periods=360, freq="MS")
    panel = loaded(file(months.strftime(style), range(360)), 0, date_order="mdy").panel
    assert list(panel.times) == list(months)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("year,quarter,y\n2023,4,1\n2024,1,2\n", ["2023-10-01", "2024-01-01"]),
        ("Year,Quarter,y\n2023,Q4,1\n2024,Q1,2\n", ["2023-10-01", "2024-01-01"]),
        ("year,week,y\n2023,52,1\n2024,1,2\n", ["2023-12-25", "2024-01-01"]),
        ("date,hour,y\n2024-01-13,23,1\n2024-01-13,24,2\n", ["2024-01-13 23:00", "2024-01-14"]),
        ("year,month,day,hour,minute,y\n2024,1,13,9,5,1\n", ["2024-01-13 09:05"]),
        ("time,hour,y\n2024-01-13 09:30,9,1\n", ["2024-01-13 09:30"]),
    ],
)
def test_a_time_spread_over_columns_is_joined(loaded, text, expected):
    assert list(loaded(text, 0).panel.times) == list(map(pd.Timestamp, expected))


def test_an_hour_beside_numeric_time_is_not_joined(loaded):
    assert list(loaded("t,hour,y\n1,23,1\n2,0,2\n", 0).panel.times) == [1, 2]


@pytest.mark.parametrize(
    "style",
    [
        *("%Y%m%d%H", "%d/%m/%Y %H.%M.%S", "%Y-%m-%d %H:%M to %Y-%m-%d %H:59"),
        *("%Y-%m-%dT%H:%M/%Y-%m-%dT%H:59", "%Y-%m-%d %H:%M-%H:59", "%d.%m.%Y %H:%M - %H:59"),
    ],
)
def test_hours_and_intervals_are_read_by_their_start(loaded, style):
    hours = pd.date_range("2024-01-13 20:00", periods=9, freq="h")
    stamps = hours.strftime(style)
    assert list(loaded(file(stamps, range(9)), 0).panel.times) == list(hours)


@pytest.mark.parametrize(
    ("name", "style"),
    [("date", "%y%m%d"), ("period", "%d%m%y"), ("Day of sale", "D%j/%Y"), ("x", "%d|%m|%Y %H:%M")],
)
def test_stamps_that_cannot_be_read_are_refused_until_time_format_is_given(loaded, name, style):
    days = pd.date_range("2024-01-25", periods=12)
    text = file(days.strftime(style)[::-1], range(12)).replace("date", name).replace("|", "_")
    if name != "x":
        with pytest.raises(InputError, match=r"data\.time_format"):
            loaded(text)
    result = loaded(text, 0, time_format=style.replace("|", "_"))
    assert list(result.panel.times) == list(days)
    newer = loaded(f"{name},y\n2024-02-06,1\n", 0, result.layout, time_format=style)
    assert list(newer.panel.times) == [pd.Timestamp("2024-02-06")]
    with pytest.raises(InputError, match=r"data\.time_format"):
        loaded(text, time_format="%b %Y")


def test_durations_and_names_with_digits_are_not_taken_for_a_time(loaded):
    frame = pd.DataFrame({"wait time": np.arange(9) + 100.25, "hours": range(9), "y": range(9)})
    assert loaded(frame.assign(run=[f"run-{n}" for n in range(9)])).layout.time is None


@pytest.mark.parametrize(
    ("stamps", "newer", "expected"),
    [
        (["202351", "202352", "202401"], "202402", "2024-01-08"),
        (["2009/10", "2010/11", "2011/12"], "2011-12", "2011-01-01"),
        (["2014-W52", "2014-W53", "2015-W01"], "2015-W02", "2015-01-11"),
        (["2011-10", "2011-11", "2011-12"], "2011-12", "2011-12-01"),
    ],
)
def test_one_newer_stamp_names_the_period_that_training_showed(loaded, stamps, newer, expected):
    layout = loaded(file(stamps, range(3))).layout
    assert loaded(file([newer], [1]), layout=layout).panel.times[0] == pd.Timestamp(expected)


@pytest.mark.parametrize(
    "text",
    [
        "date,y\n2024-01-01,1\n2024-01-02,2\n\nTargets\ndate,goal\n2024-01-03,90\n",
        "date,y\n2024-01-01,1\n2024-01-02,2\n\nTargets\ndate,y\n2024-01-03,90\n",
        "date,y\n2024-01-01,1\n2024-01-02,2\n2024-01-03,2\n2024-01-04,2\ndate,goal\n2024-01-05,90\n",
        "name,y\na,1\nb,2\n\nTargets\nname,y\na,90\n",
    ],
)
def test_a_second_table_is_refused(loaded, text):
    with pytest.raises(InputError, match=r"row 6: .* second table"):
        loaded(text)


def test_pages_that_repeat_or_number_their_title_are_one_table(loaded):
    page = "{}\ndate,y\n2024-01-0{},1\nSubtotal,1\n\n"
    text = "".join(page.format(t, day) for day, t in enumerate(["Sales", "Sales", "Page 3"], 1))
    assert loaded(text).panel.lengths[0] == 3


def test_yearly_totals_below_months_are_left_out_whatever_their_title(loaded):
    months = "".join(f"2023{month:02},1\n" for month in range(1, 13))
    text = f",y\n{months}\nAnnual: January-December\n,y\n2022,9\n2023,12\n"
    assert loaded(text, 0).panel.values[:, 0].tolist() == [1] * 12


def test_rows_sorted_by_the_target_are_refused_where_a_column_could_order_them(loaded):
    frame = pd.DataFrame({"Nth day": np.arange(20) * 7 % 20, "y": np.arange(20.0)[::-1]})
    with pytest.raises(InputError, match=r"sorted by 'y'.*`data\.time`"):
        loaded(frame)
    assert loaded(frame, time="Nth day").panel.values[7, 0] == 18


def test_a_long_column_is_read_as_a_short_one_is(loaded):
    times = pd.date_range("2024-03-30", periods=2100, freq="min", tz="Europe/Berlin")
    for stamps in (times.astype(str), times.tz_convert(None).strftime("%m/%d/%Y %I:%M %p")):
        panel = loaded(file(stamps, ["", *range(2098), "1,5"]), 0).panel
        assert (panel.instants * 1000 == times.as_unit("ns").asi8).all()
        np.testing.assert_array_equal(panel.values[:, 0], [np.nan, *range(2098), 1.5])
    with pytest.raises(InputError, match=r"'1\.234' .* could be"):
        loaded(file(times, [1, "1.234", *[1] * 2098]))
