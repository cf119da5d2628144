"""What the learners see of an origin and a step, free of the series' size."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import TypeAlias

import numpy as np

from prequent import Floats, Ints, Panel
from prequent_models.stepwise.design import DAY, YEAR, Design
from prequent_models.stepwise.guess import Guess
from prequent_models.stepwise.kernels import between, settled
from prequent_models.stepwise.regression import Column, Regression
from prequent_models.stepwise.running import RATES, Running, Season, cycles_back, or_zero

_NEW = 2
"""With so few steps behind it, a series that has not moved is not taken to be constant."""
_DETAILED = 6
"""So many `known` columns get a regression and their own history. The others get two inputs."""


@dataclass(frozen=True)
class Asked:
    """`n` origins with a step each, a first guess at each, and the usual error of that guess."""

    origins: Ints
    steps: Ints
    firsts: Ints
    guess: Floats
    inverse: Floats
    """Of the usual error, or 0."""

    @property
    def targets(self) -> Ints:
        return self.origins + self.steps

    def seen(self, values: Floats, rows: Ints) -> Floats:
        """NaN before the series' start, and never a row after the origin."""
        return between(values, rows, self.firsts, self.origins)

    def alike(self, cycle: int) -> Ints:
        return self.targets - cycles_back(self.steps, cycle)

    def level(self, values: Floats) -> Floats:
        return (values - self.guess) * self.inverse

    def change(self, values: Floats) -> Floats:
        return values * self.inverse

    def size(self, values: Floats) -> Floats:
        return np.log(values * self.inverse + 0.05)


Group: TypeAlias = Callable[[Asked], Iterator[Floats]]


class Inputs:
    """Each group of inputs runs through the panel once, and is then read at any origins."""

    def __init__(self, panel: Panel, design: Design) -> None:
        self._panel, self._design = panel, design
        self._running = running = Running(panel)
        # Measured from the first reading, so that values near 1e9 keep their digits.
        self._zero = -or_zero(panel.values[running.firsts, 0])
        self._values = values = panel.values[:, 0] + self._zero
        self._levels = [running.mean(values, rate) for rate in RATES]
        self._changes = values - running.before(self._levels[0], 1)
        self.usual = or_zero(running.mean(np.abs(self._changes)))
        """`(rows,)`: the mean absolute change so far."""
        signed = running.mean(panel.values[:, 0] < 0) > 0
        self.floors = np.where(signed | (not design.floored), -np.inf, 0)
        """`(rows,)`: the least that is forecast."""
        self._seasons = [Season(running, values, cycle) for cycle in design.cycles]
        self._lead = max(2, (panel.horizon + 1) // 2)
        known = [
            (running.latest(panel.known[:, each]) - design.known_scales[0, each])
            / design.known_scales[1, each]
            for each in design.known
        ]
        cycle = (*design.cycles, 1)[0]
        causes = [Column.of(running, each, cycle, self._lead) for each in known[:_DETAILED]]
        fits = []
        if causes:
            target = Column.of(running, values, cycle, self._lead)
            fits = [Regression(running, target, causes, 1 / k / max(cycle, 4)) for k in (8, 40)]
        self._guess = Guess(running, values, self._levels, self._seasons, fits, self._lead)
        self._groups = [self._history(), *map(self._season, range(len(self._seasons)))]
        self._groups += [self._year()] if design.year else []
        self._groups += [self._known(known, causes, fits)] if known else []
        self._groups += [*map(self._past, design.past), self._calendar(), self._series]

    def at(
        self, origins: Ints, steps: Ints, precision: type = np.float64
    ) -> tuple[Floats, Floats, Floats]:
        """`(n, inputs)`, and the guess and the usual error that a target is measured by."""
        firsts, zero = self._running.firsts[origins], self._zero[origins]
        near, far = self._guess.at(origins, steps)
        share = np.minimum(np.log(steps) / np.log(self._lead), 1)
        small = np.maximum(self._guess.errors[0][origins], self.usual[origins] / 50)
        # An item that has not sold yet is measured as the others are.
        small[(small == 0) & (zero == 0)] = self._design.unit / 4
        new = (small == 0) & (origins - firsts < _NEW)
        small[new] = self._design.swing * np.abs(zero[new])
        large = np.maximum(self._guess.errors[1][origins], small / 2)
        guess, error = near + share * (far - near), small + share * (large - small)
        inverse = np.divide(1, error, out=np.zeros(len(error)), where=error > 1e-300)
        asked = Asked(origins, steps, firsts, guess, inverse)
        first = (asked.level(near), asked.level(far), asked.size(small), asked.size(large))
        found = chain(first, *(group(asked) for group in self._groups))
        return np.array([_squashed(each, precision) for each in found]).T, guess - zero, error

    def _history(self) -> Group:
        running, changes, latest = self._running, self._changes, self._levels[0]
        adjusted = self._seasons[0].levels[0] if self._seasons else latest
        levels = [*self._levels, running.mean(self._values), self._zero]
        moves = [*(running.mean(np.abs(changes), rate) for rate in (0.3, 0.08, 0.02)), self.usual]
        zeros = np.where(np.isnan(self._values), np.nan, self._values == self._zero)
        shares = [
            *(running.mean(zeros, r) for r in (0.2, 0.03)),
            running.mean(np.sign(changes), 0.05),
        ]
        drift, horizon = running.mean(changes), self._panel.horizon

        def inputs(asked: Asked) -> Iterator[Floats]:
            now, steps = asked.origins, asked.steps
            yield from (asked.level(each[now]) for each in levels)
            for values, lags in ((latest, (1, 2, 3, 4, 6)), (adjusted, (1, 2, 4, 8, 16, steps))):
                last = values[now]
                yield from (asked.change(last - asked.seen(values, now - lag)) for lag in lags)
            yield asked.change(drift[now] * steps)
            yield from (asked.size(each[now]) for each in moves)
            yield from (2 * each[now] for each in shares)
            yield np.log(np.minimum(running.ages[now] + 1, self._design.longest)) / 2 - 2
            yield from (np.log(steps / horizon**0.5), 2 * steps / horizon - 1)

        return inputs

    def _season(self, place: int) -> Group:
        running, season, latest = self._running, self._seasons[place], self._levels[0]
        cycle, mean, around = season.cycle, season.mean, season.around
        lately = running.mean(around, 0.35, cycle)
        spread = running.mean(np.abs(around - running.before(season.pattern, cycle)), 0.1, cycle)
        size = np.where(mean > self._zero, mean - self._zero, np.nan)
        ratios = running.mean((self._panel.values[:, 0] / size).clip(0, 10), 0.1, cycle)
        count = 7 if place + 1 < len(self._seasons) else 3

        def inputs(asked: Asked) -> Iterator[Floats]:
            now, then, seen = asked.origins, asked.alike(cycle), asked.seen
            pattern, earlier = or_zero(seen(season.pattern, then)), then - asked.steps
            yield from (asked.level(each[now] + pattern) for each in (*season.levels, mean))
            yield from (asked.change(pattern), asked.change(season.pattern[now]))
            yield asked.change(seen(lately, then) - pattern)
            yield from (asked.size(seen(spread, then)), 2 * self._guess.shares[place][now])
            for beside in (then - 1, np.where(then < now, then + 1, then + 1 - cycle)):
                yield asked.change(seen(season.pattern, beside) - pattern)
            values = [seen(latest, then - back * cycle) for back in range(count)]
            yield from map(asked.level, values)
            yield asked.level(np.sort(values, axis=0)[count // 2])
            yield from (asked.change(seen(around, then - k * cycle) - pattern) for k in range(3))
            for each in (latest, mean):
                yield asked.level(values[0] + each[now] - seen(each, earlier))
            for each, back in ((mean, cycle), (mean, 2 * cycle), (around, cycle)):
                yield asked.change(each[now] - seen(each, now - back))
            yield asked.level(size[now] * seen(ratios, then) + self._zero[now])
            yield from _waves(asked.steps / cycle, 1)

        return inputs

    def _year(self) -> Group:
        running, year, week = self._running, self._design.year, self._design.week
        cycle, width = round(year), round(year) // 26
        smooth = running.window(self._values, width)
        around = smooth - running.window(self._values, cycle)
        pattern = running.mean(np.where(running.ages >= cycle // 2, around, np.nan), 0.15, cycle)
        surprises = self._values - running.before(self._levels[2], 1)
        if self._seasons and (season := self._seasons[0]).cycle < cycle / 2:
            surprises = self._values - running.before(season.levels[3], 1)
            surprises -= running.before(season.pattern, season.cycle)

        def inputs(asked: Asked) -> Iterator[Floats]:
            then, start = asked.alike(cycle) + width // 2, asked.origins - cycle + width // 2
            for each, form in ((pattern, asked.change), (smooth, asked.level)):
                yield form(asked.seen(each, then))
                yield asked.change(asked.seen(each, then) - asked.seen(each, start))
            # Some holidays keep their date, and others their weekday.
            for unit in sorted({max(1, week // 7), week}):
                rows = [asked.targets - round(back * year / unit) * unit for back in range(1, 7)]
                found = np.array(
                    [np.where(r <= asked.origins, asked.seen(surprises, r), np.nan) for r in rows]
                )
                yield asked.change(found[0])
                yield asked.change(or_zero(found).sum(0) / ((~np.isnan(found)).sum(0) + 0.5))

        return inputs

    def _known(self, columns: list[Floats], causes: list[Column], fits: list[Regression]) -> Group:
        """Each column, and what a running regression makes of its being higher than expected."""
        cycles, horizon = self._design.cycles, self._panel.horizon
        cycle = (*cycles, 1)[0]
        windows = [self._running.window(each.values, cycle if cycle > 1 else 4) for each in causes]

        def inputs(asked: Asked) -> Iterator[Floats]:
            now, then, last = asked.origins, asked.targets, asked.origins + horizon
            place = (now, asked.steps, asked.firsts)
            for each in columns:
                yield from (each[then], 2 * (each[then] - each[now]))
            for cause, window in zip(causes, windows, strict=True):
                each = cause.values
                beside = [then - 1, np.minimum(then + 1, last), np.maximum(then - 3, asked.firsts)]
                yield from (2 * (each[then] - each[rows]) for rows in beside)
                for other in cycles:
                    yield 2 * (each[then] - asked.seen(each, asked.alike(other)))
                for rows in (then, np.minimum(then + cycle // 2, last)):
                    yield 2 * (window[rows] - window[now])
                yield from (window[now], 2 * cause.missed[now], 2 * cause.surprise(*place))
            for fit in fits:
                yield from (asked.change(fit.effect(*place)), asked.level(fit.at(*place)))

        return inputs

    def _past(self, column: int) -> Group:
        running, values = self._running, self._panel.values[:, 1 + column]
        latest = running.latest(values)
        changes = latest - running.before(latest, 1)
        moves = running.mean(np.abs(changes), 0.02)
        rises = [
            changes,
            latest - running.mean(values, 0.3),
            (latest - running.mean(values, 0.05)) / 3,
        ]
        scaled = [each / np.where(moves > 0, moves, np.nan) for each in rises]
        return lambda asked: (each[asked.origins] for each in scaled)

    def _calendar(self) -> Group:
        panel, calendar = self._panel, self._design.calendar
        # On the wall clock, so that summer time moves no pattern.
        times = panel.times.tz_localize(None) if calendar else None  # type: ignore[attr-defined]
        days = (
            np.empty(0)
            if times is None
            else times.to_numpy("datetime64[us]").astype(np.int64) / DAY
        )
        waves = {"day": (1, 3), "month": (YEAR / 12, 2), "year": (YEAR, 2)}

        def inputs(asked: Asked) -> Iterator[Floats]:
            yield from panel.calendar[asked.targets].T
            for name in calendar:
                then = days[asked.targets]
                if name in waves:
                    yield from _waves(then / waves[name][0], waves[name][1])
                    continue
                weekday, today = np.floor(then) % 7, np.floor(days[asked.origins]) % 7
                yield from (1.5 * (weekday == each) for each in range(7))
                yield from (1.0 * (today == each) for each in (2, 3))  # 1970 began on a Thursday

        return inputs

    def _series(self, asked: Asked) -> Iterator[Floats]:
        design = self._design
        static = (self._panel.static - design.static_scales[0]) / design.static_scales[1]
        yield from static[:, design.static][self._panel.series_of(asked.origins)].T
        if design.unit:
            yield np.log(design.unit * asked.inverse + 1e-3) / 2


def _squashed(values: Floats, precision: type) -> Floats:
    return settled(np.arcsinh(values, dtype=np.float64)).astype(precision, copy=False)


def _waves(turns: Floats, count: int) -> Iterator[Floats]:
    first = np.exp(2j * np.pi * (turns - np.floor(turns)))
    for wave in accumulate([first] * count, np.multiply):
        yield from (wave.real, wave.imag)
