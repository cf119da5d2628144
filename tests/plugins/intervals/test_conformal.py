import numpy as np
import pytest

import prequent
from synthetic import daily, notes, panel, random_walk, run_of, weekly_wave

LEVELS = {"levels": [80, 95], "metrics": ["mae", "coverage"]}


def coverage(result, name):
    rows = result.scores.query(f"forecaster == '{name}' and metric != 'mae'")
    return rows.groupby("metric")["value"].agg(list).to_dict()


def test_widths_on_a_random_walk_are_the_normal_quantiles():
    result = prequent.backtest(
        run_of(forecasters={}, horizon=4, **LEVELS), daily(random_walk(6000))
    )
    for level, quantile in ((80, 1.2816), (95, 1.96)):
        low, high = result.outcomes["naive"].bounds[level]
        assert (high - low).mean(axis=0) / 2 == pytest.approx(
            quantile * np.sqrt([1, 2, 3, 4]), rel=0.08
        )
        assert coverage(result, "naive")[f"coverage_{level}"] == pytest.approx(
            [level / 100] * 5, abs=0.03
        )


def test_the_first_origin_and_a_live_forecast_have_nested_intervals():
    run, frame = run_of(**LEVELS), daily(weekly_wave())
    for table in (prequent.backtest(run, frame).forecasts, prequent.fit(run, frame).forecast()):
        ordered = table[["lo_95", "lo_80", "forecast", "hi_80", "hi_95"]].to_numpy()
        assert (np.diff(ordered, axis=1) >= 0).all()


def test_a_model_that_memorises_its_training_rows_gets_honest_widths():
    model = {"name": "sklearn", "estimator": "KNeighborsRegressor", "n_neighbors": 1}
    result = prequent.backtest(run_of({"model": model}, 1, **LEVELS), daily(random_walk(500)))
    low, high = result.outcomes["f"].bounds[80]
    assert high[0, 0] - low[0, 0] > 2


def test_widths_follow_a_change_in_the_size_of_the_errors():
    steps = np.random.default_rng(0).normal(size=3000) * np.repeat([1, 10], 1500)
    run = run_of(forecasters={}, horizon=1, backtest={"test": 1500}, **LEVELS)
    low, high = prequent.backtest(run, daily(steps.cumsum())).outcomes["naive"].bounds[80]
    assert (high - low)[-1] / (high - low)[0] == pytest.approx(10, rel=0.25)


def test_too_few_errors_for_a_level_leave_it_empty_and_say_so():
    result = prequent.backtest(run_of(horizon=1, levels=[50, 99]), daily(weekly_wave(60)))
    assert result.forecasts["lo_50"].notna().all()
    assert result.forecasts["lo_99"].isna().all()
    assert "no 99% interval, which takes 99 known errors" in notes(result)


def test_short_series_borrow_errors_from_each_other_at_their_own_scale():
    frames = {f"s{i:02}": daily(10.0 ** (i % 3) * random_walk(20, seed=i)) for i in range(60)}
    run = run_of(forecasters={}, horizon=1, data={"series": "s"}, season=1, **LEVELS)
    result = prequent.backtest(run, panel(**frames))
    assert coverage(result, "naive")["coverage_95"][-1] == pytest.approx(0.95, abs=0.05)
    assert not result.forecasts["lo_95"].isna().any()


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
        for label, values in coverage(result, name).items():
            assert values == pytest.approx([int(label[-2:]) / 100] * len(values), abs=slack), name


def test_a_new_series_that_has_not_moved_yet_gets_no_interval_rather_than_a_certain_one():
    frame = panel(a=daily(weekly_wave()), new=daily([5.0, 5.0]))
    forecast = prequent.fit(run_of("naive", data={"series": "s"}, **LEVELS), frame).forecast()
    assert forecast["lo_80"].isna().tolist() == [False] * 3 + [True] * 3


def test_a_series_that_was_not_trained_on_borrows_errors_for_a_live_forecast():
    frame = panel(a=daily(weekly_wave()), b=daily(weekly_wave(seed=1)))
    fitted = prequent.fit(run_of(data={"series": "s"}, **LEVELS), frame)
    assert fitted.forecast(panel(c=daily(weekly_wave(20))))["lo_95"].notna().all()
