"""Conformal intervals: each step's width is a quantile of that step's latest known errors."""

from __future__ import annotations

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
                before, since = prior[:, column], np.abs(errors[rows, column])
                before, real = before[~np.isnan(before)], ~np.isnan(since)
                known = len(before) + np.searchsorted(now[real] + column + 1, now, side="right")
                sequence = np.concatenate([before, since[real]])
                widths[:, rows, column] = _quantiles(sequence, known, levels)
        return widths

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
        f"which takes {int(np.ceil(level / (100 - level) - 1e-9)):,} known errors"
        for level, width in zip(levels, widths, strict=True)
        if np.isnan(width).any()
    ]
    return f"Too few errors: {'; '.join(lacking)}." if lacking else None


def _unit(panel: Panel, series: int, origin: int) -> float:
    """A series' mean absolute change up to an origin; NaN if it has none yet."""
    if not panel.horizon:
        return 1.0
    readings = panel.values[panel.starts[series] : origin + 1, 0]
    changes = np.abs(np.diff(readings[~np.isnan(readings)]))
    return float(changes.mean()) if len(changes) else np.nan


def _quantiles(errors: Floats, known: Ints, levels: Sequence[float]) -> Floats:
    """For each count in `known`, the conformal quantiles of the last `MEMORY` errors before it."""
    memory = min(MEMORY, max(len(errors), 1))
    recent = sliding_window_view(np.concatenate([np.full(memory, np.inf), errors]), memory)
    counts = np.minimum(known, memory)
    ranks = np.ceil(np.outer(levels, counts + 1) / 100 - 1e-9).astype(np.int64)
    quantiles = np.empty(ranks.shape)
    for first in range(0, len(known), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        ordered = np.sort(recent[known[rows]], axis=1)
        quantiles[:, rows] = ordered[
            np.arange(len(ordered)), np.minimum(ranks[:, rows], memory) - 1
        ]
    return np.where(ranks > counts, np.nan, quantiles)
