import numpy as np
import pytest

import prequent
from prequent_verify import judge
from synthetic import daily, panel, registry_with, run_of


class Picky(prequent.HistoryModel):
    """Continues a line, but gives up on a series that starts above 0."""

    def predict(self, state, histories):
        steps = np.array(histories.task.steps)
        return np.array(
            [each.values[-1] + (np.nan if each.values[0] else 1) * steps for each in histories]
        )


def verdict_on_lines(starts, **keys):
    frame = panel(**{f"s{i}": daily(start + np.arange(100.0)) for i, start in enumerate(starts)})
    run = run_of("picky", data={"series": "s"}, **keys)
    return judge(prequent.backtest(run, frame, registry=registry_with(picky=Picky)))


@pytest.mark.parametrize(("test", "beats"), [(40, True), (4, False)])
def test_the_verdict_says_for_how_much_of_its_forecaster_naive_stood_in(test, beats):
    verdict = verdict_on_lines([0, 1, 2, 3], backtest={"test": test})
    assert (verdict.best, verdict.beats) == ("f", beats)
    assert verdict.sentence.endswith(
        " For f, the naive forecast stood in for 75% of the forecasts, in 3 of 4 series."
    )


def test_without_a_stand_in_the_verdict_is_one_sentence():
    sentence = verdict_on_lines([0, 0]).sentence
    assert sentence == "f beats naive on this data, with 100.0% lower MAE (p < 0.001)."


def test_on_white_noise_nothing_beats_a_constant_and_the_verdict_says_who_forecasts():
    frame = daily(np.random.default_rng(1).normal(50, 1, 400))
    verdict = judge(prequent.backtest(run_of(), frame))
    assert (verdict.baseline, verdict.best, verdict.beats) == ("constant", "f", False)
    assert verdict.sentence.startswith("No forecaster beats constant on this data")
    assert verdict.sentence.endswith("forecast comes from f.")
    assert set(verdict.comparisons["forecaster"]) == {"f"}


def test_a_yardstick_that_ranks_first_is_said_not_to_make_the_forecast():
    frame = daily(np.random.default_rng(1).normal(50, 1, 400))
    assert judge(prequent.backtest(run_of(forecasters={}, season=1), frame)).sentence == (
        "No forecaster beats constant on this data. "
        "As constant is only a yardstick, the forecast comes from naive."
    )


class Lucky(prequent.HistoryModel):
    """Naive, but right about the one leap at step 280."""

    def predict(self, state, histories):
        return np.array([[each.values[-1] + 1e4 * (len(each.values) == 280)] for each in histories])


def test_if_the_winner_is_not_the_top_scorer_the_verdict_names_both():
    frame = daily(np.arange(300.0) + 1e4 * (np.arange(300) >= 280))
    forecasters = {"lucky": "lucky", "steady": "picky"}
    registry = registry_with(lucky=Lucky, picky=Picky)
    verdict = judge(
        prequent.backtest(run_of(horizon=1, forecasters=forecasters), frame, registry=registry)
    )
    assert verdict.sentence.startswith("steady beats naive")
    assert "The forecast comes from lucky" in verdict.sentence


class Sloped(prequent.HistoryModel):
    """Continues a line of slope 1, with a slope that the seed picks."""

    slopes: tuple[float, ...]

    def fit(self, histories, context):
        return self.slopes[context.seed]

    def predict(self, state, histories):
        steps = np.array(histories.task.steps)
        return np.array([each.values[-1] + state * steps for each in histories])


def verdict_over_seeds(noise=0.0, **slopes):
    specs = {name: {"model": {"name": "sloped", "slopes": each}} for name, each in slopes.items()}
    values = np.random.default_rng(0).normal(1, noise, 300).cumsum()
    run = run_of(forecasters=specs, horizon=1, season=1, seeds=[0, 1, 2])
    return judge(prequent.backtest(run, daily(values), registry=registry_with(sloped=Sloped)))


def test_a_win_must_hold_with_every_seed():
    assert verdict_over_seeds(f=[0.9, 0.8, 0.7]).sentence == (
        "f beats naive on this data, with 80.0% lower MAE on average over 3 seeds (p < 0.001)."
    )
    lucky = verdict_over_seeds(f=[1, 1, -0.1])
    assert not lucky.beats
    assert lucky.sentence.endswith("The seed decides: it is ahead with 2 of the 3.")
    unsure = verdict_over_seeds(0.5, f=[1, 1, 1.8])
    assert not unsure.beats
    assert unsure.sentence.endswith("The seed decides: the gain is clear with 2 of the 3.")


def test_no_single_winner_is_named_where_the_seed_orders_the_best():
    verdict = verdict_over_seeds(a=[0.9, 0.9, 0.6], b=[0.7, 0.7, 0.7], c=[0.5, 0.5, 0.4])
    assert verdict.beats
    assert verdict.sentence.startswith("a and b beat naive on this data, with 70.0% to 80.0% lower")
    assert verdict.sentence.endswith(
        "the seed decides which is best. The forecast comes from a, which has the best mean."
    )
    apart = verdict_over_seeds(a=[0.9, 0.9, 0.8], b=[0.7, 0.7, 0.7])
    assert apart.sentence.startswith("a beats naive")


def test_a_few_series_that_ended_early_do_not_hide_a_clear_win():
    random, lengths = np.random.default_rng(0), [*range(40, 400, 20), *[400] * 80]
    lines = {f"s{at}": np.arange(n) + random.normal(0, 1, n) for at, n in enumerate(lengths)}
    frame = panel(**{name: daily(values) for name, values in lines.items()})
    run = run_of("theta", data={"series": "s"}, backtest={"test": 24}, horizon=2, season=1)
    verdict = judge(prequent.backtest(run, frame))
    assert verdict.comparisons["p_value"].max() < 1e-6
