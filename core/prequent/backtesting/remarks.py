"""What a user should know about a run's set-up before trusting its scores."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from prequent.arrays import Floats, Ints
from prequent.backtesting.checks import SEASONS_NEEDED
from prequent.contracts.model import HistoryModel
from prequent.contracts.plugin import Task
from prequent.data.panel import Panel
from prequent.errors import listing
from prequent.events import Note
from prequent.fitting.plan import Plan
from prequent.spec.run import Run

_GIVEAWAY = 0.99
"""The correlation of a column's changes with the target's, from which it is flagged."""
_FEWEST_CHANGES = 10
_ROWS_EXAMINED = 20_000
_FURTHEST_SHIFT = 64
_WINDOW_OPTIONS = ("window", "strategy", "anchor", "level", "scale")


def remarks(run: Run, panel: Panel, task: Task, plans: Mapping[str, Plan]) -> Iterator[Note]:
    if run.season is None and task.season:
        yield Note("", f"The season is {task.season:,} steps, from the clock.")
    elif run.season is None and panel.periods:
        yield Note(
            "",
            f"No season is used: the clock's, of {panel.periods[0]:,} steps, takes "
            f"{SEASONS_NEEDED} seasons to train on, and there are {task.length:,} steps.",
        )
    yield from _giveaways(panel)
    for name, plan in plans.items():
        if plan.spec.lookahead:
            stages = " and ".join(plan.spec.lookahead)
            yield Note(name, f"Looks ahead in its {stages}: its scores could not be had for real.")
        idle = [each for each in _WINDOW_OPTIONS if each in plan.spec.model_fields_set]
        if idle and not plan.windowed:
            yield Note(name, f"{plan.model} reads whole histories, so it ignores {listing(idle)}.")
        if isinstance(model := plan.model.plugin, HistoryModel):
            given = {"past": task.past, "known": task.known}
            if unused := [column for role in model.ignores for column in given.get(role, ())]:
                yield Note(name, f"{plan.model} makes no use of {listing(unused)}.")


def span_remarks(run: Run, panel: Panel, origins: Ints) -> Iterator[Note]:
    test = run.backtest.test
    if isinstance(panel.times, pd.DatetimeIndex) and test in range(
        panel.times.min().year, panel.times.max().year + 1
    ):
        yield Note("", f"The test span is the last {test:,} steps. For a year, write {test}-01-01.")
    short = np.setdiff1d(np.arange(len(panel.names)), panel.series_of(origins))
    if len(short) and not run.backtest.test_series:
        names = listing(panel.names[each] for each in short)
        yield Note("", f"{len(short):,} series are too short for the test span: {names}.")


def _giveaways(panel: Panel) -> Iterator[Note]:
    """`known` columns that copy the target, also from a later step or one inside the horizon."""
    target, reach = panel.values[-_ROWS_EXAMINED:, 0], min(panel.horizon, _FURTHEST_SHIFT)
    shifts = sorted(range(-reach, max(reach, 1)), key=abs)
    for name, column in zip(panel.known_columns, panel.known[-_ROWS_EXAMINED:].T, strict=True):
        correlations = [
            _correlation_of_changes(column, pd.Series(target).shift(each).to_numpy())
            for each in shifts
        ]
        if (correlation := max(correlations)) > _GIVEAWAY:
            shift = shifts[correlations.index(correlation)]
            apart = f", {abs(shift)} step{'s' * (abs(shift) > 1)} apart" if shift else ""
            yield Note(
                "",
                f"The `known` column {name!r} all but gives the target away (their changes "
                f"correlate {correlation:.3f}{apart}). Unless truly known ahead, it is `past`.",
            )


def _correlation_of_changes(column: Floats, target: Floats) -> float:
    """Changes, since two unrelated trends correlate in their levels."""
    changes = np.diff([column, target], axis=1)
    changes = changes[:, ~np.isnan(changes).any(axis=0)]
    if changes.shape[1] < _FEWEST_CHANGES:
        return 0.0
    steady = changes.std(axis=1) <= 1e-9 * np.abs(changes).max(axis=1)
    if steady.any():
        real = ~np.isnan(column + target)
        return float(np.array_equal(column[real], target[real]))
    return abs(float(np.corrcoef(changes)[0, 1]))
