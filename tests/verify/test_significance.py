import numpy as np
import pandas as pd
import pytest
from scipy.stats import t, ttest_rel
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
    assert 30 <= wins <= 70


@pytest.mark.parametrize("horizons", [2, 3, 4, 6])
@pytest.mark.parametrize("step", [6, 12])
def test_a_guess_at_a_random_walks_drift_seldom_wins_however_few_the_origins(horizons, step):
    shocks = np.random.default_rng(0).normal(size=(1500, horizons * step + step))
    walks = shocks.cumsum(axis=1)
    # Forecasting a slight rise gains a little where the walk rose, and loses as much where it fell.
    gains = np.sign(walks[:, step:] - walks[:, :-step])
    assert np.mean([diebold_mariano(each, step) < 0.05 for each in gains]) < 0.065


def test_the_p_value_matches_a_calculation_by_hand():
    gains = np.random.default_rng(0).normal(0.3, 1, 40)
    times = (np.arange(40) + 0.5) / 40
    waves = [np.sqrt(2 / 40) * np.cos(np.pi * each * times) @ gains for each in range(1, 7)]
    statistic = np.sqrt(40) * gains.mean() / np.sqrt(np.mean(np.square(waves)))
    assert diebold_mariano(gains) == pytest.approx(t.sf(statistic, 6))


def test_a_real_gain_is_mostly_found_with_as_few_origins_as_can_be_tested():
    shocks = np.random.default_rng(0).normal(size=(300, 48 + 11))
    gains = [np.convolve(each, np.ones(12) / np.sqrt(12), "valid") + 1.5 for each in shocks]
    assert np.mean([diebold_mariano(each, 12) < 0.05 for each in gains]) > 0.7


def test_holm_multiplies_by_the_tests_that_remain_and_skips_what_is_untested():
    found = holm([0.04, np.nan, 0.01, 0.03, 0.9])
    assert found == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.9], nan_ok=True)
    many = np.random.default_rng(0).random(200) ** 40
    assert holm(many) == pytest.approx(multipletests(many, method="holm")[1], rel=1e-12, abs=0)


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


def test_independent_series_at_one_origin_are_compared_pair_by_pair():
    frame = panel(**{f"s{i}": daily(weekly_wave(100, seed=i)) for i in range(12)})
    run = run_of(data={"series": "s", "independent": True}, backtest={"test": 3})
    result = prequent.backtest(run, frame)
    losses = [result.loss(name).mean(axis=1) for name in ("naive", "f")]
    expected = ttest_rel(*losses, alternative="greater").pvalue
    assert compare(result, "f", "naive")["p_value"].iloc[-1] == pytest.approx(expected)


def correlated_walks(seed, lengths=(60,) * 24):
    shared, *own = np.random.default_rng(seed).normal(size=(len(lengths) + 1, max(lengths)))
    walks = 100 + (0.7**0.5 * shared + 0.3**0.5 * np.array(own)).cumsum(axis=1)
    frames = {
        f"s{place}": pd.DataFrame({"t": range(length), "y": walks[place, :length]})
        for place, length in enumerate(lengths)
    }
    return panel(**frames)


def monthly(frame):
    return frame.assign(
        t=pd.date_range("2000", periods=frame["t"].max() + 1, freq="MS")[frame["t"]]
    )


def test_a_shock_shared_by_many_series_is_no_win():
    run = run_of(horizon=12, data={"series": "s"}, forecasters={"ridge": "ridge", "theta": "theta"})
    verdicts = [judge(prequent.backtest(run, monthly(correlated_walks(i)))) for i in range(8)]
    assert not any(each.beats for each in verdicts)
    assert any("the origins are too few to tell" in each.sentence for each in verdicts)
    assert all("`data.independent: true`" in each.notes[0] for each in verdicts)


@pytest.mark.parametrize(
    ("clock", "backtest"),
    [
        ("numbers", {"test": 12}),
        ("none", {"test": 12}),
        ("numbers", {"test_series": [f"s{place}" for place in range(12)], "stride": 12}),
    ],
)
def test_series_are_not_taken_for_independent_unless_the_user_says_so(clock, backtest):
    frame = correlated_walks(0).drop(columns=["t"] if clock == "none" else [])

    def p_value(**said):
        data = {"target": "y", "series": "s", "time": "t" if "t" in frame else None, **said}
        run = prequent.Run(data=data, horizon=12, backtest=backtest, forecasters={"f": "ridge"})
        return compare(prequent.backtest(run, frame), "f", "naive")["p_value"].iloc[-1]

    assert np.isnan(p_value())
    assert 0 < p_value(independent=True) < 1


def test_series_without_times_may_end_together_so_their_lengths_add_no_origins():
    frame = correlated_walks(0, range(40, 100, 2)).drop(columns="t")
    run = prequent.Run(
        data={"target": "y", "series": "s"}, horizon=3, backtest={"test": 3}, forecasters={}
    )
    assert compare(prequent.backtest(run, frame), "naive", "naive")["p_value"].isna().all()


@pytest.mark.parametrize(("test", "tested"), [(30, False), (70, True)])
def test_ragged_ends_and_offset_stamps_count_for_the_time_that_they_span(test, tested):
    frame = correlated_walks(0, range(150, 160))
    weekday = frame["s"].str[1:].astype(int) % 5
    frame["t"] = pd.Timestamp("2020") + pd.to_timedelta(7 * frame["t"] + weekday, unit="D")
    run = run_of("naive", 12, data={"series": "s"}, backtest={"test": test, "stride": 3})
    p_value = compare(prequent.backtest(run, frame), "f", "naive")["p_value"].iloc[-1]
    assert np.isfinite(p_value) == tested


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


@pytest.mark.parametrize(("keys", "stride"), [({}, 1), ({"issue": "10:00"}, 24)])
def test_errors_overlap_through_the_gap_and_an_issue_time_keeps_its_days_apart(keys, stride):
    # The test span holds the day on which the clocks go forward.
    times = pd.date_range("2024-02-01", "2024-04-25", freq="h", tz="Europe/Berlin")
    frame = pd.DataFrame({"t": times, "y": random_walk(len(times))})
    run = run_of(forecasters={}, horizon=4, gap=44, backtest={"test": 1200}, **keys)
    result = prequent.backtest(run, frame)
    gains = result.loss("seasonal_naive") - result.loss("naive")
    found = compare(result, "naive", "seasonal_naive").set_index("step")["p_value"]
    assert list(found.index) == [45, 46, 47, 48, "all"]
    assert found[45] == pytest.approx(diebold_mariano(gains[:, 0], 45 / stride))
    assert found["all"] == pytest.approx(diebold_mariano(gains.sum(axis=1), 48 / stride))
    assert found["all"] != pytest.approx(diebold_mariano(gains.sum(axis=1), 4 / stride))
