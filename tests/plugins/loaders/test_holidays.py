import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import prequent
from prequent import InputError
from synthetic import run_of

pytestmark = [pytest.mark.lowest, pytest.mark.newest]

CLOSED = pd.to_datetime(["2024-01-01", "2024-01-15", "2024-02-19", "2024-03-29"])
TRADING = pd.bdate_range("2024-01-02", "2024-03-27").difference(CLOSED)


def table(times, **columns):
    return pd.DataFrame({"t": times, "y": 9 + np.sin(np.arange(len(times))), **columns})


def marked(panel, name="holiday", form="%m-%d"):
    """The steps that have the input, with its value."""
    column = panel.known[:, panel.known_columns.index(name)]
    return dict(zip(panel.times[column > 0].strftime(form), column[column > 0], strict=True))


def future(panel, form="%m-%d"):
    return panel.times[-panel.horizon :].strftime(form).tolist()


@pytest.mark.parametrize("code", ["DE", "de", "Germany"])
def test_holidays_and_the_days_around_them_are_known_into_the_future(loaded, code):
    panel = loaded(table(pd.date_range("2024-12-01", "2024-12-25")), 9, holidays=code).panel
    assert {name: list(marked(panel, name)) for name in panel.known_columns} == {
        "holiday": ["12-25", "12-26", "01-01"],
        "before_holiday": ["12-24", "12-31"],
        "after_holiday": ["12-27", "01-02"],
        "year_end": ["12-24", "12-27", "12-28", "12-29", "12-30", "12-31"],
    }


@pytest.mark.parametrize(
    ("keys", "first", "last"),
    [
        ({}, "05 00:00", "05 23:30"),
        ({"stamps": "end"}, "05 00:30", "06 00:00"),
        ({"frequency": "h", "resample": "mean"}, "05 01:00", "06 00:00"),
        ({"frequency": "D", "resample": "mean", "stamps": "end"}, "05 00:00", "05 00:00"),
    ],
)
def test_a_holiday_is_a_day_of_local_time_however_steps_are_dated(loaded, keys, first, last):
    frame = table(pd.date_range("2024-11-01", "2024-11-08", freq="30min", tz="UTC"))
    panel = loaded(frame, holidays="AU-VIC", timezone="Australia/Melbourne", **keys).panel
    cup_day = list(marked(panel, form="%d %H:%M"))
    assert (cup_day[0], cup_day[-1]) == (first, last)


@pytest.mark.parametrize(
    ("rows", "keys", "expected"),
    [
        ("W-MON", {}, {"09-30": 1, "12-23": 2, "12-30": 1}),
        ("W-MON", {"stamps": "end"}, {"10-07": 1, "12-30": 2, "01-06": 1}),
        ("D", {"frequency": "W", "resample": "mean"}, {"10-06": 1, "12-29": 2, "01-05": 1}),
        ("SMS", {}, {"10-01": 1, "12-15": 2, "01-01": 1}),
        ("MS", {}, {"10-01": 1, "12-01": 2, "01-01": 1}),
        ("ME", {}, {"10-31": 1, "12-31": 2, "01-31": 1}),
        ("MS", {"stamps": "end"}, {"11-01": 1, "01-01": 2, "02-01": 1}),
        ("D", {"frequency": "QE", "resample": "mean"}, {"12-31": 3, "03-31": 1}),
    ],
)
def test_a_longer_step_counts_the_holidays_that_it_holds(loaded, rows, keys, expected):
    frame = table(pd.date_range("2024-07-01", "2025-02-10", freq=rows))
    dataset = loaded(frame, 0, holidays="DE", **keys)
    assert marked(dataset.panel) == expected
    assert marked(loaded(frame, 0, dataset.layout, holidays="DE", **keys).panel) == expected


@pytest.mark.parametrize(
    ("code", "remedy"),
    [("Germny", "'Germany'"), ("AU-VIK", "'VIC'"), ("NYSEE", "'NYSE'"), ("DE-", "Choose from")],
)
def test_an_unknown_calendar_is_refused_with_the_nearest(loaded, code, remedy):
    with pytest.raises(InputError, match=remedy):
        loaded(table(TRADING), holidays=code)


def test_holidays_are_refused_on_numeric_time(loaded):
    with pytest.raises(InputError, match="Holidays need dates"):
        loaded(table(range(20)), holidays="DE")


def test_years_that_the_calendar_lacks_are_named(loaded):
    notes = loaded(table(pd.date_range("1700-01-01", periods=9)), holidays="US").notes
    assert "other years have none" in " ".join(notes)


def test_a_column_of_the_users_keeps_its_name_and_holidays_give_nothing_away(loaded):
    days = pd.date_range("2024-01-01", "2024-12-31")
    frame = table(days, Holiday=np.arange(len(days)) % 2)
    frame["y"] = loaded(frame, holidays="US").panel.known[: len(days), 0]
    dataset = loaded(frame, holidays="US", known=["Holiday"])
    assert dataset.panel.known_columns[:3] == ("Holiday", "holiday_US", "before_holiday")
    assert "away" not in " ".join(dataset.notes)


@pytest.mark.parametrize("frequency", [None, "rows", "B"])
@pytest.mark.parametrize("blank_rows", [False, True])
def test_trading_days_follow_the_exchange(loaded, frequency, blank_rows):
    frame = table(TRADING)
    if blank_rows:
        frame = frame.merge(pd.DataFrame({"t": pd.bdate_range("2024", "2024-04-05")}), how="right")
    panel = loaded(frame, 3, holidays="NYSE", frequency=frequency).panel
    assert list(panel.times[:-3]) == list(TRADING)
    assert future(panel) == ["03-28", "04-01", "04-02"]
    assert list(marked(panel, "before_holiday")) == ["01-12", "02-16", "03-28"]
    assert list(marked(panel, "after_holiday")) == ["01-02", "01-16", "02-20", "04-01"]


def test_trading_hours_follow_the_exchange_over_a_long_horizon(loaded):
    hours = [day + pd.Timedelta(hours=hour) for day in TRADING for hour in (10, 11, 12)]
    panel = loaded(table(hours), 3 * 504, holidays="NYSE").panel
    assert panel.lengths.tolist() == [len(hours)]
    assert future(panel, "%m-%d %H")[2:4] == ["03-28 12", "04-01 10"]
    assert "12-25" not in future(panel)


@pytest.mark.parametrize("frequency", [None, "B"])
def test_a_reading_on_a_closed_day_is_kept(loaded, frequency):
    dataset = loaded(table(TRADING.union(CLOSED[1:2])), holidays="NYSE", frequency=frequency)
    assert marked(dataset.panel) == {"01-15": 1}
    assert "closed are kept: 1, from 2024-01-15" in " ".join(dataset.notes)


@pytest.mark.parametrize(
    ("code", "times"), [("GB", TRADING), ("NYSE", pd.date_range("2024", "2024-03-27"))]
)
def test_a_country_or_a_clock_that_never_closes_skips_no_holiday(loaded, code, times):
    assert future(loaded(table(times), holidays=code).panel) == ["03-28", "03-29"]


def test_a_saved_forecaster_skips_closed_days_and_learns_what_follows_them():
    days = pd.bdate_range("2022", "2023-12-31").difference(
        pd.to_datetime(["2022-01-17", "2022-02-21", "2022-04-15", "2022-05-30", "2022-06-20"])
    )[:125]
    after = days.isin(
        pd.to_datetime(["2022-01-18", "2022-02-22", "2022-04-18", "2022-05-31", "2022-06-21"])
    )
    frame = pd.DataFrame({"t": days, "y": 10 + 5 * after})
    run = run_of({"model": "ridge", "window": 2, "anchor": "none"}, 2, {"holidays": "NYSE"})
    fitted = prequent.load(io.BytesIO(prequent.fit(run, frame).to_bytes()))
    forecast = fitted.forecast(pd.DataFrame({"t": TRADING, "y": 10}))
    assert forecast["time"].dt.strftime("%m-%d").tolist() == ["03-28", "04-01"]
    assert forecast["forecast"].tolist() == pytest.approx([10, 15], abs=0.5)


def test_the_library_is_not_imported_unless_asked_for():
    code = "import sys, prequent_loaders.table; sys.exit('holidays' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
