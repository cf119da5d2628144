"""What a model returns."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import Any

import numpy as np

from prequent.arrays import Floats, Ints, Mask
from prequent.contracts.context import Context
from prequent.contracts.histories import Histories
from prequent.errors import Failure, InputError
from prequent.events import Fallback

_ARRAYS = ("point", "failed", "quantiles", "paths", "probability")


@dataclass(frozen=True, eq=False)
class Forecast:
    """A row for each history. A model that has nothing else to say may return `point` alone."""

    point: Floats
    """`(n, steps)`."""
    failed: Mask = field(default_factory=lambda: np.zeros(0, bool))
    """`(n,)`: the rows that the model has no forecast for, and that get the naive one."""
    reasons: Mapping[str, Failure | str] = field(default_factory=dict)
    """Why, by the name of the series."""
    quantiles: Floats | None = None
    """`(n, steps, len(task.probabilities))`."""
    paths: Floats | None = None
    """`(n, steps, samples)`: equally likely futures."""
    probability: Floats | None = None
    """`(n, steps)`: the chance of a rise, which the core sets in a run on direction."""

    def __post_init__(self) -> None:
        if not np.size(self.failed):
            object.__setattr__(self, "failed", np.zeros(np.shape(self.point)[:1], bool))

    @classmethod
    def lacking(cls, histories: Histories, why: Callable[[str], Failure | str]) -> Forecast:
        point = np.full((len(histories), len(histories.task.steps)), np.nan)
        reasons = {name: why(name) for name in dict.fromkeys(histories.series)}
        return cls(point, np.ones(len(point), bool), reasons)

    @classmethod
    def joined(cls, parts: Sequence[Forecast]) -> Forecast:
        """End to end. What only some parts have is NaN in the others."""
        if len(parts) == 1:
            return parts[0]
        arrays: dict[str, Any] = {}
        for name in _ARRAYS:
            given = [getattr(part, name) for part in parts]
            if shape := next((each.shape for each in given if each is not None), None):
                pieces = [
                    np.full((len(part.point), *shape[1:]), np.nan) if each is None else each
                    for part, each in zip(parts, given, strict=True)
                ]
                arrays[name] = np.concatenate(pieces)
        return cls(reasons={k: why for part in parts for k, why in part.reasons.items()}, **arrays)

    def select(self, rows: Ints | Mask | slice) -> Forecast:
        return self.changed(lambda array: array[rows], _ARRAYS)

    def placed(self, rows: Mask, part: Forecast) -> Forecast:
        """With some rows taken from another forecast."""
        places = np.where(rows, len(rows) + np.cumsum(rows) - 1, np.arange(len(rows)))
        return Forecast.joined([self, part]).select(places)

    def changed(
        self, change: Callable[[Any], Any], names: Sequence[str] = ("point", "quantiles", "paths")
    ) -> Forecast:
        """With a change made to each array that is in the target's units."""
        arrays = {name: getattr(self, name) for name in names}
        return replace(self, **{k: change(each) for k, each in arrays.items() if each is not None})

    @property
    def failure(self) -> Failure | None:
        """Why there is not one forecast, if so."""
        if not (self.reasons and self.failed.all()):
            return None
        why = self.reasons[min(self.reasons)]
        return InputError(why) if isinstance(why, str) else why

    def announce(self, context: Context) -> None:
        """Say which series got the naive forecast."""
        for name, why in sorted(self.reasons.items()):
            reason = why.problem if isinstance(why, InputError) else str(why)
            context.emit(Fallback(context.forecaster, name, reason))


def read_off(quantiles: Floats, given: Sequence[float], wanted: Sequence[float]) -> Floats:
    """Quantiles `(..., given)` to `(..., wanted)`: along lines in normal scores, even outside."""
    have, want = (np.array([*map(NormalDist().inv_cdf, each)]) for each in (given, wanted))
    low = np.clip(have.searchsorted(want, "right") - 1, 0, len(have) - 2)
    share = (want - have[low]) / (have[low + 1] - have[low])
    return np.asarray(quantiles[..., low] + share * (quantiles[..., low + 1] - quantiles[..., low]))
