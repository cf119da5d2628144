"""What a history model returns."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from prequent.arrays import Floats, Mask
from prequent.contracts.context import Context
from prequent.contracts.histories import Histories
from prequent.errors import Failure, InputError
from prequent.events import Fallback


@dataclass(frozen=True, eq=False)
class Forecast:
    """A row for each history. A model that never fails on a row may return `point` alone."""

    point: Floats
    """`(n, steps)`."""
    failed: Mask = field(default_factory=lambda: np.zeros(0, bool))
    """`(n,)`: the rows that the model has no forecast for, and that get the naive one."""
    reasons: Mapping[str, Failure | str] = field(default_factory=dict)
    """Why, by the name of the series."""

    def __post_init__(self) -> None:
        if not np.size(self.failed):
            object.__setattr__(self, "failed", np.zeros(np.shape(self.point)[:1], bool))

    @classmethod
    def lacking(cls, histories: Histories, why: Failure) -> Forecast:
        point = np.full((len(histories), len(histories.task.steps)), np.nan)
        return cls(point, np.ones(len(point), bool), dict.fromkeys(histories.series, why))

    @classmethod
    def joined(cls, parts: Sequence[Forecast]) -> Forecast:
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([part.point for part in parts]),
            np.concatenate([part.failed for part in parts]),
            {name: why for part in parts for name, why in part.reasons.items()},
        )

    def placed(self, rows: Mask, part: Forecast) -> Forecast:
        """With some rows taken from another forecast."""
        point, failed = np.array(self.point), np.array(self.failed)
        point[rows], failed[rows] = part.point, part.failed
        return Forecast(point, failed, {**self.reasons, **part.reasons})

    def mapped(
        self, histories: Histories, change: Callable[[Histories, Floats], Floats]
    ) -> Forecast:
        """With the values of the rows that did not fail changed."""
        if not self.failed.any():
            return replace(self, point=change(histories, self.point))
        if (made := ~self.failed).any():
            return self.placed(made, Forecast(change(histories.select(made), self.point[made])))
        return self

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
