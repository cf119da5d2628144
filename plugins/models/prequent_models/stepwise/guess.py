"""A first guess: a blend of simple rules, in which those that lately erred least count most."""

from collections.abc import Iterator

import numpy as np

from prequent import Floats, Ints
from prequent_models.stepwise.kernels import recent_error, shares_by_error
from prequent_models.stepwise.regression import Regression
from prequent_models.stepwise.running import Rule, Running, Season, or_zero


class Guess:
    """The rules are judged twice: one step ahead (near), and `lead` steps ahead (far)."""

    def __init__(
        self,
        running: Running,
        values: Floats,
        levels: list[Floats],
        seasons: list[Season],
        regressions: list[Regression],
        lead: int,
    ) -> None:
        self._rules: list[Rule | Regression] = [
            *_rules(running, values, levels, seasons),
            *regressions,
        ]
        self._last, self._firsts = levels[0], running.firsts
        self._weights: list[Floats] = []
        self.errors: list[Floats] = []
        """Near and far: at each row, the recent error of the best rule."""
        for ahead in (1, lead):
            rate = min(0.02, 0.25 / max(ahead, seasons[0].cycle if seasons else 1))
            naive = running.mean(np.abs(values - running.before(self._last, ahead)), rate)
            errors = np.empty((len(self._rules), len(values)))
            for into, rule in zip(errors, self._rules, strict=True):
                recent_error(values, rule.made(running, ahead), naive, running.ages, rate, into)
            least = errors.min(axis=0)
            shares_by_error(errors, least)
            self._weights.append(errors)
            self.errors.append(or_zero(least))
        cycles = np.array([each.cycle for each in self._rules])[:, None]
        self.shares = [self._weights[1].sum(0, where=cycles == each.cycle) for each in seasons]
        """For each season, the weight of its rules in the far guess."""

    def at(self, origins: Ints, steps: Ints) -> list[Floats]:
        """The near guess and the far one."""
        firsts = self._firsts[origins]
        found = np.array([each.at(origins, steps, firsts) for each in self._rules])
        found = np.where(np.isnan(found), self._last[origins], found)
        return [(each[:, origins] * found).sum(axis=0) for each in self._weights]


def _rules(
    running: Running, values: Floats, levels: list[Floats], seasons: list[Season]
) -> Iterator[Rule]:
    last = levels[0]
    changes = values - running.before(last, 1)
    yield from (Rule(level) for level in levels)
    yield Rule(last, rise=running.mean(changes))
    yield Rule(last, rise=running.mean(changes, 0.15) / 2)
    for season in seasons:
        cycle = season.cycle
        rise = last - running.before(last, cycle)
        yield from (Rule(level, season.pattern, cycle=cycle) for level in season.levels)
        yield Rule(None, running.mean(values, 0.5, cycle), cycle=cycle)
        yield Rule(None, last, rise, cycle)
        yield Rule(None, last, running.mean(rise, min(0.2, 2 / cycle)), cycle)
