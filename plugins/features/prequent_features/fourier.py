"""Smooth waves that follow a cycle."""

from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from prequent import Feature, Floats, InputError, Task, View, hookimpl

_DAYS = {"day": 1.0, "week": 7.0, "year": 365.2425}
_UNEVEN = 0.02
"""With steps of uneven length, a period this near a day, a week or a year is taken for one."""


class Fourier(Feature):
    """Sines and cosines of a cycle, at the first time that a model forecasts."""

    period: (
        Literal["day", "week", "year"] | Annotated[float, Field(gt=1, allow_inf_nan=False)] | None
    ) = None
    """The cycle, in local time or as a number of steps. Left out: the run's season."""
    terms: int = Field(default=3, ge=1, le=100)
    """Pairs of waves: one with the period, one with half of it, and so on."""

    def prepare(self, task: Task) -> Self:
        if not (self.period or task.season):
            raise InputError("The data has no season. Set `season`, or this `period`.", ("period",))
        return self.model_copy(update={"period": self.period or float(task.season or 0)})

    def fit(self, view: View) -> float:
        """The cycle's length in days, or in the units of numeric time."""
        times = view.times([0, view.steps[0]])
        dated = isinstance(times, pd.DatetimeIndex)
        if isinstance(self.period, str):
            if not dated:
                raise InputError("The times are not dates. Give a number of steps.", ("period",))
            return _DAYS[self.period]
        if not view.steps[0]:
            raise InputError("At horizon 0, name a `day`, a `week` or a `year`.", ("period",))
        steps = np.diff(_places(times).reshape(-1, 2)) / view.steps[0]
        even = np.isclose(steps, np.median(steps)).mean() > 0.9
        length = float((np.median if even else np.mean)(steps) * (self.period or 1))
        nearest = min(_DAYS.values(), key=lambda days: abs(np.log(days / length)))
        return nearest if dated and not even and abs(nearest / length - 1) < _UNEVEN else length

    def compute(self, state: float, view: View) -> dict[str, Floats]:
        turns = _places(view.times(view.steps[:1]))[:, None] % state / state
        angles = 2 * np.pi * turns * np.arange(1, self.terms + 1)
        cycle = f"the {self.period}" if isinstance(self.period, str) else f"{self.period:g} steps"
        # Rounded, so that a wave which is 0 at every step is not taken for a faint one.
        return {f"waves of {cycle}": np.hstack([np.sin(angles), np.cos(angles)]).round(6)}


def _places(times: "pd.Index[Any]") -> Floats:
    if isinstance(times, pd.DatetimeIndex):
        return times.tz_localize(None).to_numpy("datetime64[us]").astype(np.float64) / 86_400e6
    return times.to_numpy(np.float64)


@hookimpl
def prequent_features() -> dict[str, type[Feature]]:
    return {"fourier": Fourier}
