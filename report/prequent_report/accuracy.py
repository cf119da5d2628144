"""A planner's figures, WAPE and bias, whether or not the run names those metrics."""

import numpy as np
import pandas as pd

from prequent import Floats, Metric, Outcomes, Registry, Result, Score

_METRICS = ("wape", "bias")


def by_level(result: Result, forecaster: str | None = None) -> pd.DataFrame:
    """`level, series, wape, bias` for one target, from the coarsest level to the series themselves.

    `series` counts those that were tested. The forecaster is the best if left out.
    """
    outcomes, metrics = result.outcomes[forecaster or result.best], _metrics()
    levels, rows = result.series_levels.to_numpy()[outcomes.series], []
    for level in result.levels:
        own = _points(outcomes.actual[levels == level], outcomes.forecast[levels == level])
        count = len(np.unique(outcomes.series[levels == level]))
        rows.append((level, count, *(_score(each, own).overall for each in metrics)))
    return pd.DataFrame(rows, columns=["level", "series", *_METRICS])


def by_series(outcomes: Outcomes) -> pd.DataFrame:
    """`wape, bias`, the mean `reading` and `miss`, and the `count` of forecasts, for every series.

    One that was not tested has NaN.
    """
    table, metrics = np.full((len(outcomes.names), len(_METRICS) + 3), np.nan), _metrics()
    series, firsts, counts = np.unique(outcomes.series, return_index=True, return_counts=True)
    for count in np.unique(counts):
        # A metric scores each column, so with a series in each, one call serves thousands.
        rows = firsts[counts == count, None] + np.arange(count)
        actual, forecast = (
            each[rows].reshape(len(rows), -1).T for each in (outcomes.actual, outcomes.forecast)
        )
        scores = [_score(each, _points(actual, forecast)) for each in metrics]
        scores += [Score.mean(actual), Score.mean(np.abs(actual - forecast))]
        figures = [*(each.steps for each in scores), scores[-1].counts]
        table[series[counts == count]] = np.column_stack(figures)
    return pd.DataFrame(table, list(outcomes.names), [*_METRICS, "reading", "miss", "count"])


def _metrics() -> list[Metric]:
    registry = Registry()
    return [registry.build(Metric, name) for name in _METRICS]


def _points(actual: Floats, forecast: Floats) -> Outcomes:
    return Outcomes(actual, forecast, np.zeros(len(actual), np.int64), [""], [np.empty(0)])


def _score(metric: Metric, outcomes: Outcomes) -> Score:
    score = metric.score(outcomes)
    assert isinstance(score, Score)
    return score
