"""Quantiles as the report shows them: paired into intervals where they can be."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prequent import Floats, Mask
from prequent_report.drawing import spread

_COLUMN = re.compile(r"(lo_|hi_|q(?=0\.))(\d+\.?\d*)")


@dataclass(frozen=True)
class Band:
    """Between the quantiles at two probabilities. With no `low`, all that lies up to `high`."""

    name: str
    low: float | None
    high: float

    @property
    def share(self) -> float:
        """Of the outcomes, that it should hold."""
        return self.high - (self.low or 0)

    def held(self, actual: Floats, quantiles: Mapping[float, Floats]) -> tuple[Mask, Mask]:
        """The outcomes that it held, ties included, and those that it could have."""
        low, high = -np.inf if self.low is None else quantiles[self.low], quantiles[self.high]
        return (low <= actual) & (actual <= high), ~np.isnan(actual + low + high)


def bands(probabilities: Collection[float], levels: Collection[float], most: int) -> list[Band]:
    """Up to `most` intervals, widest first, then as many quantiles that have no opposite."""
    rising = sorted(probabilities)
    mirrored = {round(1 - each, 6): each for each in rising}
    pairs, singles = [], []
    for each in rising:
        if (other := mirrored.get(round(each, 6), each)) == each:
            singles.append(quantile(each))
        elif each < other:
            name = f"{100 * (other - each):g}% interval"
            is_level = np.isclose(list(levels), 100 * (other - each)).any()
            pairs.append(Band(name if is_level else f"q{each:g} to q{other:g}", each, other))
    return [*few(pairs, most), *few(singles, most)]


def quantile(probability: float) -> Band:
    return Band(f"q{probability:g}", None, probability)


def few(some: list[Band], most: int) -> list[Band]:
    return [some[place] for place in spread(len(some), most)]


def quantiles_in(frame: pd.DataFrame) -> dict[float, Floats]:
    """A table's bounds and quantiles, by probability."""
    found = {}
    for side, value, column in _columns(frame):
        probability = {"lo_": 0.5 - value / 200, "hi_": 0.5 + value / 200}.get(side, value)
        found[round(probability, 12)] = frame[column].to_numpy(float)
    return found


def asked_in(frame: pd.DataFrame) -> tuple[list[float], list[float]]:
    """The levels and the quantiles that a table has columns for."""
    columns = list(_columns(frame))
    levels, quantiles = ([v for side, v, _ in columns if side == each] for each in ("lo_", "q"))
    return levels, quantiles


def listed(levels: Iterable[float], quantiles: Iterable[float], most: int) -> list[Band]:
    """For a table, which has them as they were asked for: the levels, then the quantiles."""
    pairs = [
        Band(f"{each:g}% interval", round(0.5 - each / 200, 12), round(0.5 + each / 200, 12))
        for each in levels
    ]
    return [*few(pairs, most), *few(list(map(quantile, quantiles)), most)]


def _columns(frame: pd.DataFrame) -> Iterable[tuple[str, float, str]]:
    for found in filter(None, map(_COLUMN.fullmatch, frame.columns)):
        yield found[1], float(found[2]), found[0]
