"""The hour of the day, or for daily data the weekday, of each forecast."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from prequent import Floats, Histories, Ints

COUNT = 24
_STEADY = 4.0
"""How many days or weeks of usual errors are counted beside those of a slot."""


class Slots(NamedTuple):
    places: Ints
    """`(n, steps)`, from 0 to below `COUNT`."""
    cycle: float
    """Origins in a day or a week; infinite where the clock has neither."""

    @classmethod
    def of(cls, histories: Histories, step: float) -> "Slots":
        """`step` is in days."""
        flat, task = histories.flat(), histories.task
        rows = flat.stops[:, None] - 1 + np.array(task.steps)
        if not isinstance(flat.times, pd.DatetimeIndex) or not 0 < step < 1.5:
            return cls(np.zeros_like(rows), np.inf)
        places, days = (flat.times.hour, 1) if step < 0.9 else (flat.times.day_of_week, 7)
        return cls(places.to_numpy(np.int64)[rows], max(days / step / task.stride, 1))

    def sums(self, values: Floats | Ints) -> Floats:
        """`(n, COUNT)`: each origin's values, added up by slot."""
        cells = self.places + COUNT * np.arange(len(values))[:, None]
        sums = np.bincount(cells.ravel(), values.ravel(), COUNT * len(values))
        return np.asarray(sums, np.float64).reshape(-1, COUNT)


def usual_step(histories: Histories) -> float:
    """In days, or 0 where times are numbers."""
    flat = histories.flat()
    if not isinstance(flat.times, pd.DatetimeIndex):
        return 0.0
    times = flat.times[flat.starts[0] : flat.stops[0] + histories.task.horizon][:1000]
    return (
        float(np.median(np.diff(times.to_numpy("datetime64[us]")) / np.timedelta64(1, "D")))
        if len(times) > 1
        else 0.0
    )


def fit_slots(standard: Floats, slots: Slots) -> Floats:
    """`(COUNT,)`: how much larger than usual the errors in each slot are."""
    real = ~np.isnan(standard)
    sums = slots.sums(np.where(real, np.abs(standard).clip(max=8), 0)).sum(axis=0)
    counts = slots.sums(real).sum(axis=0)
    return shrunk(sums, counts, np.minimum(counts, real.any(axis=1).sum() / slots.cycle), _STEADY)


def shrunk(sums: Floats, counts: Floats, looks: Floats, prior: float) -> Floats:
    """Each slot's mean against that of all, drawn towards 1 where it rests on few `looks`."""
    with np.errstate(all="ignore"):
        ratios = sums / counts / (sums.sum(-1, keepdims=True) / counts.sum(-1, keepdims=True))
    return np.asarray((np.nan_to_num(ratios, nan=1) * looks + prior) / (looks + prior))
