"""Series that are mostly 0, whose future is a matter of whether and how much, not of an error."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from prequent import Distribution, Floats, Histories, Ints, Mask, Outcomes
from prequent_intervals.means import Means
from prequent_intervals.shapes import SAMPLES

_ZEROS = 0.5
_RECENT, _LONG = 28, 112
_SIZES = 32
_COMMON = 0.05
_SCATTERED = 0.4
"""How often it must switch to and from 0, against chance. Sunshine and rain come in long runs."""
_PRIOR = 10.0
"""How many sales' worth of belief it starts with: that its five guesses are equally good."""


class Sales:
    """At the origins where a series is sparse: its latest sizes, and guesses at the mean."""

    def __init__(self, histories: Histories, outcomes: Outcomes) -> None:
        flat = histories.flat()
        self.chosen: Mask = np.zeros(len(histories), bool)
        if not histories.task.horizon or not (flat.readings == 0).any():
            return
        sold = np.where(np.isnan(flat.readings), np.nan, flat.readings != 0)
        switched = np.abs(np.diff(sold, prepend=np.nan))
        switched[flat.starts] = np.nan
        selling, ever = Means.of(sold, flat), len(sold)
        lately, share = selling.last(_LONG)[:, 0], selling.last(ever)[:, 0]
        switches, negative = (
            Means.of(each, flat).last(ever)[:, 0] for each in (switched, flat.readings < 0)
        )
        places = np.flatnonzero(flat.readings > 0)
        first, stop = places.searchsorted(flat.starts), places.searchsorted(flat.stops)
        scattered = switches >= _SCATTERED * 2 * share * (1 - share)
        self.chosen = (lately <= 1 - _ZEROS) & scattered & (negative == 0) & (stop > first)
        first, stop = first[self.chosen, None], stop[self.chosen, None]
        counts = np.minimum(stop - first, _SIZES)
        self.sizes = np.sort(flat.readings[places[stop - 1 - np.arange(_SIZES) * counts // _SIZES]])
        """`(chosen, _SIZES)`: the latest readings above 0, repeated where there are fewer."""
        self.size = self.sizes.mean(axis=1, keepdims=True)
        means = Means.of(flat.readings, flat)
        guesses = [outcomes.forecast, *(means.last(each) for each in (_RECENT, _LONG, ever))]
        self._guesses = [np.fmax(each[self.chosen], 0) / self.size for each in guesses]
        # The last guess is the same for all series, which draws thin evidence to their average.
        self._guesses.append(np.full(self.size.shape, _COMMON))

    def rates(self, weights: Floats) -> Floats:
        """`(chosen, steps)`: the expected sales, in units of the mean size."""
        return np.asarray(
            sum(weight * each for weight, each in zip(weights, self._guesses, strict=True))
        )

    def fit(self, outcomes: Outcomes) -> dict[str, Any]:
        """How far to trust each guess, and how uncertain the rate of a whole path still is."""
        weights = np.full(5, 0.2)
        if not self.chosen.any():
            return {"weights": weights, "doubt": 0.25}
        actual = outcomes.actual[self.chosen].clip(0) / self.size
        real, steps = ~np.isnan(actual), actual.shape[1]
        # One vast sale must not settle the weights.
        actual = np.nan_to_num(actual).clip(max=10)
        exposures = np.array([(each * real).sum() / steps for each in self._guesses])
        for _ in range(30):  # Expectation-maximisation, for Poisson counts with a sum of rates.
            ratios = actual / np.maximum(self.rates(weights), 1e-9)
            earned = weights * [(each * ratios).sum() / steps for each in self._guesses]
            weights = (earned + _PRIOR / 5) / (exposures + _PRIOR)
        rates = self.rates(weights) * real
        squares = (self.sizes**2).mean(axis=1, keepdims=True) / self.size**2
        by_chance = (rates * np.maximum(squares - rates, 0)).sum()
        excess = ((actual - rates).sum(axis=1) ** 2).sum() - by_chance
        doubt = (excess + 0.25 * _PRIOR) / ((rates.sum(axis=1) ** 2).sum() + _PRIOR)
        return {"weights": weights, "doubt": float(np.clip(doubt, 0.02, 2))}

    def distribution(self, state: dict[str, Any], probabilities: Floats, seed: int) -> Distribution:
        places = np.cumsum(self.chosen) - 1
        rates = self.rates(state["weights"])
        return _Compound(places, rates, self.sizes, probabilities, state["doubt"], seed)


@dataclass(frozen=True)
class _Compound(Distribution):
    """A sale with the rate as its chance, of one of the latest sizes. A rate above 1 scales it."""

    places: Ints
    rates: Floats
    sizes: Floats
    probabilities: Floats
    doubt: float
    """The variance of a factor that all steps of a path share."""
    seed: int

    def quantiles(self, rows: Ints) -> Floats:
        rows = self.places[rows]
        return self._at(rows, self.rates[rows, :, None], self.probabilities)

    def paths(self, rows: Ints) -> Floats:
        random, rows = np.random.default_rng(self.seed), self.places[rows]
        evenly = (np.arange(SAMPLES) + 0.5) / SAMPLES
        draws = random.permuted(np.tile(evenly, (self.rates.shape[1], 1)), axis=1)
        shared = random.gamma(1 / self.doubt, size=SAMPLES)
        return self._at(rows, self.rates[rows, :, None] * shared / shared.mean(), draws)

    def _at(self, rows: Ints, rates: Floats, probabilities: Floats) -> Floats:
        rarity = (1 - probabilities) / rates.clip(1e-12, 1)
        ranks = (_SIZES * (1 - rarity)).clip(0, _SIZES - 1).astype(np.int64)
        return np.where(rarity < 1, self.sizes[rows[:, None, None], ranks] * rates.clip(min=1), 0)
