"""The options and the method that STL and MSTL share."""

import math
from abc import abstractmethod
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from prequent import Decomposer, Floats, InputError, Task
from prequent_decomposers import linear
from prequent_decomposers.smoothers import Smoothers
from prequent_decomposers.spans import choose_span


def _odd(width: int) -> int:
    if width % 2 == 0:
        raise ValueError(f"a smoother's width must be odd, such as {width - 1} or {width + 1}")
    return width


Period = Annotated[int, Field(ge=2)]
Width = Annotated[int, Field(ge=3, le=10**9), AfterValidator(_odd)]


class SeasonalDecomposer(Decomposer):
    """A trend, a seasonal component for each period, and the residual."""

    span: int | None = Field(default=None, ge=4)
    """Steps of history decomposed at each origin: 7 of the longest period, less in short data."""
    robust: bool = False
    """Weigh outliers down, so that they end up in the residual. Slower than the plain fit."""
    seasonal_deg: int = Field(default=1, ge=0, le=1)
    """Degree of the local fit across cycles: 0 for a level, 1 for a line."""
    trend_deg: int = Field(default=1, ge=0, le=1)
    """Degree of the trend's local fit: 0 for a level, 1 for a line."""
    inner_iter: int | None = Field(default=None, ge=1, le=100)
    """Rounds of seasonal and trend smoothing: 5, or 2 for each set of weights when robust."""
    outer_iter: int = Field(default=15, ge=1, le=100)
    """Times that the outliers' weights are worked out anew, when robust."""

    @abstractmethod
    def _passes(self) -> tuple[Smoothers, ...]:
        """The STL fits to run, in order. Each refits one period given the others."""

    def decompose(self, windows: Floats, keep: int) -> Floats:
        passes = self._passes()
        length, longest = windows.shape[1], passes[-1].period
        if length < 2 * longest:
            raise InputError(
                f"A period of {longest:,} needs {2 * longest:,} steps to decompose, but there "
                f"are {length:,}. Give more data or a shorter period."
            )
        # Both fits work on the change from the last value, so a high level costs no precision.
        if self.robust:
            from prequent_decomposers import robust  # numba is slow to import

            parts = robust.split(windows, keep, passes, self.outer_iter)
        else:
            parts = linear.split(windows, keep, passes)
        result = np.empty((len(windows), keep, parts.shape[2] + 1))
        residual = windows[:, -keep:] - windows[:, -1:]
        for index in range(parts.shape[2]):
            result[:, :, index] = parts[:, :, index]
            residual -= parts[:, :, index]
        result[:, :, -1] = residual
        result[:, :, 0] += windows[:, -1:]
        return result

    def _smoothers(
        self, period: int, seasonal: int, trend: int | None = None, low_pass: int | None = None
    ) -> Smoothers:
        return Smoothers(
            period,
            seasonal,
            trend or math.ceil(1.5 * period / (1 - 1.5 / seasonal)) | 1,
            low_pass or (period + 1) | 1,
            self.seasonal_deg,
            self.trend_deg,
            self.inner_iter or (2 if self.robust else 5),
        )

    def _span(self, period: int, task: Task, option: str) -> int:
        """The span for the longest period, which must fit into it twice."""
        least, room = 2 * period, task.length - task.horizon
        if least > room:
            remedy = f"Use a period of at most {room // 2:,}" if room >= 4 else "Give more data"
            raise InputError(
                f"A period of {period:,} needs {least + task.horizon:,} training steps (two "
                f"periods and the horizon), but there are {task.length:,}. {remedy}, or drop "
                "the decomposer.",
                key=(option,),
            )
        if self.span is not None and self.span < least:
            raise InputError(
                f"A period of {period:,} must fit twice into the span, which is {self.span:,}. "
                f"Raise span to at least {least:,}, or use a period of at most {self.span // 2:,}.",
                key=(option,),
            )
        if self.robust and self.span is None:
            # Under four cycles the fit is near exact, and the weights follow rounding errors.
            least = max(least, min(4 * period, room // 2))
        return choose_span(self.span, 7 * period, least, task)
