"""Flagging `known` columns that tell the target."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from prequent import Floats, Panel

_GIVEAWAY = 0.99
"""The correlation of a column's changes with the target's, from which it is flagged."""
_FEWEST_CHANGES = 10
_ROWS_EXAMINED = 20_000
_FURTHEST_SHIFT = 64


def giveaways(panel: Panel) -> Iterator[str]:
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
            yield (
                f"The `known` column {name!r} all but gives the target away (their changes "
                f"correlate {correlation:.3f}{apart}). Unless truly known ahead, it is `past`."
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
