import numpy as np
import pandas as pd
import pytest

import prequent
from prequent import InputError, PluginError
from prequent_features.calendar import Calendar
from prequent_features.fourier import Fourier
from prequent_features.lags import Lags
from prequent_features.rolling import Rolling
from prequent_features.spline import Spline
from synthetic import daily, live, panel, registry_with, run_of, weekly_wave


class Day100:
    """One origin, a Friday. The target counts the days, and a `known` column is ten times it."""

    def __init__(self, *steps):
        self.steps = np.array(steps)

    def times(self, steps):
        return pd.Timestamp("2021-01-01") + pd.to_timedelta(np.asarray(steps), "D")

    def past(self, column, length):
        return np.arange(101.0 - length, 101)[None] * (10 if column else 1)

    def ahead(self, column):
        return 10.0 * (101 + np.arange(self.steps.max()))[None] if column else None

    def scaled(self, column, values):
        return np.array(values)


def computed(feature, *steps):
    view = Day100(*steps)
    return {k: v[0].tolist() for k, v in feature.compute(feature.fit(view), view).items()}


def test_a_lag_counts_back_from_each_time_that_is_forecast():
    assert computed(Lags(steps=[7, 30]), 1, 2) == {"lag 7": [94, 95], "lag 30": [71, 72]}


def test_a_lag_that_is_not_yet_known_goes_back_twice_as_far():
    assert computed(Lags(steps=7), 7, 8, 16) == {"lag 7": [94, 95, 100]}


def test_a_lag_of_a_known_column_may_lie_past_the_origin():
    assert computed(Lags(steps=1, column="x"), 1, 3) == {"lag 1 of x": [1000, 1020]}


def test_rolling_statistics_end_at_the_origin_or_for_a_known_column_at_each_step():
    assert computed(Rolling(steps=3, statistics=["mean", "max"]), 1, 2) == {
        "mean of 3 steps": [99],
        "max of 3 steps": [100],
    }
    assert computed(Rolling(steps=3, column="x"), 1, 2) == {"mean of 3 steps of x": [1000, 1010]}


def test_a_spline_is_the_excess_over_each_knot():
    found = computed(Spline(column="x", knots=[1000, 1015]), 1, 2)
    assert found == {"spline of x": [[10, 0], [20, 5]]}


def test_the_calendar_marks_the_first_time_that_is_forecast():
    assert computed(Calendar(), 3, 4) == {"weekday": [1, 0, 0, 0, 0, 0, 0]}


def test_waves_repeat_with_their_period():
    first, half, whole = (
        np.array(computed(Fourier(period=10, terms=1), step)["waves of 10 steps"])
        for step in (1, 6, 11)
    )
    np.testing.assert_allclose([first, -half], [whole, whole], atol=1e-5)
    assert np.hypot(*first) == pytest.approx(1, abs=1e-5)


def error(frame, features, data=None, **keys):
    run = run_of({"model": "ridge", "window": 2, "features": features, **keys}, 3, data)
    found = prequent.backtest(run, frame).forecasts.query("forecaster == 'f'")
    return (found["actual"] - found["forecast"]).abs().mean()


@pytest.mark.parametrize("strategy", ["mimo", "direct", "recursive"])
@pytest.mark.parametrize("lag", [2, 23])
def test_a_lag_finds_a_cycle_that_the_window_cannot(strategy, lag):
    frame = daily(np.tile(np.random.default_rng(0).normal(20, 3, lag), 600 // lag))
    features = [{"name": "lags", "steps": [lag]}]
    assert error(frame, features, strategy=strategy, window=1) < 1e-3


def test_a_spline_finds_a_bent_response():
    heat = np.random.default_rng(0).uniform(0, 40, 600)
    frame, data = daily(50 + np.abs(heat - 18), heat=heat), {"known": ["heat"]}
    spline = {"name": "spline", "column": "heat"}
    keys = {"anchor": "none", "strategy": "direct"}
    assert error(frame, [{**spline, "knots": [18]}], data, **keys) < 1e-3
    assert error(frame, [spline], data, **keys) < 0.2 * error(frame, [], data, **keys)


@pytest.mark.parametrize("dated", [True, False])
def test_waves_find_a_cycle_that_is_no_whole_number_of_steps(dated):
    noise = np.random.default_rng(0).normal(0, 0.5, 600)
    frame = daily(20 + 3 * np.sin(np.arange(600) * 2 * np.pi / 11.3) + noise)
    frame = frame if dated else frame.assign(t=np.arange(600) / 4)
    assert error(frame, [{"name": "fourier", "period": 11.3}], anchor="none") < 0.5


def test_recursion_computes_features_from_its_own_forecasts():
    frame = daily(weekly_wave())
    features = [{"name": "lags", "steps": [2, 7]}, {"name": "rolling", "steps": 5}, "calendar"]
    forecaster = {"model": "ridge", "window": 1, "features": features, "strategy": "recursive"}
    fitted = prequent.fit(run_of(forecaster), frame)
    first = fitted.forecast()["forecast"].to_numpy()
    later = fitted.forecast(daily([*frame["y"], first[0]]))["forecast"].to_numpy()
    np.testing.assert_allclose(later[:2], first[1:])


def test_features_of_the_target_suit_series_of_any_size():
    features = [{"name": "lags", "steps": 7}, {"name": "rolling", "steps": 14}]
    frame = panel(small=daily(weekly_wave()), large=daily(1000 * weekly_wave()))
    found = live(frame, {"model": "ridge", "features": features}, data={"series": "s"})
    np.testing.assert_allclose(*np.sort(found.reshape(2, -1), axis=0) * [[1000], [1]], rtol=1e-6)


def test_a_saved_forecaster_keeps_its_features_knots(tmp_path):
    frame = daily(weekly_wave(), x=weekly_wave(seed=1))
    features = [{"name": "spline", "column": "x"}, "fourier", "calendar"]
    run = run_of({"model": "ridge", "features": features}, data={"past": ["x"]})
    fitted = prequent.fit(run, frame[:150])
    fitted.save(tmp_path / "model")
    pd.testing.assert_frame_equal(
        prequent.load(tmp_path / "model").forecast(frame), fitted.forecast(frame)
    )


@pytest.mark.parametrize(
    ("forecaster", "message"),
    [
        ({"features": [{"name": "spline", "column": "temp"}]}, "'temp' is not the target"),
        ({"features": [{"name": "lags", "steps": [5000]}]}, "5,00"),
    ],
)
def test_a_feature_that_cannot_work_is_refused(forecaster, message):
    with pytest.raises(InputError, match=message):
        live(daily(weekly_wave()), {"model": "ridge", **forecaster})


def test_a_feature_of_the_wrong_shape_is_blamed_by_name():
    class Short(prequent.Feature):
        def compute(self, state, view):
            return {"one": np.ones(1)}

    run = run_of({"model": "ridge", "features": ["short"]})
    with pytest.raises(PluginError, match="short"):
        prequent.fit(run, daily(weekly_wave()), registry=registry_with(short=Short))


def test_a_spline_bends_a_known_column_at_horizon_0():
    heat = np.random.default_rng(0).uniform(0, 35, 300)
    bent = {"model": "ridge", "features": [{"name": "spline", "column": "heat", "knots": [18]}]}
    run = run_of(bent, horizon=0, data={"known": ["heat"]})
    assert prequent.backtest(run, daily(abs(heat - 18), heat=heat)).score("f") < 0.01


def test_a_lag_longer_than_the_data_blames_the_features():
    run = run_of({"model": "ridge", "features": [{"name": "lags", "steps": [8760]}]})
    with pytest.raises(InputError, match=r"f\.features: .* Shorten what the features read"):
        prequent.backtest(run, daily(weekly_wave()))
