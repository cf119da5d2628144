from dataclasses import replace

import numpy as np
import pytest

from prequent import Answer, Metric, Outcomes, Question, Registry, Score, Task
from prequent_metrics import scales
from prequent_metrics.errors import Mae

pytestmark = pytest.mark.filterwarnings("error")

QUESTIONS = (Question("lead", "total", 2), Question("low", "below", 1))
TASK = Task(3, 50, levels=(80,), quantiles=(0.2, 0.7), questions=QUESTIONS)
NAN = np.nan
TRAINING = [
    np.array(each, float)
    for each in ([0, 0, 2, NAN, 5, 1, 7], [1, 2], [4, 4, 4, 4], [], [3], [0, 0, 0], [NAN, 1, 0, 6])
]


def awkward():
    """Series 1 has no rows, 2 never varies, 3 is all 0 and 4 has no actual."""
    random, series = np.random.default_rng(0), np.repeat([0, 2, 3, 4, 5, 6], [9, 3, 2, 2, 1, 7])
    actual, forecast = random.integers(0, 2, (2, len(series), 3)).astype(float)
    actual[series == 2], actual[series == 3], actual[series == 4], actual[1, 2] = 0.1, 0, NAN, NAN
    spread = np.sort(random.random((4, *actual.shape)), axis=0)
    spread[:, 3] = NAN
    quantiles = dict(zip(TASK.probabilities, spread, strict=True))
    totals = {p: each.sum(axis=1) for p, each in quantiles.items()}
    answers = {q.name: Answer(q, q.of(actual), spread[0, :, 0], totals) for q in QUESTIONS}
    keys = {"bounds": TASK.bounds(quantiles), "quantiles": quantiles, "answers": answers}
    return Outcomes(actual, forecast, series, list("abcdefg"), TRAINING, 2, **keys)


def named(answer):
    return answer if isinstance(answer, dict) else {"": answer}


@pytest.mark.parametrize(
    "spec", [*Registry().names("metric"), {"name": "pinball", "question": "lead"}], ids=str
)
def test_all_series_at_once_score_as_each_does_alone(spec):
    metric, outcomes = Registry().build(Metric, spec), awkward()
    together = named(metric.score_by_series(outcomes))
    for place, series in enumerate(np.unique(outcomes.series)):
        alone = named(metric.score(outcomes.select(outcomes.series == series)))
        assert list(alone) == list(together)
        for label, score in alone.items():
            assert together[label].steps[place] == pytest.approx(score.overall, nan_ok=True)
            assert together[label].counts[place] == score.counts.sum()


@pytest.mark.parametrize("at_once", [1, 5, 1000])
@pytest.mark.parametrize(
    ("name", "expected"),
    [("mase", [7 / 3, 0, 0, 0, 0, 0, 5]), ("rmsse", [26, 1, 0, 0, 0, 0, 18.5])],
)
def test_a_scale_takes_nothing_from_the_neighbouring_series(monkeypatch, at_once, name, expected):
    monkeypatch.setattr(scales, "_AT_ONCE", at_once)
    outcomes = replace(awkward().select(slice(7)), series=np.arange(7))
    assert Registry().build(Metric, name).size(outcomes).ravel() == pytest.approx(expected)


def test_a_subclass_with_its_own_score_is_not_scored_by_its_parents_formula():
    class Doubled(Mae):
        def score(self, outcomes):
            return Score.mean(2 * self.loss(outcomes))

    assert Doubled().score_by_series(awkward()) is None
