import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import prequent
from prequent import Forecast, HistoryModel, InputError
from synthetic import daily, notes, panel, random_walk, registry_with, run_of, weekly_wave

LEVELS = {"levels": [80, 95], "metrics": ["mae", "coverage"]}


def coverage(result, name):
    rows = result.scores.query(f"forecaster == '{name}' and metric != 'mae'")
    return rows.groupby("metric")["value"].agg(list).to_dict()


def inside(table, level):
    return table["actual"].between(table[f"lo_{level}"], table[f"hi_{level}"])


def noise(length, seed=0):
    return np.random.default_rng(seed).normal(size=length)


def test_widths_on_a_random_walk_are_the_normal_quantiles():
    run = run_of(forecasters={}, horizon=4, **LEVELS)
    result = prequent.backtest(run, daily(1000 + random_walk(6000)))
    for level, quantile in ((80, 1.2816), (95, 1.96)):
        low, high = result.outcomes["naive"].bounds[level]
        exact = quantile * np.sqrt([1, 2, 3, 4])
        assert (high - low).mean(axis=0) / 2 == pytest.approx(exact, rel=0.08)
        assert coverage(result, "naive")[f"coverage_{level}"] == pytest.approx(
            [level / 100] * 5, abs=0.03
        )


@pytest.mark.parametrize(
    ("length", "horizon", "frequency", "make"),
    [
        pytest.param(120, 12, "MS", lambda t, e: 100 * 1.02**t * (1 + 0.03 * e), id="growth"),
        pytest.param(365, 30, "D", lambda t, e: 100 + e.cumsum(), id="walk"),
        pytest.param(60, 12, "MS", lambda t, e: 100 + e.cumsum(), id="short"),
    ],
)
def test_bands_hold_for_a_series_that_is_fitted_and_forecast_once(length, horizon, frequency, make):
    times, tables = pd.date_range("2001", periods=length, freq=frequency), []
    for seed in range(150):
        values = make(np.arange(length + horizon), noise(length + horizon, seed))
        frame = pd.DataFrame({"t": times, "y": values[:length]})
        forecast = prequent.fit(run_of("naive", horizon, levels=[80, 95]), frame).forecast()
        tables.append(forecast.assign(actual=values[length:]))
    table = pd.concat(tables)
    # A walk's steps hit or miss together, so 150 of them leave 2.5 points of sampling error.
    assert inside(table, 80).mean() == pytest.approx(0.8, abs=0.06)
    assert inside(table, 95).mean() == pytest.approx(0.95, abs=0.04)


@pytest.mark.parametrize("model", ["ridge", "seasonal_naive"])
def test_sunshine_gets_wide_bands_at_noon_narrow_ones_at_night_and_none_below_zero(model):
    def sunshine(seed):
        random, sun = np.random.default_rng(seed), np.sin((np.arange(24) - 6) * np.pi / 12)
        sky = random.uniform(0.3, 1, 120).repeat(24) * random.normal(1, 0.12, 2880)
        values = 100 * np.tile(sun.clip(0).round(9), 120) * sky
        return pd.DataFrame({"t": pd.date_range("2021", periods=2880, freq="h"), "y": values})

    frame = panel(**{f"s{seed}": sunshine(seed) for seed in range(8)})
    keys = {"backtest": {"test": 1440, "stride": 5}, "levels": [80]}
    table = prequent.backtest(run_of(model, 24, {"series": "s"}, **keys), frame).forecasts
    table = table.query("forecaster == 'f'")
    hours = table["time"].dt.hour
    held, width = (
        inside(table, 80).groupby(hours).mean(),
        table.eval("hi_80 - lo_80").groupby(hours).mean(),
    )
    assert held.loc[7:17].to_numpy() == pytest.approx(0.8, abs=0.07)
    assert held.min() > 0.73
    assert width[0] < width[12] / 10
    assert table[["forecast", "lo_80"]].min().min() == 0


def test_skewed_errors_give_skewed_quantiles():
    frame = daily(np.random.default_rng(0).exponential(size=5000))
    run = run_of({"model": {"name": "naive", "value": "mean"}}, 1, quantiles=[0.05, 0.5, 0.95])
    rows = prequent.backtest(run, frame).forecasts.query("forecaster == 'f'")
    exact = -np.log([0.95, 0.5, 0.05])
    assert rows[["q0.05", "q0.5", "q0.95"]].mean().tolist() == pytest.approx(
        exact, rel=0.1, abs=0.06
    )


def test_a_model_that_memorises_its_training_rows_gets_honest_widths():
    model = {"name": "sklearn", "estimator": "KNeighborsRegressor", "n_neighbors": 1}
    result = prequent.backtest(run_of({"model": model}, 1, **LEVELS), daily(random_walk(500)))
    low, high = result.outcomes["f"].bounds[80]
    assert high[0, 0] - low[0, 0] > 2


def test_widths_follow_a_change_in_the_size_of_the_errors():
    steps = noise(3000) * np.repeat([1, 10], 1500)
    run = run_of(forecasters={}, horizon=1, backtest={"test": 1500}, **LEVELS)
    low, high = prequent.backtest(run, daily(steps.cumsum())).outcomes["naive"].bounds[80]
    assert (high - low)[-200:].mean() / (high - low)[0] == pytest.approx(10, rel=0.25)


def test_short_series_borrow_errors_from_each_other_at_their_own_scale():
    frames = {f"s{i:02}": daily(10.0 ** (i % 3) * random_walk(20, seed=i)) for i in range(60)}
    run = run_of(forecasters={}, horizon=1, data={"series": "s"}, season=1, **LEVELS)
    result = prequent.backtest(run, panel(**frames))
    assert coverage(result, "naive")["coverage_95"][-1] == pytest.approx(0.95, abs=0.05)
    assert not result.forecasts["lo_95"].isna().any()


def test_a_history_too_short_for_any_error_gets_a_walks_wide_bands():
    fitted = prequent.fit(
        run_of({"model": "ridge", "window": 2}, levels=[80]), daily([5.5, 7, 6, 8, 7.5])
    )
    assert "too short to measure the errors" in notes(fitted)
    widths = fitted.forecast().eval("hi_80 - lo_80")
    assert (widths / widths[0]).tolist() == pytest.approx(np.sqrt([1, 2, 3]), rel=0.2)
    assert widths[0] > 4


def test_a_new_series_that_has_not_moved_yet_gets_no_interval_rather_than_a_certain_one():
    frame = panel(a=daily(weekly_wave()), new=daily([5.0, 5.0]), still=daily([5.0] * 50))
    forecast = prequent.fit(run_of("naive", data={"series": "s"}, **LEVELS), frame).forecast()
    assert forecast["lo_80"].isna().tolist() == [False] * 3 + [True] * 3 + [False] * 3
    assert forecast["hi_95"][6:].tolist() == [5] * 3


def test_a_series_that_was_not_trained_on_borrows_errors_for_a_live_forecast():
    frame = panel(a=daily(weekly_wave()), b=daily(weekly_wave(seed=1)))
    fitted = prequent.fit(run_of(data={"series": "s"}, **LEVELS), frame)
    assert fitted.forecast(panel(c=daily(weekly_wave(20))))["lo_95"].notna().all()


@pytest.mark.parametrize(("stride", "frequency"), [(1, "D"), (1, "h"), (5, "h"), (24, "h")])
def test_a_saved_forecaster_returns_the_backtests_quantiles_and_answers(
    stride, frequency, tmp_path
):
    times = pd.date_range("2020", periods=3000, freq=frequency)
    frame = panel(**{f"s{i}": daily(weekly_wave(3000, i, 100)).assign(t=times) for i in range(2)})
    frame.loc[frame.sample(50, random_state=0).index, "y"] = np.nan
    keys = {"quantiles": [0.1, 0.95], "questions": {"sum": {"total": 2}, "low": {"below": 99}}}
    run = run_of(data={"series": "s"}, backtest={"test": 2000, "stride": stride}, **keys)
    result = prequent.backtest(run, frame)
    prequent.fit(run, frame[frame["t"] < times[1000]]).save(tmp_path / "m")
    loaded = prequent.load(tmp_path / "m")
    for origin in times[999 + stride * np.array([0, 1, 30, 80])]:
        seen = frame[frame["t"] <= origin]
        for live, scored in ((loaded.forecast, result.forecasts), (loaded.answers, result.answers)):
            columns = ["forecast", "q0.1", "q0.95"]
            then = scored[(scored["forecaster"] == "f") & (scored["origin"] == origin)]
            np.testing.assert_allclose(live(seen)[columns], then[columns], rtol=1e-6)


def test_a_live_forecast_catches_up_on_few_origins_however_stale_the_fit():
    asked = []

    class Counting(HistoryModel):
        def predict(self, state, histories):
            asked.append(len(histories))
            return histories.tail(1).repeat(3, axis=1)

    frame = daily(random_walk(3000))
    fitted = prequent.fit(
        run_of("counting", levels=[80]), frame[:500], registry=registry_with(counting=Counting)
    )
    asked.clear()
    fitted.forecast(frame)
    assert sum(asked) == 65


def test_a_total_keeps_the_dependence_between_its_steps():
    values = 50 + lfilter([1], [1, -0.7], noise(12_000))
    keys = {"quantiles": [0.95], "questions": {"ten": {"total": 10}}, "backtest": {"test": "50%"}}
    rows = prequent.backtest(run_of(horizon=10, **keys), daily(values, "1990")).answers
    rows = rows.query("forecaster == 'f'")
    exact = 1.645 * np.linalg.norm(np.cumsum(0.7 ** np.arange(10)))
    assert (rows["actual"] <= rows["q0.95"]).mean() == pytest.approx(0.95, abs=0.03)
    assert (rows["q0.95"] - rows["forecast"]).mean() == pytest.approx(exact, rel=0.2)


def test_the_chance_of_crossing_a_limit_is_that_of_any_step():
    questions = {"low": {"below": 48.5}, "high": {"above": 52}}
    run = run_of({"model": {"name": "naive", "value": "mean"}}, 6, questions=questions)
    rows = prequent.backtest(run, daily(50 + noise(5000))).answers.query("forecaster == 'f'")
    chances = rows.groupby("question")["forecast"].mean()
    excess = chances[["low", "high"]].to_numpy() - (1 - np.array([0.9332, 0.9772]) ** 6)
    # The method allows for a spread that drifts, so on steady noise a rare crossing errs high.
    assert abs(excess[0]) < 0.06
    assert 0 < excess[1] < 0.09


def test_the_probability_of_a_rise_is_sharp_where_there_is_skill_and_even_where_there_is_none():
    tables = [
        prequent.backtest(run_of(horizon=1, predict="direction"), daily(values)).forecasts.query(
            "forecaster == 'f'"
        )
        for values in (50 + noise(4000), random_walk(4000))
    ]
    sure = tables[0][tables[0]["probability"] > 0.75]
    assert len(sure) > 100
    assert sure["actual"].mean() == pytest.approx(sure["probability"].mean(), abs=0.05)
    assert tables[1]["probability"].to_numpy() == pytest.approx(0.5, abs=0.1)


class TooSure(HistoryModel):
    """Knows from a `known` column when errors are large, but takes them for half their size."""

    def predict(self, state, histories):
        flat = histories.flat()
        scores = np.array([-1.2816, 1.2816])
        quantiles = 50 + flat.known[flat.stops, :, None] * scores / 2
        return Forecast(np.full((len(histories), 1), 50.0), quantiles=quantiles)


@pytest.mark.parametrize(("interval", "held"), [("conformal", 0.8), ("model", 0.48)])
def test_a_models_own_quantiles_are_recalibrated_or_passed_through(interval, held):
    sizes = np.random.default_rng(1).choice([1.0, 5.0], 5000)
    frame = daily(50 + sizes * noise(5000), size=sizes)
    run = run_of({"model": "sure", "interval": interval}, 1, {"known": ["size"]}, levels=[80])
    table = prequent.backtest(run, frame, registry=registry_with(sure=TooSure)).forecasts
    rows = table.query("forecaster == 'f'")
    assert inside(rows, 80).groupby(sizes[4000:]).mean().tolist() == pytest.approx(
        [held] * 2, abs=0.05
    )


def test_a_models_own_paths_answer_questions_through_a_transform():
    class TwoWays(HistoryModel):
        def predict(self, state, histories):
            point = histories.tail(1).repeat(3, axis=1)
            return Forecast(point, paths=point[:, :, None] + np.log([0.5, 0.5, 0.5, 2]))

    keys = {"quantiles": [0.9], "questions": {"sum": {"total": 2}, "low": {"below": 6}}}
    run = run_of({"model": "two", "transforms": "log", "interval": "model"}, **keys)
    fitted = prequent.fit(run, daily([9.5, 10.5] * 20), registry=registry_with(two=TwoWays))
    assert fitted.forecast()["q0.9"].tolist() == pytest.approx([5.25 * 4**0.7] * 3)
    answers = fitted.answers()
    assert answers["forecast"].tolist() == pytest.approx([2 * 10.5 * 3.5 / 4, 0.75])
    assert answers["q0.9"][0] == pytest.approx(42)


@pytest.mark.parametrize(
    ("forecaster", "keys", "message"),
    [
        ({"model": "ridge", "interval": "model"}, {"levels": [80]}, "no quantiles of its own"),
        (
            {"model": "xgboost", "strategy": "recursive", "interval": "model"},
            {"levels": [80]},
            "fed back",
        ),
        ({"model": "ridge", "interval": "model"}, {"predict": "direction"}, "no chance of a rise"),
        ({"model": "ridge", "interval": "symmetric"}, {"questions": {"q": {"total": 2}}}, "paths"),
    ],
)
def test_an_interval_method_that_cannot_serve_says_so_at_the_fit(forecaster, keys, message):
    with pytest.raises(InputError, match=message):
        prequent.fit(run_of(forecaster, **keys), daily(weekly_wave()))


def test_symmetric_bands_are_left_empty_until_there_are_errors_enough():
    run = run_of({"model": "ridge", "interval": "symmetric"}, 1, levels=[50, 99], quantiles=[0.5])
    result = prequent.backtest(run, daily(weekly_wave(60)))
    rows = result.forecasts.query("forecaster == 'f'")
    assert (rows["lo_50"] + rows["hi_50"]).tolist() == pytest.approx((2 * rows["q0.5"]).tolist())
    assert rows["lo_99"].isna().all()
    assert "no 99% interval, which takes 99 known errors" in notes(result)


@pytest.mark.parametrize(
    ("path", "data", "test", "slack"),
    [
        ("oxygen/peconic_river_2019_2020_30min.csv", {"target": "do_mgl"}, "20%", 0.03),
        (
            "oxygen/baffle_creek_2013_2014.csv",
            {"target": "DO_mg", "duplicates": "mean"},
            "20%",
            0.03,
        ),
        ("csi300/csi300_2002_2022.csv", {"target": "close"}, "5%", 0.05),
    ],
)
def test_intervals_on_real_data_cover_near_their_level(data_dir, path, data, test, slack):
    run = prequent.Run(
        data={"path": data_dir / path, **data},
        horizon=4 if "oxygen" in path else 1,
        backtest={"test": test},
        forecasters={"ridge": "ridge", "trees": "xgboost"},
        **LEVELS,
    )
    result = prequent.backtest(run)
    for name in ("naive", "ridge", "trees"):
        found = coverage(result, name)
        assert len(found) == len(run.levels)
        for label, values in found.items():
            level, (*steps, overall) = int(label[-2:]) / 100, values
            assert overall == pytest.approx(level, abs=slack), name
            assert steps == pytest.approx([level] * len(steps), abs=slack + 0.005), name
