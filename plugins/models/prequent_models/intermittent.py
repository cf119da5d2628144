"""Models for series that are mostly zero. Each forecasts the mean demand of a step."""

from abc import abstractmethod
from typing import Annotated, ClassVar, TypeAlias

import numpy as np
from pydantic import Field

from prequent import Floats, Forecast, Histories, HistoryModel, Ints, State, hookimpl

Weight: TypeAlias = Annotated[float, Field(gt=0, le=1)]

_ROWS_AT_ONCE = 2**18


class Intermittent(HistoryModel):
    """Learns nothing in advance, so one call serves all series, and new ones too."""

    batched: ClassVar[bool] = True
    shortest: ClassVar[int] = 1
    ignores: ClassVar[tuple[str, ...]] = ("past", "known")

    @abstractmethod
    def rates(self, demand: Floats, starts: Ints, stops: Ints) -> Floats:
        """The mean demand after each `demand[start:stop]`, which has no gaps and is not empty."""

    def predict(self, state: State, histories: Histories) -> Forecast:
        flat = histories.flat()
        # A gap is no evidence of demand or of its absence, so it is cut out.
        real = np.flatnonzero(~np.isnan(flat.readings))
        demand = flat.readings[real]
        if (histories.task.range or (None,))[0] == 0 and (demand < 0).any():
            histories.note("A negative reading counts as no demand, as `data.range` starts at 0.")
            demand = demand.clip(0)
        starts, stops = np.searchsorted(real, flat.starts), np.searchsorted(real, flat.stops)
        cuts = np.flatnonzero(np.diff(starts // _ROWS_AT_ONCE)) + 1
        blocks = zip(np.split(starts, cuts), np.split(stops, cuts), strict=True)
        rates = np.concatenate(histories.context.map(lambda at: self.rates(demand, *at), blocks))
        negative = np.append(np.flatnonzero(demand < 0), len(demand))
        first = negative[np.searchsorted(negative, starts)]
        failed = first < stops
        reasons = {
            name: f"It forecasts demand, which cannot be negative, but the reading at "
            f"{flat.times[real[row]]} is {demand[row]:g}. To count such returns as 0, set "
            "`data.range` to [0, null]; or use another model."
            for name, row in dict(
                zip(histories.select(failed).series, first[failed], strict=True)
            ).items()
        }
        return Forecast(np.repeat(rates[:, None], len(histories.task.steps), 1), failed, reasons)


class Croston(Intermittent):
    """Croston's method: the smoothed size of demands over the smoothed interval between them."""

    alpha: Weight = 0.1
    """The weight of the newest size, and of the newest interval."""
    corrected: bool = True
    """Multiply by `1 - alpha / 2` (Syntetos and Boylan, SBA). The classic method runs too high."""

    def rates(self, demand: Floats, starts: Ints, stops: Ints) -> Floats:
        from prequent_models.statistical.demand import croston

        return croston(demand, starts, stops, self.alpha) * (1 - self.corrected * self.alpha / 2)


class Tsb(Intermittent):
    """Teunter, Syntetos and Babai: the size of demands times their chance, which fades unsold."""

    alpha: Weight = 0.1
    """The weight of the newest demand in the size."""
    beta: Weight = 0.1
    """The weight of the newest step in the chance of a demand."""

    def rates(self, demand: Floats, starts: Ints, stops: Ints) -> Floats:
        from prequent_models.statistical.demand import tsb

        return tsb(demand, starts, stops, self.alpha, self.beta)


class Imapa(Intermittent):
    """Smooths the totals of 1, 2, ... steps, up to the mean interval of demands, and averages."""

    def rates(self, demand: Floats, starts: Ints, stops: Ints) -> Floats:
        from prequent_models.statistical.demand import imapa

        return imapa(demand, starts, stops)


@hookimpl
def prequent_models() -> dict[str, type[Intermittent]]:
    return {"croston": Croston, "tsb": Tsb, "imapa": Imapa}
