"""Quantiles and paths for any forecaster, from the errors that it made on data it had not seen."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from prequent import (
    Context,
    Distribution,
    Floats,
    Histories,
    InputError,
    Interval,
    Ints,
    Outcomes,
    Rehearse,
    State,
    Task,
    hookimpl,
)
from prequent_intervals import chances, recent, shapes
from prequent_intervals.scales import Clues, expected, fit_powers, normal_scores
from prequent_intervals.steps import Steps, fit_steps

_MOST_ORIGINS = 2000
_MOST_ERRORS = 1_000_000
SHARE = 1 / 3
FITS = 1


class Conformal(Interval):
    """Signed errors of a backtest on the end of the training span, scaled by what each origin knew.

    The scale follows the level, the recent changes, the place in the season and the model's own
    spread, as far as the errors bear each out, and the latest errors adjust it.
    """

    def memory(self, task: Task) -> int:
        return 0 if task.predict == "direction" else recent.MEMORY

    def fit(self, histories: Histories, rehearse: Rehearse, context: Context) -> State:
        task, lengths = context.task, histories.lengths
        most = min(_MOST_ORIGINS, max(_MOST_ERRORS // (len(lengths) * len(task.steps)), 20))
        counts = np.clip((SHARE * lengths).astype(np.int64) // task.stride, 1, most)
        try:
            tried, outcomes = rehearse(counts, FITS)
        except InputError as error:
            cause = "" if error.key == ("backtest", "test") else f" {error.problem}"
            context.note(f"The training span is too short to measure the errors on.{cause}")
            return None
        if task.predict == "direction":
            return chances.fit_odds(outcomes)
        return _calibration(tried, outcomes, context.seed)

    def predict(self, state: State, histories: Histories, outcomes: Outcomes) -> Distribution:
        clues = Clues(histories, outcomes)
        if state is None:
            # With no error to go by, a random walk's, widened as for a spread from two of them.
            state = _calibration(histories, replace(outcomes, actual=outcomes.actual * np.nan), 0)
            clues.unit = clues.unit if histories.task.horizon else clues.unit * np.nan
        steps, scale = (
            Steps(*state["steps"]),
            expected(clues, state["powers"], outcomes.actual.shape),
        )
        sizes = recent.sizes_of(_standard(outcomes, scale, steps))
        factors = recent.factors(sizes, histories, outcomes, steps.overlap, state["recent"])
        centre, spread = outcomes.forecast + scale * steps.centre, scale * steps.spread * factors
        scores = normal_scores(np.array(histories.task.probabilities))
        return _Scaled(centre, spread, shapes.at(state["shapes"], scores), state["paths"])

    def chances(self, state: State, histories: Histories, outcomes: Outcomes) -> Floats:
        return chances.calibrated(np.zeros(2) if state is None else state, outcomes)

    def needs(self, probability: float) -> str:
        return "a series that has moved, or at horizon 0 some errors"


@dataclass(frozen=True)
class _Scaled(Distribution):
    """The same standardised errors at every origin, moved and stretched."""

    centre: Floats
    spread: Floats
    standard_quantiles: Floats
    standard_paths: Floats

    def quantiles(self, rows: Ints) -> Floats:
        return self.centre[rows, :, None] + self.spread[rows, :, None] * self.standard_quantiles

    def paths(self, rows: Ints) -> Floats:
        return self.centre[rows, :, None] + self.spread[rows, :, None] * self.standard_paths


def _calibration(histories: Histories, outcomes: Outcomes, seed: int) -> dict[str, Any]:
    task, clues = histories.task, Clues(histories, outcomes)
    # Where the naive forecast stood in, the errors say nothing of the forecaster.
    outcomes = replace(
        outcomes, actual=np.where(outcomes.fallback[:, None], np.nan, outcomes.actual)
    )
    errors, powers = outcomes.error, dict[str, float]()
    scale = expected(clues, powers, errors.shape)
    steps = fit_steps(_over(errors, scale), outcomes.series, task.stride)
    weights = 1 / steps.overlap / (1 / steps.overlap).sum()
    powers = fit_powers(
        clues, errors - scale * steps.centre, np.broadcast_to(weights, errors.shape)
    )
    scale = expected(clues, powers, errors.shape)
    steps = fit_steps(_over(errors, scale), outcomes.series, task.stride)
    standard = _standard(outcomes, scale, steps)
    sizes = recent.sizes_of(standard)
    nothing = recent.remember(sizes[:0], outcomes.select(slice(0)))
    standard /= recent.factors(sizes, histories, outcomes, steps.overlap, nothing)
    # Forecasts that can hardly miss, as of sunshine at night, must not narrow the others' shape.
    relative = np.nan_to_num(_over(scale, clues.unit))
    heft = np.minimum(_over(relative, relative.mean(axis=0)), 1)
    found = shapes.fit_shapes(standard, np.nan_to_num(heft), steps)
    return {
        "powers": powers,
        "steps": list(steps),
        "shapes": found,
        "paths": shapes.sample_paths(standard, found, seed) if task.questions else None,
        "recent": recent.remember(sizes, outcomes),
    }


def _standard(outcomes: Outcomes, scale: Floats, steps: Steps) -> Floats:
    return _over(_over(outcomes.error, scale) - steps.centre, steps.spread)


def _over(values: Floats, scale: Floats) -> Floats:
    return values / np.where(scale > 0, scale, np.nan)


@hookimpl
def prequent_intervals() -> dict[str, type[Interval]]:
    return {"conformal": Conformal}
