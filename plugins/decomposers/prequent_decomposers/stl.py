"""Seasonal-trend decomposition by LOESS (Cleveland, Cleveland, McRae and Terpenning, 1990)."""

from typing import Self

from prequent import Decomposer, InputError, Task, hookimpl
from prequent_decomposers.seasonal import Period, SeasonalDecomposer, Width
from prequent_decomposers.smoothers import Smoothers


class Stl(SeasonalDecomposer):
    """Splits each window into trend, seasonal and residual, as statsmodels' STL does."""

    period: Period | None = None
    """Steps in one cycle: the run's season, unless given."""
    seasonal: Width = 7
    """Cycles in each local fit of the seasonal shape; odd. More make the shape steadier."""
    trend: Width | None = None
    """Steps in each local fit of the trend; odd, above the period. About two periods if unset."""
    low_pass: Width | None = None
    """Steps in each local fit of the low-pass filter; odd. Just above the period if unset."""

    @property
    def components(self) -> tuple[str, ...]:
        return ("trend", "seasonal", "residual")

    def prepare(self, task: Task) -> Self:
        period = self._checked(self.period or task.season)
        span = self._span(period, task, "period")
        return self.model_copy(update={"period": period, "span": span})

    def _passes(self) -> tuple[Smoothers, ...]:
        period = self._checked(self.period)
        return (self._smoothers(period, self.seasonal, self.trend, self.low_pass),)

    def _checked(self, period: int | None) -> int:
        if period is None or period < 2:
            raise InputError(
                "STL needs a period, and the data has no known season. Set period to the steps "
                "in one cycle, or use emd, which needs none.",
                key=("period",),
            )
        for option, width in ("trend", self.trend), ("low_pass", self.low_pass):
            if width is not None and width <= period:
                raise InputError(
                    f"A width of {width:,} does not exceed the period of {period:,}. Raise it to "
                    f"at least {(period + 1) | 1:,}, or leave it out.",
                    key=(option,),
                )
        return period


@hookimpl
def prequent_decomposers() -> dict[str, type[Decomposer]]:
    return {"stl": Stl}
