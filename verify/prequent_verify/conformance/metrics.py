"""Checks on what a metric makes of given outcomes."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from prequent import Answer, Floats, Metric, Outcomes, Score
from prequent_verify.conformance.bench import CHECKED, Bench
from prequent_verify.conformance.check import require, require_close


def losses(bench: Bench) -> str:
    metric, outcomes = _prepared(bench)
    shape, expected = np.shape(metric.loss(outcomes)), outcomes.actual.shape
    require(shape == expected, f"`loss` returned the shape {shape}, instead of {expected}.")
    return "`loss` gives a value for each forecast."


def gaps(bench: Bench) -> str:
    metric, outcomes = _prepared(bench)
    scores = _scores(metric, outcomes)
    for score in scores:
        explained = score.reason or not np.isnan(score.overall)
        require(explained, "With gaps in the actuals, the score is NaN and gives no `reason`.")

    def moved(values: Floats) -> Floats:
        return np.where(np.isnan(outcomes.actual), 1 - values, values)

    changed = replace(
        outcomes,
        forecast=moved(outcomes.forecast),
        quantiles={each: moved(values) for each, values in outcomes.quantiles.items()},
        probability=None if outcomes.probability is None else moved(outcomes.probability),
    )
    require_close(
        [score.overall for score in _scores(metric, changed)],
        [score.overall for score in scores],
        "The score changed with forecasts that have no actual",
    )
    return "Forecasts that have no actual are left out."


def ranking(bench: Bench) -> str:
    metric, outcomes = _prepared(bench)
    exact = np.nan_to_num(outcomes.actual)
    # Half of the directions are wrong, so that a score for either class stays defined.
    odd = np.arange(len(exact))[:, None] % 2
    poor = np.abs(exact - odd) if bench.result.task.predict == "direction" else exact + 20 * odd - 9

    def overall(forecast: Floats) -> float:
        return _scores(metric, _forecasting(outcomes, forecast))[0].overall

    good, bad = overall(exact), overall(poor)
    require(
        good <= bad if metric.better == "lower" else good >= bad,
        f"Exact forecasts score {good:.4g} and poor ones {bad:.4g}, but `better` is "
        f"{metric.better!r}.",
    )
    return f"Exact forecasts rank first, {metric.better} being better."


def _forecasting(outcomes: Outcomes, forecast: Floats) -> Outcomes:
    """With this forecast, and the bounds, quantiles, chances and answers of one who trusts it."""

    def around(centre: Floats) -> dict[float, Floats]:
        return {each: centre + each - 0.5 for each in outcomes.quantiles}

    def answered(answer: Answer) -> Answer:
        value = answer.question.of(forecast)
        quantiles = around(value) if answer.question.kind == "total" else answer.quantiles
        return replace(answer, forecast=value, quantiles=quantiles)

    return replace(
        outcomes,
        forecast=forecast,
        bounds=dict.fromkeys(outcomes.bounds, (forecast - 1, forecast + 1)),
        quantiles=around(forecast),
        answers={name: answered(each) for name, each in outcomes.answers.items()},
        probability=None if outcomes.probability is None else 0.1 + 0.8 * forecast,
    )


def _prepared(bench: Bench) -> tuple[Metric, Outcomes]:
    return bench.subject.build().prepare(bench.result.task), bench.result.outcomes[CHECKED]


def _scores(metric: Metric, outcomes: Outcomes) -> list[Score]:
    answer = metric.score(outcomes)
    return list(answer.values()) if isinstance(answer, Mapping) else [answer]
