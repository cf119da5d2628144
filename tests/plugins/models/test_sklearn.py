from fractions import Fraction

import numpy as np
import pytest
import skops.io
from sklearn.linear_model import Ridge

import prequent

pytestmark = [pytest.mark.lowest, pytest.mark.newest, pytest.mark.filterwarnings("error")]


def sklearn(estimator, **options):
    return {"name": "sklearn", "estimator": estimator, **options}


def build(spec):
    return prequent.Registry().build(prequent.Model, spec)


@pytest.mark.parametrize("horizon", [1, 2])
@pytest.mark.parametrize(
    "model",
    [
        sklearn("RandomForestRegressor", n_estimators=5),
        sklearn("HistGradientBoostingRegressor", max_iter=20, learning_rate=0.3),
        sklearn("MultiTaskLasso", alpha=0.01),
    ],
    ids=lambda model: model["estimator"],
)
def test_regressors_learn_one_output_or_several(tried, waves, model, horizon):
    outcome = tried(model, waves, horizon=horizon, season=12)
    assert outcome.mae < 0.6 * outcome.naive_mae


@pytest.mark.parametrize("estimator", ["GaussianNB", "RidgeClassifier", "DecisionTreeRegressor"])
def test_direction_works_with_or_without_probabilities(tried, estimator):
    assert tried(sklearn(estimator), np.tile([1.0, 2, 3, 2], 40), predict="direction").mae == 0


def test_a_training_span_that_only_rises_gives_rises(tried):
    assert tried(sklearn("LogisticRegression"), np.arange(80.0), predict="direction").forecast.all()


def test_a_forest_follows_the_seed(tried, waves):
    model = sklearn("ExtraTreesRegressor", n_estimators=2)
    first, again, other = (tried(model, waves, seed=seed).forecast for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("model", "key", "words"),
    [
        (sklearn("RandomForestRegresor"), "estimator", "'RandomForestRegressor'"),
        (sklearn("collections.OrderedDict"), "estimator", "no regressor or classifier"),
        (sklearn("StackingRegressor"), "estimator", "by itself"),
        (sklearn("RandomForestRegressor", n_estimator=5), "n_estimator", "'n_estimators'"),
        (sklearn("RandomForestRegressor", n_estimators=-5), "n_estimators", "-5"),
    ],
)
def test_a_bad_name_or_value_is_refused_with_the_remedy(model, key, words):
    with pytest.raises(prequent.InputError, match=words) as caught:
        build(model)
    assert caught.value.key == (key,)


def test_a_classifier_is_refused_for_values(tried, waves):
    with pytest.raises(prequent.InputError, match="'RandomForestRegressor'"):
        tried(sklearn("RandomForestClassifier"), waves)


def test_an_estimator_that_holds_an_unknown_type_is_neither_saved_nor_loaded():
    model, fitted = build(sklearn("Ridge")), [Ridge(alpha=Fraction(1, 2))]
    with pytest.raises(prequent.InputError, match=r"cannot be saved.*Fraction"):
        model.dump({"fitted": fitted, "version": "1.0"})
    with pytest.raises(prequent.InputError, match="not loaded"):
        model.restore({"fitted": skops.io.dumps(fitted), "version": "1.0"})


def test_a_saved_estimator_of_another_class_is_not_loaded():
    with pytest.raises(prequent.InputError, match="not loaded"):
        build(sklearn("Lasso")).restore({"fitted": skops.io.dumps([Ridge()]), "version": "1.0"})
