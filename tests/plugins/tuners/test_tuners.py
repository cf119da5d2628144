import pytest

import prequent
from prequent import InputError, Registry, Tuner
from synthetic import daily, notes, panel, run_of, weekly_wave

pytestmark = pytest.mark.lowest


def searched(spec, loss, seed=0):
    tried = []

    def evaluate(proposals):
        tried.extend(proposals)
        return [loss(each) for each in proposals]

    Registry().build(Tuner, spec).search(evaluate, seed)
    return tried


def test_a_grid_tries_every_combination():
    space = {"a": ["x", {"name": "y"}], "b": {"low": 0.1, "high": 0.3, "step": 0.1}}
    tried = searched({"name": "grid", "space": space}, lambda _: 0)
    assert tried == [{"a": a, "b": b} for a in space["a"] for b in (0.1, 0.2, 0.3)]


def test_tpe_closes_in_on_a_minimum_and_repeats_with_its_seed():
    spec = {
        "name": "tpe",
        "trials": 60,
        "space": {"x": {"low": -10.0, "high": 10}, "n": {"low": 1, "high": 3}},
    }
    tried = searched(spec, lambda each: abs(each["x"] - 3))
    assert sum(abs(each["x"] - 3) < 2 for each in tried[30:]) > 12
    assert {each["n"] for each in tried} == {1, 2, 3}
    assert tried == searched(spec, lambda each: abs(each["x"] - 3))


def test_tpe_stops_after_its_patience():
    assert len(searched({"name": "tpe", "patience": 4, "space": {"x": [1, 2]}}, lambda _: 1.0)) == 5


def test_the_best_trial_is_used_and_each_is_recorded_beside_the_baseline():
    frame, space = daily(weekly_wave()), {"window": [1, 14, 150], "model.alpha": [1e9, 1]}
    result = prequent.backtest(
        run_of({"model": "ridge", "tune": {"name": "grid", "space": space}}), frame
    )
    fixed = prequent.backtest(run_of({"model": {"name": "ridge", "alpha": 1}, "window": 14}), frame)
    assert result.score("f") == fixed.score("f")
    assert "Tuning chose window = 14, model.alpha = 1, from 6 trials (2 failed" in notes(result)
    assert [trial.value is None for trial in result.trials] == [False] * 4 + [True] * 2
    assert result.trials[3].value < result.trials[3].baseline < result.trials[0].value


def test_tuning_maximises_a_metric_where_higher_is_better():
    tune = {"name": "grid", "space": {"model.C": [1e-6, 1]}}
    result = prequent.backtest(
        run_of({"model": "svm", "tune": tune}, predict="direction"), daily(weekly_wave())
    )
    assert result.resolved.forecasters["f"].model.options["C"] == 1


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({"model.alhpa": [1]}, "tune.space.model.alhpa: .*Did you mean 'alpha'"),
        ({"window": [4, 0]}, "tune.space.window: .*not 0"),
        ({"decomposer.period": [7]}, "Add that part first"),
        ({"lookahead": [["inputs"]]}, "cannot be tuned"),
        ({"window": {"low": 9, "high": 2}}, r"Low \(9\) is above high \(2\)"),
        ({"model.alpha": {"low": 0.1, "high": 2}}, "A grid cannot walk this range"),
    ],
)
def test_a_wrong_space_is_refused_before_any_fitting(space, message):
    with pytest.raises(InputError, match=message):
        prequent.Study(
            run_of({"model": "ridge", "tune": {"name": "grid", "space": space}}), daily([1.0] * 50)
        )


def test_a_run_ranked_by_its_intervals_is_tuned_on_them():
    forecaster = {"model": "ridge", "tune": {"name": "grid", "space": {"window": [2, 9]}}}
    result = prequent.backtest(
        run_of(forecaster, levels=[80], metrics=["winkler"]), daily(weekly_wave())
    )
    assert (result.metric_name, result.trials[0].metric) == ("winkler_80", "winkler")


def test_a_series_too_short_to_tune_on_does_not_stop_the_others():
    frame = panel(old=daily(weekly_wave(6), "2019-01-01"), new=daily(weekly_wave()))
    forecaster = {"model": "ridge", "tune": {"name": "grid", "space": {"window": [2, 9]}}}
    result = prequent.backtest(run_of(forecaster, data={"series": "s"}), frame)
    assert "Tuning chose window = 9" in notes(result)
    assert "Some series are forecast without tuning" in notes(result)
