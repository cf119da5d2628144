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
    read_off,
)

_PATHS = 1024


class Own(Interval):
    """The model's own quantiles, paths or chance of a rise, as they are."""

    passes_through: ClassVar[bool] = True

    def predict(self, state: State, histories: Histories, outcomes: Outcomes) -> Distribution:
        if histories.task.probabilities and not outcomes.quantiles:
            raise InputError("The model gives no quantiles of its own. Use `conformal`.")
        return _Given(outcomes, bool(histories.task.questions))

    def chances(self, state: State, histories: Histories, outcomes: Outcomes) -> Floats:
        assert outcomes.probability is not None
        return outcomes.probability

    def needs(self, probability: float) -> str:
        return "a forecast by the model itself"


@dataclass(frozen=True)
class _Given(Distribution):
    outcomes: Outcomes
    across_steps: bool
    """Whether it matters how a path's steps hang together, which quantiles do not say."""

    def quantiles(self, rows: Ints) -> Floats:
        layers = [each[rows] for each in self.outcomes.quantiles.values()]
        return np.moveaxis(np.reshape(layers, (-1, *self.outcomes.actual[rows].shape)), 0, 2)

    def paths(self, rows: Ints) -> Floats:
        if self.outcomes.paths is not None:
            return self.outcomes.paths[rows]
        if self.across_steps:
            return super().paths(rows)
        given = [*self.outcomes.quantiles]
        wanted = ((np.arange(_PATHS) + 0.5) / _PATHS).clip(given[0], given[-1])
        paths = self.quantiles(rows) @ read_off(np.eye(len(given)), given, wanted.tolist())
        # Sums of paths gather around the sum of their means, which must be that of the forecasts.
        return np.asarray(paths + (self.outcomes.forecast[rows] - paths.mean(axis=2))[:, :, None])


@hookimpl
def prequent_intervals() -> dict[str, type[Interval]]:
    return {"model": Own}
