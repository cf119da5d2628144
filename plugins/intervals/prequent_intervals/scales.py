"""How large an error to expect of each forecast, from what was known at its origin."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from prequent import Floats, Histories, Outcomes, ranges
from prequent_intervals.means import Means, series_of

_LONG = 100
_MOST_FITTED = 200_000
_SEASONS = 12
_ACCIDENT = 0.02
_STILL = 30
"""A series that has not moved in this many readings is taken to be constant."""


class Prior(NamedTuple):
    """What a clue's power is taken to be before any error is seen, and how surely."""

    mean: float
    spread: float


PRIORS = {
    "latest changes": Prior(0.0, 0.12),
    "latest changes, at the first steps": Prior(0.0, 0.12),
    "recent changes": Prior(0.0, 0.16),
    "changes a season ago": Prior(0.0, 0.12),
    "all changes": Prior(0.0, 0.12),
    "level": Prior(1.0, 0.24),
    "forecast": Prior(0.5, 0.24),
    "place in the season": Prior(0.0, 0.24),
    "distance from earlier seasons": Prior(0.0, 0.24),
    "model": Prior(0.5, 0.24),
}


class Clues:
    """A unit for each origin, and logarithms of ratios that tell of larger or smaller errors."""

    def __init__(
        self, histories: Histories, outcomes: Outcomes, units: Mapping[str, float]
    ) -> None:
        """At horizon 0 the readings are hidden, and the series' `units` stand in for them."""
        self._outcomes, self._task, flat = outcomes, histories.task, histories.flat()
        self.unit: Floats = np.full((len(histories), 1), np.median([*units.values()] or np.nan))
        """`(n, 1)`: the usual change in a step. 0 for a constant series, NaN if too new to say."""
        self.ever = self.unit
        """The same over the whole history."""
        if not self._task.horizon:
            own = np.array([units.get(each, np.nan) for each in histories.series])[:, None]
            self.unit = self.ever = np.where(np.isnan(own), self.unit, own)
            return
        self._season = season = self._task.season or 1
        self._long = max(_LONG // season, 4) * season
        self._readings, self._starts, self._stops = flat.readings, flat.starts, flat.stops
        self._flat, series = flat, series_of(flat)
        # Each change is from the last reading before, so that gaps hide none.
        latest = pd.Series(flat.readings).groupby(series, sort=False).ffill()
        before = latest.groupby(series, sort=False).shift().to_numpy(np.float64)
        self._changes = self._means(np.abs(flat.readings - before))
        self.ever = self._changes.last(len(flat.readings))
        unit = np.fmax(self._changes.last(self._long), self.ever / 5)
        known = (unit > 0) | (self._changes.count(len(flat.readings)) >= _STILL)[:, None]
        self.unit = np.where(known, unit, np.nan)

    def __iter__(self) -> Iterator[tuple[str, Floats]]:
        """Each clue that applies, as `(n, steps)` or `(n, 1)`."""
        if self._task.horizon:
            yield from self._from_readings()
        if self._task.horizon and self._season > 1:
            yield "place in the season", self._seasons[0]
            yield "distance from earlier seasons", self._seasons[1]
        if own := dict(self._outcomes.quantiles):
            own = {0.5: self._outcomes.forecast} | own
            low, high = min(own), max(own)
            with np.errstate(invalid="ignore"):
                width = np.abs(own[high] - own[low]) / np.ptp(normal_scores(np.array([low, high])))
            yield "model", _ratio(width, self.unit, 0.02)

    @property
    def settled(self) -> Floats:
        """`(n, steps)`: the value that this place in the season has lately always had, or NaN."""
        return self._seasons[2] if self._task.horizon and self._season > 1 else self.unit * np.nan

    def _from_readings(self) -> Iterator[tuple[str, Floats]]:
        short = -(-12 // self._season) * self._season
        recent = self._changes.last(short)
        latest = _ratio(self._changes.last(3), recent, 0.3)
        yield "latest changes", latest
        yield "latest changes, at the first steps", latest / np.array(self._task.steps)
        yield "all changes", _ratio(self.ever, self.unit, 1)
        if self._season >= 12:
            around = self._stops[:, None] - (-np.array(self._task.steps) % self._season)
            stops = np.clip(around + 2, self._starts[:, None] + 1, self._stops[:, None])
            then = replace(
                self._changes, starts=self._starts.repeat(around.shape[1]), stops=stops.ravel()
            )
            yield "changes a season ago", _ratio(then.last(5).reshape(around.shape), recent, 0.3)
        yield "recent changes", _ratio(recent, self.unit, 0.1)
        levels = self._means(np.abs(self._readings))
        signed = self._means((self._readings < 0).astype(np.float64)).last(self._long) > 0
        level = np.where(signed, np.nan, levels.last(short))
        yield "level", _ratio(level, levels.last(self._long), 0.25)
        yield "forecast", _ratio(np.abs(self._outcomes.forecast), level, 0.1)

    @cached_property
    def _seasons(self) -> tuple[Floats, Floats, Floats]:
        """At each forecast's place in the latest seasons: how much the series moved from one to the
        next, how far the forecast lies from them, and their value if it never moved."""
        readings, season, steps = self._readings, self._season, np.array(self._task.steps)
        changes = np.full(len(readings), np.nan)
        changes[season:] = np.abs(readings[season:] - readings[:-season])
        firsts = np.unique(self._starts)
        changes[ranges(firsts, np.minimum(len(changes) - firsts, season))] = np.nan
        usual = self._means(changes).last(_SEASONS * season)
        # Each sum starts as if one season had shown the usual change.
        moved, missed = np.zeros((2, *self._outcomes.forecast.shape)) + usual / 2
        counts = np.full(moved.shape, 0.5)
        latest = self._stops[:, None] - 1 - (-steps % season)
        for back in range(_SEASONS):
            rows = np.maximum(latest - back * season, self._starts[:, None])
            change = changes[rows]
            real = ~np.isnan(change)
            np.add(moved, change, out=moved, where=real)
            np.add(missed, np.abs(readings[rows] - self._outcomes.forecast), out=missed, where=real)
            counts += real
        value = readings[np.maximum(latest, self._starts[:, None])]
        # In a series that seldom moves at all, a still place is an accident.
        stillness = self._means(np.where(np.isnan(changes), np.nan, changes == 0)).last(
            _SEASONS * season
        )
        still = (moved == usual / 2) & (counts > 5) & (stillness**counts < _ACCIDENT)
        if self._task.known:
            # The forecaster may know of a reason why this time differs.
            still &= np.abs(self._outcomes.forecast - value) <= self.unit
        settled = np.where(still, value, np.nan)
        return _ratio(moved / counts, usual, 0), _ratio(missed, moved, 0), settled

    def _means(self, values: Floats) -> Means:
        return Means.of(values, self._flat)


def expected(clues: Clues, powers: dict[str, float], shape: tuple[int, ...]) -> Floats:
    """`(n, steps)`: the size of each error, but for a factor at each step."""
    logs = np.zeros(shape)
    for name, clue in clues:
        logs += powers.get(name, PRIORS[name].mean) * clue
    return clues.unit * np.exp(logs)


def fit_powers(clues: Clues, errors: Floats, weights: Floats) -> dict[str, float]:
    """Regress the errors' logarithmic size on the clues. `weights` count independent errors."""
    rows = np.unique(np.linspace(0, len(errors) - 1, _MOST_FITTED // errors.shape[1]).astype(int))
    named = {name: np.broadcast_to(clue, errors.shape)[rows] for name, clue in clues}
    with np.errstate(all="ignore"):
        roots = np.sqrt(np.abs(errors[rows]) / clues.unit[rows])
    # An exact hit, as on a night without sun, says nothing of how errors grow.
    real = np.isfinite(roots) & (roots > 0)
    means, spreads = np.reshape([PRIORS[name] for name in named], (-1, 2)).T
    powers = means.copy()
    if named and np.nansum(roots[real]):
        weights, roots = np.where(real, weights, 0), np.where(real, roots, 0)
        totals = np.maximum(weights.sum(axis=0), 1e-12)
        design = np.array([each - (each * weights).sum(axis=0) / totals for each in named.values()])
        flat = design.reshape(len(named), -1)
        precision = (flat * weights.ravel()) @ flat.T + np.diag(spreads**-2)
        # Fisher scoring on square roots, which one vast error sways little and zeros do not upset.
        for _ in range(8):
            relative = roots * np.exp(-np.tensordot(powers, design, 1) / 2)
            relative /= np.maximum((relative * weights).sum(axis=0) / totals, 1e-12)
            misfit = 2 * (np.minimum(relative, 4) - 1) * weights
            powers += np.linalg.solve(
                precision, flat @ misfit.ravel() - (powers - means) / spreads**2
            )
    return dict(zip(named, powers.clip(-1, 1.5).tolist(), strict=True))


def normal_scores(probabilities: Floats) -> Floats:
    from scipy.special import ndtri

    return np.asarray(ndtri(probabilities))


def _ratio(size: Floats, usual: Floats, floor: float) -> Floats:
    """Its logarithm, kept finite by a floor in units of the usual; 0 where either is unknown."""
    with np.errstate(all="ignore"):
        logs = np.log((size / usual + floor) / (1 + floor))
    return np.where(np.isfinite(logs), logs, 0).clip(-5, 5)
