"""Shifting and scaling columns by figures from the training span."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prequent import Floats, State, Table, Transform, hookimpl
from prequent_transforms.columns import OnColumns


class Scaler(OnColumns):
    """`(value - shift) / size`, with one shift and size for a column across all series."""

    @abstractmethod
    def measure(self, readings: Floats) -> tuple[float, float]:
        """The shift and the size for one column."""

    def fit(self, tables: Sequence[Table]) -> State:
        values = np.concatenate([table.values for table in tables])
        shift, size = np.zeros(values.shape[1]), np.ones(values.shape[1])
        for column in self.chosen(tables[0]):
            readings = values[~np.isnan(values[:, column]), column]
            if len(readings):
                shift[column], measured = self.measure(readings)
                size[column] = measured if np.ptp(readings) else 1
        return {"shift": shift, "size": size}

    def apply(self, state: State, table: Table) -> Table:
        return replace(table, values=(table.values - state["shift"]) / state["size"])

    def invert(self, state: State, series: str, values: Floats) -> Floats:
        return values * float(state["size"][0]) + float(state["shift"][0])


class Standard(Scaler):
    """To a mean of 0 and a standard deviation of 1 over the training span."""

    def measure(self, readings: Floats) -> tuple[float, float]:
        return float(readings.mean()), float(readings.std())


class MinMax(Scaler):
    """To the range 0 to 1 over the training span. Later values may fall outside it."""

    def measure(self, readings: Floats) -> tuple[float, float]:
        return float(readings.min()), float(np.ptp(readings))


@hookimpl
def prequent_transforms() -> dict[str, type[Transform]]:
    return {"standard": Standard, "minmax": MinMax}
