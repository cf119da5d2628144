"""Logarithms, for series whose changes grow with their level."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from prequent import Floats, State, Table, Transform, hookimpl
from prequent_transforms.columns import OnColumns

_LARGEST_EXPONENT = 300.0


class Log(OnColumns):
    """The natural logarithm, for any data.

    Below a knee, half a series' smallest positive training value, it goes on as a straight line.
    So zeros and negative values pass, and invert exactly. A column that was negative in training
    has its knee above its largest size, which leaves it linear.
    """

    by_series: ClassVar[str] = "knees"

    def fit(self, tables: Sequence[Table]) -> State:
        knees = {table.series: _knees(table.values) for table in tables}
        usual = np.median(list(knees.values()), axis=0)
        return {"knees": knees, "usual": usual, "target": 0 in self.chosen(tables[0])}

    def apply(self, state: State, table: Table) -> Table:
        chosen = self.chosen(table)
        knee = state["knees"].get(table.series, state["usual"])[chosen]
        values, raw = np.array(table.values), table.values[:, chosen]
        values[:, chosen] = np.log(np.maximum(raw, knee)) + np.minimum(raw - knee, 0) / knee
        return replace(table, values=values)

    def invert(self, state: State, series: str, values: Floats) -> Floats:
        if not state["target"]:
            return values
        knee = float(state["knees"].get(series, state["usual"])[0])
        above = values - np.log(knee)
        raw: Floats = knee * (np.exp(np.clip(above, 0, _LARGEST_EXPONENT)) + np.minimum(above, 0))
        return raw


def _knees(values: Floats) -> Floats:
    largest = np.max(np.abs(values), axis=0, initial=0, where=~np.isnan(values))
    smallest = np.min(values, axis=0, initial=np.inf, where=values > 0)
    knees = np.where((values < 0).any(axis=0), 2 * largest, smallest / 2)
    return np.where(largest > 0, knees, 1.0)


@hookimpl
def prequent_transforms() -> dict[str, type[Transform]]:
    return {"log": Log}
