import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.linear_model import Ridge

import prequent
from prequent.windows import inputs
from synthetic import daily, live, random_walk, run_of, weekly_wave


def test_ridge_in_chunks_equals_scikit_learn_on_all_rows(monkeypatch):
    monkeypatch.setattr(inputs, "_NUMBERS_AT_ONCE", 200)
    values = weekly_wave()
    rows = sliding_window_view(values, 8)
    expected = Ridge(alpha=30).fit(rows[:, :5], rows[:, 5:]).predict(values[None, -5:])[0]
    forecaster = {
        "model": {"name": "ridge", "alpha": 30},
        "window": 5,
        "anchor": "none",
        "scale": False,
    }
    assert live(daily(values), forecaster) == pytest.approx(expected)


def test_the_default_penalty_keeps_a_long_window_from_fitting_noise():
    forecasters = {
        "chosen": {"model": "ridge", "window": 40},
        "none": {"model": {"name": "ridge", "alpha": 0}, "window": 40},
    }
    run = run_of(forecasters=forecasters, horizon=1, backtest={"test": 300})
    result = prequent.backtest(run, daily(random_walk(420)))
    assert result.score("chosen") < 1.1 * result.score("naive") < result.score("none")


def test_seasonal_naive_repeats_the_last_season():
    assert live(daily(np.arange(20.0)), "seasonal_naive", horizon=9).tolist() == [
        *range(13, 20),
        13,
        14,
    ]
