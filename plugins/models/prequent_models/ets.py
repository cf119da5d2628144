"""Exponential smoothing with error, trend and season."""

import math
from dataclasses import replace
from functools import cache
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from prequent import Context, Floats, Forecast, Histories, HistoryModel, State, Task, hookimpl
from prequent_models.rolling import Stretch, stretches, training
from prequent_models.seasons import chosen_period, profile
from prequent_models.shocks import normal, variance_of
from prequent_models.smoothing import (
    Form,
    Start,
    Weights,
    adjusted,
    estimate,
    roll,
    roll_with_variance,
)


class Ets(HistoryModel):
    """Exponential smoothing. The parts of the form that are left at `auto` are chosen by AICc."""

    pooled: ClassVar[bool] = False
    restrained: ClassVar[bool] = True
    ignores: ClassVar[tuple[str, ...]] = ("past", "known")

    error: Literal["auto", "add", "mul"] = "auto"
    """Whether errors keep their size or grow with the level. `mul` needs positive readings."""
    trend: Literal["auto", "none", "add", "damped"] = "auto"
    """No trend, a straight one, or one that levels off."""
    seasonal: Literal["auto", "none", "add", "mul"] = "auto"
    """No season, one that is added, or one that multiplies. `mul` needs positive readings."""
    period: int | None = Field(None, ge=1, le=10_000)
    """Steps in a season. By default the run's."""

    def prepare(self, task: Task) -> Self:
        chosen_period(self.period, task, "seasonal" if self.seasonal in ("add", "mul") else None)
        return self

    def fit(self, histories: Histories, context: Context) -> State:
        period = chosen_period(self.period, context.task)
        stretch, extent = training(histories, period)
        readings = stretch.readings

        @cache
        def fitted(form: Form) -> tuple[float, Weights]:
            context.checkpoint()
            weights, likelihood = estimate(readings, form, _start(readings, form, period))
            return _aicc(likelihood, form, period, len(readings)), weights

        # The trend is settled last, which halves the number of fits.
        form = min(self._forms(readings, period, context), key=fitted)
        if self.trend == "auto":
            forms = [form._replace(trend=trend) for trend in ("none", "damped", "add")]
            form = min(forms, key=lambda each: fitted(each)[0])
        weights = fitted(form)[1]
        state = {"form": list(form), "weights": list(weights), "period": period, "extent": extent}
        if not context.task.probabilities:
            return state
        return {**state, "variance": _variance(stretch, form, weights, period)}

    def predict(self, state: State, histories: Histories) -> Forecast:
        form, weights, task = Form(*state["form"]), Weights(*state["weights"]), histories.task
        points, variances = [], []
        for stretch in stretches(histories, state["extent"]):
            start = _start(stretch.readings[: stretch.settled], form, state["period"])
            if task.probabilities and "variance" in state:
                point, variance = roll_with_variance(
                    stretch, start, weights, task.horizon, form.error == "mul"
                )
                variances.append(state["variance"] * variance)
            else:
                point = roll(stretch, start, weights, task.horizon)
            points.append(point)
        return normal(points, variances, task)

    def _forms(self, readings: Floats, period: int, context: Context) -> list[Form]:
        """The pairs of error and season to try, with the trend asked for or else a damped one."""
        low, high = np.nanmin(readings), np.nanmax(readings)
        if low <= 0 and "mul" in (self.error, self.seasonal):
            context.note("ETS is additive where a series has readings at or below zero.")
        # Where the level hardly moves, ratios add nothing to differences and lose digits.
        kinds = ["add", "mul"] if 0 < 1.01 * low < high else ["add"]
        errors = kinds if self.error == "auto" else [self.error if low > 0 else "add"]
        trend: str = self.trend
        if trend == "auto":
            trend = "damped" if len(readings) >= 10 else "none"
        forms = []
        for error in errors:
            if period == 1 or len(readings) < 2 * period or self.seasonal == "none":
                seasons = ["none"]
            elif self.seasonal == "auto":
                seasons = ["none", error]
            else:
                seasons = [self.seasonal if low > 0 else "add"]
            forms += [Form(error, trend, seasonal) for seasonal in seasons]
        return forms


def _start(readings: Floats, form: Form, period: int) -> Start:
    """The season from a classical decomposition; level and trend from the first readings."""
    multiplicative = form.seasonal == "mul"
    seasonal = profile(readings, 1 if form.seasonal == "none" else period, multiplicative)
    first = adjusted(readings, seasonal, multiplicative)[: max(10, 2 * period)]
    if form.trend == "none" or len(first) < 2:
        return Start(
            first[0] + float(np.mean(first[:10] - first[0])), 0.0, seasonal, multiplicative
        )
    trend, level = np.polyfit(np.arange(1, len(first) + 1), first - first[0], 1)
    return Start(float(first[0] + level), float(trend), seasonal, multiplicative)


def _variance(stretch: Stretch, form: Form, weights: Weights, period: int) -> float:
    """Of the one-step errors over the training span; relative ones, if they multiply."""
    readings = stretch.readings
    if len(readings) < 2:
        return 0.0
    each = replace(stretch, seen=np.arange(1, len(readings)))
    start = _start(readings, form, period)
    point, variances = roll_with_variance(each, start, weights, 1, form.error == "mul")
    # The first reading is not forecast, and the variance is no cause of error.
    return variance_of(readings[1:] - point[:, 0], variances[:, 0], _estimates(form, period) - 2)


def _estimates(form: Form, period: int) -> int:
    """Counts the weights, the starting values and the variance."""
    return {"none": 3, "add": 5, "damped": 6}[form.trend] + period * (form.seasonal != "none")


def _aicc(likelihood: float, form: Form, period: int, rows: int) -> float:
    count = _estimates(form, period)
    return math.inf if rows <= count + 1 else 2 * count * rows / (rows - count - 1) - 2 * likelihood


@hookimpl
def prequent_models() -> dict[str, type[Ets]]:
    return {"ets": Ets}
