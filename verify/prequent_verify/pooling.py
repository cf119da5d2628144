"""Which of a backtest's forecasts count together as one observation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prequent import Floats, Ints, Mask, Result

_THIN = 0.25
"""Of the origins at the moment of a typical forecast."""
_MOST = 0.8


@dataclass(frozen=True)
class Pooling:
    """Series may share their shocks, so all forecasts from one moment are a single observation."""

    moments: list[Ints]
    """Each row's place in time, counted in strides, for each way that the series may line up."""
    series: Ints | None
    """Each row's series, if the user has said that they are independent."""
    sizes: Ints | None = None
    """How many origins each row stands for, if not one."""

    def crowded(self, moments: Ints) -> Mask:
        """For each moment, whether it counts: not if it is thin, and the thin ones hold little.

        Series that ended early leave a long run of moments with next to no gain, and the rise from
        those to the full ones would pass for variance.
        """
        sizes = np.bincount(moments, self.sizes)
        ordered = np.sort(sizes)
        typical = ordered[ordered.cumsum().searchsorted(sizes.sum() / 2)]
        crowded: Mask = sizes >= _THIN * typical
        return crowded if sizes[crowded].sum() >= _MOST * sizes.sum() else sizes >= 0

    @classmethod
    def of(cls, result: Result) -> "Pooling":
        stride = result.task.stride
        # The day on which the clocks change is an hour longer or shorter.
        leeway = stride / 2 * bool(result.task.issue)
        if whole := result.partitioned:
            places = (whole.moments + leeway) // stride if whole.owners is None else whole.moments
            return cls([places.astype(np.int64)], whole.owners, whole.sizes)
        origins = result.origins
        series = np.asarray(origins["series"].cat.codes, np.int64)
        # Not `result.independent`: that clocks are unrelated does not mean that the shocks are.
        if result.run.data.independent:
            return cls([np.asarray(origins.groupby(series).cumcount())], series)
        moments = [(_on_clock(result) + leeway) // stride]
        if result.resolved.data.time is None:
            # Rows are numbered from each series' start, but the series may as well end together.
            left = origins["row"].groupby(series).transform("max") - origins["row"]
            moments.append(left.to_numpy() // stride)
        return cls([each.astype(np.int64) for each in moments], None)


def totals(gains: Floats, groups: Ints) -> Floats:
    """The sum of `(n, steps)` gains for each group of rows; NaN for one with nothing to score."""
    counts = np.bincount(groups, (~np.isnan(gains)).sum(axis=1))
    return np.where(counts > 0, np.bincount(groups, np.nansum(gains, axis=1)), np.nan)


def _on_clock(result: Result) -> Floats:
    """Each origin's time, in steps since the first."""
    ticks = pd.factorize(result.table.index.get_level_values("time"), sort=True)[0]
    rows = result.origins["row"].to_numpy()
    # Series that are stamped at different times interleave, so that a step takes several ticks.
    moves = np.diff(ticks, append=-1)[rows]
    pace = moves[moves > 0].mean() if (moves > 0).any() else 1.0
    steps: Floats = (ticks[rows] - ticks[rows].min()) / pace
    return steps
