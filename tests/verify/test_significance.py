import numpy as np
import pytest
from scipy.stats import ttest_rel
from statsmodels.stats.multitest import multipletests

import prequent
from prequent_verify import compare, diebold_mariano, judge
from prequent_verify.significance import holm
from synthetic import daily, panel, random_walk, run_of, weekly_wave


@pytest.mark.parametrize("horizon", [1, 8])
@pytest.mark.parametrize(
    ("origins", "gaps", "zero_one"), [(200, 0, False), (100, 0.1, False), (200, 0, True)]
)
def test_of_two_equal_forecasters_one_wins_about_5_percent_of_the_time(
    horizon, origins, gaps, zero_one
):
    random, wins = np.random.default_rng(0), 0
    for _ in range(1000):
        shocks = random.normal(size=(2, origins + horizon - 1))
        errors = np.array([np.convolve(each, np.ones(horizon), "valid") for each in shocks])
        losses = (errors > 0) * 1.0 if zero_one else np.abs(errors)
        gains = np.where(random.random(origins) < gaps, np.nan, losses[0] - losses[1])
        wins += diebold_mariano(gains, horizon) < 0.05
    assert 30 <= wins <= 80


def test_holm_matches_statsmodels_and_skips_what_is_untested():
    corrected = holm([0.04, np.nan, 0.01, 0.03, 0.9])
    assert np.isnan(corrected[1])
    assert corrected[[0, 2, 3, 4]] == pytest.approx(
        multipletests([0.04, 0.01, 0.03, 0.9], method="holm")[1]
    )


def test_a_real_gain_is_found_against_the_best_baseline_and_corrected_for_rivals():
    run = run_of(
        forecasters={"a": "ridge", "b": {"model": "ridge", "window": 14}}, metrics=["rmse"]
    )
    result = prequent.backtest(run, daily(weekly_wave(1500)))
    verdict = judge(result)
    assert verdict.beats
    assert verdict.sentence.startswith(f"{result.best} beats seasonal_naive on this data")
    overall = verdict.comparisons.query("step == 'all'").set_index("forecaster")
    assert overall.loc["a", "skill"] == pytest.approx(
        1 - result.score("a") / result.score("seasonal_naive")
    )
    plain = [compare(result, name, "seasonal_naive")["p_value"].iloc[-1] for name in "ab"]
    assert overall["p_value"].min() == pytest.approx(2 * min(plain))


def test_nothing_beats_naive_on_a_random_walk():
    verdict = judge(prequent.backtest(run_of("xgboost"), daily(random_walk(400))))
    assert (verdict.sentence, verdict.beats) == ("No forecaster beats naive on this data.", False)


def test_a_copy_of_the_baseline_is_no_better_than_it():
    table = compare(prequent.backtest(run_of("naive"), daily(random_walk(400))), "f", "naive")
    assert (table["skill"].tolist(), table["p_value"].tolist()) == ([0] * 4, [1] * 4)


def test_many_series_at_one_origin_are_compared_pair_by_pair():
    frame = panel(**{f"s{i}": daily(weekly_wave(100, seed=i)) for i in range(12)})
    result = prequent.backtest(run_of(data={"series": "s"}, backtest={"test": 3}), frame)
    losses = [result.loss(name).mean(axis=1) for name in ("naive", "f")]
    expected = ttest_rel(*losses, alternative="greater").pvalue
    assert compare(result, "f", "naive")["p_value"].iloc[-1] == pytest.approx(expected)


def test_copies_of_one_series_add_no_evidence():
    one = daily(weekly_wave())
    p_values = [
        compare(prequent.backtest(run_of(data={"series": "s"}), frame), "seasonal_naive", "naive")[
            "p_value"
        ]
        for frame in (panel(a=one), panel(**dict.fromkeys("abcdefgh", one)))
    ]
    assert p_values[1].tolist() == pytest.approx(p_values[0].tolist())


def test_with_too_little_to_test_there_is_no_p_value_and_a_reason():
    verdict = judge(prequent.backtest(run_of(backtest={"test": 4}, season=1), daily(weekly_wave())))
    assert verdict.comparisons["p_value"].isna().all()
    assert "too little to test" in verdict.notes[0]
    assert "too little data to test" in verdict.sentence
    assert not verdict.beats


def test_skill_for_direction_is_the_share_of_misses_avoided():
    result = prequent.backtest(run_of("svm", predict="direction"), daily(weekly_wave(400)))
    expected = 1 - (1 - result.score("f")) / (1 - result.score("naive"))
    assert compare(result, "f", "naive")["skill"].iloc[-1] == pytest.approx(expected)


def test_a_metric_that_is_undefined_throughout_gives_no_verdict():
    result = prequent.backtest(run_of(metrics=["mape"]), daily([1.0, 2] * 40 + [0] * 20))
    assert judge(result).sentence.startswith("Nothing could be ranked")
