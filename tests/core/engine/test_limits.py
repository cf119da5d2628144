"""The range that forecasts keep to, and the keys that ask for a distribution."""

import numpy as np
import pandas as pd
import pytest

import prequent
from prequent import HistoryModel, InputError
from prequent.engine.limits import Limits
from synthetic import daily, notes, panel, registry_with, run_of, weekly_wave


class Negative(HistoryModel):
    nowcasts = True

    def predict(self, state, histories):
        return np.full((len(histories), len(histories.task.steps)), -3.0)


REGISTRY = registry_with(negative=Negative)
FRACTIONS = 1.5 + np.arange(400) % 3


@pytest.mark.parametrize(
    ("frame", "data", "forecast"),
    [
        pytest.param(daily([4.0, 5, 3] * 10), {}, 0, id="whole numbers"),
        pytest.param(daily([0, *FRACTIONS[:30]]), {}, 0, id="touches 0"),
        pytest.param(daily(FRACTIONS[:365]), {}, 0, id="a year"),
        pytest.param(daily(FRACTIONS[:364]), {}, -3, id="under a year"),
        pytest.param(daily(FRACTIONS[:100]).assign(t=range(100)), {}, 0, id="100 steps"),
        pytest.param(daily(FRACTIONS[:99]).assign(t=range(99)), {}, -3, id="99 steps"),
        pytest.param(daily([-1.0, *[4.0, 0] * 200]), {}, -3, id="once negative"),
        pytest.param(daily([4.0, 5, 3] * 10), {"range": [None, None]}, -3, id="turned off"),
        pytest.param(daily(FRACTIONS[:30]), {"range": [1, None]}, 1, id="stated"),
        pytest.param(daily(-FRACTIONS[:30] - 9), {"range": [None, -8]}, -8, id="ceiling"),
    ],
)
def test_a_forecast_keeps_to_the_range_that_is_stated_or_shown(frame, data, forecast, tmp_path):
    fitted = prequent.fit(run_of("negative", data=data), frame, registry=REGISTRY)
    fitted.save(tmp_path / "m")
    assert set(prequent.load(tmp_path / "m", REGISTRY).forecast(frame)["forecast"]) == {forecast}
    assert ("kept at 0 or above" in notes(fitted)) == (forecast == 0)


def test_the_floor_of_a_series_holds_until_its_first_negative_reading():
    counts = [4.0, 5, 3] * 10
    frame = panel(a=daily(counts), b=daily([*counts[:26], -1, *counts[27:]]))
    run = run_of("negative", 1, {"series": "s"}, backtest={"test": 6})
    result = prequent.backtest(run, frame, registry=REGISTRY)
    assert result.outcomes["f"].forecast.ravel().tolist() == [0] * 9 + [-3] * 3


@pytest.mark.parametrize(("place", "forecast"), [(3, -3), (28, 0)])
def test_at_horizon_zero_the_floor_follows_from_training_alone(place, forecast):
    frame = daily([4.0, 5, 3] * 10, x=FRACTIONS[:30])
    frame.loc[place, "y"] = -1
    result = prequent.backtest(run_of("negative", 0, {"past": ["x"]}), frame, registry=REGISTRY)
    assert set(result.outcomes["f"].forecast.ravel()) == {forecast}


def test_quantiles_of_counts_are_whole_ordered_and_within_the_range():
    counts = np.random.default_rng(0).binomial(5, 0.3, 600).astype(float)
    keys = {"quantiles": [0.99, 0.5, 0.1], "levels": [80], "questions": {"sum": {"total": 3}}}
    result = prequent.backtest(run_of(data={"range": [0, 4]}, **keys), daily(counts))
    for table, most in ((result.forecasts, 4), (result.answers, 12)):
        quantiles = table[["lo_80", "q0.1", "q0.5", "hi_80", "q0.99"]].to_numpy()
        assert (quantiles % 1 == 0).all()
        assert (np.diff(quantiles) >= 0).all()
        assert 0 <= quantiles.min() < quantiles.max() <= most
        assert table["lo_80"].equals(table["q0.1"])


def test_an_answers_actual_is_the_total_or_the_crossing_and_empty_over_a_gap():
    frame = daily([*weekly_wave(60), 20, 21, 25, 19, np.nan, 20])
    questions = {"sum": {"total": 2}, "high": {"above": 21}, "low": {"below": 20}}
    result = prequent.backtest(run_of(horizon=2, questions=questions, backtest={"test": 6}), frame)
    actual = result.answers.query("forecaster == 'f'").pivot(
        index="origin", columns="question", values="actual"
    )
    expected = {"high": [0, 1, 1], "low": [0, 0, 1], "sum": [41, 46, 44]}
    assert actual[:3].to_dict("list") == expected
    assert pd.isna(actual[3:]).all(axis=None)


def test_asking_for_the_chance_of_going_below_an_inferred_floor_is_refused():
    frame, keys = daily([4.0, 5, 0] * 30), {"questions": {"out": {"below": 0}}}
    with pytest.raises(InputError, match=r"data\.range"):
        prequent.backtest(run_of(**keys), frame)
    assert len(prequent.backtest(run_of(data={"range": [None, None]}, **keys), frame).answers)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"quantiles": [95]}, "quantiles"),
        ({"questions": {"q": {"total": 4}}}, "horizon of 4 or more"),
        ({"questions": {"q": {"total": 2, "below": 1}}}, "one of `total`"),
        ({"questions": {"q": {"under": 1}}}, "no option 'under'"),
        ({"questions": {"q": {"below": 1}}, "predict": "direction"}, "only a probability"),
        ({"data": {"range": [5, 0]}}, "lowest value"),
    ],
)
def test_keys_that_cannot_work_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        run_of(**keys)


@pytest.mark.parametrize(
    ("values", "forecast"), [([-1.0, *[4.0, 5] * 30], -3), ([*FRACTIONS], 0)], ids=["frost", "year"]
)
def test_a_saved_forecaster_remembers_what_the_newer_data_is_too_short_to_show(
    values, forecast, tmp_path
):
    prequent.fit(run_of("negative"), daily(values), registry=REGISTRY).save(tmp_path / "m")
    table = prequent.load(tmp_path / "m", REGISTRY).forecast(daily(values)[-20:])
    assert set(table["forecast"]) == {forecast}


def test_asking_about_frost_lifts_the_floor_from_the_origins_before_the_first():
    frame = daily([*[4.0, 5, 1] * 30, -2, 1, 2])
    run = run_of("negative", 1, questions={"frost": {"below": 0}})
    assert set(prequent.backtest(run, frame, registry=REGISTRY).outcomes["f"].forecast.flat) == {-3}


def test_samples_lifted_to_the_floor_keep_their_mean():
    limits = Limits(np.array([0, 0, 0, -np.inf]), np.full(4, np.inf), np.zeros(4, bool))
    lifted = limits.lifted(np.array([[-1.0, 1, 3], [1, 2, 3], [-3, 0, 1], [-1, 1, 3]]))
    assert lifted.tolist() == [[0, 0.75, 2.25], [1, 2, 3], [0, 0, 0], [-1, 1, 3]]
