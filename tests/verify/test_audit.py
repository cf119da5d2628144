from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import prequent
from prequent_intervals.conformal import Conformal
from prequent_intervals.model import Own
from prequent_verify import audit
from synthetic import MODELS, daily, panel, random_walk, registry_with, run_of, weekly_wave


class PeekingDecomposer(prequent.Decomposer):
    @property
    def components(self):
        return ("next", "rest")

    def decompose(self, windows, keep):
        following = np.roll(windows, -1, axis=0)[:, -keep:]
        return np.stack([following, windows[:, -keep:] - following], axis=2)


class PeekingModel(prequent.WindowModel):
    def fit(self, examples, context):
        return examples.outputs

    def predict(self, state, windows):
        return -np.roll(windows.sequence[:, -2, :1], -1, axis=0).repeat(state, axis=1)


class PeekingTransform(prequent.Transform):
    def apply(self, state, table):
        smooth = (table.values + np.roll(table.values, -1, axis=0)) / 2
        return prequent.Table(table.series, table.columns, smooth)


class Unseeded(prequent.HistoryModel):
    def predict(self, state, histories):
        return np.random.default_rng().random((len(histories), histories.task.horizon))


class Hindsight(Conformal):
    """Centres its distributions on what happened."""

    def predict(self, state, histories, outcomes):
        return super().predict(state, histories, replace(outcomes, forecast=outcomes.actual))

    def chances(self, state, histories, outcomes):
        return 0.25 + outcomes.actual / 2


class Adjusted(Own):
    """Moves the model's own quantiles by the error to come."""

    def predict(self, state, histories, outcomes):
        moved = {each: values + outcomes.error for each, values in outcomes.quantiles.items()}
        return super().predict(state, histories, replace(outcomes, quantiles=moved))


class Spread(prequent.HistoryModel):
    """The last value, with quantiles around it, or around the next origin's."""

    peeks: bool = False

    def predict(self, state, histories):
        last = np.array([each.values[-1] for each in histories])
        task, ahead = histories.task, np.roll(last, -1) if self.peeks else last
        zeros = np.zeros((len(last), task.horizon, 1))
        quantiles = zeros + ahead[:, None, None] + np.array(task.probabilities)
        return prequent.Forecast(zeros[..., 0] + last[:, None], quantiles=quantiles)


REGISTRY = registry_with(
    split=PeekingDecomposer,
    peek=PeekingModel,
    smooth=PeekingTransform,
    unseeded=Unseeded,
    hindsight=Hindsight,
    adjusted=Adjusted,
    spread=Spread,
)


def detail(found, check="no look-ahead"):
    return found.checks.query(f"forecaster == 'f' and check == '{check}'")["detail"].item()


@pytest.mark.parametrize(
    ("keys", "stage"),
    [
        ({"decomposer": "split", "transforms": ["standard"]}, "the decomposer (split)"),
        ({"model": "peek", "decomposer": "stl", "strategy": "direct"}, "the model (peek)"),
        ({"transforms": ["smooth"], "decomposer": "stl"}, "the transforms (smooth)"),
        ({"lookahead": ["inputs"]}, "the inputs (`past` columns read through the target's time)"),
    ],
)
def test_a_leak_is_caught_and_its_stage_named(keys, stage):
    run = run_of(
        forecasters={"f": {"model": "ridge", **keys}, "fine": "ridge"}, data={"past": ["x"]}
    )
    found = audit(run, daily(weekly_wave(), x=weekly_wave(seed=1)), registry=REGISTRY)
    assert found.leaking == ["f"]
    assert detail(found).endswith(f"The leak is in {stage}.")


@pytest.mark.parametrize(
    ("keys", "what"),
    [
        ({"quantiles": [0.9]}, "Quantiles"),
        ({"questions": {"sum": {"total": 3}}}, "Answers"),
        ({"questions": {"low": {"below": 1.8e13}}}, "Answers"),
        ({"predict": "direction"}, "Chances of a rise"),
    ],
    ids=str,
)
def test_a_leak_in_the_interval_method_is_caught_and_it_is_named(keys, what):
    leaking = {"model": "ridge", "transforms": ["standard"], "interval": "hindsight"}
    run = run_of(forecasters={"f": leaking, "fine": "ridge"}, **keys)
    # Large readings, beside which a chance is tiny.
    found = audit(run, daily(1e12 * weekly_wave(100)), cuts=1, registry=REGISTRY)
    assert found.leaking == ["f"]
    assert detail(found).startswith(f"{what} moved at ")
    assert detail(found).endswith("The leak is in the interval method (hindsight).")


@pytest.mark.parametrize(
    ("peeks", "interval", "stage"),
    [(True, "model", "the model (spread)"), (False, "adjusted", "the interval method (adjusted)")],
)
def test_a_leak_in_a_models_own_quantiles_is_told_from_one_in_their_use(peeks, interval, stage):
    run = run_of({"model": {"name": "spread", "peeks": peeks}, "interval": interval}, levels=[80])
    found = audit(run, daily(weekly_wave(100)), cuts=1, registry=REGISTRY)
    assert detail(found).endswith(f"The leak is in {stage}.")


def test_whole_series_emd_seems_to_beat_naive_on_a_random_walk_and_is_caught():
    forecaster = {
        "model": "ridge",
        "decomposer": "emd",
        "components": "separate",
        "lookahead": "decomposition",
    }
    run, frame = run_of(forecaster, 1), daily(random_walk(1000))
    result, found = prequent.backtest(run, frame), audit(run, frame)
    assert result.score("f") < 0.8 * result.score("naive")
    assert "the decomposer (emd)" in detail(found)
    assert f"scores mae {result.score('f'):.4g} (-" in detail(found, "whole-series twin")


def test_a_leak_in_a_direction_is_caught():
    frame = daily(random_walk(300), x=np.append(0, np.diff(random_walk(300))))
    run = run_of(
        {"model": "svm", "lookahead": "inputs"}, 1, predict="direction", data={"past": "x"}
    )
    assert audit(run, frame).leaking == ["f"]


def test_a_model_that_does_not_repeat_cannot_be_cleared():
    found = audit(run_of("unseeded"), daily(weekly_wave()), registry=REGISTRY)
    assert "differ between two runs on the same data" in detail(found)


def test_every_honest_built_in_passes():
    values = weekly_wave(130)
    values[[40, 112, 113]] = np.nan
    forecasters = {f"m-{name}": {"model": model} for name, model in MODELS.items()}
    forecasters |= {name: {"model": "ridge", "decomposer": name} for name in ("stl", "mstl", "emd")}
    forecasters["all"] = {
        "model": "ridge",
        "transforms": ["boxplot", "log", "minmax", "standard", "pca"],
    }
    run = run_of(forecasters=forecasters, data={"past": ["x"]})
    found = audit(run, daily(values, x=weekly_wave(130, seed=1)), cuts=1)
    assert found.leaking == []
    # The seasonal forecast for tomorrow rightly ignores today.
    assert found.checks.query("not passed")["forecaster"].tolist() == ["m-seasonal_naive"]


def numbered(length, seed):
    return pd.DataFrame(
        {"t": range(length), "y": weekly_wave(length, seed), "x": random_walk(length)}
    )


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize(
    "keys",
    [
        {"backtest": {"refit": 7, "stride": 2}, "levels": [80]},
        {"backtest": {"test_series": ["b"]}},
        {"horizon": 0, "levels": [80], "backtest": {"refit": 5}},
    ],
    ids=str,
)
def test_a_panel_raises_no_false_alarm_and_hides_no_leak(keys, dated):
    frame = panel(a=numbered(150, 0), b=numbered(120, 1), c=numbered(60, 2))
    if dated:
        frame["t"] = pd.to_datetime(frame["t"], unit="D")
    forecasters = {"fine": "ridge", "f": {"model": "ridge", "transforms": ["smooth"]}}
    data = {"series": "s", "past": ["x"]}
    if dated and "test_series" in keys["backtest"]:
        data["independent"] = True
    run = run_of(forecasters=forecasters, data=data, **keys)
    assert audit(run, frame, registry=REGISTRY).leaking == ["f"]


def ending_early():
    """Walks with shared shocks on a clock of numbers. Two run on after the others have ended."""
    shared = random_walk(150)
    frames = {
        f"s{place}": numbered(150, 0).assign(y=shared + 0.2 * random_walk(150, place + 1))[:length]
        for place, length in enumerate([150, 150, 100, 100, 100])
    }
    return panel(**frames).drop(columns="x")


def test_training_on_other_series_later_steps_is_caught_on_a_clock_of_numbers(monkeypatch):
    frame, run = ending_early(), run_of(horizon=1, data={"series": "s"})
    assert not prequent.backtest(run, frame).independent
    assert audit(run, frame).leaking == []
    # The backtest trains as if the clocks were unrelated, while the audit is told they are one.
    monkeypatch.setattr(prequent.Result, "independent", False)
    assert audit(run_of(horizon=1, data={"series": "s", "independent": True}), frame).leaking == [
        "f"
    ]


def test_a_table_without_times_is_audited_as_it_is_backtested():
    frame = ending_early().drop(columns="t")
    forecasters = {"f": {"model": "ridge", "decomposer": {"name": "stl", "period": 7}}}
    run = prequent.Run(data={"target": "y", "series": "s"}, horizon=1, forecasters=forecasters)
    found, score = audit(run, frame, cuts=1), prequent.backtest(run, frame).score("f")
    assert found.leaking == []
    assert f"against {score:.4g} when" in detail(found, "whole-series twin")


def test_series_stamped_at_different_times_raise_no_false_alarm_at_horizon_0():
    frame = panel(a=numbered(100, 0), b=numbered(100, 1).assign(t=np.arange(100) + 0.8))
    run = run_of(horizon=0, data={"series": "s", "past": ["x"], "frequency": "rows"})
    assert audit(run, frame).leaking == []


def test_holding_out_the_earlier_of_two_series_raises_no_false_alarm():
    frame = panel(a=daily(weekly_wave(80)), b=daily(weekly_wave(80, seed=1), "2021-01-01"))
    run = run_of(data={"series": "s"}, backtest={"test_series": ["a"]})
    assert audit(run, frame).leaking == []
