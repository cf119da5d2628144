"""What a user should know about a run's set-up before trusting its scores."""

from collections.abc import Iterator, Mapping

import numpy as np

from prequent.arrays import Floats, Ints
from prequent.contracts.plugin import Task
from prequent.data.panel import Panel
from prequent.errors import listing
from prequent.events import Note
from prequent.fitting.plan import Plan

_GIVEAWAY = 0.99
"""The correlation of a column's changes with the target's, from which it is flagged."""
_FEWEST_CHANGES = 10
_WINDOW_OPTIONS = ("window", "strategy", "anchor", "level", "scale")


def remarks(panel: Panel, task: Task, inferred: bool, plans: Mapping[str, Plan]) -> Iterator[Note]:
    if inferred and task.season:
        yield Note("", f"The season is {task.season:,} steps, from the clock.")
    target = panel.values[:, 0]
    for name, column in zip(panel.known_columns, panel.known.T, strict=True):
        if (correlation := _correlation_of_changes(column, target)) > _GIVEAWAY:
            yield Note(
                "",
                f"The `known` column {name!r} all but gives the target away (their changes "
                f"correlate {correlation:.3f}). If it is not known ahead, move it to `past`.",
            )
    for name, plan in plans.items():
        if plan.spec.lookahead:
            stages = " and ".join(plan.spec.lookahead)
            yield Note(name, f"Looks ahead in its {stages}: its scores could not be had for real.")
        idle = [each for each in _WINDOW_OPTIONS if each in plan.spec.model_fields_set]
        if idle and not plan.windowed:
            yield Note(name, f"{plan.model} reads whole histories, so it ignores {listing(idle)}.")


def untested(panel: Panel, origins: Ints) -> Iterator[Note]:
    short = np.setdiff1d(np.arange(len(panel.names)), panel.series_of(origins))
    if len(short):
        names = listing(panel.names[each] for each in short)
        yield Note("", f"{len(short):,} series are too short for the test span: {names}.")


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
