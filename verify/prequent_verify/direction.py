"""Whether forecasts of direction know anything, whatever the share of rises."""

import math

import numpy as np
import pandas as pd

from prequent import Floats, Result, stacked
from prequent_verify.pooling import Pooling, totals
from prequent_verify.significance import FEWEST_ORIGINS, corrected, diebold_mariano

_COLUMNS = ["forecaster", "step", "accuracy", "expected", "p_value", "lookahead"]


def pesaran_timmermann(actual: Floats, forecast: Floats) -> float:
    """The one-sided p-value that 0 and 1 forecasts agree with the actuals by more than chance.

    NaN with too few of them, or where either never changes. The actuals must be independent.
    """
    from scipy.stats import norm

    real = ~np.isnan(actual)
    actual, forecast = actual[real], forecast[real]
    if len(actual) < FEWEST_ORIGINS or not (np.ptp(actual) and np.ptp(forecast)):
        return math.nan
    # With shares for both, the test's statistic comes to their correlation, scaled.
    statistic = np.corrcoef(actual, forecast)[0, 1] * len(actual) / math.sqrt(len(actual) - 1)
    return float(norm.sf(statistic))


def direction_tests(result: Result) -> pd.DataFrame:
    """`forecaster, step, accuracy, expected, p_value, lookahead`, with Holm's correction.

    `expected` is the accuracy of guessing "up" as often, at random. With `seeds`, the p-value is
    the worst seed's. Empty unless the run predicts direction.
    """
    tables = {target: _table(own) for target, own in result.by_target.items()}
    return stacked(result.run.data, tables)


def _table(result: Result) -> pd.DataFrame:
    names = [name for name in result.outcomes if name not in result.baselines]
    if result.task.predict != "direction" or not names:
        return pd.DataFrame(columns=_COLUMNS)
    pooling, rows = Pooling.of(result), []
    for name in names:
        seeds = result.by_seed.values() if name in result.repeated else [result]
        for column, step in enumerate(result.task.steps):
            hits, expected, p_values = np.transpose(
                [_test(s, pooling, name, column) for s in seeds]
            )
            figures = (hits.mean(), expected.mean(), p_values.max())
            rows.append((name, step, *figures, name in result.lookahead))
    return corrected(pd.DataFrame(rows, columns=_COLUMNS))


def _test(result: Result, pooling: Pooling, name: str, column: int) -> tuple[float, float, float]:
    outcomes, task = result.outcomes[name], result.task
    actual, forecast = outcomes.actual[:, column], outcomes.forecast[:, column]
    if not (real := ~np.isnan(actual)).any():
        return math.nan, math.nan, math.nan
    # Each series has its own share of rises, which takes no skill to know.
    pair = pd.DataFrame({"rose": actual, "said": np.where(real, forecast, np.nan)})
    rose, said = (pair - pair.groupby(outcomes.series).transform("mean")).to_numpy().T
    agreement, hits = rose * said, float(np.mean(actual[real] == forecast[real]))
    overlap = task.steps[column] / task.stride
    if not agreement[real].any():
        p_value = math.nan
    elif overlap <= 1 and outcomes.series[0] == outcomes.series[-1]:
        p_value = pesaran_timmermann(actual, forecast)
    else:
        sums = (totals(agreement[:, None], each) for each in pooling.moments)
        p_value = float(np.max([diebold_mariano(each, overlap) for each in sums]))
    return hits, hits - 2 * float(agreement[real].mean()), p_value
