"""Each column of each series in newer data, beside what it was like in training."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from prequent import Fitted, Floats, Mask, Panel, profiled

Facts = Mapping[str, float]
"""A row of `profiled`."""

_ENOUGH_TRAINING = 100
_TIMES_LONGER = 3
"""Real spells vary more than exponential ones, so none counts that is not so many times longer."""


@dataclass(frozen=True)
class Sensor:
    name: str
    known: bool
    values: Floats
    """The readings, without gaps."""
    instants: Floats
    times: "pd.Index[Any]"
    gap: int
    """The most steps without a reading, before its last."""
    usual: Facts
    """Empty if nothing is known of its past."""
    then: str
    """When it was as `usual` says, in words."""


def by_label(profile: pd.DataFrame | None) -> dict[tuple[str, str], Facts]:
    """Each row by its series and column."""
    if profile is None:
        return {}
    facts, rows = list(profile.columns), profile.to_numpy().tolist()
    return dict(
        zip(profile.index, (dict(zip(facts, row, strict=True)) for row in rows), strict=True)
    )


def sensors(
    fitted: Fitted, panel: Panel, trained: Mapping[tuple[str, str], Facts]
) -> Iterator[list[Sensor]]:
    """For each series, its columns of numbers, the target first."""
    names, early = (*panel.columns, *panel.known_columns), _early(fitted, panel, trained)
    for series, start, end in zip(panel.names, panel.starts, panel.ends, strict=True):
        found = []
        for name, column in zip(names, (*panel.values.T, *panel.known.T), strict=True):
            if name in (panel.columns[0], *fitted.task.past, *fitted.data.known):
                rows = start + np.flatnonzero(~np.isnan(column[start:end]))
                found.append(
                    Sensor(
                        name,
                        name in panel.known_columns,
                        column[rows],
                        panel.instants[rows],
                        panel.times[rows],
                        int(np.diff(rows, prepend=start - 1).max(initial=1)) - 1,
                        trained.get((series, name)) or early.get((series, name), {}),
                        "early in the table" if (series, name) in early else "in training",
                    )
                )
        yield found


def _early(
    fitted: Fitted, panel: Panel, trained: Mapping[tuple[str, str], Facts]
) -> dict[tuple[str, str], Facts]:
    """For a new series, or a file that kept no profile, the table's own start stands in."""
    new = np.array([(name, panel.columns[0]) not in trained for name in panel.names])
    if not new.any():
        return {}
    ends = np.repeat([fitted.ends.get(name, -np.inf) for name in panel.names], panel.lengths)
    counts = np.add.reduceat(panel.instants <= ends, panel.starts, dtype=np.int64)
    counts = np.where(counts >= _ENOUGH_TRAINING, counts, np.maximum(counts, panel.lengths // 3))
    return by_label(profiled(panel.cut(counts * new))) if (counts * new).any() else {}


def changed(values: Floats) -> Mask:
    """Whether each reading after the first differs from the one before, by more than rounding."""
    return np.abs(np.diff(values)) > 1e-12 * np.abs(values[1:])


def outlasts(length: float, longest: float, spells: float, risk: float) -> bool:
    """Whether a spell is too long to be like `spells` earlier ones, given the `longest` of those.

    An exponential one is `c` times the longest of `n` with the chance `n! c! / (n + c)!`.
    """
    if not spells or (times := length / longest) < _TIMES_LONGER:
        return False
    chance = math.lgamma(spells + 1) + math.lgamma(times + 1) - math.lgamma(spells + times + 1)
    return chance < math.log(risk)
