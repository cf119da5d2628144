"""Which inputs the learners get, as settled on the training span."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from prequent import Floats, Panel, ranges

DAY = 86_400e6
"""In a panel's instants."""
YEAR = 365.25
_MOST_COLUMNS = 64
_MOST_PAST = 16
_SERIES_FOR_SIZES = 10
_ZEROS = 0.05


@dataclass(frozen=True)
class Design:
    cycles: list[int]
    year: float
    """Steps in a year, where they are many and the data holds one. Otherwise 0."""
    week: int
    calendar: list[str]
    known: list[int]
    """Places of columns, those that move most with the target first."""
    known_scales: Floats
    """`(2, columns)`: means and deviations."""
    past: list[int]
    static: list[int]
    static_scales: Floats
    longest: int
    unit: float
    """The usual change in a step, where there are series enough to compare sizes. Otherwise 0."""
    floored: bool
    """Whether readings are often 0, and never below."""
    swing: float
    """The usual change in a step, as a share of a series' size."""

    @classmethod
    def of(cls, training: Panel, cycles: list[int], length: int) -> Self:
        """`length` is that of a typical series."""
        year, week, calendar = 0.0, 1, []
        if training.dated and training.lengths.max() > 1:
            longest = np.argmax(training.lengths)
            times = training.instants[training.starts[longest] : training.ends[longest]]
            days = float(np.diff(times).mean() / DAY)
            year, week, shared = YEAR / days, max(1, round(7 / days)), not training.independent
            holds = {
                "day": days < 0.9,
                "week": days < 3 and length * days > 21,
                "month": shared and 0.9 < days < 8 and length > year,
                "year": shared and days < 100 and length > 2 * year,
            }
            calendar = [name for name, held in holds.items() if held]
            year = year if 40 < year < length / 1.2 else 0.0
        rows = ranges(training.starts, training.lengths)
        readings = training.values[rows, 0]
        later = ranges(training.starts + 1, training.lengths - 1)
        changes = np.nan_to_num(training.values[later] - training.values[later - 1])
        moves = np.nan_to_num(training.known[later] - training.known[later - 1])
        moved = np.bincount(training.series_of(later), np.abs(changes[:, 0]), len(training.names))
        levels = np.add.reduceat(np.abs(np.nan_to_num(training.values[:, 0])), training.starts)
        swings = moved[moved > 0] / levels[moved > 0]
        sizes = (moved / training.lengths)[moved > 0]
        return cls(
            cycles=[each for each in cycles if each < 300 or not year][:2],
            year=year,
            week=week,
            calendar=calendar,
            known=_most_alike(moves, changes[:, 0])[:_MOST_COLUMNS],
            known_scales=_scales(training.known[rows]),
            past=_most_alike(changes[:, 1:], changes[:, 0])[:_MOST_PAST],
            static=np.argsort(-(training.static != 0).sum(0), stable=True)[:_MOST_COLUMNS].tolist(),
            static_scales=_scales(training.static),
            longest=int(training.lengths.max()),
            unit=float(np.median(sizes)) if len(sizes) >= _SERIES_FOR_SIZES else 0.0,
            floored=bool((readings == 0).mean() > _ZEROS and not (readings < 0).any()),
            swing=float(np.median(swings)) if len(swings) else 0.0,
        )


def _most_alike(columns: Floats, target: Floats) -> list[int]:
    """The columns that move at all, by how closely they move with the target."""
    sizes = np.linalg.norm(columns, axis=0)
    moving = np.flatnonzero(sizes)
    closeness = np.abs(target @ columns[:, moving]) / sizes[moving]
    return moving[np.argsort(-closeness, stable=True)].tolist()  # type: ignore[no-any-return]


def _scales(columns: Floats) -> Floats:
    counts = np.maximum((~np.isnan(columns)).sum(axis=0), 1)
    means = np.nansum(columns, axis=0) / counts
    spreads = np.sqrt(np.nansum((columns - means) ** 2, axis=0) / counts)
    # A rare value of a column of 0 and 1 would lie many deviations out.
    marks = ((columns == 0) | (columns == 1) | np.isnan(columns)).all(axis=0)
    return np.array([means, np.where(marks, 0.5, np.where(spreads > 0, spreads, np.inf))])
