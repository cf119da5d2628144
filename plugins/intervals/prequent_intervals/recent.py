"""Adjusting to errors as they arrive, from a finite memory of them."""

from typing import Any

import numpy as np

from prequent import Floats, Histories, Ints, Outcomes, ranges
from prequent_intervals.slots import Slots, shrunk
from prequent_intervals.steps import MEAN_TO_SD

MEMORY = 64
"""How many of a series' latest origins count."""
_LATEST = 10
"""Of those, this many count twice."""
_STEADY = 15.0
"""How many errors of the expected size are counted beside them."""
_STEADY_STEP = 20.0
"""How many errors of the size that all steps show are counted beside one step's."""
_STEADY_SLOT = 10.0
_LARGEST = 5.0
"""In standard deviations: a larger error counts as this."""
_GRAIN = 1024
"""Errors are summed in whole parts of this, so that no rounding passes from series to series."""
_NONE = np.iinfo(np.int16).min


def remember(standard: Floats, slots: Slots, outcomes: Outcomes) -> dict[str, Any]:
    """The latest errors of each series, to go on from."""
    own = np.flatnonzero(~outcomes.fallback)
    present, counts = np.unique(outcomes.series[own], return_counts=True)
    kept = np.minimum(counts, MEMORY)
    rows = own[ranges(np.cumsum(counts) - kept, kept)]
    return {
        "names": [outcomes.names[each] for each in present],
        "counts": kept,
        "errors": _grained(standard[rows]),
        "slots": slots.places[rows].astype(np.int8),
    }


class Recent:
    """The standardised errors that are known at each origin: those remembered, then newer ones."""

    def __init__(
        self,
        standard: Floats,
        slots: Slots,
        histories: Histories,
        outcomes: Outcomes,
        earlier: dict[str, Any],
    ) -> None:
        places = {name: place for place, name in enumerate(outcomes.names)}
        owners = np.repeat([places.get(name, -1) for name in earlier["names"]], earlier["counts"])
        self._gap, lengths, own = histories.task.gap, histories.lengths, ~outcomes.fallback
        steps = self._gap + standard.shape[1]
        # One rising key for series and time, with what is remembered before all else of its series.
        span = int(lengths.max()) + steps + 1
        self._now = outcomes.series * span + steps + lengths
        keys = np.concatenate([owners * span, self._now[own]])
        order = np.flatnonzero(keys >= outcomes.series[0] * span)
        order = order[keys[order] <= self._now[-1]]
        order = order[np.argsort(keys[order], kind="stable")]
        self._keys, self._slots = keys[order], slots
        self._errors = np.concatenate([earlier["errors"], _grained(standard[own])])[order]
        self._places = np.concatenate([earlier["slots"], slots.places[own]])[order]
        here, start = (
            self._keys.searchsorted(each) for each in (self._now, outcomes.series * span)
        )
        self._firsts = [np.maximum(here - count, start) for count in (MEMORY, _LATEST)]

    def adjustments(self, overlap: Floats) -> tuple[Floats, Floats]:
        """`(n, steps)`: the errors' size against expectation; and `(n, 1)`: their mean."""
        sums, counts = np.zeros((2, len(self._now), len(overlap)))
        signed = np.zeros(len(self._now))
        for column, errors in enumerate(self._errors.T):
            real = errors != _NONE
            errors = np.where(real, errors, 0)
            stop, weight = self._known(column + 1), 1 / overlap[column]
            sums[:, column] = weight * self._within(np.abs(errors), stop) * MEAN_TO_SD / _GRAIN
            counts[:, column] = weight * self._within(real, stop)
            signed += weight * self._within(errors, stop) / _GRAIN
        # All steps together count as much as the one that tells most.
        share = (1 / overlap).max() / (1 / overlap).sum()
        looks = share * counts.sum(axis=1, keepdims=True) + _STEADY
        common = (share * sums.sum(axis=1, keepdims=True) + _STEADY) / looks
        factors = (sums + _STEADY_STEP * common) / (counts + _STEADY_STEP)
        return factors * self._by_slot(), share * signed[:, None] / looks

    def _known(self, step: int) -> Ints:
        """For each origin, the end of the rows whose error so far past the gap has come in."""
        return np.asarray(self._keys.searchsorted(self._now - self._gap - step, "right"))

    def _within(self, values: Any, stop: Ints) -> Floats:
        totals = np.zeros((len(values) + 1, *values.shape[1:]))
        np.cumsum(values, axis=0, dtype=np.float64, out=totals[1:])
        return np.asarray(
            sum(totals[np.maximum(stop, first)] - totals[first] for first in self._firsts)
        )

    def _by_slot(self) -> Floats | float:
        slots = self._slots
        if slots.cycle > MEMORY / 4 or not len(self._keys):
            return 1.0
        real, known = self._errors != _NONE, slots._replace(places=self._places)
        stop = self._known(real.shape[1])
        sums = self._within(known.sums(np.abs(np.where(real, self._errors, 0))), stop)
        counts = self._within(known.sums(real), stop)
        looks = np.minimum(counts, np.maximum(stop - self._firsts[0], 0)[:, None] / slots.cycle)
        return np.take_along_axis(shrunk(sums, counts, looks, _STEADY_SLOT), slots.places, axis=1)


def _grained(standard: Floats) -> Any:
    grains = np.rint(standard.clip(-_LARGEST, _LARGEST) * _GRAIN)
    return np.where(np.isnan(grains), _NONE, grains).astype(np.int16)
