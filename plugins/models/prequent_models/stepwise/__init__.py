"""Networks and trees that forecast one step of one origin from a summary of its history."""

from typing import ClassVar

from pydantic import Field

from prequent import Context, Forecast, Histories, HistoryModel, Plugins, State, hookimpl
from prequent_models.cycles import cycles_of
from prequent_models.weighting import aims_at_mean

FOLDS = 6


class Stepwise(HistoryModel):
    """Small networks and boosted trees that correct a blend of smoothers, with quantiles.

    It builds its own inputs from the history, the calendar and all other columns, and forecasts
    from two readings on. Its point is the mean if the first metric is squared, else the median.
    """

    restrained: ClassVar[bool] = True

    networks: int = Field(default=FOLDS, ge=1, le=FOLDS)
    """How many are averaged. Each adds up to 25,000 rows to the sample, and holds out a sixth."""

    def calibrated(self, registry: Plugins) -> bool:
        return True

    def fit(self, histories: Histories, context: Context) -> State:
        from prequent_models.stepwise import learning

        training, cycles = histories.panel.cut(histories.spans), cycles_of(histories)
        return learning.fit(training, cycles, self.networks, aims_at_mean(context), context)

    def predict(self, state: State, histories: Histories) -> Forecast:
        from prequent_models.stepwise import learning

        return learning.forecast(state, histories)


@hookimpl
def prequent_models() -> dict[str, type[Stepwise]]:
    return {"stepwise": Stepwise}
