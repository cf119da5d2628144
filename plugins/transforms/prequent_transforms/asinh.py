"""The inverse hyperbolic sine, for prices that spike either way."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist
from typing import ClassVar

import numpy as np

from prequent import Floats, State, Table, Transform, hookimpl
from prequent_transforms.columns import OnColumns

_QUARTILE = NormalDist().inv_cdf(0.75)
_LARGEST_EXPONENT = 300.0


class Asinh(OnColumns):
    """`asinh((value - median) / spread)`: linear near the median, and logarithmic in spikes.

    Both figures come from each series' training span. The spread is the median absolute deviation
    over 0.6745, which for normal data is the standard deviation.
    """

    by_series: ClassVar[str] = "scales"

    def fit(self, tables: Sequence[Table]) -> State:
        scales = {
            table.series: np.transpose([_scale(column) for column in table.values.T])
            for table in tables
        }
        usual = np.median(list(scales.values()), axis=0)
        return {"scales": scales, "usual": usual, "target": 0 in self.chosen(tables[0])}

    def apply(self, state: State, table: Table) -> Table:
        chosen, values = self.chosen(table), np.array(table.values)
        median, spread = state["scales"].get(table.series, state["usual"])[:, chosen]
        values[:, chosen] = np.arcsinh((values[:, chosen] - median) / spread)
        return replace(table, values=values)

    def invert(self, state: State, series: str, values: Floats) -> Floats:
        if not state["target"]:
            return values
        median, spread = state["scales"].get(series, state["usual"])[:, 0]
        raw: Floats = median + spread * np.sinh(values.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT))
        return raw


def _scale(column: Floats) -> tuple[float, float]:
    """The median and the spread."""
    readings = column[~np.isnan(column)]
    if not len(readings):
        return 0.0, 1.0
    median = float(np.median(readings))
    deviations = np.abs(readings - median)
    # Where over half the readings are alike, the median deviation is 0.
    return median, float(np.median(deviations) / _QUARTILE or deviations.mean() or 1)


@hookimpl
def prequent_transforms() -> dict[str, type[Transform]]:
    return {"asinh": Asinh}
