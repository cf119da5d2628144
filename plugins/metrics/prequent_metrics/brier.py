"""The score of a chance."""

from typing import ClassVar, Self

from prequent import Floats, InputError, Metric, Outcomes, Score, Task, hookimpl
from prequent_metrics.missing import mean_of_given
from prequent_metrics.pooling import Pool, Pooled
from prequent_metrics.questions import by_step, refuse_unasked

_CHANCES = ("below", "above")


class Brier(Pooled):
    """A chance's mean squared error: of a rise, or as `brier_NAME` of each `below` and `above`."""

    probabilistic: ClassVar[bool] = True

    question: str | None = None
    """The question whose score ranks the forecasters. Left out: the first with a chance."""

    def prepare(self, task: Task) -> Self:
        if self.question is not None:
            refuse_unasked(self.question, task, _CHANCES)
        if task.predict != "direction" and not any(q.kind in _CHANCES for q in task.questions):
            raise InputError(
                "This metric scores chances. Set `predict: direction`, add a `below` or `above` "
                "under `questions`, or drop it."
            )
        return self

    def loss(self, outcomes: Outcomes) -> Floats:
        if outcomes.probability is not None:
            return (outcomes.probability - outcomes.actual) ** 2
        return _loss(outcomes, self._questions(outcomes)[0])

    def pooled(self, outcomes: Outcomes, pool: Pool) -> Score | dict[str, Score]:
        if outcomes.probability is not None:
            return mean_of_given(self.loss(outcomes), outcomes.actual, "chance", pool)
        return {
            f"brier_{name}": mean_of_given(
                _loss(outcomes, name), outcomes.answers[name].actual, "chance", pool
            )
            for name in self._questions(outcomes)
        }

    def _questions(self, outcomes: Outcomes) -> list[str]:
        """Those with a chance, led by the one that ranks."""
        names = [name for name, each in outcomes.answers.items() if each.question.kind in _CHANCES]
        return sorted(names, key=lambda name: name != self.question)


def _loss(outcomes: Outcomes, name: str) -> Floats:
    answer = outcomes.answers[name]
    squared = (answer.forecast - answer.actual) ** 2
    return by_step(squared, answer.question, outcomes.actual.shape[1])


@hookimpl
def prequent_metrics() -> dict[str, type[Metric]]:
    return {"brier": Brier}
