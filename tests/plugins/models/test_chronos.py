"""What Chronos is given and what is made of its answer, with a stand-in for its weights."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import prequent
from prequent_models import checkpoints

DAYS = pd.date_range("2020-01-01", periods=40)
FRAME = pd.concat(
    pd.DataFrame(
        {"s": name, "t": DAYS, "y": size * np.arange(40.0), "x": 1.0 * DAYS.day, "k": -size}
    )
    for name, size in (("a", 1.5), ("b", 2.5))
)


@pytest.fixture
def calls(monkeypatch):
    """The stand-in forecasts no change, with deciles 1 below and 2 above."""
    seen = []

    def quantiles(inputs, horizon, together):
        seen.append((inputs, together))
        return np.tile([-1.0, 0, 2], (len(inputs), horizon, 1))

    fake = SimpleNamespace(
        digest="0", covariates=True, probabilities=(0.1, 0.5, 0.9), quantiles=quantiles
    )
    monkeypatch.setattr(checkpoints, "require_library", lambda: None)
    monkeypatch.setattr(checkpoints, "load", lambda name: fake)
    return seen


def backtest(model, **data):
    run = prequent.Run(
        data={"time": "t", "target": "y", "series": "s", **data},
        horizon=3,
        backtest={"test": 4},
        forecasters={"it": {"model": model}},
        levels=[80],
    )
    return prequent.backtest(run, FRAME)


def test_its_own_quantiles_are_reported_with_no_backtest_to_calibrate_them(calls):
    rows = backtest("chronos").forecasts.query("forecaster == 'it'")
    np.testing.assert_allclose(rows["lo_80"], rows["forecast"] - 1)
    np.testing.assert_allclose(rows["hi_80"], rows["forecast"] + 2)
    assert sum(len(inputs) for inputs, _ in calls) == 4


def test_past_columns_stop_at_the_origin_and_known_ones_go_on(calls):
    backtest({"name": "chronos", "context": 5}, past=["x"], known=["k"])
    first = calls[0][0][0]
    assert first["target"].tolist() == [-6, -4.5, -3, -1.5, 0]
    assert first["past_covariates"]["past_0"].tolist() == [1, 2, 3, 4, 5]
    assert {k: v.tolist() for k, v in first["future_covariates"].items()} == {"known_0": [-1.5] * 3}


def test_a_group_holds_series_of_one_origin_time_alone(calls):
    backtest({"name": "chronos", "group": True})
    assert [[len(each["target"]) for each in inputs] for inputs, _ in calls] == [[36, 36], [37, 37]]
    assert all(together for _, together in calls)


def test_auto_loads_it_only_when_named_and_then_warns_of_public_data(calls):
    assert "pretrained" not in str(backtest("auto").notes)
    assert not calls
    # With too few steps for a backtest, every candidate is kept.
    result = backtest({"name": "auto", "also": ["chronos"]}, end="2020-01-09")
    assert "a pretrained model may have seen public data" in str(result.notes)


def test_without_the_extra_the_run_is_refused_before_any_training(monkeypatch):
    monkeypatch.setattr(checkpoints, "find_spec", lambda name: None)
    with pytest.raises(prequent.InputError, match="`chronos` extra"):
        backtest({"name": "auto", "also": ["chronos"]})


def test_a_checkpoint_that_is_not_trusted_is_refused(calls):
    with pytest.raises(prequent.InputError, match="not a trusted checkpoint"):
        backtest({"name": "chronos", "checkpoint": "someone/else"})
