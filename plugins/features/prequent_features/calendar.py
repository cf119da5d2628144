"""The hour, the weekday and the month, as 0/1 inputs."""

from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from prequent import Feature, Floats, InputError, Several, State, View, hookimpl

_PARTS = {"hour": ("hour", 24), "weekday": ("day_of_week", 7), "month": ("month", 12)}


class Calendar(Feature):
    """A 0/1 input for each hour, weekday or month, of the first time that a model forecasts.

    Unlike the smooth inputs of `data.calendar`, they let a linear model treat each one apart.
    """

    parts: Several[Literal["hour", "weekday", "month"]] = Field(default=("weekday",), min_length=1)
    """Which parts of the local time."""

    def compute(self, state: State, view: View) -> dict[str, Floats]:
        times = view.times(view.steps[:1])
        if not isinstance(times, pd.DatetimeIndex):
            raise InputError("A calendar needs dates. Use `fourier`, with a period in steps.")
        return {
            part: np.eye(count)[getattr(times, attribute).to_numpy() % count]
            for part in self.parts
            for attribute, count in [_PARTS[part]]
        }


@hookimpl
def prequent_features() -> dict[str, type[Feature]]:
    return {"calendar": Calendar}
