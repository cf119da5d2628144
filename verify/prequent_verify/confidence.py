"""The model confidence set: the forecasters that the data cannot tell from the best."""

import math

import numpy as np
import pandas as pd

from prequent import Floats, Result, stacked
from prequent_verify.pooling import Pooling, totals

LEVEL = 0.9
FEWEST_BLOCKS = 10
_RESAMPLES = 2000


def confidence_set(result: Result) -> pd.DataFrame:
    """`forecaster, p_value, in_set` for the honest forecasters and the baselines, best first.

    The set holds the truly best of them with a chance of 90%. With too few origins the p-values
    are NaN, and nothing is ruled out. With `seeds`, it holds what any one seed's set does.
    """
    tables = {target: _table(own) for target, own in result.by_target.items()}
    return stacked(result.run.data, tables)


def elimination(losses: Floats, overlap: float = 1) -> Floats:
    """`(origins, k)` losses to `(k,)` p-values, as in Hansen, Lunde and Nason's range test.

    The forecaster that is most clearly worse than another is dropped, until one is left. Each drop
    is tested on a circular block bootstrap. Origins less than `overlap` apart share errors.
    """
    from scipy.special import ndtri, stdtr

    count, size = losses.shape
    block = max(round(count ** (1 / 3)), math.ceil(2 * overlap))
    if count < FEWEST_BLOCKS * block:
        return np.full(size, np.nan)
    losses = losses / (np.abs(losses).max() or 1)
    # Blocks miss variance: what the mean took, and what shared errors carry across their ends.
    kept = (1 - block / count) * (1 - max(overlap - 1 / overlap, 0) / (3 * block))
    means, drawn = losses.mean(axis=0), _resampled(losses, block) / math.sqrt(kept)
    # Two that differ only by rounding are alike.
    errors = np.array([(drawn - each[:, None]).std(axis=0) for each in drawn.T]).clip(1e-9)
    gaps = means[:, None] - means
    behind = np.where(np.abs(gaps) > 1e-9, gaps / errors, 0)
    left, drops = list(range(size)), []
    while left:
        worst = behind[np.ix_(left, left)].max(axis=1)
        drops.append((left.pop(int(worst.argmax())), worst.max()))
    # The sets are nested, so each one's largest gap by chance follows from the next smaller's.
    luck, p_values = np.zeros(_RESAMPLES), []
    for dropped, statistic in reversed(drops):
        left.append(dropped)
        swings = np.abs(drawn[:, left] - drawn[:, [dropped]]) / errors[dropped, left]
        luck = np.maximum(luck, swings.max(axis=1))
        # The errors come from few blocks, so the statistic has the tails of Student's t.
        p_values.append(np.mean(luck >= -ndtri(stdtr(count // block - 1, -statistic))))
    by_forecaster: Floats = np.empty(size)
    by_forecaster[left[::-1]] = np.maximum.accumulate(p_values[::-1])
    return by_forecaster


def _resampled(losses: Floats, block: int) -> Floats:
    """`(resamples, k)`: how far each resample's mean loss lies from the mean."""
    count, centred = len(losses), losses - losses.mean(axis=0)
    sums = np.vstack([centred, centred[:block]]).cumsum(axis=0)
    blocks, random = sums[block:] - sums[:-block], np.random.default_rng(0)
    drawn = np.zeros((_RESAMPLES, losses.shape[1]))
    for _ in range(count // block):
        drawn += blocks[random.integers(count, size=_RESAMPLES)]
    return drawn / math.sqrt(count // block * block * count)


def _table(result: Result) -> pd.DataFrame:
    names, pooling, found = result.ranking, Pooling.of(result), []
    overlap = max(result.task.horizon, 1) / result.task.stride
    for one in result.by_seed.values():
        lacking = np.zeros(one.loss(names[0]).shape, bool)
        for name in names:
            lacking |= ~np.isfinite(one.loss(name))
        for moments in pooling.moments:
            sums = [totals(np.where(lacking, np.nan, one.loss(name)), moments) for name in names]
            losses, real = np.column_stack(sums), ~np.isnan(sums[0])
            crowded = elimination(losses[real & pooling.crowded(moments)], overlap)
            found.append(elimination(losses[real], overlap) if np.isnan(crowded[0]) else crowded)
    p_values = np.max(found, axis=0)
    return pd.DataFrame(
        {"forecaster": names, "p_value": p_values, "in_set": ~(p_values < 1 - LEVEL)}
    )
