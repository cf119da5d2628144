"""The forecast that any method has to beat."""

from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from pandas.api.indexers import BaseIndexer

from prequent import Context, Floats, Histories, HistoryModel, Ints, Model, hookimpl, ranges


class Naive(HistoryModel):
    """The last value. At horizon 0, the training mean; for direction, the training majority."""

    classifies: ClassVar[bool] = True
    nowcasts: ClassVar[bool] = True
    shortest: ClassVar[int] = 1

    value: Literal["last", "mean", "median"] = "last"
    """What is repeated: the last value, or the mean or median of all readings up to the origin."""

    def fit(self, histories: Histories, context: Context) -> Floats | None:
        task = context.task
        if task.horizon == 0:
            readings = np.concatenate([history.readings for history in histories])
            return np.array([(np.nanmedian if self.value == "median" else np.nanmean)(readings)])
        if task.predict == "value" or self.value != "last":
            return None
        lead = np.zeros(task.horizon)
        for history in histories:
            real = ~np.isnan(history.readings)
            last = history.readings[np.maximum.accumulate(real * np.arange(len(real)))]
            for step in task.steps:
                later, before = history.readings[step:], last[:-step]
                lead[step - 1] += (later > before).sum() - (later <= before).sum()
        return (lead > 0).astype(np.float64)

    def predict(self, state: Floats | None, histories: Histories) -> Floats:
        shape = (len(histories), len(histories.task.steps))
        if state is not None or self.value == "last":
            return np.broadcast_to(histories.tail(1) if state is None else state, shape)
        constants = self._constants(histories)[:, None]
        if histories.task.predict == "direction":
            constants = (constants > histories.tail(1)).astype(np.float64)
        return np.broadcast_to(constants, shape)

    def _constants(self, histories: Histories) -> Floats:
        """One pass over each series' latest history serves all of its origins."""
        flat = histories.flat()
        starts, places = np.unique(flat.starts, return_inverse=True)
        sizes = flat.stops[np.diff(places, append=-1) != 0] - starts
        firsts = np.cumsum(sizes) - sizes
        readings = pd.Series(flat.readings[ranges(starts, sizes)])
        so_far = readings.rolling(_SinceStart(firsts.repeat(sizes)), min_periods=1).agg(self.value)
        return np.asarray(so_far.iloc[firsts[places] + flat.stops - flat.starts - 1])


class _SinceStart(BaseIndexer):
    """Each row's window starts at its `index_array`, the first row of its series."""

    index_array: Ints

    def get_window_bounds(
        self,
        num_values: int = 0,
        min_periods: Any = None,
        center: Any = None,
        closed: Any = None,
        step: Any = None,
    ) -> tuple[Any, Any]:
        return self.index_array, np.arange(1, num_values + 1)


@hookimpl
def prequent_models() -> dict[str, type[Model]]:
    return {"naive": Naive}
