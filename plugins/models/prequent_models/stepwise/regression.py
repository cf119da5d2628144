"""A running regression of the target on `known` columns, each measured from what was expected."""

from dataclasses import dataclass

import numpy as np

from prequent import Floats, Ints
from prequent_models.stepwise.running import Rule, Running, Season, or_zero


@dataclass(frozen=True)
class Column:
    values: Floats
    expected: Rule
    missed: Floats
    """At each row, how far it lay above what was expected of it `lead` steps before."""

    @classmethod
    def of(cls, running: Running, values: Floats, cycle: int, lead: int) -> "Column":
        season = Season(running, values, cycle, [min(0.1, 1 / cycle)])
        rule = Rule(season.levels[0], or_zero(season.pattern), cycle=cycle)
        return cls(values, rule, values - rule.made(running, lead))

    def surprise(self, origins: Ints, steps: Ints, firsts: Ints) -> Floats:
        return or_zero(self.values[origins + steps] - self.expected.at(origins, steps, firsts))


class Regression:
    """It serves as a rule for the first guess. `rate` is how fast it forgets."""

    def __init__(self, running: Running, target: Column, causes: list[Column], rate: float) -> None:
        self._target, self._causes, self.cycle = target, causes, target.expected.cycle
        past = [np.where(np.isnan(target.missed), np.nan, or_zero(each.missed)) for each in causes]
        gram = np.empty((len(target.values), len(past), len(past)))
        for one, column in enumerate(past):
            for other in range(one + 1):
                products = or_zero(running.mean(column * past[other], rate))
                gram[:, one, other] = gram[:, other, one] = products
            gram[:, one, one] = gram[:, one, one] * (1.02 + 5 / (running.ages + 1)) + 1e-6
        crossed = np.column_stack([running.mean(each * target.missed, rate) for each in past])
        self._slopes = np.linalg.solve(gram, or_zero(crossed)[:, :, None])[:, :, 0].T

    def effect(self, origins: Ints, steps: Ints, firsts: Ints) -> Floats:
        surprises = [each.surprise(origins, steps, firsts) for each in self._causes]
        return np.asarray((self._slopes[:, origins] * surprises).sum(axis=0))

    def at(self, origins: Ints, steps: Ints, firsts: Ints) -> Floats:
        expected = self._target.expected.at(origins, steps, firsts)
        return expected + self.effect(origins, steps, firsts)

    def made(self, running: Running, lead: int) -> Floats:
        found = self._target.expected.made(running, lead)
        for slope, each in zip(self._slopes, self._causes, strict=True):
            surprise = or_zero(each.values - each.expected.made(running, lead))
            found += running.before(slope, lead) * surprise
        return found
