"""The model's own view of its uncertainty."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from prequent import (
    Distribution,
    Floats,
    Histories,
    InputError,
    Interval,
    Ints,
    Outcomes,
    State,
    hookimpl,
)


class Own(Interval):
    """The model's own quantiles, paths or chance of a rise, as they are."""

    passes_through: ClassVar[bool] = True

    def predict(self, state: State, histories: Histories, outcomes: Outcomes) -> Distribution:
        if histories.task.probabilities and not outcomes.quantiles:
            raise InputError("The model gives no quantiles of its own. Use `conformal`.")
        return _Given(outcomes)

    def chances(self, state: State, histories: Histories, outcomes: Outcomes) -> Floats:
        assert outcomes.probability is not None
        return outcomes.probability

    def needs(self, probability: float) -> str:
        return "a forecast by the model itself"


@dataclass(frozen=True)
class _Given(Distribution):
    outcomes: Outcomes

    def quantiles(self, rows: Ints) -> Floats:
        layers = np.reshape(
            list(self.outcomes.quantiles.values()), (-1, *self.outcomes.actual.shape)
        )
        return np.moveaxis(layers[:, rows], 0, 2)

    def paths(self, rows: Ints) -> Floats:
        return super().paths(rows) if self.outcomes.paths is None else self.outcomes.paths[rows]


@hookimpl
def prequent_intervals() -> dict[str, type[Interval]]:
    return {"model": Own}
