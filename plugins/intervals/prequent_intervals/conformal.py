"""Quantiles and paths for any forecaster, from the errors that it made on data it had not seen."""

from dataclasses import dataclass, replace

import numpy as np

from prequent import (
    Context,
    Distribution,
    Floats,
    Histories,
    InputError,
    Interval,
    Ints,
    Mask,
    Outcomes,
    Rehearse,
    State,
    Task,
    hookimpl,
    usual_rehearsal,
)
from prequent_intervals import chances, errors, recent
from prequent_intervals.sparse import Sales


class Conformal(Interval):
    """Signed errors of a backtest on the end of the training span, scaled by what each origin knew.

    The scale follows the level, the recent changes, the place in the season and the model's own
    spread, as far as the errors bear each out, and the latest errors adjust it.
    """

    def memory(self, task: Task) -> int:
        return 0 if task.predict == "direction" else recent.MEMORY

    def fit(self, histories: Histories, rehearse: Rehearse, context: Context) -> State:
        task, (origins, stride, fits) = context.task, usual_rehearsal(histories)
        try:
            tried, outcomes = rehearse(origins, stride, fits)
        except InputError as error:
            cause = "" if error.key == ("backtest", "test") else f" {error.problem}"
            context.note(f"The training span is too short to measure the errors on.{cause}")
            return None
        if task.predict == "direction":
            return chances.fit_odds(outcomes)
        sales = Sales(tried, outcomes)
        # Where the naive forecast stood in, the errors say nothing of the forecaster.
        outcomes = _without(outcomes, outcomes.fallback)
        return {
            "errors": errors.fit(tried, _without(outcomes, sales.chosen), stride, context.seed),
            "sales": sales.fit(outcomes),
            "seed": context.seed,
        }

    def predict(self, state: State, histories: Histories, outcomes: Outcomes) -> Distribution:
        task, sales, parts = histories.task, Sales(histories, outcomes), []
        if sales.chosen.any():
            fitted = state["sales"] if state else sales.fit(_unseen(outcomes))
            seed = state["seed"] if state else 0
            parts.append(
                (sales.chosen, sales.distribution(fitted, np.array(task.probabilities), seed))
            )
        # With no error to go by, as where naive stood in: a random walk's, and widely so.
        blind = ~sales.chosen & ((outcomes.fallback & bool(task.horizon)) | (state is None))
        if blind.any():
            unseen = _unseen(outcomes)
            walk = errors.fit(histories.select(slice(1)), unseen.select(slice(1)), 1, 0)
            parts.append((blind, errors.distribution(walk, histories, unseen)))
        if (usual := ~(sales.chosen | blind)).any():
            outcomes = _without(outcomes, sales.chosen)
            parts.append((usual, errors.distribution(state["errors"], histories, outcomes)))
        return parts[0][1] if len(parts) == 1 else _Parts(parts)

    def chances(self, state: State, histories: Histories, outcomes: Outcomes) -> Floats:
        return chances.calibrated(np.zeros(2) if state is None else state, outcomes)

    def needs(self, probability: float) -> str:
        return "a series that has moved, or at horizon 0 some errors"


@dataclass(frozen=True)
class _Parts(Distribution):
    """Each distribution serves the origins that the mask beside it marks."""

    parts: list[tuple[Mask, Distribution]]

    def quantiles(self, rows: Ints) -> Floats:
        return self._joined([part.quantiles(rows[mask[rows]]) for mask, part in self.parts], rows)

    def paths(self, rows: Ints) -> Floats:
        return self._joined([part.paths(rows[mask[rows]]) for mask, part in self.parts], rows)

    def _joined(self, pieces: list[Floats], rows: Ints) -> Floats:
        whole = np.empty((len(rows), *pieces[0].shape[1:]))
        for (mask, _), piece in zip(self.parts, pieces, strict=True):
            whole[mask[rows]] = piece
        return whole


def _without(outcomes: Outcomes, rows: Mask) -> Outcomes:
    return replace(outcomes, actual=np.where(rows[:, None], np.nan, outcomes.actual))


def _unseen(outcomes: Outcomes) -> Outcomes:
    return replace(outcomes, actual=np.full(outcomes.actual.shape, np.nan), quantiles={})


@hookimpl
def prequent_intervals() -> dict[str, type[Interval]]:
    return {"conformal": Conformal}
