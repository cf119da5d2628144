from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn.metrics import brier_score_loss, mean_pinball_loss

import prequent
from prequent import Answer, InputError, Metric, Outcomes, Question, Registry, Task
from prequent_verify import judge
from synthetic import daily, notes, run_of

pytestmark = pytest.mark.filterwarnings("error")

NAN = np.nan
LEAD, LOW, HIGH = (
    Question("lead", "total", 2),
    Question("low", "below", 1),
    Question("high", "above", 5),
)
TASK = Task(3, 50, levels=(90,), quantiles=(0.2, 0.7), questions=(LEAD, LOW, HIGH))


def metric(name, task=TASK, **options):
    return Registry().build(Metric, {"name": name, **options}).prepare(task)


@pytest.fixture
def outcomes():
    """MASE's scale is 3. One actual is missing."""
    random = np.random.default_rng(0)
    actual = random.normal(3, 2, (30, 3))
    actual[4, 2] = NAN

    def quantiles(*shape):
        return dict(
            zip(TASK.probabilities, np.sort(random.normal(3, 2, (4, *shape)), 0), strict=True)
        )

    answers = {
        each.name: Answer(each, each.of(actual), random.random(30), quantiles(30))
        for each in TASK.questions
    }
    keys = {"quantiles": quantiles(30, 3), "answers": answers}
    return Outcomes(actual, actual, np.zeros(30, int), ["a"], [np.array([1.0, 3, 7])], **keys)


def pinball(actual, quantiles, probabilities, rows=...):
    rows = ~np.isnan(actual) if rows is ... else rows
    return np.mean(
        [mean_pinball_loss(actual[rows], quantiles[p][rows], alpha=p) for p in probabilities]
    )


@pytest.mark.parametrize("lacking", [0, 2])
@pytest.mark.parametrize(
    ("name", "factor"),
    [("pinball", lambda y: 1), ("sql", lambda y: 2 / 3), ("wql", lambda y: 2 / abs(y).mean())],
)
def test_a_quantile_loss_matches_scikit_learn_on_the_forecasts_that_have_quantiles(
    outcomes, name, factor, lacking
):
    actual, quantiles = outcomes.actual, outcomes.quantiles
    quantiles[0.7][:lacking, 0] = NAN
    found, scored = metric(name).score(outcomes), ~np.isnan(actual + quantiles[0.7])
    for value, rows in [(found.overall, scored), (found.steps[0], scored & [True, False, False])]:
        expected = pinball(actual, quantiles, (0.2, 0.7), rows) * factor(actual[rows])
        assert value == pytest.approx(expected)
    assert found.counts.tolist() == [30 - lacking, 30, 29]
    if lacking:
        assert found.reason == "2 forecasts have no quantile and are left out."
    else:
        assert found.reason is None
        assert np.nanmean(metric(name).loss(outcomes)) == pytest.approx(found.overall)


def test_a_forecasts_weighted_loss_does_not_depend_on_which_others_have_quantiles(outcomes):
    before = metric("wql").loss(outcomes)
    outcomes.quantiles[0.7][:10] = NAN
    np.testing.assert_array_equal(metric("wql").loss(outcomes)[10:], before[10:])


def test_without_quantiles_the_ends_of_the_levels_are_scored_and_an_option_picks_some(outcomes):
    for chosen, probabilities in [
        (metric("pinball", replace(TASK, quantiles=())), (0.05, 0.95)),
        (metric("pinball", quantiles=0.95), (0.95,)),
    ]:
        expected = pinball(outcomes.actual, outcomes.quantiles, probabilities)
        assert chosen.score(outcomes).overall == pytest.approx(expected)


def test_a_scale_of_zero_leaves_the_score_undefined_and_says_why(outcomes):
    flat = replace(outcomes, actual=outcomes.actual * 0, training=[np.zeros(3)])
    for name, why in [("sql", "never changed"), ("wql", "every actual is 0")]:
        found = metric(name).score(flat)
        assert np.isnan(found.overall)
        assert np.isnan(metric(name).loss(flat)).all()
        assert why in found.reason


def test_a_totals_quantiles_are_scored_at_its_last_step(outcomes):
    chosen, answer = metric("pinball", question="lead"), outcomes.answers["lead"]
    found = chosen.score(outcomes)["pinball_lead"]
    assert found.overall == pytest.approx(pinball(answer.actual, answer.quantiles, (0.2, 0.7)))
    assert (found.counts.tolist(), found.reason) == ([0, 30, 0], None)
    assert chosen.loss(outcomes)[:, 1].mean() == pytest.approx(found.overall)


@pytest.mark.parametrize(
    ("question", "order"), [(None, ["low", "high"]), ("high", ["high", "low"])]
)
def test_each_chance_has_a_brier_score_and_the_chosen_one_leads(outcomes, question, order):
    chosen = metric("brier", question=question)
    found = chosen.score(outcomes)
    assert list(found) == [f"brier_{name}" for name in order]
    for name in order:
        answer = outcomes.select(np.arange(30) != 4).answers[name]
        expected = brier_score_loss(answer.actual, answer.forecast)
        assert found[f"brier_{name}"].overall == pytest.approx(expected)
        assert found[f"brier_{name}"].counts.tolist() == [0, 0, 29]
    assert np.nanmean(chosen.loss(outcomes)[:, -1]) == pytest.approx(
        found[f"brier_{order[0]}"].overall
    )


def test_the_brier_score_of_a_rise_leaves_out_gaps_and_missing_chances():
    actual, chance = np.array([[1, 0, NAN, 1], [0.8, 0.4, 0.5, NAN]])[:, :, None]
    outcomes = Outcomes(actual, actual, np.zeros(4, int), ["a"], [actual[:, 0]], probability=chance)
    found = metric("brier", Task(1, 50, "direction")).score(outcomes)
    assert found.overall == pytest.approx((0.04 + 0.16) / 2)
    assert found.reason.startswith("1 forecasts have no chance")


@pytest.mark.parametrize(
    ("name", "task", "options", "words"),
    [
        ("sql", TASK.bare, {}, "Add `quantiles"),
        ("wql", TASK, {"quantiles": [0.5]}, "does not forecast.*0.5"),
        ("pinball", TASK, {"question": "low"}, "no `total` question 'low'.*lead"),
        ("brier", TASK, {"question": "lead"}, "no `below` or `above` question 'lead'"),
        ("brier", replace(TASK, questions=(LEAD,)), {}, "predict: direction"),
    ],
)
def test_a_task_with_nothing_to_score_is_refused(name, task, options, words):
    with pytest.raises(InputError, match=words):
        metric(name, task, **options)


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("pinball", {"quantiles": [0.1, 0.9], "levels": [50]}),
        ("brier", {"predict": "direction"}),
        ("brier", {"questions": {"low": {"below": 19}}}),
    ],
)
def test_tuning_finds_the_window_that_sees_the_cause_and_the_verdict_is_a_win(name, keys, tmp_path):
    noise = np.random.default_rng(0).normal(size=600)
    frame = daily(20 + lfilter([1], [1, 0, 0, 0, 0.9], noise))
    forecaster = {
        "model": "ridge",
        "tune": {"name": "grid", "space": {"window": [1, 5]}, "folds": 1},
    }
    run = run_of(forecaster, 2, metrics=[name], backtest={"test": 150}, season=1, **keys)
    result = prequent.backtest(run, frame)
    assert "Tuning chose window = 5" in notes(result)
    assert {trial.metric for trial in result.trials} == {name}
    assert judge(result).beats
    result.save(tmp_path / "result")
    loaded = prequent.load_result(tmp_path / "result")
    assert np.nanmean(loaded.loss("f")) == pytest.approx(result.score("f"))
