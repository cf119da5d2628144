"""What a run reports while it works."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Event:
    """Something that happened to a forecaster. `forecaster` is empty for the run as a whole."""

    forecaster: str


@dataclass(frozen=True)
class Started(Event):
    """A backtest or a fit began. `options` are the run's keys, as in a run file."""

    id: str
    options: Mapping[str, Any]


@dataclass(frozen=True)
class Ended(Event):
    """It is over. `scores` are those of a backtest that has a result; `error` says what failed."""

    id: str
    scores: pd.DataFrame | None
    error: str | None


@dataclass(frozen=True)
class Note(Event):
    """Something the user should know: what was inferred, filled, chosen or left out."""

    text: str


@dataclass(frozen=True)
class Fallback(Event):
    """A series got the naive forecast at some or all of its origins."""

    series: str
    reason: str


@dataclass(frozen=True)
class Progress(Event):
    """`done` of the `total` jobs of the forecaster, or of the run as a whole, are finished."""

    done: int
    total: int


@dataclass(frozen=True)
class Epoch(Event):
    """One pass over the training rows. `part` tells apart the models of one forecaster."""

    part: str
    epoch: int
    loss: float
    held_out: float | None


@dataclass(frozen=True)
class Trial(Event):
    """One tuning trial, scored beside the baseline on the same folds. A failed one has no value."""

    number: int
    options: Mapping[str, Any]
    metric: str
    value: float | None
    baseline: float | None


@dataclass(frozen=True)
class Drew(Event):
    """A fit read the seed, so its forecaster uses randomness. Observers do not hear this."""


@dataclass(frozen=True)
class Finished(Event):
    """The forecaster's backtest ended, with an `error` if it failed."""

    seconds: float
    error: str | None
