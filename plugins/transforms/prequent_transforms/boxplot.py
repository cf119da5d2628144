"""Blanking outliers beyond box-plot fences."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from prequent import Floats, Ints, Mask, State, Table, Transform, hookimpl
from prequent_transforms.columns import OnColumns

_RECENT = 10
"""The recent box spans this many windows."""
_BEGUN = 1 / 3
"""A move has begun if the reading before had gone this share of the way."""


class Boxplot(OnColumns):
    """Blanks readings beyond fences set on each series' training span. They become gaps.

    By default it fences the distance from a trailing median, so a trend is no outlier. A move
    that continues is kept: a reading stays if the one before it was beyond the same fence, or had
    gone a third of the way. The fences widen while the series is livelier than it was in training.
    """

    by_series: ClassVar[str] = "boxes"

    on: Literal["distance", "level"] = "distance"
    """What is fenced. Fences on raw levels erase real data when a series trends."""
    whisker: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """Interquartile ranges from a quartile to its fence. Left out: 1.5 on levels, 6 on distance."""
    window: int = Field(default=5, ge=1, le=10_000)
    """How many earlier readings the trailing median takes."""

    def fit(self, tables: Sequence[Table]) -> State:
        boxes = {
            table.series: np.array([self._quartiles(column) for column in table.values.T])
            for table in tables
        }
        return {"boxes": boxes, "keeps_moves": self.on == "distance"}

    def restore(self, saved: State) -> State:
        # Earlier files hold the boxes alone, and were trained with whole moves blanked.
        current = isinstance(saved.get("keeps_moves"), bool)
        return saved if current else {"boxes": saved, "keeps_moves": False}

    def apply(self, state: State, table: Table) -> Table:
        # Another series' fences say nothing about one that was not trained on.
        if table.series not in state["boxes"]:
            return table
        values = np.array(table.values)
        for column in self.chosen(table):
            low, high = state["boxes"][table.series][column]
            fenced = self._fenced(values[:, column])
            whisker = self.whisker or (1.5 if self.on == "level" else 6)
            reach = whisker * (high - low)
            if not ((fenced < low - reach) | (fenced > high + reach)).any():
                continue  # Fences only ever widen.
            if self.on == "distance":
                reach = np.fmax(reach, whisker * _recent_box(fenced, _RECENT * self.window))
            for beyond in (fenced < low - reach, fenced > high + reach):
                values[_lone(beyond, fenced) if state["keeps_moves"] else beyond, column] = np.nan
        return replace(table, values=values)

    def _fenced(self, column: Floats) -> Floats:
        """What the fences apply to; NaN in gaps and for the first reading."""
        if self.on == "level":
            return column
        real = ~np.isnan(column)
        readings = column[real]
        medians = pd.Series(readings).rolling(self.window, min_periods=1).median().to_numpy()
        distance = np.full(len(column), np.nan)
        distance[real] = readings - np.append(np.nan, medians)[:-1]
        return distance

    def _quartiles(self, column: Floats) -> tuple[float, float]:
        fenced = self._fenced(column)
        fenced = fenced[~np.isnan(fenced)]
        low, high = np.percentile(fenced, [25, 75]) if len(fenced) else (0, 0)
        # Where half the values are alike, the box has no width and would fence out all others.
        if high - low <= 1e-9 * max(abs(low), abs(high)):
            return -np.inf, np.inf
        return low, high


def _lone(beyond: Mask, distance: Floats) -> Ints:
    """The rows beyond one fence that do not continue a move of the reading before."""
    real = np.flatnonzero(~np.isnan(distance))
    rows = np.flatnonzero(beyond)
    before = real[np.maximum(real.searchsorted(rows) - 1, 0)]
    begun = distance[before] * distance[rows] > _BEGUN * distance[rows] ** 2
    return np.asarray(rows[(before == rows) | ~(beyond[before] | begun)])


def _recent_box(distance: Floats, readings: int) -> Floats:
    """The interquartile range of the readings before each."""
    real = ~np.isnan(distance)
    recent = pd.Series(distance[real]).rolling(readings, min_periods=1)
    box = np.full(len(distance), np.nan)
    box[real] = (recent.quantile(0.75) - recent.quantile(0.25)).shift()
    return box


@hookimpl
def prequent_transforms() -> dict[str, type[Transform]]:
    return {"boxplot": Boxplot}
