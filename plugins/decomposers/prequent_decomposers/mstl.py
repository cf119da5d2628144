"""STL with several periods (Bandara, Hyndman and Bergmeir, 2021)."""

from typing import Self

from pydantic import Field, model_validator

from prequent import Decomposer, InputError, Task, hookimpl
from prequent_decomposers.seasonal import Period, SeasonalDecomposer, Width
from prequent_decomposers.smoothers import Smoothers

# The set-up grows with the square of the period, so a year of hours has to be asked for.
_LONGEST_INFERRED = 1000


class Mstl(SeasonalDecomposer):
    """Splits each window into trend, a seasonal a period and residual, as statsmodels' MSTL."""

    periods: tuple[Period, ...] | None = Field(default=None, min_length=1)
    """Steps in each cycle: the season and the clock's longer cycles, unless given."""
    windows: tuple[Width, ...] | None = Field(default=None, min_length=1)
    """Cycles in each local fit of a seasonal shape, one odd number a period: 11, 15, 19, ..."""
    iterate: int = Field(default=2, ge=1, le=20)
    """Times that each seasonal component is refitted given the others."""

    @model_validator(mode="after")
    def _periods_differ(self) -> Self:
        if self.periods and len(set(self.periods)) < len(self.periods):
            raise ValueError(f"periods {list(self.periods)} repeat; give each once")
        return self

    @property
    def components(self) -> tuple[str, ...]:
        seasonals = (f"seasonal_{period}" for period in sorted(self.periods or ()))
        return ("trend", *seasonals, "residual")

    def prepare(self, task: Task) -> Self:
        longest = min(_LONGEST_INFERRED, (self.span or task.length // 2) // 2)
        inferred = task.periods[:1] + tuple(each for each in task.periods[1:] if each <= longest)
        periods = self._checked(self.periods or inferred)
        span = self._span(max(periods), task, "periods")
        return self.model_copy(update={"periods": periods, "span": span})

    def _passes(self) -> tuple[Smoothers, ...]:
        periods = self._checked(self.periods)
        if self.windows:
            pairs = sorted(zip(periods, self.windows, strict=True))
        else:
            pairs = [(period, 11 + 4 * rank) for rank, period in enumerate(sorted(periods))]
        once = tuple(self._smoothers(period, width) for period, width in pairs)
        return once * self.iterate if len(once) > 1 else once

    def _checked(self, periods: tuple[int, ...] | None) -> tuple[int, ...]:
        if not periods or min(periods) < 2:
            raise InputError(
                "MSTL needs periods, and the data has no known season. Set periods to the steps "
                "in each cycle, or use emd, which needs none.",
                key=("periods",),
            )
        if self.windows and len(self.windows) != len(periods):
            raise InputError(
                f"The windows {list(self.windows)} do not pair with the periods {list(periods)}. "
                "Give one for each period, or leave windows out.",
                key=("windows",),
            )
        return periods


@hookimpl
def prequent_decomposers() -> dict[str, type[Decomposer]]:
    return {"mstl": Mstl}
