"""Whether one forecaster's smaller loss is more than chance."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from prequent import Floats, Ints, Result

FEWEST_ORIGINS = 10
FEWEST_SERIES = 6
_SPANS = 3
"""The origins must cover this many horizons, or nearly all of their errors overlap."""


def diebold_mariano(gains: Floats, overlap: int = 1) -> float:
    """The one-sided p-value that the mean of `gains` is above 0. NaN with too few of them.

    `gains` are a rival's losses minus ours at successive origins, NaN in gaps. Forecasts up to
    `overlap` origins apart share errors.
    """
    from statsmodels.tsa.stattools import diebold_mariano_test

    gains = gains[~np.isnan(gains)]
    if len(gains) < max(FEWEST_ORIGINS, _SPANS * overlap):
        return math.nan
    if (certain := _without_variance(gains)) is not None:
        return certain
    # Newey-West weights fall off linearly, so the usual `overlap - 1` lags would miss a third of
    # the variance. Harvey's correction, given that reach, allows for the noisier estimate.
    lags = max(min(4 * (overlap - 1), len(gains) // 2), math.ceil(len(gains) ** (1 / 3)))
    nothing = np.zeros_like(gains)
    test = diebold_mariano_test(
        nothing,
        gains / np.abs(gains).max(),
        nothing,
        criterion=lambda _, loss: loss,
        lags=lags,
        harvey_adj=True,
        horizon=lags + 1,
    )
    return float(test.pvalue / 2 if test.statistic > 0 else 1 - test.pvalue / 2)


def paired(gains: Floats) -> float:
    """The one-sided p-value of a t-test on one gain for each series. NaN with too few series."""
    from scipy.stats import ttest_1samp

    gains = gains[~np.isnan(gains)]
    if len(gains) < FEWEST_SERIES:
        return math.nan
    if (certain := _without_variance(gains)) is not None:
        return certain
    return float(ttest_1samp(gains, 0, alternative="greater").pvalue)


def holm(p_values: Sequence[float]) -> Floats:
    """Holm's correction for testing several forecasters at once. NaN stays NaN."""
    corrected: Floats = np.array(p_values, dtype=float)
    order = np.argsort(corrected)[: np.count_nonzero(~np.isnan(corrected))]
    corrected[order] = np.maximum.accumulate(corrected[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1)


def compare(result: Result, forecaster: str, baseline: str) -> pd.DataFrame:
    """Any two forecasters: `forecaster, baseline, step, skill, p_value`, with no correction.

    `skill` is 1 - the forecaster's loss / the baseline's. A small `p_value` says that it is better.
    """
    ours, theirs = result.loss(forecaster), result.loss(baseline)
    gains = theirs - ours
    # Rounding is no gain, however consistent.
    gains[np.abs(gains) <= 1e-9 * np.abs(theirs)] = 0
    moments, pace = _moments(result)
    series = result.outcomes[forecaster].series
    rows = []
    steps: list[int | str] = [*result.task.steps, "all"]
    for column, step in enumerate(steps):
        chosen = slice(None) if step == "all" else slice(column, column + 1)
        reach = result.task.horizon if step == "all" else column + 1
        overlap = max(math.ceil(reach / result.run.backtest.stride), 1) * pace
        p_value = diebold_mariano(_sums(gains[:, chosen], moments), overlap)
        if math.isnan(p_value):
            p_value = paired(_sums(gains[:, chosen], series))
        if result.metric.better == "lower":
            losses = (result.score(name, step) for name in (forecaster, baseline))
        else:
            real = ~np.isnan(gains[:, chosen])
            losses = (float(loss[:, chosen][real].sum()) for loss in (ours, theirs))
        rows.append((forecaster, baseline, step, _skill(*losses), p_value))
    return pd.DataFrame(rows, columns=["forecaster", "baseline", "step", "skill", "p_value"])


def _skill(ours: float, theirs: float) -> float:
    return 1 - ours / theirs if theirs > 0 else 0.0 if ours == theirs else math.nan


def _without_variance(gains: Floats) -> float | None:
    return None if np.ptp(gains) > 1e-9 * np.abs(gains).max() else float(gains[0] <= 0)


def _moments(result: Result) -> tuple[Ints, int]:
    """Each row's place in time, and how many places one series moves from origin to origin.

    Series share their shocks, so their gains at one moment count as a single observation.
    """
    origins = result.origins
    if not pd.api.types.is_datetime64_any_dtype(origins["origin"]):
        return np.asarray(origins.groupby("series", observed=True).cumcount()), 1
    moments = np.asarray(pd.factorize(origins["origin"], sort=True)[0], np.int64)
    moves = np.diff(moments)[np.diff(origins["series"].cat.codes) == 0]
    return moments, max(int(np.median(moves)), 1) if len(moves) else len(moments)


def _sums(gains: Floats, groups: Ints) -> Floats:
    """The total gain of each group of rows; NaN for one with nothing to score."""
    counts = np.bincount(groups, (~np.isnan(gains)).sum(axis=1))
    return np.where(counts > 0, np.bincount(groups, np.nansum(gains, axis=1)), np.nan)
