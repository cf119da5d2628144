"""Two ways in which a model learns what is not there: a return to the mean, and a jump's echo."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import prequent
from synthetic import daily, live, panel, random_walk, registry_with, run_of

LEVELS = {
    "default": {"model": "ridge"},
    "with": {"model": "ridge", "level": True},
    "without": {"model": "ridge", "level": False},
}


def noise(length, seed=0):
    return np.random.default_rng(seed).normal(size=length)


def reverting(length, seed=0):
    return 50 + lfilter([1], [1, -0.7], noise(length, seed))


def monthly(values):
    return pd.DataFrame({"t": pd.date_range("2001", periods=len(values), freq="MS"), "y": values})


def raised(values, places, size):
    values = np.array(values, float)
    values[places] += size
    return values


def errors(result):
    return {name: np.abs(result.outcomes[name].error).mean() for name in LEVELS}


@pytest.mark.parametrize(
    ("values", "level"),
    [
        pytest.param(reverting(300), True, id="reverting"),
        pytest.param(1e9 + reverting(300), True, id="huge"),
        pytest.param(random_walk(300), False, id="walk"),
        pytest.param(np.arange(300) / 10 + noise(300), False, id="trend"),
        pytest.param(random_walk(300) + np.resize(30 * noise(7), 300), False, id="seasonal walk"),
        pytest.param(reverting(40), False, id="short"),
        pytest.param(np.full(300, 5.0), False, id="constant"),
    ],
)
def test_the_level_is_an_input_only_where_a_series_returns_to_its_mean(values, level):
    result = prequent.backtest(run_of(forecasters=LEVELS, levels=[]), daily(values))
    assert result.resolved.forecasters["default"].level is level
    same = result.outcomes["with" if level else "without"]
    np.testing.assert_array_equal(result.outcomes["default"].forecast, same.forecast)


def test_the_level_is_settled_on_the_training_span_alone():
    values = raised(reverting(300), slice(240, None), 5 * np.arange(60))
    result = prequent.backtest(run_of(backtest={"test": 60}, levels=[]), daily(values))
    assert result.resolved.forecasters["f"].level is True


def test_without_pooling_each_series_settles_its_own_level_and_a_file_keeps_it(tmp_path):
    frame = panel(a=daily(reverting(300)), b=daily(random_walk(300)))
    keys = {"data": {"series": "s"}, "levels": []}
    prequent.fit(run_of({"model": "ridge", "pool": False}, **keys), frame).save(tmp_path / "f")
    forecasts = prequent.load(tmp_path / "f").forecast(frame)["forecast"].to_numpy()
    seeing, blind = (
        live(frame, LEVELS[name] | {"pool": False}, **keys) for name in ("with", "without")
    )
    np.testing.assert_array_equal(forecasts, [*seeing[:3], *blind[3:]])


@pytest.mark.parametrize("pool", [True, False])
def test_short_walks_with_drift_are_not_drawn_back_to_their_mean(pool):
    frame = panel(
        **{f"s{seed}": monthly(random_walk(40, seed) + np.arange(40) / 4) for seed in range(30)}
    )
    forecasters = {name: each | {"pool": pool} for name, each in LEVELS.items()}
    run = run_of(horizon=6, forecasters=forecasters, data={"series": "s"}, levels=[])
    error = errors(prequent.backtest(run, frame))
    assert error["default"] <= 1.02 * error["without"] < error["with"]


@pytest.mark.parametrize(
    ("period", "horizon", "season"), [("YEARLY", 6, 1), ("QUARTERLY", 8, 4), ("MONTHLY", 18, 12)]
)
def test_pooled_ridge_on_m3_is_as_good_as_without_the_level(data_dir, period, horizon, season):
    entries = json.loads((data_dir / "benchmarks" / "m3_all.json").read_text())
    chosen = [(name, each["x"]) for name, each in entries.items() if each["period"] == [period]]
    frame = panel(**{name: pd.DataFrame({"t": range(len(x)), "y": x}) for name, x in chosen[::5]})
    keys = {"season": season, "backtest": {"test": horizon}, "levels": []}
    data = {"series": "s", "independent": True}
    error = errors(
        prequent.backtest(run_of(None, horizon, data, forecasters=LEVELS, **keys), frame)
    )
    assert error["default"] <= 1.02 * error["without"] < error["with"]


@pytest.mark.parametrize("model", ["ridge", "theta", "ets", "auto"])
@pytest.mark.parametrize("back", [1, 2, 3])
def test_a_spike_near_the_end_keeps_forecasts_within_what_was_seen(model, back):
    cases = [(36, 6, 50), (36, 12, -50), (24, 3, 1000), (60, 12, -1000), (20, 6, 12)]
    for seed, (length, horizon, size) in enumerate(cases):
        values = raised(10 + noise(length, seed), -back, size)
        forecasts = live(monthly(values), model, horizon=horizon, levels=[])
        assert values.min() - 1e-9 <= forecasts.min() <= forecasts.max() <= values.max() + 1e-9


def test_an_odd_first_reading_is_no_precedent_for_a_spike():
    values = raised(10 + noise(36), [0, -1], 50)
    forecasts = live(monthly(values), horizon=6, levels=[])
    assert values.min() <= forecasts.min() <= forecasts.max() <= values.max()


def test_a_saved_model_is_as_cautious_with_a_spike_in_newer_data(tmp_path):
    values = raised(10 + noise(37, seed=1), -1, 1000)
    fitted = prequent.fit(run_of({"model": "ridge", "level": True}, 6), monthly(values[:-1]))
    fitted.save(tmp_path / "f")
    forecasts = prequent.load(tmp_path / "f").forecast(monthly(values))["forecast"]
    assert forecasts.between(values.min(), values.max()).all()


@pytest.mark.parametrize("model", ["ridge", "auto"])
def test_a_trend_carries_on_past_a_gap_and_from_a_new_level(model):
    line, ahead = np.arange(1.0, 101), np.arange(101, 111)
    for values, expected, near in [
        (line, ahead, 0.01),
        (raised(line, slice(85, 97), np.nan), ahead, 0.01),
        # Some of auto's members smooth, and take a few steps to catch up with a jump.
        (raised(line, slice(-4, None), 50), ahead + 50, 2.5 if model == "auto" else 0.01),
    ]:
        np.testing.assert_allclose(live(daily(values), model, horizon=10), expected, atol=near)


def test_growth_that_outdoes_itself_at_every_step_is_no_jump():
    forecasts = live(daily(2.0 ** np.arange(14)), {"model": "ridge", "transforms": ["log"]})
    np.testing.assert_allclose(forecasts, 2.0 ** np.arange(14, 17), rtol=0.01)


@pytest.mark.parametrize("model", ["ridge", "theta", "auto"])
def test_a_lasting_shift_is_followed(model):
    values = raised(10 + noise(48), slice(-6, None), 50)
    np.testing.assert_allclose(live(monthly(values), model, horizon=6), 60, atol=4)


def test_a_spike_moves_no_forecast_made_before_it():
    run, values = run_of(backtest={"test": 40}, levels=[]), np.arange(100) ** 1.5 + noise(100)
    plain, spiked = (
        prequent.backtest(run, daily(each)).outcomes["f"].forecast
        for each in (values, raised(values, 80, -2000))
    )
    np.testing.assert_array_equal(plain[:21], spiked[:21])
    assert (plain[21] != spiked[21]).all()


def test_a_history_model_that_does_not_ask_for_it_is_never_restrained():
    class Doubled(prequent.HistoryModel):
        def predict(self, state, histories):
            return 2 * histories.tail(3)

    frame = monthly(raised(np.resize([9.0, 10, 11], 36), -1, 49))
    fitted = prequent.fit(run_of("doubled"), frame, registry=registry_with(doubled=Doubled))
    assert fitted.forecast()["forecast"].tolist() == [18, 20, 120]
