"""`gap`, `issue` and `train`, in the backtest and live."""

import numpy as np
import pandas as pd
import pytest

import prequent
from prequent import InputError
from synthetic import daily, live, panel, registry_with, run_of, weekly_wave

ZONE = "Australia/Melbourne"


def hourly(start="2014-03-01", days=50, seed=0):
    times = pd.date_range(start, periods=24 * days, freq="h", tz=ZONE)
    noise = np.random.default_rng(seed).normal(size=len(times))
    return pd.DataFrame({"t": times, "y": 50 + 10 * np.sin(times.hour * np.pi / 12) + noise})


def own(result):
    return result.forecasts.query("forecaster == 'f'")


class Counting(prequent.HistoryModel):
    """Written with no thought of a gap: it adds 1 for each step of the horizon."""

    def predict(self, state, histories):
        last = np.array([each.values[-1] for each in histories])
        return last[:, None] + np.arange(1, histories.task.horizon + 1)


class Spans(prequent.HistoryModel):
    """Forecasts the number of steps that it was trained on."""

    def fit(self, histories, context):
        return int(histories.lengths[0])

    def predict(self, state, histories):
        return np.full((len(histories), len(histories.task.steps)), float(state))


REGISTRY = registry_with(counting=Counting, spans=Spans)


@pytest.mark.parametrize(
    "forecaster",
    [
        "counting",
        *({"model": "ridge", "strategy": each} for each in ("mimo", "direct", "recursive")),
    ],
    ids=str,
)
def test_a_gap_moves_the_steps_that_are_forecast(forecaster):
    frame, run = daily(np.arange(100.0) + 0.5), run_of(forecaster, horizon=2, gap=3)
    found = own(prequent.backtest(run, frame, registry=REGISTRY))
    assert set(found["step"]) == {4, 5}
    assert ((found["time"] - found["origin"]).dt.days == found["step"]).all()
    np.testing.assert_allclose(found["forecast"], found["actual"], atol=1e-3)
    ahead = prequent.fit(run, frame, registry=REGISTRY).forecast()
    assert ahead["step"].tolist() == [4, 5]
    np.testing.assert_allclose(ahead["forecast"], [103.5, 104.5], atol=1e-3)


@pytest.mark.parametrize("model", ["naive", "seasonal_naive", "ets", "theta", "arima", "tsb"])
def test_a_gap_gives_the_last_steps_of_the_longer_horizon(model):
    frame = daily(weekly_wave(90))
    np.testing.assert_allclose(
        live(frame, model, horizon=4, gap=5), live(frame, model, horizon=9)[5:], rtol=1e-9
    )


def test_the_steps_of_a_gap_enter_no_score():
    frame = daily(weekly_wave())
    result = prequent.backtest(run_of("naive", horizon=2, gap=5), frame)
    found = own(result)
    overall = result.scores.query("forecaster == 'f' and metric == 'mae' and step == 'all'")
    assert overall["value"].item() == pytest.approx((found.actual - found.forecast).abs().mean())
    assert set(result.scores["step"]) == {6, 7, "all"}


def test_a_band_after_a_gap_is_as_wide_as_those_steps_need():
    frame = daily(100 + np.random.default_rng(0).normal(size=6000).cumsum())
    found = own(prequent.backtest(run_of("naive", horizon=1, gap=8, levels=[80]), frame))
    assert (found["hi_80"] - found["lo_80"]).mean() == pytest.approx(2 * 1.2816 * 3, rel=0.2)


def test_a_total_after_a_gap_sums_the_steps_that_are_forecast():
    run = run_of("naive", horizon=3, gap=2, questions={"sum": {"total": 2}})
    answers = prequent.backtest(run, daily(np.arange(80.0))).answers
    day = (answers["origin"] - pd.Timestamp("2020-01-01")).dt.days
    assert (answers["actual"] == (day + 3) + (day + 4)).all()


@pytest.mark.parametrize("start", ["2014-03-01", "2014-09-01"])
def test_origins_keep_their_local_time_through_daylight_saving(start):
    run = run_of(horizon=24, gap=14, issue="10:00", backtest={"test": 24 * 25})
    origins = prequent.backtest(run, hourly(start)).origins["origin"]
    assert set(origins.dt.hour) == {10}
    assert set(origins.dt.day_of_year.diff().dropna()) == {1}
    assert len({each.utcoffset() for each in origins}) == 2


@pytest.mark.parametrize(("start", "hours"), [("2014-03-01", {2}), ("2014-09-01", {2, 3})])
def test_an_issue_time_that_comes_twice_or_never_is_still_one_origin_a_day(start, hours):
    run = run_of("naive", issue="02:00", backtest={"test": 24 * 25})
    origins = prequent.backtest(run, hourly(start)).origins["origin"]
    assert set(origins.dt.hour) == hours
    assert set(origins.dt.day_of_year.diff().dropna()) == {1}


@pytest.mark.parametrize("issue", ["Mon", "monday", "MON 00:00"])
def test_a_weekday_gives_one_origin_a_week(issue):
    origins = prequent.backtest(run_of(issue=issue), daily(weekly_wave())).origins["origin"]
    assert set(origins.dt.day_name()) == {"Monday"}
    assert set(origins.diff().dropna().dt.days) == {7}


@pytest.mark.parametrize("late", [0, 5])
def test_the_live_forecast_is_the_backtests_even_from_a_file_that_runs_late(late, tmp_path):
    frame = hourly()
    run = run_of(horizon=24, gap=14, issue="10:00", backtest={"test": 24 * 5})
    tested = own(prequent.backtest(run, frame))
    first, last = tested["origin"].agg(["min", "max"])
    prequent.fit(run, frame[frame["t"] <= first]).save(tmp_path / "model")
    said = []
    newer = frame[frame["t"] <= last + pd.Timedelta(hours=late)]
    found = prequent.load(tmp_path / "model").forecast(newer, on_event=said.append)
    expected = tested[tested["origin"] == last]
    assert found["time"].tolist() == expected["time"].tolist()
    np.testing.assert_allclose(found["forecast"], expected["forecast"])
    assert any("latest issue time" in getattr(each, "text", "") for each in said) == bool(late)


def test_inner_backtests_keep_to_the_issue_time_and_the_gap():
    seen = set()

    class Watching(prequent.HistoryModel):
        def predict(self, state, histories):
            hours = histories.panel.times[histories.origins].hour
            seen.update((hour, histories.task.horizon) for hour in hours)
            return np.zeros((len(histories), len(histories.task.steps)))

    members = {"name": "ensemble", "members": ["watching", "naive"], "combine": "weights"}
    tuned = {"model": "watching", "tune": {"name": "grid", "space": {"train": [200, 400]}}}
    forecasters = {"a": {"model": members}, "b": tuned}
    run = run_of(horizon=2, gap=3, issue="10:00", levels=[80], forecasters=forecasters)
    prequent.backtest(run, hourly(), registry=registry_with(watching=Watching))
    assert seen == {(10, 5)}


@pytest.mark.parametrize(
    ("frame", "issue", "message"),
    [
        (daily(weekly_wave()), "09:00", "No step of the data falls at 09:00"),
        (daily(weekly_wave()).assign(t=range(200)), "09:00", "needs dates"),
        (daily(weekly_wave()), "25:00", "no issue time"),
        (daily(weekly_wave()), "Moon", "no issue time"),
    ],
)
def test_an_issue_time_that_cannot_be_kept_is_refused(frame, issue, message):
    with pytest.raises(InputError, match=message):
        prequent.backtest(run_of(issue=issue), frame)


@pytest.mark.parametrize("train", [28, "28d", "4w"])
def test_train_slides_with_each_refit(train):
    run = run_of({"model": "spans", "train": train}, backtest={"refit": 5})
    found = own(prequent.backtest(run, daily(weekly_wave()), registry=REGISTRY))
    assert set(found["forecast"]) == {28}


def test_train_gives_what_the_latest_rows_alone_give():
    frame = daily(np.append(weekly_wave(100, level=500), weekly_wave(100, seed=1)))
    forecaster = {"model": "ridge", "window": 7, "level": True}
    np.testing.assert_allclose(
        live(frame, {**forecaster, "train": 80}), live(frame.tail(80), forecaster)
    )


def test_train_counts_each_series_own_steps():
    frame = panel(a=daily(weekly_wave(200)), b=daily(weekly_wave(20), "2020-06-29"))
    run = run_of({"model": "spans", "train": 50, "pool": False}, horizon=1, data={"series": "s"})
    assert prequent.fit(run, frame, registry=REGISTRY).forecast()["forecast"].tolist() == [50, 20]


@pytest.mark.parametrize(
    ("train", "message"), [(5, "lengthen `train`"), ("2 moons", "is no span"), ("0d", "is no span")]
)
def test_a_span_that_cannot_train_is_refused(train, message):
    with pytest.raises(InputError, match=message):
        live(daily(weekly_wave()), {"model": "ridge", "window": 14, "train": train})


def test_a_live_forecast_names_the_newest_reading_that_a_cleaner_dropped():
    frame = daily(weekly_wave())
    fitted = prequent.fit(run_of({"model": "ridge", "transforms": ["boxplot"]}), frame)
    for value, named in ((frame["y"].iloc[-1], False), (77.25, True)):
        said = []
        fitted.forecast(frame.assign(y=[*frame["y"][:-1], value]), on_event=said.append)
        assert any("77.25" in getattr(each, "text", "") for each in said) == named


def opening_hours():
    frame = hourly(days=100)
    return frame[frame["t"].dt.hour.between(9, 16) & (frame["t"].dt.day_of_week < 5)]


def test_a_closed_day_has_no_daily_issue():
    frame, run = opening_hours(), run_of("naive", issue="16:00")
    assert set(own(prequent.backtest(run, frame))["origin"].dt.hour) == {16}
    ahead = prequent.fit(run, frame).forecast(frame[frame["t"] < "2014-06-02 12:00"])
    assert ahead["time"][0] == pd.Timestamp("2014-06-02 09:00", tz=ZONE)


def test_a_weekday_alone_is_that_days_first_step():
    found = own(prequent.backtest(run_of("naive", issue="Mon"), opening_hours()))
    assert set(found["origin"].dt.strftime("%a %H:%M")) == {"Mon 09:00"}


def test_a_duration_too_short_to_train_on_is_named():
    run = run_of({"model": "ridge", "window": 10, "train": "5d"})
    with pytest.raises(prequent.IncompleteError, match="lengthen `train`"):
        prequent.backtest(run, daily(weekly_wave()))
