import numpy as np
import pandas as pd
import pytest

from prequent import InputError

pytestmark = pytest.mark.lowest

HOURS = pd.date_range("2024-03-04", periods=24 * 7 * 7, freq="h")
DAYS = pd.date_range("2024-01-01", periods=70)


def table(times):
    return pd.DataFrame({"t": times, "y": np.arange(len(times)) + 0.5})


def shop_hours(times):
    closing = np.array([17] * 5 + [13, 0])[times.day_of_week]
    return times[(times.hour >= 9) & (times.hour < closing)]


@pytest.mark.parametrize(
    ("times", "cycles"),
    [
        (HOURS[(HOURS.hour >= 9) & (HOURS.hour < 17)], (8, 56)),
        (HOURS[(HOURS.hour > 21) | (HOURS.hour < 2)], (4, 28)),
        (HOURS[HOURS.day_of_week < 5], (24, 120)),
        (shop_hours(HOURS), (44,)),
        (shop_hours(HOURS).tz_localize("Europe/Berlin"), (44,)),
        (DAYS[DAYS.day_of_week != 0], (6,)),
        (DAYS[DAYS.day_of_week.isin([6, 0, 1, 2, 3])], (5,)),
        (DAYS[DAYS.day_of_week.isin([0, 2, 4])], (3,)),
    ],
)
def test_closed_times_are_off_the_clock_in_the_past_and_the_future(loaded, times, cycles):
    horizon = len(times) // 4
    result = loaded(table(times[:-horizon].delete(5)), horizon)
    assert list(result.panel.times) == list(times)
    assert np.flatnonzero(np.isnan(result.panel.values[:-horizon])).tolist() == [5]
    assert result.panel.periods == cycles
    newer = loaded(table(times[-horizon - 1 : -horizon]), horizon, result.layout)
    assert list(newer.panel.times) == list(times[-horizon - 1 :])


def test_blank_rows_at_closed_times_count_as_absent(loaded):
    for times, shut in (
        (HOURS, HOURS.hour < 9),
        (DAYS, DAYS.day_of_week > 4),
        (DAYS, DAYS.day_of_week > 5),
    ):
        frame = table(times)
        absent = loaded(frame[~shut], 9)
        frame.loc[shut, "y"] = np.nan
        assert loaded(frame, 9).panel.digest == absent.panel.digest
        assert loaded(frame, 9, absent.layout).panel.digest == absent.panel.digest
        assert loaded(frame, 0).panel.lengths[0] == len(times)


def test_the_whole_clock_stays_where_closing_is_unproven_or_gaps_is_stated(loaded):
    days = DAYS[DAYS.day_of_week != 6]
    assert loaded(table(days[:18])).panel.periods == (7,)
    assert loaded(table(days[:24])).panel.periods == (6,)
    for keys in ({"gaps": "missing"}, {"gaps": "zero"}, {"frequency": "D", "resample": "sum"}):
        assert loaded(table(days), **keys).panel.periods == (7,)
    both = pd.concat([table(days).assign(s="a"), table(DAYS).assign(s="b")])
    assert loaded(both, series="s").panel.periods == (7,)


def test_times_that_sparse_readings_miss_by_chance_are_not_closed(loaded):
    times = HOURS[: 24 * 30]
    times = times[np.random.default_rng(0).random(len(times)) < 0.5]
    assert len({*zip(times.day_of_week, times.hour, strict=True)}) < 168
    assert loaded(table(times)).layout.closed == ()


def test_newer_readings_at_closed_times_are_named_or_refused(loaded):
    layout = loaded(table(DAYS[DAYS.day_of_week != 6])).layout
    result = loaded(table(DAYS[:10]), layout=layout)
    assert result.panel.lengths[0] == 9
    assert "left out: 1, from 2024-01-07" in " ".join(result.notes)
    with pytest.raises(InputError, match="always closed in training"):
        loaded(table(DAYS[6:7]), layout=layout)
