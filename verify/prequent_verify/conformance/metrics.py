"""Checks on what a metric makes of given outcomes."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from prequent import Floats, Metric, Outcomes, Score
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
    forecast = np.where(np.isnan(outcomes.actual), 1 - outcomes.forecast, outcomes.forecast)
    require_close(
        [score.overall for score in _scores(metric, replace(outcomes, forecast=forecast))],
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
        bounds = dict.fromkeys(outcomes.bounds, (forecast - 1, forecast + 1))
        return _scores(metric, replace(outcomes, forecast=forecast, bounds=bounds))[0].overall

    good, bad = overall(exact), overall(poor)
    require(
        good <= bad if metric.better == "lower" else good >= bad,
        f"Exact forecasts score {good:.4g} and poor ones {bad:.4g}, but `better` is "
        f"{metric.better!r}.",
    )
    return f"Exact forecasts rank first, {metric.better} being better."


def _prepared(bench: Bench) -> tuple[Metric, Outcomes]:
    return bench.subject.build().prepare(bench.result.task), bench.result.outcomes[CHECKED]


def _scores(metric: Metric, outcomes: Outcomes) -> list[Score]:
    answer = metric.score(outcomes)
    return list(answer.values()) if isinstance(answer, Mapping) else [answer]
