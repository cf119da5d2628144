"""A distribution of standardised errors, moved and stretched to suit each origin."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from prequent import Distribution, Floats, Histories, Ints, Outcomes, State
from prequent_intervals import recent, shapes
from prequent_intervals.scales import Clues, expected, fit_powers, normal_scores
from prequent_intervals.slots import Slots, fit_slots, usual_step
from prequent_intervals.steps import Steps, fit_steps

_LULL = 0.15
"""In a lull, rare errors shrink less than usual ones, by this power."""
_FOLLOWING = 10.0
"""How much evidence it takes for the centre to follow the latest errors halfway."""


@dataclass(frozen=True)
class _Scaled(Distribution):
    """The same standardised errors at every origin, moved and stretched."""

    centre: Floats
    spread: Floats
    tails: Floats
    """How much further the tails reach, as a share."""
    standard_quantiles: Floats
    standard_paths: Floats
    settled: Floats
    surprise: float
    """The standardised error from which on a value that was `settled` does not come again."""

    def quantiles(self, rows: Ints) -> Floats:
        return self._placed(rows, self.standard_quantiles)

    def paths(self, rows: Ints) -> Floats:
        return self._placed(rows, self.standard_paths)

    def _placed(self, rows: Ints, standard: Floats) -> Floats:
        beyond = standard * np.clip((np.abs(standard) - 1.3) / 0.7, 0, 1)
        stretched = standard + self.tails[rows, :, None] * beyond
        values = self.centre[rows, :, None] + self.spread[rows, :, None] * stretched
        settled = self.settled[rows, :, None]
        if np.isnan(settled).all():
            return values
        return np.where(np.isnan(settled) | (np.abs(standard) > self.surprise), values, settled)


def distribution(state: State, histories: Histories, outcomes: Outcomes) -> Distribution:
    clues = Clues(histories, outcomes, state["units"])
    steps, slots = Steps(*state["steps"]), Slots.of(histories, state["step"])
    scale = expected(clues, state["powers"], slots.places.shape) * state["slots"][slots.places]
    standard = _standard(_untied(outcomes, clues), scale, steps)
    known = recent.Recent(standard, slots, histories, outcomes, state["recent"])
    factors, lean = known.adjustments(steps.overlap)
    lull = np.nan_to_num(_lull(clues, scale) - state["lull"]).clip(0, 3)
    scores = normal_scores(np.array(histories.task.probabilities))
    return _Scaled(
        centre=_anchor(outcomes, clues)
        + scale * (steps.centre + steps.spread * state["follows"] * lean),
        spread=scale * steps.spread * factors,
        tails=np.expm1(_LULL * lull),
        standard_quantiles=shapes.at(state["shapes"], scores),
        standard_paths=state["paths"],
        settled=clues.settled,
        surprise=state["surprise"],
    )


def fit(histories: Histories, outcomes: Outcomes, stride: int, seed: int) -> dict[str, Any]:
    task, units = histories.task, {} if histories.task.horizon else _units(outcomes)
    clues = Clues(histories, outcomes, units)
    errors, slots = _untied(outcomes, clues), Slots.of(histories, step := usual_step(histories))

    def steps_under(scale: Floats) -> Steps:
        return fit_steps(
            _over(errors, scale), outcomes.series, np.array(task.steps).clip(1), stride
        )

    # Each part of the scale is fitted to what the parts before it leave.
    steps = steps_under(scale := expected(clues, {}, errors.shape))
    weights = 1 / steps.overlap / (1 / steps.overlap).sum()
    powers = fit_powers(clues, errors - scale * steps.centre, weights)
    steps = steps_under(scale := expected(clues, powers, errors.shape))
    by_slot = fit_slots(_standard(errors, scale, steps), slots)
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
    settled = ~np.isnan(outcomes.actual + clues.settled)
    surprises = ((settled & ~np.isnan(errors)).sum() + 0.5) / (settled.sum() + 10)
    return {
        "units": units,
        "surprise": float(np.quantile(np.abs(shapes.evenly(found)), 1 - surprises)),
        "powers": powers,
        "step": step,
        "slots": by_slot,
        "steps": list(steps),
        "follows": follows,
        "lull": float(np.median(lulls)) if len(lulls) else np.nan,
        "shapes": found,
        "paths": shapes.sample_paths(left, found, task.gap, seed) if task.needs_paths else None,
        "recent": recent.remember(standard, slots, outcomes),
    }


def _units(outcomes: Outcomes) -> dict[str, float]:
    """Each series' mean absolute error."""
    sizes = pd.Series(np.abs(outcomes.error[:, 0])).groupby(outcomes.series).mean().dropna()
    return {outcomes.names[series]: size for series, size in zip(sizes.index, sizes, strict=True)}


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
