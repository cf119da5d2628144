"""Scores for quantiles. A forecast that lacks one of them is left out, and counted."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field

from prequent import Floats, InputError, Metric, Outcomes, Score, Several, Task, hookimpl, listing
from prequent_metrics.missing import mean_of_given
from prequent_metrics.pooling import Pool, Pooled
from prequent_metrics.questions import by_step, refuse_unasked
from prequent_metrics.relative import Mase, over_actuals


class QuantileLoss(Pooled):
    """At probability `p`, `p` times a shortfall or `1 - p` times an excess; the mean over `p`."""

    probabilistic: ClassVar[bool] = True

    quantiles: Several[Annotated[float, Field(gt=0, lt=1)]] = ()
    """Which to score. Left out: the run's `quantiles`, or with none the ends of its `levels`."""

    def prepare(self, task: Task) -> Self:
        if not task.probabilities:
            raise InputError(
                "This metric scores quantiles. Add `quantiles: [0.1, 0.5, 0.9]`, or drop it."
            )
        if lacking := [f"{each:g}" for each in self.quantiles if each not in task.probabilities]:
            raise InputError(
                f"The run does not forecast {listing(lacking)}. Add to its `quantiles`.",
                ("quantiles",),
            )
        chosen = self.quantiles or task.quantiles or task.probabilities
        return self.model_copy(update={"quantiles": chosen})

    def pinball(self, actual: Floats, quantiles: Mapping[float, Floats]) -> Floats:
        misses = ((p, actual - quantiles[p]) for p in self.quantiles or quantiles)
        total = sum(np.maximum(p * miss, (p - 1) * miss) for p, miss in misses)
        return np.asarray(total / len(self.quantiles or quantiles))


class Pinball(QuantileLoss):
    """The mean quantile loss, in the target's units. At the median it is half of MAE."""

    question: str | None = None
    """A `total` question, whose quantiles are scored instead, as `pinball_NAME`."""

    def prepare(self, task: Task) -> Self:
        if self.question is not None:
            refuse_unasked(self.question, task, ["total"])
        return super().prepare(task)

    def loss(self, outcomes: Outcomes) -> Floats:
        if self.question is None:
            return self.pinball(outcomes.actual, outcomes.quantiles)
        answer = outcomes.answers[self.question]
        loss = self.pinball(answer.actual, answer.quantiles)
        return by_step(loss, answer.question, outcomes.actual.shape[1])

    def pooled(self, outcomes: Outcomes, pool: Pool) -> Score | dict[str, Score]:
        if self.question is None:
            return mean_of_given(self.loss(outcomes), outcomes.actual, "quantile", pool)
        actual = outcomes.answers[self.question].actual
        return {
            f"pinball_{self.question}": mean_of_given(self.loss(outcomes), actual, "quantile", pool)
        }


class Sql(QuantileLoss):
    """Scaled quantile loss: twice `pinball`, over MASE's scale. At the median it is MASE."""

    def loss(self, outcomes: Outcomes) -> Floats:
        size = Mase().size(outcomes)
        loss = 2 * self.pinball(outcomes.actual, outcomes.quantiles)
        return loss / np.where(size > 0, size, np.nan)

    def pooled(self, outcomes: Outcomes, pool: Pool) -> Score:
        unscaled = self.pinball(outcomes.actual, outcomes.quantiles)
        given = mean_of_given(unscaled, outcomes.actual, "quantile", pool)
        score = pool.mean(self.loss(outcomes))
        dropped = given.counts.sum() - score.counts.sum()
        undefined = f"Undefined {Mase.undefined}: {dropped:,} forecasts are left out."
        reasons = filter(None, [given.reason, undefined if dropped else None])
        return replace(score, reason=" ".join(reasons) or None)


class Wql(QuantileLoss):
    """Weighted quantile loss: twice the sum of `pinball`, over the sum of the absolute actuals."""

    def loss(self, outcomes: Outcomes) -> Floats:
        size = self.loss_unit(outcomes)
        return 2 * self.pinball(outcomes.actual, outcomes.quantiles) / (size or np.nan)

    def loss_unit(self, outcomes: Outcomes) -> float:
        # Over all actuals, so that forecasters which lack different quantiles share one divisor.
        return Score.mean(np.abs(outcomes.actual)).overall

    def pooled(self, outcomes: Outcomes, pool: Pool) -> Score:
        losses = 2 * self.pinball(outcomes.actual, outcomes.quantiles)
        given = mean_of_given(losses, outcomes.actual, "quantile", pool)
        score = over_actuals(losses, outcomes.actual, pool)
        return replace(score, reason=" ".join(filter(None, [given.reason, score.reason])) or None)


@hookimpl
def prequent_metrics() -> dict[str, type[Metric]]:
    return {"pinball": Pinball, "sql": Sql, "wql": Wql}
