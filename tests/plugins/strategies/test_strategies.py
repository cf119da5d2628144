import numpy as np
import pytest

import prequent
from synthetic import daily, live, run_of, weekly_wave


@pytest.mark.parametrize("anchor", ["last", "season", "none"])
@pytest.mark.parametrize("strategy", ["recursive", "direct", "mimo"])
def test_each_strategy_continues_a_cycle_on_a_trend(strategy, anchor):
    values = 0.1 * np.arange(210) + np.sin(np.arange(210) * 2 * np.pi / 9)
    forecaster = {"model": "ridge", "strategy": strategy, "anchor": anchor}
    assert live(daily(values[:200]), forecaster, horizon=10) == pytest.approx(
        values[200:], abs=0.01
    )


def test_recursive_equals_forecasting_one_step_and_appending_it():
    forecaster = {"model": "ridge", "decomposer": "stl", "window": 8, "strategy": "recursive"}
    values = weekly_wave()
    one_step = prequent.fit(run_of(forecaster, 1), daily(values))
    extended = values
    for _ in range(3):
        extended = np.append(extended, one_step.forecast(daily(extended))["forecast"])
    assert live(daily(values), forecaster) == pytest.approx(extended[-3:])


def test_recursive_refuses_past_columns_naming_the_way_out():
    run = run_of({"model": "ridge", "strategy": "recursive"}, data={"past": ["x"]})
    with pytest.raises(prequent.InputError, match=r"'x'.*`mimo` or `direct`"):
        prequent.backtest(run, daily(weekly_wave(), x=1.0))
