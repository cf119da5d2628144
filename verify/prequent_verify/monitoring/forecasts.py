"""Whether the forecasts since training have lost to a baseline, or their intervals have missed."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from prequent import Floats, Outcomes, Task
from prequent_verify.monitoring.finding import Finding, unchecked
from prequent_verify.significance import FEWEST_HORIZONS, FEWEST_ORIGINS, diebold_mariano

_MOST_FORECASTS = 1_000_000
_MOST_WITH_PATHS = 20_000
_MOST_ORIGINS = 10_000
_WORSE = 1.15
"""A forecaster that ties a baseline is a little worse, by the noise in what it has learned."""
_SLACK = 0.25
"""In standard deviations of one miss: an 80% interval may cover 70%, and a 95% one 89.6%."""


class Evidence(NamedTuple):
    p_value: float
    """NaN where the check cannot be made."""
    usual: str
    alarm: str = ""


def most_origins(task: Task, series: int) -> int:
    """How many of each series' latest origins are forecast again."""
    forecasts = _MOST_WITH_PATHS if task.reconciled and task.probabilities else _MOST_FORECASTS
    affordable = min(forecasts // (series * len(task.steps)), _MOST_ORIGINS)
    return max(affordable, 3 * _fewest(task) + math.ceil(_overlap(task)))


def judged(evidence: Mapping[str, Evidence], risk: float) -> dict[str, Finding]:
    """By Benjamini and Hochberg's rule: if all series are sound, any fails with at most `risk`."""
    from scipy.stats import false_discovery_control

    tested = {name: each.p_value for name, each in evidence.items() if not math.isnan(each.p_value)}
    failed = dict(zip(tested, false_discovery_control([*tested.values()]) < risk, strict=True))
    return {
        name: Finding(not failed[name], each.alarm if failed[name] else each.usual)
        if name in tested
        else unchecked(each.usual)
        for name, each in evidence.items()
    }


def skill(ours: Outcomes, baselines: Mapping[str, Outcomes], task: Task, move: float) -> Evidence:
    """It must lose in absolute and in squared error, since it may have been chosen by either.

    While a series rests, a baseline is exact. Half of its usual `move` then counts as exact too.
    """
    scored = ~np.isnan(ours.actual).all(axis=1) & ~ours.fallback
    if not _stretches(count := int(scored.sum()), task):
        return too_few(count, task)
    errors = np.abs(ours.error[scored])
    rivals = {name: np.abs(each.error[scored]) for name, each in baselines.items()}
    for name, theirs in rivals.items():
        if np.allclose(errors, theirs, rtol=1e-9, atol=0, equal_nan=True):
            return Evidence(1.0, f"Its {count:,} forecasts are those of the baseline {name}.")

    def told(name: str, size: int) -> str:
        mine, theirs = (np.nanmean(each[-size:]) for each in (errors, rivals[name]))
        measure = "the share of wrong directions" if task.predict == "direction" else "its MAE"
        return f"Over the last {size:,} origins {measure} is {mine:.4g}; {name} has {theirs:.4g}."

    tests, rounding = [], 1e-6 * np.nanmean(np.abs(ours.actual[scored]))
    exact = move / 2 if task.predict == "value" else 0
    for name, theirs in rivals.items():
        for size in _stretches(count, task):
            mine, allowed = errors[-size:], _WORSE * theirs[-size:] + rounding
            allowed += (theirs[-size:] == 0) * np.minimum(mine, exact)
            worse = np.nansum(mine**2) > np.nansum(allowed**2) or task.predict == "direction"
            excess = np.nanmean(mine - allowed, axis=1)
            tests.append((_p_value(excess, task) if worse else 1.0, name, size))
    p_value, name, size = min(tests)
    best = min(rivals, key=lambda each: np.nansum(rivals[each]))
    return Evidence(min(p_value * len(tests), 1.0), told(best, count), told(name, size))


def coverage(ours: Outcomes, task: Task) -> Evidence:
    """Only too many misses fail: the quantiles of counts rightly cover more than they claim."""
    tests, usual, count = [], [], 0
    for name, chance, low, high in _bands(ours, task):
        real = ~np.isnan(ours.actual) & ~np.isnan(low) & ~np.isnan(high)
        margin, scored = 1e-9 * np.abs(ours.actual), real.any(axis=1)
        missed = (ours.actual < low - margin) | (ours.actual > high + margin)
        shares = (missed & real).sum(axis=1)[scored] / real.sum(axis=1)[scored]
        allowed, count = chance + _SLACK * math.sqrt(chance * (1 - chance)), len(shares)
        for size in _stretches(count, task):
            held = 1 - shares[-size:].mean()
            text = f"Over the last {size:,} origins {name} held {held:.0%} of the readings."
            usual += [text] * (size == count)
            # Where all miss, there is no variance to tell that it could be chance.
            p_value = _p_value(shares[-size:] - allowed, task)
            tests.append((max(p_value, allowed ** (size / _overlap(task))), text))
    if not tests:
        return too_few(count, task)
    p_value, text = min(tests)
    return Evidence(min(p_value * len(tests), 1.0), " ".join(usual), text)


def too_few(count: int, task: Task) -> Evidence:
    return Evidence(
        math.nan,
        f"it takes {_fewest(task):,} forecasts since training whose outcome is known, and "
        f"{count:,} could be made from this table",
    )


def _bands(ours: Outcomes, task: Task) -> Iterator[tuple[str, float, Floats, Floats]]:
    """Each one's name, its chance of a miss, and its ends."""
    for level, (low, high) in ours.bounds.items():
        yield f"the {level:g}% interval", 1 - level / 100, low, high
    if task.quantiles:
        low_p, high_p = task.quantiles[0], task.quantiles[-1]
        endless = np.full(ours.actual.shape, np.inf)
        if low_p <= 0.5:
            yield f"the span above q{low_p:g}", low_p, ours.quantiles[low_p], endless
        if high_p >= 0.5:
            yield f"the span below q{high_p:g}", 1 - high_p, -endless, ours.quantiles[high_p]


def _p_value(excess: Floats, task: Task) -> float:
    return diebold_mariano(excess, _overlap(task)) if excess.mean() > 0 else 1.0


def _stretches(count: int, task: Task) -> list[int]:
    """All origins, and the latest third and ninth, in which a recent fault is not watered down."""
    return [size for size in (count, count // 3, count // 9) if size >= _fewest(task)]


def _fewest(task: Task) -> int:
    return max(FEWEST_ORIGINS, math.ceil(FEWEST_HORIZONS * _overlap(task)))


def _overlap(task: Task) -> float:
    return max(task.horizon / task.stride, 1)
