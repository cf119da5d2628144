import numpy as np
import pytest
from sklearn import metrics as reference

from prequent import Metric, Outcomes, Registry

NAN = np.nan


def score(name, actual, forecast, training=([1.0, 3, 7],), series=None, **keys):
    actual, forecast = (np.array(each, float).reshape(len(each), -1) for each in (actual, forecast))
    series = np.zeros(len(actual), int) if series is None else np.array(series)
    histories = [np.array(each) for each in training]
    outcomes = Outcomes(actual, forecast, series, list("ab")[: len(training)], histories, **keys)
    return Registry().build(Metric, name).score(outcomes)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mae", reference.mean_absolute_error),
        ("mse", reference.mean_squared_error),
        ("rmse", reference.root_mean_squared_error),
        ("r2", reference.r2_score),
        ("mape", lambda a, f: 100 * reference.mean_absolute_percentage_error(a, f)),
        ("me", lambda a, f: np.mean(a - f)),
        ("smape", lambda a, f: np.mean(200 * abs(a - f) / (abs(a) + abs(f)))),
        ("mase", lambda a, f: np.mean(abs(a - f)) / 3),
        ("rmsse", lambda a, f: np.sqrt(np.mean((a - f) ** 2) / 10)),
        ("wape", lambda a, f: 100 * abs(a - f).sum() / abs(a).sum()),
        ("bias", lambda a, f: 100 * (f.sum() - a.sum()) / abs(a).sum()),
    ],
)
def test_a_metric_matches_its_definition_per_step_and_overall_around_gaps(name, expected):
    actual, forecast = np.random.default_rng(0).normal(3, 2, (2, 30, 2))
    actual[4, 1] = NAN
    found, real = score(name, actual, forecast), ~np.isnan(actual)
    assert found.overall == pytest.approx(expected(actual[real], forecast[real]))
    assert found.steps[0] == pytest.approx(expected(actual[:, 0], forecast[:, 0]))
    assert (found.counts.tolist(), found.reason) == ([30, 29], None)


def test_mape_leaves_out_and_counts_an_actual_of_zero():
    found = score("mape", [0, 10, NAN], [1, 9, 9])
    assert (found.overall, found.counts.tolist()) == (10, [1])
    assert "1 forecasts are left out" in found.reason


def test_mase_leaves_out_a_constant_series_and_scales_by_the_season():
    training = ([5.0, 5, 5, 5], [1.0, 9, 3, NAN, 7])
    found = score("mase", [5, 10], [5, 4], training, series=[0, 1], season=2)
    assert (found.overall, found.counts.tolist()) == (2, [1])
    assert "never changed" in found.reason


def test_rmsse_scales_from_the_first_sale_and_leaves_out_a_series_with_none():
    training = ([0.0, 0, 0], [NAN, 0, 0, 2, 0, NAN, 1, 5])
    found = score("rmsse", [1, 0, 6], [0, 2, 2], training, series=[0, 1, 1], season=7)
    assert (found.overall, found.counts.tolist()) == (1, [2])
    assert "1 forecasts are left out" in found.reason


def test_rmsse_is_lowest_at_the_mean_though_each_series_has_one_forecast():
    actual = np.tile([0.0, 0, 0, 0, 5], 4)
    keys = {"training": [[1.0, 0]] * len(actual), "series": np.arange(len(actual))}
    scores = {
        at: score("rmsse", actual, 0 * actual + at, **keys).overall for at in (0, 0.9, 1, 1.1)
    }
    assert min(scores, key=scores.get) == 1


@pytest.mark.parametrize("name", ["wape", "bias"])
def test_a_percentage_of_no_demand_is_undefined(name):
    found = score(name, [[0, 4]], [[1, 5]])
    assert [*found.steps, found.overall] == pytest.approx([NAN, 25, 50], nan_ok=True)
    assert "every actual is 0" in found.reason


def test_r2_of_constant_actuals_is_undefined_not_perfect():
    found = score("r2", [7, 7], [7, 7])
    assert np.isnan(found.overall)
    assert found.reason


def test_decay_is_the_growth_from_each_step_to_the_next():
    found = score("decay", [[1, 2, 3]], [[0, 0, 0]])
    assert found["mae_decay"].steps == pytest.approx([NAN, 1, 0.5], nan_ok=True)
    assert found["mse_decay"].steps[1:] == pytest.approx([3, 1.25])


def test_direction_scores_match_scikit_learn_for_each_class():
    actual, forecast = np.random.default_rng(0).integers(0, 2, (2, 50))
    expected = reference.precision_recall_fscore_support(actual, forecast)
    for name, values in zip(("precision", "recall", "f1"), expected, strict=False):
        found = score(name, actual, forecast)
        assert [found[f"{name}_0"].overall, found[name].overall] == pytest.approx(values)
    assert [each.overall for each in score("support", actual, forecast).values()] == list(
        expected[3]
    )
    matrix = [each.overall for each in score("confusion", actual, forecast).values()]
    assert matrix == reference.confusion_matrix(actual, forecast).ravel().tolist()
    assert score("accuracy", actual, forecast).overall == reference.accuracy_score(actual, forecast)


def test_precision_is_undefined_when_no_rise_is_forecast():
    found = score("precision", [0, 1], [0, 0])["precision"]
    assert np.isnan(found.overall)
    assert "never forecast" in found.reason


def test_interval_scores_match_a_hand_calculation():
    bounds = {80: (np.array([[0.0], [0], [NAN]]), np.array([[2.0], [2], [NAN]]))}
    assert score("coverage", [2, 3, 1], [1, 1, 1], bounds=bounds)["coverage_80"].overall == 0.5
    assert (
        score("winkler", [2, 3, 1], [1, 1, 1], bounds=bounds)["winkler_80"].overall == (2 + 12) / 2
    )


def test_smape_counts_a_right_forecast_of_zero_so_that_all_are_scored_on_the_same_rows():
    found = score("smape", [0, 0], [0, 1])
    assert (found.overall, found.counts.tolist()) == (100, [2])
