"""Whether one forecaster's smaller loss is more than chance."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from prequent import Floats, Ints, Result, stacked
from prequent_verify.pooling import Pooling, totals

FEWEST_ORIGINS = 10
FEWEST_SERIES = 6
FEWEST_HORIZONS = 4
"""The origins must span this many horizons, or nearly all of their errors overlap."""


def diebold_mariano(gains: Floats, overlap: float = 1) -> float:
    """The one-sided p-value that the mean of `gains` is above 0. NaN with too few of them.

    `gains` are a rival's losses minus ours at successive origins, NaN in gaps. Forecasts less than
    `overlap` origins apart share errors.

    The variance is the mean square of the gains' slowest cosine waves, which makes the statistic
    Student's t with a degree of freedom for each: the equal-weighted cosine test.
    """
    from scipy.fft import dct
    from scipy.special import stdtr  # scipy.stats would add half a second to every run

    gains, overlap = gains[~np.isnan(gains)], max(overlap, 1)
    count = len(gains)
    horizons = int(count / overlap + 1e-9)
    if count < FEWEST_ORIGINS or horizons < FEWEST_HORIZONS:
        return math.nan
    if (certain := _without_variance(gains)) is not None:
        return certain
    # Few waves, even where nothing overlaps: gains also come in longer spells.
    waves = min(horizons, max(int(0.4 * count ** (2 / 3)), 6))
    level, *swings = dct(gains / np.abs(gains).max(), norm="ortho")[: waves + 1]
    # Overlap is a moving average, which damps each wave, and not the level, by a known factor.
    cycles = np.arange(1, waves + 1) / (2 * count)
    spread = np.sqrt(np.mean((swings * np.sinc(cycles) / np.sinc(cycles * overlap)) ** 2))
    # Over a few horizons, gains are too far from normal for Student's t without a margin.
    margin = math.sqrt(1 - (overlap - 1) / count)
    return float(stdtr(waves, -margin * level / max(spread, 1e-9)))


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
    raised: Floats = np.array(p_values, dtype=float)
    if (tested := ~np.isnan(raised)).sum() > 1:
        from statsmodels.stats.multitest import multipletests

        # Its "holm" collects all garbage in each call, which takes 60 ms for every step. Sidak's
        # form does not, and is the same in other units: it takes 1 - exp(-p) to 1 - exp(-k p).
        found = multipletests(-np.expm1(-raised[tested]), method="holm-sidak")[1]
        raised[tested] = -np.log1p(-found.clip(max=0.9))
    return raised.clip(max=1)


def corrected(table: pd.DataFrame) -> pd.DataFrame:
    """With Holm's correction of `p_value` at each `step`."""
    # Those that look ahead are a family apart, so that they cost the honest ones nothing.
    families = table.groupby([table["step"].astype(str), "lookahead"])["p_value"]
    p_values = families.transform(lambda each: pd.Series(holm(list(each)), each.index))
    return table.assign(p_value=p_values)


def compare(result: Result, forecaster: str, baseline: str) -> pd.DataFrame:
    """Any two forecasters: `forecaster, baseline, step, skill, p_value`, with no correction.

    `skill` is 1 - the forecaster's loss / the baseline's. A small `p_value` says that it is better.
    """
    tables = {
        target: comparison(own, Pooling.of(own), forecaster, baseline)
        for target, own in result.by_target.items()
    }
    return stacked(result.run.data, tables)


def comparison(result: Result, pooling: Pooling, forecaster: str, baseline: str) -> pd.DataFrame:
    """With `seeds`, the skill is the mean over them, and the p-value the worst seed's."""
    if {forecaster, baseline} & {*result.repeated}:
        tables = [comparison(one, pooling, forecaster, baseline) for one in result.by_seed.values()]
        return tables[0].assign(
            skill=np.mean([each["skill"] for each in tables], axis=0),
            p_value=np.max([each["p_value"] for each in tables], axis=0),
        )
    ours, theirs = result.loss(forecaster), result.loss(baseline)
    gains = theirs - ours
    # Rounding is no gain, however consistent.
    gains[np.abs(gains) <= 1e-9 * np.abs(theirs)] = 0
    rows = []
    steps: list[int | str] = [*result.task.steps, "all"]
    for column, step in enumerate(steps):
        chosen = slice(None) if step == "all" else slice(column, column + 1)
        reach = result.task.horizon if step == "all" else max(result.task.steps[column], 1)
        p_value = _p_value(gains[:, chosen], pooling, reach / result.task.stride)
        if result.metric.better == "lower":
            losses = (result.score(name, step) for name in (forecaster, baseline))
        else:
            real = ~np.isnan(gains[:, chosen])
            losses = (float(loss[:, chosen][real].sum()) for loss in (ours, theirs))
        rows.append((forecaster, baseline, step, _skill(*losses), p_value))
    return pd.DataFrame(rows, columns=["forecaster", "baseline", "step", "skill", "p_value"])


def _p_value(gains: Floats, pooling: Pooling, overlap: float) -> float:
    """Over time, however the series line up. Failing that, across independent series."""

    def tested(moments: Ints) -> float:
        sums = totals(gains, moments)
        p_value = diebold_mariano(sums[pooling.crowded(moments)], overlap)
        return diebold_mariano(sums, overlap) if math.isnan(p_value) else p_value

    over_time = np.max(list(map(tested, pooling.moments)))
    if np.isnan(over_time) and pooling.series is not None:
        return paired(totals(gains, pooling.series))
    return float(over_time)


def _skill(ours: float, theirs: float) -> float:
    return 1 - ours / theirs if theirs > 0 else 0.0 if ours == theirs else math.nan


def _without_variance(gains: Floats) -> float | None:
    return None if np.ptp(gains) > 1e-9 * np.abs(gains).max() else float(gains[0] <= 0)
