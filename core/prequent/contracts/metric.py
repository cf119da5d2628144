"""The metric contract."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

import numpy as np

from prequent.arrays import Floats, Ints, Mask
from prequent.contracts.plugin import Plugin, Question, State


@dataclass(frozen=True)
class Answer:
    """One question at each of `n` origins."""

    question: Question
    actual: Floats
    """`(n,)`: the total, or 0 and 1. NaN where the path has a gap."""
    forecast: Floats
    """`(n,)`: the mean total, or the chance."""
    quantiles: Mapping[float, Floats]
    """By probability, `(n,)`. NaN for a chance."""


@dataclass(frozen=True)
class Outcomes:
    """One forecaster's forecasts beside what happened: a row an origin, by series and then time."""

    actual: Floats
    """`(n, steps)`: the raw readings with NaN in gaps, or 0 and 1 for direction."""
    forecast: Floats
    """`(n, steps)`."""
    series: Ints
    """`(n,)`: each row's place in `names` and `training`."""
    names: Sequence[str]
    training: Sequence[Floats]
    """Each series' readings up to its first origin, with NaN in gaps."""
    season: int | None = None
    bounds: Mapping[float, tuple[Floats, Floats]] = field(default_factory=dict)
    """Level in percent to `(n, steps)` lower and upper bounds. NaN where errors were too few."""
    fallback: Mask = field(default_factory=lambda: np.zeros(0, bool))
    """`(n,)`: the rows where the naive forecast stood in. Left out: none."""
    quantiles: Mapping[float, Floats] = field(default_factory=dict)
    """By probability, `(n, steps)`: the run's `quantiles`, and the ends of its levels."""
    answers: Mapping[str, Answer] = field(default_factory=dict)
    probability: Floats | None = None
    """`(n, steps)`: for direction, the chance of a rise."""
    paths: Floats | None = None
    """`(n, steps, samples)`: a model's own, which only the interval method sees."""

    def __post_init__(self) -> None:
        if self.fallback.shape != np.shape(self.series):
            object.__setattr__(self, "fallback", np.zeros(len(self.series), bool))

    @property
    def error(self) -> Floats:
        """Actual minus forecast."""
        return self.actual - self.forecast

    def select(self, rows: Ints | Mask | slice) -> Outcomes:
        def some(value: Any) -> Any:
            if isinstance(value, Answer):
                return Answer(
                    value.question, *map(some, (value.actual, value.forecast, value.quantiles))
                )
            if isinstance(value, Mapping):
                return {key: some(each) for key, each in value.items()}
            if isinstance(value, tuple):
                return tuple(map(some, value))
            return value if value is None else value[rows]

        by_row = vars(self).keys() - {"names", "training", "season"}
        return replace(self, **{name: some(getattr(self, name)) for name in by_row})


@dataclass(frozen=True)
class Score:
    """A metric's value per step and overall. NaN is undefined, and `reason` says why."""

    steps: Floats
    overall: float
    counts: Ints
    """How many forecasts went into each step's value."""
    reason: str | None = None
    """Why values are undefined, or why forecasts that have an actual were left out."""

    @classmethod
    def mean(cls, values: Floats, reason: str | None = None) -> Score:
        """Average `(n, steps)` values, leaving out NaN."""
        counts = (~np.isnan(values)).sum(axis=0)
        sums = np.nansum(values, axis=0)
        with np.errstate(invalid="ignore"):
            return cls(sums / counts, float(sums.sum() / counts.sum()), counts, reason)


class Metric(Plugin):
    """Scores one forecaster."""

    kind: ClassVar[str] = "metric"

    better: ClassVar[Literal["lower", "higher"] | None] = "lower"
    """Which way is better. None for a figure that cannot rank forecasters, such as a bias."""
    squared: ClassVar[bool] = False
    """Whether it rests on squared errors, so that the best forecast is the mean, not the median."""
    probabilistic: ClassVar[bool] = False
    """Whether it scores quantiles or chances, so that tuning on it has to calibrate each trial."""

    @abstractmethod
    def score(self, outcomes: Outcomes) -> Score | Mapping[str, Score]:
        """One score, listed under the plugin's name, or scores under names of their own."""

    def score_by_series(self, outcomes: Outcomes) -> Score | Mapping[str, Score] | None:
        """Optional, for speed: each series' `overall` and count, in the places of the steps'.

        The series are those that have rows. None: `score` is called on each of them.
        """
        return None

    def loss(self, outcomes: Outcomes) -> Floats:
        """`(n, steps)`: each forecast's loss, on which significance is tested. NaN is left out."""
        return np.abs(outcomes.error)

    def loss_unit(self, outcomes: Outcomes) -> float:
        """What `loss` divides by, if that is a mean over all the outcomes that it is given."""
        return 1.0

    def tally(self, outcomes: Outcomes) -> State:
        """Optional: what `merged` needs of one partition of a table beyond memory."""
        return None

    def merged(self, tallies: Sequence[State], some: Outcomes) -> Score | Mapping[str, Score]:
        """The score of all partitions together. `some` are the outcomes of a few series.

        Without a `tally`, the partitions' scores are averaged if that is right for `some`. If it
        is not, the score is of `some` alone, and the run says so.
        """
        raise NotImplementedError("A metric with a `tally` must define `merged`.")
