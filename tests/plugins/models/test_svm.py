import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.svm import SVC, SVR

import prequent

pytestmark = [pytest.mark.lowest, pytest.mark.newest, pytest.mark.filterwarnings("error")]


class Rows:
    """Examples and context in one, for handing a model exact inputs."""

    def __init__(self, inputs, targets, predict):
        self.windows = windows(inputs)
        self.targets = targets[:, None]
        self.task = prequent.Task(horizon=1, length=len(inputs), predict=predict)

    def gather(self, cap):
        return self.windows, self.targets

    def map(self, work, items):
        return [work(item) for item in items]

    def checkpoint(self):
        return


def windows(inputs):
    rows = len(inputs)
    return prequent.Windows(inputs[:, :, None], np.empty((rows, 1, 0)), np.empty((rows, 0)))


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize("predict", ["value", "direction"])
def test_predictions_equal_scikit_learns(kernel, predict):
    random = np.random.default_rng(0)
    inputs, unseen = random.normal(size=(80, 3)), random.normal(size=(1100, 3))
    targets = inputs[:, 0] + inputs[:, 1] ** 2 - 1
    targets = (targets > 0) * 1.0 if predict == "direction" else targets
    model = prequent.Registry().build(prequent.Model, {"name": "svm", "kernel": kernel, "C": 3})
    rows = Rows(inputs, targets, predict)
    library = (SVC if predict == "direction" else SVR)(kernel=kernel, C=3).fit(inputs, targets)
    predicted = model.predict(model.fit(rows, rows), windows(unseen))
    if predict == "direction":
        margins = library.decision_function(unseen)
        np.testing.assert_allclose(predicted[:, 0], expit(2 * margins), atol=1e-8)
        predicted = predicted > 0.5
    np.testing.assert_allclose(predicted[:, 0], library.predict(unseen), atol=1e-8)


def test_a_huge_c_on_noise_stops_and_says_so(tried):
    walk = np.random.default_rng(0).normal(size=200).cumsum()
    outcome = tried({"name": "svm", "kernel": "linear", "C": 1e6}, walk, predict="direction")
    assert "did not converge" in outcome.notes


def test_a_training_span_that_only_falls_gives_falls(tried):
    assert not tried("svm", -np.arange(80.0), predict="direction").forecast.any()


def test_rows_past_the_cap_are_sampled_with_a_note(tried, waves):
    outcome = tried({"name": "svm", "max_rows": 150}, pd.DataFrame({"y": waves}), season=12)
    assert "150" in outcome.notes
    assert outcome.mae < 0.6 * outcome.naive_mae
