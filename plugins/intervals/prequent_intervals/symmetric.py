"""Symmetric intervals: each step's width is a quantile of that step's latest known errors."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from prequent import (
    Context,
    Distribution,
    Floats,
    Histories,
    InputError,
    Interval,
    Ints,
    Outcomes,
    Rehearse,
    State,
    Task,
    hookimpl,
)

MEMORY = 500
"""How many of a series' latest errors set its width."""
BORROWED = 200
"""A series with fewer errors than this makes up the number from the other series'."""
_RATE = 0.2
"""How far one miss at step 1 moves the quantile, as a share of the misses that its level allows.

Later steps move less, since their misses come late and in runs.
"""
_SEED_ORIGINS = 20_000
_ROWS_AT_ONCE = 2048


class Symmetric(Interval):
    """Bounds at the same distance on both sides, from the latest 500 absolute errors at each step.

    It assumes nothing of their shape, but needs 19 errors for a 95% interval, and gives no paths.
    """

    def prepare(self, task: Task) -> Self:
        if task.needs_paths or task.predict == "direction":
            raise InputError("It gives no whole paths and no chances. Use `conformal`.")
        return self

    def memory(self, task: Task) -> int:
        return MEMORY + max(task.horizon, 1) - 1

    def fit(self, histories: Histories, rehearse: Rehearse, context: Context) -> State:
        """Absolute errors from the end of training: each series' `own`, and a `pool` from all."""
        lengths, steps = histories.lengths, len(context.task.steps)
        # A fifth of each series; up to a third of a short one, to have errors enough for 95%.
        test = np.maximum(lengths // 5, np.minimum(lengths // 3, 40 + steps))
        most = min(MEMORY, max(_SEED_ORIGINS // len(lengths), 20))
        counts = np.clip(test // context.task.stride, 1, most)
        try:
            _, outcomes = rehearse(counts, context.task.stride, 1)
        except InputError as error:
            reason = "." if error.key == ("backtest", "test") else f": {error.problem}"
            context.note(f"The training span is too short to calibrate intervals on{reason}")
            return {"own": {}, "pool": np.empty((0, steps))}
        errors, flat = np.abs(outcomes.error), histories.flat()
        own, pool = {}, [np.empty((0, steps))]
        for series, rows in _runs(outcomes.series):
            own[outcomes.names[series]] = errors[rows]
            unit = _unit(flat.readings[flat.starts[series] : flat.stops[series]], histories)
            pool += [errors[rows] / unit] if unit > 0 else []
        sample = np.random.default_rng(context.seed).permutation(np.concatenate(pool))
        return {"own": own, "pool": sample[:BORROWED]}

    def predict(self, state: State, histories: Histories, outcomes: Outcomes) -> Distribution:
        errors, flat, probabilities = outcomes.error, histories.flat(), histories.task.probabilities
        levels = sorted({_level(each) for each in probabilities} - {0})
        widths = np.empty((len(levels), *errors.shape))
        for series, rows in _runs(outcomes.series):
            now, prior = flat.stops[rows], state["own"].get(outcomes.names[series], errors[:0])
            if len(prior) < BORROWED and not (len(prior) and len(state["own"]) == 1):
                unit = _unit(flat.readings[flat.starts[rows.start] : now[0]], histories)
                prior = np.concatenate([state["pool"][: BORROWED - len(prior)] * unit, prior])
            for column in range(errors.shape[1]):
                due = np.searchsorted(now + histories.task.gap + column + 1, now, side="right")
                pace = _RATE / math.sqrt(column + 1)
                widths[:, rows, column] = _track(
                    prior[:, column], errors[rows, column], due, levels, pace
                )
        nested = {0.0: np.zeros(errors.shape)} | dict(
            zip(levels, np.maximum.accumulate(widths), strict=True)
        )
        offsets = [np.sign(each - 0.5) * nested[_level(each)] for each in probabilities]
        return _Offsets(outcomes.forecast, offsets)

    def needs(self, probability: float) -> str:
        return f"{_fewest(_level(probability)):,} known errors"


@dataclass(frozen=True)
class _Offsets(Distribution):
    point: Floats
    offsets: list[Floats]

    def quantiles(self, rows: Ints) -> Floats:
        layers = np.reshape(self.offsets, (-1, *self.point.shape))[:, rows] + self.point[rows]
        return np.moveaxis(layers, 0, 2)


def _level(probability: float) -> float:
    """Of the interval that ends at this quantile, in percent."""
    return round(abs(200 * probability - 100), 9)


def _runs(series: Ints) -> Iterator[tuple[int, slice]]:
    edges = np.flatnonzero(np.diff(series, prepend=-1, append=-1)).tolist()
    return ((int(series[first]), slice(first, stop)) for first, stop in pairwise(edges))


def _unit(readings: Floats, histories: Histories) -> float:
    """A series' mean absolute change; NaN if it has not moved yet."""
    if not histories.task.horizon:
        return 1.0
    changes = np.abs(np.diff(readings[~np.isnan(readings)]))
    return float(changes.mean()) if changes.any() else np.nan


def _track(seed: Floats, errors: Floats, due: Ints, levels: Sequence[float], pace: float) -> Floats:
    """`(levels, n)` widths for one step of one series. At origin `i`, `errors[:due[i]]` are known.

    A width is the conformal quantile of the latest errors. Drift and tied errors bias that, so the
    quantile's level rises with each miss and falls with each hit (adaptive conformal inference).
    """
    seed, errors, real = seed[~np.isnan(seed)], np.abs(errors), ~np.isnan(errors)
    known = len(seed) + np.append(0, np.cumsum(real))[due]
    memory = int(np.clip(known[-1], 1, MEMORY))
    recent = sliding_window_view(
        np.concatenate([np.full(memory, np.inf), seed, errors[real]]), memory
    )
    counts, sizes, dues = np.minimum(known, memory).tolist(), errors.tolist(), due.tolist()
    aims = [level / 100 for level in levels]
    widths: list[list[float]] = [[] for _ in levels]
    for first in range(0, len(due), _ROWS_AT_ONCE):
        ordered = np.sort(recent[known[first : first + _ROWS_AT_ONCE]], axis=1)
        for place, level in enumerate(levels):
            goal, aim, found = level / 100, aims[place], widths[place]
            fewest, rate = _fewest(level), pace * min(goal, 1 - goal)
            for row in range(first, first + len(ordered)):
                for earlier in range(dues[row - 1] if row else 0, dues[row]):
                    if not math.isnan(sizes[earlier] + found[earlier]):
                        aim += rate * (goal - (sizes[earlier] <= found[earlier]))
                        aim = min(max(aim, goal / 2), 1)
                count = counts[row]
                rank = min(math.ceil(aim * (count + 1) - 1e-9), count)
                found.append(ordered.item(row - first, rank - 1) if count >= fewest else math.nan)
            aims[place] = aim
    return np.reshape(widths, (len(levels), len(due)))


def _fewest(level: float) -> int:
    """How many errors it takes for their largest to reach a level."""
    return math.ceil(level / (100 - level) - 1e-9)


@hookimpl
def prequent_intervals() -> dict[str, type[Interval]]:
    return {"symmetric": Symmetric}
