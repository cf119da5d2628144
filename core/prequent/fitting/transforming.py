"""Running a forecaster's transforms over a panel."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prequent.arrays import Floats, Ints
from prequent.contracts.plugin import State
from prequent.contracts.transform import Table, Transform
from prequent.data.panel import Panel
from prequent.discovery.part import Part
from prequent.errors import PluginError

Transforms = Sequence[Part[Transform]]


def fit_transforms(transforms: Transforms, panel: Panel) -> tuple[tuple[State, ...], Panel]:
    """Each transform's state, and the panel after them all."""
    states = []
    for part in transforms:
        with part.blamed():
            states.append(part.plugin.fit(_tables(panel)))
        panel = _applied(part, states[-1], panel)
    return tuple(states), panel


def apply_transforms(transforms: Transforms, states: Sequence[State], panel: Panel) -> Panel:
    for part, state in zip(transforms, states, strict=True):
        panel = _applied(part, state, panel)
    return panel


def invert_transforms(
    transforms: Transforms, states: Sequence[State], panel: Panel, origins: Ints, values: Floats
) -> Floats:
    for part, state in reversed(list(zip(transforms, states, strict=True))):
        for series, rows in panel.runs(origins):
            with part.blamed():
                inverted = part.plugin.invert(state, panel.names[series], values[rows])
            values[rows] = part.checked(inverted, values[rows].shape)
    return values


def _tables(panel: Panel) -> list[Table]:
    spans = zip(panel.names, panel.starts, panel.ends, strict=True)
    return [Table(name, panel.columns, panel.values[start:end]) for name, start, end in spans]


def _applied(part: Part[Transform], state: State, panel: Panel) -> Panel:
    with part.blamed():
        tables = [part.plugin.apply(state, table) for table in _tables(panel)]
        columns = tuple(tables[0].columns)
    values = np.full((len(panel.values), len(columns)), np.nan)
    for table, start, length in zip(tables, panel.starts, panel.lengths, strict=True):
        shape = (int(length), len(columns))
        if np.shape(table.values) != shape or columns[:1] != panel.columns[:1]:
            raise PluginError(
                f"{part} returned the shape {np.shape(table.values)}, instead of {shape} with the "
                "target first."
            )
        values[start : start + length] = table.values
    if np.isinf(values).any():
        raise PluginError(f"{part} returned infinite values.")
    return replace(panel, values=values, columns=columns)
