"""Calling the feature plugins on what is known at some origins."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from prequent.arrays import Floats, Ints
from prequent.contracts.feature import Feature
from prequent.contracts.plugin import State
from prequent.discovery.part import Part
from prequent.errors import InputError, PluginError, suggest
from prequent.filling import Filled


class Columns(Protocol):
    """A batch of origins. Its columns are numbered: the target, `past`, then `known`."""

    @property
    def now(self) -> Ints: ...

    def column(self, index: int, length: int) -> Floats: ...

    def scaled(self, index: int, values: Floats) -> Floats: ...


@dataclass(frozen=True)
class Known:
    """Implements `View`."""

    _batch: Columns
    _filled: Filled
    steps: Ints

    def times(self, steps: Sequence[int] | Ints) -> "pd.Index[Any]":
        return self._filled.panel.times.take((self._batch.now[:, None] + np.asarray(steps)).ravel())

    def past(self, column: str | None, length: int) -> Floats:
        return self._batch.column(self._index(column), length)

    def ahead(self, column: str | None) -> Floats | None:
        if (index := self._index(column) - len(self._filled.panel.columns)) < 0:
            return None
        rows = self._batch.now[:, None] + np.arange(self.steps.max()) + 1
        return np.asarray(self._filled.known[rows, index])

    def scaled(self, column: str | None, values: Floats) -> Floats:
        rows = values.reshape(len(values), -1)
        return self._batch.scaled(self._index(column), rows).reshape(values.shape)

    def _index(self, column: str | None) -> int:
        panel = self._filled.panel
        names = (*panel.columns, *panel.known_columns)
        if column is not None and column not in names:
            problem = f"{column!r} is not the target, nor numbers under `past` or `known`."
            raise InputError(f"{problem} {suggest(column, names)}", ("column",))
        if not (index := names.index(column or names[0])) and not panel.horizon:
            raise InputError("Horizon 0 hides the target. Name another column.", ("column",))
        return index


def computed(
    features: Sequence[Part[Feature]], states: Sequence[State], view: Known, rows: int
) -> tuple[list[Floats], list[str]]:
    """`(rows, k)` arrays, and the name behind each of their columns."""
    arrays, names = [], []
    for part, state in zip(features, states, strict=True):
        with part.blamed():
            found = {
                k: np.asarray(v, np.float64) for k, v in part.plugin.compute(state, view).items()
            }
        for name, values in found.items():
            if values.shape[:1] != (rows,) or np.isinf(values).any():
                raise PluginError(f"{part} did not give {name!r} a finite row for each origin.")
            arrays.append(values.reshape(rows, -1))
            names += [str(name)] * arrays[-1].shape[1]
    return arrays, names
