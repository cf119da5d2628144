"""Running means of a panel's columns. The value at a row rests on no later row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prequent import Floats, Ints, Mask, Panel
from prequent_models.stepwise.kernels import shifted_sum, smoothed

RATES = (1.0, 0.5, 0.2, 0.06, 0.015)


def or_zero(values: Floats) -> Floats:
    return np.where(np.isnan(values), 0.0, values)


def cycles_back(steps: Ints | int, cycle: int) -> Ints:
    """From so many steps after an origin, back to the same place in the last cycle that it saw."""
    return np.asarray(-(-steps // cycle) * cycle)


class Running:
    """Takes and gives `(rows,)`, with NaN where a series has had no value yet."""

    def __init__(self, panel: Panel) -> None:
        self.firsts = np.repeat(panel.starts, panel.lengths + panel.horizon)
        self.ages = np.arange(len(self.firsts)) - self.firsts

    def mean(self, values: Floats | Mask, rate: float = 0.0, lag: int = 1) -> Floats:
        return smoothed(np.require(values, np.float64, ["C", "W"]), self.ages, rate, lag)

    def latest(self, values: Floats) -> Floats:
        return self.mean(values, 1.0)

    def before(self, values: Floats, lag: int) -> Floats:
        earlier = np.full(len(values), np.nan)
        earlier[lag:] = values[:-lag]
        earlier[self.ages < lag] = np.nan
        return earlier

    def window(self, values: Floats, steps: int) -> Floats:
        totals = self.mean(or_zero(self.latest(values))) * (self.ages + 1)
        return (totals - or_zero(self.before(totals, steps))) / np.minimum(self.ages + 1, steps)


class Season:
    """A column as a level and a pattern that repeats."""

    def __init__(
        self, running: Running, values: Floats, cycle: int, rates: Sequence[float] = RATES[:4]
    ) -> None:
        self.cycle, self.mean = cycle, running.window(values, cycle)
        self.around = np.where(running.ages >= cycle - 1, values - self.mean, np.nan)
        self.pattern = running.mean(self.around, 0.1, cycle)
        adjusted = values - or_zero(self.pattern)
        self.levels = [running.mean(adjusted, rate) for rate in rates]


class Rule(NamedTuple):
    """A level at the origin, a pattern from the last cycle, and a rise for each cycle since."""

    level: Floats | None = None
    pattern: Floats | None = None
    rise: Floats | None = None
    cycle: int = 1

    def at(self, origins: Ints, steps: Ints, firsts: Ints) -> Floats:
        back = cycles_back(steps, self.cycle)
        found = np.zeros(len(origins)) if self.level is None else self.level[origins]
        if self.pattern is not None:
            rows = origins + steps - back
            found += np.where(rows < firsts, np.nan, self.pattern[rows.clip(0)])
        return found if self.rise is None else found + self.rise[origins] * (back // self.cycle)

    def made(self, running: Running, lead: int) -> Floats:
        """At each row, what it forecast for that row so many steps before."""
        back = int(cycles_back(lead, self.cycle))
        parts = (
            (self.level, lead, 1),
            (self.pattern, back, 1),
            (self.rise, lead, back // self.cycle),
        )
        total = np.zeros(len(running.ages))
        for values, lag, factor in parts:
            if values is not None:
                shifted_sum(total, values, factor, lag, running.ages)
        return total
