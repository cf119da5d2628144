from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import prequent
from prequent_models.auto import Auto, _daring, trimmed_mean
from prequent_models.stepwise import Stepwise

pytestmark = pytest.mark.filterwarnings("error")


def noise(size, seed=0):
    return np.random.default_rng(seed).normal(size=size)


def panel(lengths):
    return pd.concat(
        pd.DataFrame({"s": f"s{place}", "t": np.arange(size), "y": noise(size, place) / 10})
        for place, size in enumerate(lengths)
    ).assign(y=lambda frame: frame["y"] + np.sin(frame["t"] * np.pi / 3))


def test_a_wild_member_outside_the_middle_half_is_ignored():
    forecasts = np.array([1e9, 2, 4, -5]).reshape(4, 1, 1)
    assert trimmed_mean(forecasts, np.ones((4, 1)), 0.25) == 3
    assert trimmed_mean(forecasts, np.array([[0.0], [3], [2], [0]]), 0.25) == pytest.approx(2.6)


def test_a_random_walk_is_forecast_as_well_as_naive_does(tried):
    outcome = tried("auto", noise(600).cumsum(), horizon=3, test=150)
    assert outcome.mae < 1.03 * outcome.naive_mae


def test_a_week_is_found_where_only_the_day_is_given(tried):
    steps = np.arange(900)
    values = np.sin(steps * np.pi / 3) - 3 * (steps // 6 % 7 > 4) + noise(900) / 10
    outcome = tried("auto", values, horizon=6, test=84, season=6)
    assert outcome.mae < 0.12
    assert "ridge on 48 lags" in outcome.notes


@pytest.mark.parametrize("size", [5, 8, 20])
def test_a_few_rows_give_a_forecast_near_them(tried, size):
    outcome = tried("auto", 100 + noise(size), horizon=3, test=3)
    assert np.abs(outcome.forecast - 100).max() < 3
    assert "auto chose" in outcome.notes


def test_a_known_column_is_used(tried):
    promo = (noise(120) > 1) * 1.0
    frame = pd.DataFrame({"y": 10 - 6 * promo, "promo": promo})
    assert tried("auto", frame, horizon=3, data={"known": ["promo"]}).mae < 0.01


def test_direction_is_voted_on(tried):
    assert tried("auto", np.tile([1.0, 2, 3, 2], 40), predict="direction").mae == 0


def test_at_horizon_zero_a_curved_relation_is_learned(tried):
    frame = pd.DataFrame({"x": noise(400), "y": np.abs(noise(400))})
    outcome = tried("auto", frame, horizon=0, data={"past": ["x"]})
    assert outcome.mae < 0.3 * outcome.naive_mae


def test_short_series_do_not_deny_the_long_ones_a_backtest(tried):
    outcome = tried("auto", panel([10] * 5 + [80] * 2), horizon=6, test=6, data={"series": "s"})
    assert "After a backtest" in outcome.notes
    assert np.abs(outcome.actual - outcome.forecast)[-2:].mean() < 0.15


def test_a_series_that_was_not_trained_on_is_served_by_the_pooled_members(tried):
    outcome = tried("auto", panel([120] * 2), horizon=3, season=6, data={"series": "s"})
    fitted = prequent.fit(outcome.run, outcome.frame, forecaster="it")
    forecast = fitted.forecast(panel([60]).assign(s="new"))["forecast"]
    np.testing.assert_allclose(forecast, np.sin(np.arange(60, 63) * np.pi / 3), atol=0.3)


def test_a_model_that_is_not_there_is_left_out_and_named():
    frame = pd.DataFrame({"t": np.arange(7000), "y": noise(7000).cumsum()})
    run = prequent.Run(
        data={"time": "t", "target": "y"}, horizon=1, forecasters={"it": {"model": "auto"}}
    )
    registry = prequent.Registry(allow=["auto", "ridge", "theta", "ets"])
    notes = " ".join(map(str, prequent.backtest(run, frame, registry=registry).notes))
    assert "left out stepwise" in notes
    assert "auto chose" in notes


class Squares(prequent.HistoryModel):
    """Knows the rule behind `SQUARES`, which no smoother does."""

    def predict(self, state, histories):
        return (histories.lengths[:, None] - 1.0 + np.array(histories.task.steps)) ** 2 % 101


SQUARES = pd.DataFrame({"t": np.arange(90), "y": np.arange(90.0) ** 2 % 101})


def with_squares(model):
    registry = prequent.Registry()
    registry.add("squares", Squares)
    run = prequent.Run(
        data={"time": "t", "target": "y"},
        horizon=2,
        forecasters={"it": {"model": model}},
        levels=[80],
    )
    return prequent.fit(run, SQUARES, registry=registry), registry


def test_a_better_forecaster_under_also_takes_over_and_is_saved_with_it(tmp_path):
    fitted, registry = with_squares({"name": "auto", "also": ["squares"]})
    fitted.save(tmp_path / "f")
    forecast = prequent.load(tmp_path / "f", registry=registry).forecast(SQUARES)
    np.testing.assert_allclose(forecast["forecast"], np.array([90, 91]) ** 2 % 101, atol=1e-3)
    assert (forecast["hi_80"] - forecast["lo_80"]).max() < 0.1


def test_a_lone_name_under_also_is_asked_for_as_a_list():
    with pytest.raises(prequent.InputError, match="also: Write this as a list in square brackets"):
        with_squares({"name": "auto", "also": "theta"})


def test_a_mistake_under_also_is_located():
    with pytest.raises(prequent.InputError, match="ridge") as caught:
        with_squares({"name": "auto", "also": ["theta", "rigde"]})
    assert caught.value.key[:5] == ("forecasters", "it", "model", "also", 1)


def test_mostly_zeros_get_their_mean_unless_the_metric_is_absolute(tried):
    frame = panel([80] * 8).assign(y=4.0 * (noise(640) > 0.84))
    usual = tried("auto", frame, horizon=2, data={"series": "s"})
    assert usual.forecast.mean() == pytest.approx(frame["y"].mean(), rel=0.25)
    assert "imapa" in usual.notes
    absolute = tried("auto", frame, horizon=2, data={"series": "s"}, metrics=["mae"])
    assert absolute.forecast.mean() < 0.1 * frame["y"].mean()


def test_a_new_item_with_ten_days_gets_the_week_that_the_others_have():
    days = pd.date_range("2024-01-01", periods=105)
    week = np.where(days.day_of_week > 4, 30.0, 10.0)
    frame = pd.concat(
        pd.DataFrame({"s": str(k), "t": days, "y": week * (1 + k / 5) + noise(105, k)})
        for k in range(6)
    )
    frame = pd.concat([frame, pd.DataFrame({"s": "new", "t": days, "y": week})[-10:]])
    run = prequent.Run(data={"time": "t", "target": "y", "series": "s"}, horizon=7)
    forecast = prequent.fit(run, frame).forecast().query("series == 'new'")
    np.testing.assert_allclose(forecast["forecast"], week[:7], atol=5)


def test_after_a_gap_the_right_steps_are_forecast(tried):
    outcome = tried("auto", panel([90]), horizon=2, gap=3, season=6)
    assert outcome.mae < 0.15


def test_its_own_quantiles_cover_and_cost_no_further_fits(monkeypatch):
    fits, fit = [], Auto.fit
    monkeypatch.setattr(Auto, "fit", lambda *given: fits.append(1) or fit(*given))
    run = prequent.Run(
        data={"time": "t", "target": "y", "series": "s"},
        horizon=2,
        backtest={"test": 60},
        levels=[80],
    )
    rows = prequent.backtest(run, panel([160] * 4)).forecasts.query("forecaster == 'auto'")
    assert 0.74 < rows["actual"].between(rows["lo_80"], rows["hi_80"]).mean() < 0.9
    assert len(fits) == 1


def test_series_that_end_at_different_times_share_one_inner_fit(monkeypatch):
    fits, fit = [], Stepwise.fit
    monkeypatch.setattr(Stepwise, "fit", lambda *given: fits.append(1) or fit(*given))
    frame = panel([24] * 4)
    frame["t"] += 30 * frame["s"].str[1].astype(int)
    prequent.fit(prequent.Run(data={"time": "t", "target": "y", "series": "s"}, horizon=2), frame)
    assert len(fits) == 2


def test_a_step_at_which_the_blend_overshoots_is_drawn_halfway_to_what_did_best():
    actual, zero = np.ones((50, 2)), np.zeros((50, 2))
    naive = prequent.Outcomes(actual, zero, np.zeros(50, int), ["a"], [np.zeros(3)])
    bold = replace(naive, forecast=actual * [1.25, 1])
    assert _daring([bold], naive, np.ones((2, 1)), mean=False) == pytest.approx([0.9, 1])


def with_an_idle_column(role, sizes):
    """A fit on positive series with an idle column `x` of these sizes, and its rows."""
    frame = panel([246] * len(sizes))
    frame["x"] = noise(len(frame), 9) * np.repeat(sizes, 246)
    frame["y"] = (frame["y"] + 10).where(frame["t"] < 240)
    frame = frame if role == "known" else frame.dropna()
    data = {"time": "t", "target": "y", "series": "s", role: ["x"]}
    return prequent.fit(prequent.Run(data=data, horizon=6, season=6, levels=[80]), frame), frame


@pytest.mark.parametrize(
    ("role", "sizes", "time", "wild"),
    [("known", [1], 242, 1e6), ("past", [1], 239, -1e6), ("known", [1, 1e4], 242, 1e4)],
)
def test_a_wild_input_spoils_no_step(role, sizes, time, wild):
    fitted, frame = with_an_idle_column(role, sizes)
    spoilt = frame.assign(x=frame["x"].mask((frame["t"] == time) & (frame["s"] == "s0"), wild))
    events, columns = [], ["forecast", "lo_80", "hi_80"]
    usual, found = fitted.forecast(frame), fitted.forecast(spoilt, on_event=events.append)
    # Among larger series the value is nothing new to the pooled members, which do follow it.
    steps = (usual["time"] != time) | (len(sizes) == 1)
    np.testing.assert_allclose(found[columns][steps], usual[columns][steps], atol=0.1)
    assert (f"'x' is {wild:g} at {time}" in str(events)) == (len(sizes) == 1)


def test_a_known_value_well_beyond_those_in_training_is_still_followed():
    x = np.append(noise(120).clip(-1, 1), [0, 5, 20])
    frame = pd.DataFrame({"t": np.arange(123), "x": x, "y": np.append(2 * x[:120], [np.nan] * 3)})
    run = prequent.Run(data={"time": "t", "target": "y", "known": ["x"]}, horizon=3)
    # It is followed up to three times the width of its range beyond that range: to 7.
    np.testing.assert_allclose(prequent.fit(run, frame).forecast()["forecast"], [0, 10, 14], atol=1)


def test_after_a_jump_the_band_holds_both_levels_and_later_the_new_one():
    frame = pd.DataFrame({"t": np.arange(150), "y": 100 + noise(150)})
    run = prequent.Run(data={"time": "t", "target": "y"}, horizon=4, levels=[80])
    fitted = prequent.fit(run, frame[:100])
    for jump, since in ((-60, 1), (0, 1), (400, 1), (400, 20)):
        found = fitted.forecast(frame.assign(y=frame["y"] + jump * (frame["t"] >= 150 - since)))
        levels = [100 + jump, *[100] * (since == 1)]
        assert (found["lo_80"] < min(levels)).all()
        assert (found["hi_80"] > max(levels)).all()
        assert (found["hi_80"] - found["lo_80"] < 1.3 * abs(jump) + 4).all()
