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
from prequent_intervals.slots import Slots, fit_slots, usual_step
from prequent_intervals.steps import Steps, fit_steps

_SHARE = 0.4
"""Of each training series, the part that the errors are measured on."""
_MOST_ORIGINS = 2000
_MOST_ERRORS = 300_000
_FEW_ROWS = 1000
_FITS = 4
"""On so few rows a model trained on the start is unlike the final one, and refits cost little."""
_LULL = 0.15
"""In a lull, rare errors shrink less than usual ones, by this power."""
_FOLLOWING = 10.0
"""How much evidence it takes for the centre to follow the latest errors halfway."""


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
        counts = np.clip((_SHARE * lengths).astype(np.int64) // task.stride, 1, most)
        try:
            tried, outcomes = rehearse(counts, _FITS if lengths.sum() <= _FEW_ROWS else 1)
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
        steps, slots = Steps(*state["steps"]), Slots.of(histories, state["step"])
        scale = expected(clues, state["powers"], slots.places.shape) * state["slots"][slots.places]
        standard = _standard(_untied(outcomes, clues), scale, steps)
        known = recent.Recent(standard, slots, histories, outcomes, state["recent"])
        factors, lean = known.adjustments(steps.overlap)
        centre = _anchor(outcomes, clues) + np.isnan(clues.settled) * scale * (
            steps.centre + steps.spread * state["follows"] * lean
        )
        spread = scale * steps.spread * factors
        scores = normal_scores(np.array(histories.task.probabilities))
        lull = np.nan_to_num(_lull(clues, scale) - state["lull"]).clip(0, 3)
        return _Scaled(
            centre,
            spread,
            np.expm1(_LULL * lull),
            shapes.at(state["shapes"], scores),
            state["paths"],
        )

    def chances(self, state: State, histories: Histories, outcomes: Outcomes) -> Floats:
        return chances.calibrated(np.zeros(2) if state is None else state, outcomes)

    def needs(self, probability: float) -> str:
        return "a series that has moved, or at horizon 0 some errors"


@dataclass(frozen=True)
class _Scaled(Distribution):
    """The same standardised errors at every origin, moved and stretched."""

    centre: Floats
    spread: Floats
    tails: Floats
    """How much further the tails reach, as a share."""
    standard_quantiles: Floats
    standard_paths: Floats

    def quantiles(self, rows: Ints) -> Floats:
        return self._placed(rows, self.standard_quantiles)

    def paths(self, rows: Ints) -> Floats:
        return self._placed(rows, self.standard_paths)

    def _placed(self, rows: Ints, standard: Floats) -> Floats:
        beyond = standard * np.clip((np.abs(standard) - 1.3) / 0.7, 0, 1)
        stretched = standard + self.tails[rows, :, None] * beyond
        return self.centre[rows, :, None] + self.spread[rows, :, None] * stretched


def _calibration(histories: Histories, outcomes: Outcomes, seed: int) -> dict[str, Any]:
    task, clues = histories.task, Clues(histories, outcomes)
    # Where the naive forecast stood in, the errors say nothing of the forecaster.
    outcomes = replace(
        outcomes, actual=np.where(outcomes.fallback[:, None], np.nan, outcomes.actual)
    )
    errors, slots = _untied(outcomes, clues), Slots.of(histories, step := usual_step(histories))

    def steps_under(scale: Floats) -> Steps:
        return fit_steps(_over(errors, scale), outcomes.series, task.stride)

    # Each part of the scale is fitted to what the parts before it leave.
    steps = steps_under(scale := expected(clues, {}, errors.shape))
    weights = 1 / steps.overlap / (1 / steps.overlap).sum()
    powers = fit_powers(clues, errors - scale * steps.centre, weights)
    steps = steps_under(scale := expected(clues, powers, errors.shape))
    tied = outcomes.actual == clues.settled
    by_slot = fit_slots(np.where(tied, 0, _standard(errors, scale, steps)), slots)
    steps = steps_under(scale := scale * by_slot[slots.places])
    standard = _standard(errors, scale, steps)

    # The shape is that of the errors as they will be met: after adjusting to the latest ones.
    nothing = recent.remember(standard, slots, outcomes.select(slice(0)))
    known = recent.Recent(standard, slots, histories, outcomes, nothing)
    factors, lean = known.adjustments(steps.overlap)
    told = np.where(np.isnan(standard), 0, weights * lean) / np.sqrt(steps.overlap.mean())
    follows = np.nansum(told * standard.clip(-3, 3)) / ((told * lean).sum() + _FOLLOWING)
    follows = float(np.clip(follows, 0, 1))
    left = (standard - follows * lean) / factors
    # Forecasts that can hardly miss, as of sunshine at night, must not narrow the others' shape.
    relative = np.nan_to_num(_over(scale, clues.unit))
    heft = np.minimum(_over(relative, relative.mean(axis=0)), 1)
    found = shapes.fit_shapes(left, np.nan_to_num(heft), steps)
    lulls = _lull(clues, scale)[~np.isnan(standard)]
    return {
        "powers": powers,
        "step": step,
        "slots": by_slot,
        "steps": list(steps),
        "follows": follows,
        "lull": float(np.median(lulls)) if len(lulls) else np.nan,
        "shapes": found,
        "paths": shapes.sample_paths(left, found, seed) if task.questions else None,
        "recent": recent.remember(standard, slots, outcomes),
    }


def _lull(clues: Clues, scale: Floats) -> Floats:
    """How much calmer than ever a series is taken to be, as a logarithm."""
    return np.log(_over(np.where(clues.ever > 0, clues.ever, np.nan), scale))


def _anchor(outcomes: Outcomes, clues: Clues) -> Floats:
    """What errors are measured from: the forecast, but at night, say, the 0 that always came."""
    return np.where(np.isnan(clues.settled), outcomes.forecast, clues.settled)


def _untied(outcomes: Outcomes, clues: Clues) -> Floats:
    """The errors, less the times that such a value came again, which tell nothing."""
    errors = outcomes.actual - _anchor(outcomes, clues)
    return np.where(outcomes.actual == clues.settled, np.nan, errors)


def _standard(errors: Floats, scale: Floats, steps: Steps) -> Floats:
    return _over(_over(errors, scale) - steps.centre, steps.spread)


def _over(values: Floats, scale: Floats) -> Floats:
    return values / np.where(scale > 0, scale, np.nan)


@hookimpl
def prequent_intervals() -> dict[str, type[Interval]]:
    return {"conformal": Conformal}
