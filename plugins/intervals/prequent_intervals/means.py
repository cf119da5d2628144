"""Means over the rows before each origin."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from prequent import Flat, Floats, Ints, Mask


@dataclass(frozen=True)
class Means:
    """Means of a column over the rows before each origin, never reaching into another series."""

    sums: Floats
    counts: Ints
    starts: Ints
    stops: Ints

    @classmethod
    def of(cls, values: Floats | Mask, flat: Flat) -> Self:
        real = ~np.isnan(values)
        # Series by series, since one of a vast size would swamp the digits of the next.
        sums = pd.Series(np.where(real, values, 0.0)).groupby(series_of(flat), sort=False).cumsum()
        return cls(
            np.asarray(sums, np.float64), np.append(0, np.cumsum(real)), flat.starts, flat.stops
        )

    def count(self, steps: int) -> Ints:
        return self.counts[self.stops] - self.counts[np.maximum(self.stops - steps, self.starts)]

    def last(self, steps: int) -> Floats:
        """`(n, 1)`; NaN where there is no value."""
        before = self.stops - 1 - steps
        earlier = np.where(before >= self.starts, self.sums[np.maximum(before, 0)], 0)
        with np.errstate(invalid="ignore"):
            return (np.maximum(self.sums[self.stops - 1] - earlier, 0) / self.count(steps))[:, None]


def series_of(flat: Flat) -> Ints:
    """`(rows,)`: a number that changes where a series of the batch starts."""
    firsts = np.unique(flat.starts)
    return np.repeat(
        np.arange(len(firsts) + 1), np.diff(firsts, prepend=0, append=len(flat.readings))
    )
