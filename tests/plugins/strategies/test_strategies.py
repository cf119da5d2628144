import numpy as np
import pytest

import prequent
from prequent_strategies.dirmo import Dirmo
from synthetic import daily, live, run_of, weekly_wave


@pytest.mark.parametrize("anchor", ["last", "season", "none"])
@pytest.mark.parametrize("strategy", ["recursive", "direct", "mimo", "dirrec", "dirmo"])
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


@pytest.mark.parametrize(
    ("block", "horizon", "sizes"), [(None, 10, [4, 4, 2]), (3, 6, [3, 3]), (9, 4, [4])]
)
def test_dirmo_cuts_the_horizon_into_successive_blocks(block, horizon, sizes):
    task = prequent.Task(horizon=horizon, length=100)
    plan = Dirmo(block=block).plan(task, lambda steps: 50)
    assert [len(steps) for steps in plan] == sizes
    assert [step for steps in plan for step in steps] == list(task.steps)


def test_dirmo_halves_a_block_that_gaps_leave_too_few_rows():
    plan = Dirmo(block=4).plan(prequent.Task(horizon=6, length=100), lambda s: 100 // 3 ** len(s))
    assert list(map(list, plan)) == [[1, 2], [3, 4], [5, 6]]


@pytest.mark.parametrize(("block", "same"), [(1, "direct"), (4, "mimo")])
def test_dirmo_at_its_extremes_is_direct_or_mimo(block, same):
    forecasts = [
        live(daily(weekly_wave()), {"model": "ridge", "strategy": each}, horizon=4, gap=2)
        for each in ({"name": "dirmo", "block": block}, same)
    ]
    assert forecasts[0] == pytest.approx(forecasts[1])
