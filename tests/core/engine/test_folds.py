import numpy as np
import pandas as pd
import pytest

import prequent
from prequent import InputError
from synthetic import daily, notes, panel, registry_with, run_of, weekly_wave


class Remembers(prequent.HistoryModel):
    """Forecasts the largest value it was trained on."""

    def fit(self, histories, context):
        return float(histories.tail(1).max())

    def predict(self, state, histories):
        return np.full((len(histories), histories.task.horizon), state)


def first_steps(frame, **keys):
    registry = registry_with(remembers=Remembers)
    result = prequent.backtest(run_of("remembers", **keys), frame, registry=registry)
    return result.forecasts.query("forecaster == 'f' and step == 1")


@pytest.mark.parametrize(
    ("backtest", "origins"),
    [
        ({}, list(range(79, 98))),
        ({"test": "10%"}, list(range(89, 98))),
        ({"test": 3}, [97]),
        ({"test": "2020-04-05"}, [94, 95, 96, 97]),
        ({"test": 10, "stride": 3}, [90, 93, 96]),
    ],
)
def test_origins_run_from_before_the_test_span_to_a_horizon_before_its_end(backtest, origins):
    rows = first_steps(daily(np.arange(101.0)), backtest=backtest)
    assert (rows["actual"] - 1).tolist() == origins
    assert ((rows["time"] - rows["origin"]) == pd.Timedelta(days=1)).all()


def test_each_refit_trains_up_to_its_own_first_origin():
    rows = first_steps(daily(np.arange(30.0)), backtest={"test": 9, "refit": 3})
    assert rows["forecast"].tolist() == [20, 20, 20, 23, 23, 23, 26]


def test_a_series_that_ended_long_ago_does_not_starve_the_others_of_training():
    frame = panel(
        old=daily(np.arange(40.0)), new=daily(np.arange(400.0)), near=daily(np.arange(390.0))
    )
    rows = first_steps(frame, data={"series": "s"}, backtest={"test": 10})
    trained_until = rows.groupby("series")["forecast"].max().to_dict()
    assert trained_until == {"old": 29, "near": 379, "new": 379}


def test_independent_series_each_train_up_to_their_own_origin():
    frames = {
        name: pd.DataFrame({"t": range(n), "y": range(n)}) for name, n in (("a", 40), ("b", 90))
    }
    rows = first_steps(
        panel(**frames), data={"series": "s", "independent": True}, backtest={"test": 10}
    )
    assert set(rows["forecast"]) == {79}


def test_horizon_zero_on_a_held_out_series_reads_no_value_of_its_target():
    def cell(seed, offset=0):
        volts = np.random.default_rng(seed).uniform(3, 4, 100)
        return daily(volts - 3 + offset, volts=volts)

    keys = {"data": {"series": "s", "past": ["volts"]}, "backtest": {"test_series": ["b"]}}
    true, shifted = (
        prequent.backtest(run_of("ridge", 0, **keys), panel(a=cell(0), b=cell(1, offset)))
        for offset in (0, 50)
    )
    assert len(true.origins) == 100
    assert true.score("f") < 1e-3
    assert true.outcomes["naive"].forecast == pytest.approx(cell(0)["y"].mean())
    assert np.array_equal(true.outcomes["f"].forecast, shifted.outcomes["f"].forecast)


def test_a_held_out_series_of_another_size_is_scaled_by_its_own_past():
    frame = panel(a=daily(weekly_wave(400)), b=daily(1000 * weekly_wave(400, seed=1)))
    run = run_of(
        "xgboost", data={"series": "s", "independent": True}, backtest={"test_series": "b"}
    )
    result = prequent.backtest(run, frame)
    assert result.score("f") < 0.5 * result.score("naive")
    assert "The naive forecast stood in" in notes(result)


@pytest.mark.parametrize(
    ("forecaster", "names", "message"),
    [
        ("ridge", ["c"], "no series 'c'"),
        ("ridge", ["a", "b"], "no series to"),
        ("ets", ["b"], "each"),
    ],
)
def test_test_series_that_cannot_work_are_refused(forecaster, names, message):
    frame = panel(a=daily(weekly_wave()), b=daily(weekly_wave()))
    with pytest.raises(InputError, match=message):
        prequent.backtest(
            run_of(
                forecaster,
                data={"series": "s", "independent": True},
                backtest={"test_series": names},
            ),
            frame,
        )
