"""Ordinary inputs that are known to trip forecasting tools."""

import numpy as np
import pandas as pd
import pytest

import prequent
from prequent import InputError
from synthetic import MODELS, daily, live, notes, panel, random_walk, run_of, weekly_wave

WINDOW_MODELS = [
    name
    for name in MODELS
    if issubclass(prequent.Registry().load("model", name), prequent.WindowModel)
]


def test_a_hole_is_filled_from_the_past_counted_and_never_scored():
    times = pd.date_range("2024-01-01", periods=200, freq="h")
    frame = pd.DataFrame({"t": times, "y": np.arange(200.0)}).drop(index=range(180, 190))
    result = prequent.backtest(run_of(horizon=1), frame)
    naive = result.forecasts.query("forecaster == 'naive'").set_index("time")
    assert naive.loc[times[180:190], "actual"].isna().all()
    assert (naive.loc[times[180:191], "forecast"] == 179).all()
    assert set(result.scores["n"]) == {30}
    assert "10 of 200" in notes(result)


def test_a_known_column_that_ends_inside_the_horizon_is_refused_naming_the_time():
    frame = daily([*weekly_wave(60), np.nan, np.nan], promo=np.arange(62) % 2)
    study = prequent.Study(run_of(data={"known": ["promo"]}), frame)
    with pytest.raises(InputError, match=r"'promo' has no value for 2020-03-03"):
        study.check_future()
    with pytest.raises(InputError, match="2020-03-03"):
        study.fit().forecast()


def test_a_copy_of_the_target_is_flagged_as_known_and_no_advantage_as_past():
    frame = daily(weekly_wave(), copy=weekly_wave(), other=weekly_wave(seed=5))
    forecaster = {"model": {"name": "ridge", "alpha": 1}}
    known = prequent.backtest(run_of(forecaster, data={"known": ["copy", "other"]}), frame)
    assert "'copy' all but gives the target away" in notes(known)
    assert "'other'" not in notes(known)
    past = prequent.backtest(run_of(forecaster, data={"past": ["copy"]}), frame)
    plain = prequent.backtest(run_of(forecaster), frame)
    assert past.score("f") == pytest.approx(plain.score("f"), rel=0.05)


@pytest.mark.parametrize("model", ["ridge", "xgboost"])
@pytest.mark.parametrize("strategy", ["recursive", "direct", "mimo"])
def test_a_promotion_at_step_3_dips_the_forecast_there(strategy, model):
    promo = np.append(np.random.default_rng(0).random(200) < 0.2, [0, 0, 1, 0]).astype(float)
    frame = daily(np.append(10 - 6 * promo[:200], [np.nan] * 4), promo=promo)
    forecaster = {"model": model, "strategy": strategy}
    forecast = live(frame, forecaster, horizon=4, data={"known": ["promo"]})
    assert forecast == pytest.approx([10, 10, 4, 10], abs=0.1)


@pytest.mark.parametrize(
    "forecaster",
    [
        *({"model": model} for model in MODELS.values()),
        *(
            {"model": "ridge", "decomposer": name, "components": components}
            for name in ("stl", "mstl", "emd")
            for components in ("inputs", "separate")
        ),
        *({"model": "ridge", "transforms": [t]} for t in ("boxplot", "standard", "minmax", "log")),
    ],
    ids=str,
)
def test_a_hundred_sevens_give_seven(forecaster):
    assert live(daily([7.0] * 100), forecaster) == pytest.approx([7, 7, 7], abs=1e-6)


@pytest.mark.parametrize("model", ["ridge", "ets", "auto"])
def test_a_one_point_series_gets_the_baseline_and_is_named(model):
    frame = panel(a=daily(weekly_wave()), b=daily(weekly_wave(seed=1)), lone=daily([5.0]))
    run, events = run_of(model, data={"series": "s"}), []
    result = prequent.backtest(run, frame)
    assert set(result.forecasts["series"]) == {"a", "b"}
    assert "'lone'" in notes(result)
    forecast = prequent.fit(run, frame).forecast(on_event=events.append)
    assert forecast.query("series == 'lone'")["forecast"].tolist() == pytest.approx([5, 5, 5])
    assert forecast.query("series == 'a'")["forecast"].nunique() == 3
    assert any("'lone'" in event.text for event in events if isinstance(event, prequent.Note))


def test_default_xgboost_continues_a_ramp():
    forecast = live(daily(np.arange(1.0, 101)), "xgboost", horizon=10)
    assert forecast == pytest.approx(np.arange(101, 111), abs=1e-3)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"forecaster": {"model": "ridge", "decomposer": {"name": "stl", "period": 90}}}, "90"),
        (
            {
                "forecaster": {
                    "model": "ridge",
                    "decomposer": {"name": "stl", "period": 30, "span": 40},
                }
            },
            "40",
        ),
        ({"forecaster": {"model": "ridge", "window": 79}}, "82 steps.*has 80"),
        ({"backtest": {"test": 100}}, "100 of the 100 steps leaves none"),
        ({"backtest": {"test": 2}}, "2 of the 100 steps is shorter than the horizon of 3"),
        ({"backtest": {"test": "2019-01-01"}}, "100 of the 100"),
        ({"backtest": {"test": "2030-01-01"}}, "ends on 2020-04-09"),
        ({"forecaster": "ets", "backtest": {"test": 99}}, "reads 2 steps.*has 1"),
        ({"forecaster": "auto", "horizon": 0}, "Name some under `data.past`"),
        ({"season": 500}, "500 steps is longer than the training span of 80"),
    ],
)
def test_sizes_that_do_not_fit_are_refused_before_any_fitting(keys, message):
    events = []
    with pytest.raises(InputError, match=message):
        prequent.backtest(run_of(**keys), daily(weekly_wave(100)), on_event=events.append)
    assert not events


@pytest.mark.parametrize(
    "forecaster",
    [
        *({"model": MODELS[name]} for name in WINDOW_MODELS),
        {"model": "ridge", "decomposer": "stl"},
        {"model": "xgboost", "decomposer": "emd", "components": "separate"},
        {"model": "ridge", "strategy": "recursive", "anchor": "none"},
    ],
    ids=str,
)
def test_raising_the_newest_reading_moves_step_1(forecaster):
    frame = daily(weekly_wave(100))
    fitted = prequent.fit(run_of(forecaster), frame)
    raised = frame.assign(y=frame["y"] + 5 * (frame.index == 99))
    first = [fitted.forecast(each)["forecast"][0] for each in (frame, raised)]
    assert abs(first[1] - first[0]) > 0.01


@pytest.mark.parametrize(("shift", "size"), [(1e9, 1), (0, 1e-9)])
def test_huge_and_tiny_values_have_the_skill_of_ordinary_ones(shift, size):
    forecasters = {
        **{name: {"model": MODELS[name]} for name in ("ridge", "svm", "arima", "ets", "mlp")},
        "stl": {"model": "ridge", "decomposer": "stl", "transforms": ["boxplot", "minmax"]},
        "emd": {"model": "ridge", "decomposer": "emd", "components": "separate"},
    }
    run, values = run_of(forecasters=forecasters, data={"past": ["x"]}), weekly_wave()
    plain, odd = (
        prequent.backtest(run, daily(each, x=np.roll(each, 1)))
        for each in (values, shift + size * values)
    )
    for name in forecasters:
        ratios = [each.score(name) / each.score("naive") for each in (plain, odd)]
        assert ratios[1] == pytest.approx(ratios[0], rel=0.01), name


def test_a_day_missing_from_every_week_still_trains_a_week_ahead():
    values = weekly_wave(210)
    values[3::7] = np.nan
    result = prequent.backtest(run_of(horizon=7, data={"frequency": "D"}), daily(values))
    assert result.score("f") < result.score("naive") / 2


@pytest.mark.parametrize(("shift", "flagged"), [(-1, True), (2, True), (3, False)])
def test_a_shifted_target_as_known_is_flagged_unless_it_lags_a_whole_horizon(shift, flagged):
    frame = daily(random_walk(200))
    run = run_of(data={"known": ["lagged"]})
    result = prequent.backtest(run, frame.assign(lagged=frame["y"].shift(shift)))
    assert ("gives the target away" in notes(result)) == flagged


@pytest.mark.parametrize(("months", "seasonal"), [(30, True), (26, False)])
def test_a_short_monthly_series_has_its_seasonal_baseline_or_is_told_why_not(months, seasonal):
    frame = pd.DataFrame({"t": pd.date_range("2020", periods=months, freq="MS"), "y": 1.0})
    result = prequent.backtest(run_of(forecasters={}, horizon=12), frame)
    assert ("seasonal_naive" in result.baselines) == seasonal
    assert ("No season is used" in notes(result)) != seasonal


def test_a_model_that_cannot_use_a_column_says_so():
    result = prequent.backtest(run_of("theta", data={"known": "x"}), daily(weekly_wave(), x=1.0))
    assert "'theta' makes no use of 'x'" in notes(result)


def test_a_year_given_as_the_test_span_is_pointed_out():
    result = prequent.backtest(run_of(backtest={"test": "2023"}), daily(weekly_wave(2500)))
    assert "For a year, write 2023-01-01" in notes(result)


def test_dotted_dates_are_day_first_unless_the_run_says_otherwise():
    frame = pd.DataFrame({"t": [f"{first:02}.01.2024" for first in range(1, 13)], "y": 1.0})
    for data, last in (({}, "2024-01-12"), ({"date_order": "mdy"}, "2024-12-01")):
        assert prequent.read(run_of(data=data), frame)["t"].max() == pd.Timestamp(last)


@pytest.mark.parametrize("spelling", ["%d-%b", "%b %d"])
def test_days_without_a_year_are_refused_rather_than_read_as_months(spelling):
    frame = pd.DataFrame({"t": pd.date_range("2023", periods=90).strftime(spelling), "y": 1.0})
    with pytest.raises(InputError, match="with no year"):
        prequent.read(run_of(), frame)


def test_where_keeps_a_code_as_typed_and_reads_numbers_one_way(tmp_path):
    (tmp_path / "run.yaml").write_text("data: {target: y, where: {shop: 007, size: 1}}\nhorizon: 1")
    frame = daily([1.0, 2, 3, 4], shop=["007", "7", "007", "007"], size=["1", "1", "1,000", "2.5"])
    assert prequent.read(prequent.Run.from_yaml(tmp_path / "run.yaml"), frame)["y"].tolist() == [1]
