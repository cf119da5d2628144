import numpy as np
import pytest

import prequent
from prequent_verify import judge
from prequent_verify.confidence import elimination
from synthetic import daily, run_of, weekly_wave


def test_the_p_values_are_those_of_the_arch_library():
    from arch.bootstrap import MCS

    random = np.random.default_rng(3)
    losses = random.normal(0, [1, 1, 1, 2, 1], (1000, 5))
    losses += np.array([0, 0.04, 0.09, 0.16, 0.5]) - losses.mean(axis=0)
    theirs = MCS(losses, 0.1, reps=2000, block_size=10, bootstrap="circular", seed=1)
    theirs.compute()
    expected = theirs.pvalues.sort_index()["Pvalue"].to_numpy()
    assert ((expected > 0.02) & (expected < 0.98)).sum() >= 2
    assert elimination(losses) == pytest.approx(expected, abs=0.04)


def test_of_equally_good_forecasters_one_is_seldom_ruled_out_though_errors_overlap():
    random, out = np.random.default_rng(0), []
    for _ in range(100):
        shocks = random.normal(size=(203, 4))
        losses = sum(shocks[lag : 200 + lag] for lag in range(4)) ** 2
        out.append(elimination(losses, overlap=4)[0] < 0.1)
    assert 0 < np.mean(out) <= 0.1


def test_all_of_several_equals_are_kept_nine_times_in_ten_on_few_blocks():
    shocks = np.random.default_rng(0).normal(size=(400, 126, 5))
    losses = np.abs(sum(shocks[:, lag : 120 + lag] for lag in range(6)))
    assert 0.04 < np.mean([elimination(each, overlap=6).min() < 0.1 for each in losses]) < 0.115


def test_twins_share_a_fate_and_a_steady_loser_is_out():
    losses = np.random.default_rng(0).random((100, 1)) + np.array([0, 1e-14, 1, 1])
    assert elimination(losses).tolist() == [1, 1, 0, 0]


def test_a_runs_set_holds_the_good_and_neither_the_poor_nor_those_that_look_ahead():
    peeks = {"model": "ridge", "decomposer": "stl", "lookahead": "decomposition"}
    forecasters = {"a": "ridge", "twin": "ridge", "peeks": peeks}

    def confidence(test):
        run = run_of(forecasters=forecasters, horizon=1, backtest={"test": test})
        return judge(prequent.backtest(run, daily(weekly_wave(400)))).confidence_set

    found = confidence(150).set_index("forecaster")["in_set"].to_dict()
    assert (found["a"], found["twin"], found["naive"]) == (True, True, False)
    assert "peeks" not in found
    short = confidence(15)
    assert short["p_value"].isna().all()
    assert short["in_set"].all()
