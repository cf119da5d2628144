"""What is left of a backtest whose forecasts are too many to hold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prequent.arrays import Floats, Ints
from prequent.contracts.metric import Outcomes


@dataclass(frozen=True, eq=False)
class Partitioned:
    """The whole of a table that was read in partitions, of which a result holds a few series."""

    partitions: int
    series: int
    tested: int
    """How many series were tested."""
    origins: int
    """How many origins they had in all."""
    moments: Floats
    """For each row of `Result.loss`: its origin's time in steps, or its place in its series."""
    owners: Ints | None
    """With `data.independent`, each row's series. Otherwise a row sums all origins of one time."""
    sizes: Ints | None
    """Where rows are sums, how many origins each has."""
    data_hash: str


class Counted(NamedTuple):
    """How much of a backtest was scored, and how much of that is the naive stand-in."""

    scored: int
    stood_in: Ints
    """`(steps,)`."""
    lacking: int
    """The series in which it stood in."""

    @classmethod
    def of(cls, outcomes: Outcomes) -> Counted:
        scored = ~np.isnan(outcomes.actual)
        lacking = np.unique(outcomes.series[outcomes.fallback & scored.any(axis=1)])
        return cls(int(scored.sum()), scored[outcomes.fallback].sum(axis=0), len(lacking))


class Tally(NamedTuple):
    """Of one forecaster with one seed."""

    losses: Floats
    counts: Ints
    """`(rows, steps)`: the sums of the ranking metric's losses, and how many each adds up."""
    counted: Counted
    files: Mapping[str, Sequence[str]]
    """The Parquet files of each table."""
