"""Conformal intervals: each step's width is a quantile of that step's latest known errors."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from prequent.arrays import Floats, Ints
from prequent.backtesting.folds import last_steps
from prequent.backtesting.rolling import inner_backtest
from prequent.data.panel import Panel
from prequent.errors import InputError
from prequent.fitting.plan import Plan
from prequent.fitting.session import Session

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

Bounds = dict[float, tuple[Floats, Floats]]


@dataclass(frozen=True)
class Calibration:
    """Absolute errors, `(origins, steps)`, from an inner backtest at the end of training."""

    own: Mapping[str, Floats]
    pool: Floats
    """A sample from all series, each in units of its typical change."""

    @classmethod
    def fit(cls, session: Session, plan: Plan, training: Panel) -> Calibration:
        lengths, steps = training.lengths, max(training.horizon, 1)
        # A fifth of each series; up to a third of a short one, to have errors enough for 95%.
        test = np.maximum(lengths // 5, np.minimum(lengths // 3, 40 + steps))
        most = min(MEMORY, max(_SEED_ORIGINS // len(lengths), 20))
        cohorts = None
        try:
            cohorts = last_steps(training, np.clip(test, steps, most + steps - 1))
            outcomes = inner_backtest(session, plan, training, cohorts)
        except InputError as error:
            reason = f": {error.problem}" if cohorts else "."
            session.note(f"The training span is too short to calibrate intervals on{reason}")
            return cls({}, np.empty((0, steps)))
        tested, firsts = np.unique(outcomes.series, return_index=True)
        errors = np.split(np.abs(outcomes.error), firsts[1:])
        own = {training.names[series]: each for series, each in zip(tested, errors, strict=True)}
        units = [_unit(training, series, training.ends[series] - 1) for series in tested]
        pool = [each / unit for each, unit in zip(errors, units, strict=True) if unit > 0]
        sample = np.concatenate([np.empty((0, steps)), *pool])
        return cls(own, np.random.default_rng(session.seed).permutation(sample)[:BORROWED])

    def widths(
        self, panel: Panel, origins: Ints, errors: Floats, levels: Sequence[float]
    ) -> Floats:
        """`(levels, n, steps)` half widths, NaN where too few errors are known for a level.

        `errors` are those of the forecasts at `origins`. Each counts once its time has come.
        """
        widths = np.empty((len(levels), *errors.shape))
        for series, rows in panel.runs(origins):
            now = origins[rows]
            prior = self._prior(panel, series, int(now[0]))
            for column in range(errors.shape[1]):
                due = np.searchsorted(now + column + 1, now, side="right")
                widths[:, rows, column] = _track(
                    prior[:, column],
                    errors[rows, column],
                    due,
                    levels,
                    _RATE / math.sqrt(column + 1),
                )
        nested: Floats = np.maximum.accumulate(widths, axis=0)
        return nested

    def _prior(self, panel: Panel, series: int, origin: int) -> Floats:
        own = self.own.get(panel.names[series], self.pool[:0])
        if len(own) >= BORROWED or (len(own) and len(self.own) == 1):
            return own
        borrowed = self.pool[: BORROWED - len(own)] * _unit(panel, series, origin)
        return np.concatenate([borrowed, own])


def bounds(forecasts: Floats, widths: Floats, levels: Sequence[float]) -> Bounds:
    pairs = zip(levels, widths, strict=True)
    return {level: (forecasts - width, forecasts + width) for level, width in pairs}


def shortfall(widths: Floats, levels: Sequence[float]) -> str | None:
    """A note on the levels that lack bounds somewhere."""
    lacking = [
        f"{np.isnan(width).sum():,} of {width.size:,} forecasts have no {level:g}% interval, "
        f"which takes {_fewest(level):,} known errors"
        for level, width in zip(levels, widths, strict=True)
        if np.isnan(width).any()
    ]
    return f"Too few errors: {'; '.join(lacking)}." if lacking else None


def _unit(panel: Panel, series: int, origin: int) -> float:
    """A series' mean absolute change up to an origin; NaN if it has not moved yet."""
    if not panel.horizon:
        return 1.0
    readings = panel.values[panel.starts[series] : origin + 1, 0]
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
    return np.array(widths)


def _fewest(level: float) -> int:
    """How many errors it takes for their largest to reach a level."""
    return math.ceil(level / (100 - level) - 1e-9)
