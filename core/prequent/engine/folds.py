"""Where the origins lie, and what each fit may train on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

import numpy as np

from prequent.arrays import Floats, Ints, Mask
from prequent.errors import InputError, listing, suggest, under
from prequent.panel import Panel, ranges
from prequent.spec.run import Backtest, Run

MAX_COHORTS = 8


@dataclass(frozen=True)
class Fold:
    """One fit and the origins it serves. Lengths are training steps for each series."""

    origins: Ints
    own: Ints
    """For a model of each series: up to that series' first origin here, or 0 if it has none."""
    pooled: Ints
    """For one model across series. On a shared clock, nothing after the earliest origin here."""

    @classmethod
    def everything(cls, panel: Panel) -> Fold:
        return cls(np.empty(0, dtype=np.int64), panel.lengths, panel.lengths)


Cohort = list[Fold]
"""The successive fits for series whose test spans start at about the same time."""


def backtest_folds(
    panel: Panel, backtest: Backtest, instant: Callable[[str], float]
) -> list[Cohort]:
    """The folds that a run asks for, or an `InputError`. `instant` reads a date."""
    if backtest.test_series:
        return [[_held_out_series(panel, backtest)]]
    refit = None if backtest.refit == "never" else backtest.refit
    return last_steps(panel, _test_steps(panel, backtest.test, instant), backtest.stride, refit)


def on_its_clock(panel: Panel, run: Run) -> Panel:
    """Holding series out says that they are separate trials, unless dates order their steps."""
    if run.backtest.test_series and not (panel.dated and panel.horizon):
        panel = replace(panel, independent=True) if run.data.independent is None else panel
    return issued(panel, run.issue)


def issued(panel: Panel, issue: str | None) -> Panel:
    """With its issue time, which must be a step of its clock."""
    if not issue:
        return panel
    if not panel.dated:
        raise InputError("An issue time needs dates. Use `backtest.stride`.", ("issue",))
    panel = replace(panel, issue=issue)
    if not (panel.since_issue()[1][panel.issues] <= panel.leeway).any():
        stamps = " and ".join(f"{each:%a %H:%M}" for each in panel.times[:2])
        raise InputError(
            f"No step of the data falls at {issue}; the first are at {stamps}. Name one that does.",
            ("issue",),
        )
    return panel


def at_issue(panel: Panel) -> tuple[Panel, list[str]]:
    """Each series up to its latest issue time, which a live forecast is made from, and notes."""
    if not panel.issue:
        return panel, []
    origins = np.append(-1, panel.issues)[panel.issues.searchsorted(panel.ends)]
    # A series that began since has no forecast until the next.
    lengths = (origins + 1 - panel.starts).clip(0)
    if not lengths.any():
        raise InputError(f"The data holds no step at {panel.issue} to forecast from.", ("issue",))
    notes = []
    if not lengths.all():
        names = listing(np.array(panel.names)[lengths == 0])
        notes.append(f"No forecast is made for series that began after the issue time: {names}.")
    if (lengths < panel.lengths).any():
        time = panel.times[origins[lengths > 0]].max()
        notes.append(
            f"The forecast is from the latest issue time, {time}, and from no later reading."
        )
    return panel.cut(lengths), notes


def shortest_test(panel: Panel) -> int:
    """The test span that is sure to hold an origin."""
    return panel.horizon + panel.spacing - 1


def origins_of(cohorts: Sequence[Cohort]) -> Ints:
    return np.concatenate([fold.origins for cohort in cohorts for fold in cohort])


def last_origins(panel: Panel, counts: Ints, stride: int, fits: int) -> list[Cohort]:
    """Folds at each series' last `counts[s]` origins, though their later steps lie past its end."""
    return last_steps(panel, counts * stride, stride, -(-int(counts.max()) // fits) or 1, reach=1)


def last_steps(
    panel: Panel, test: Ints, stride: int = 1, refit: int | None = None, reach: int | None = None
) -> list[Cohort]:
    """Folds that test each series' last `test[s]` steps. Series too short for that are left out.

    An origin has `reach` steps after it in the data: by default, the whole horizon.
    """
    if panel.totals:
        return [_together(panel, int(test.max()), stride, refit, reach)]
    placed = Origins.of(panel, test, stride, reach)
    if not placed.counts.any():
        raise _no_origins(panel, test)
    size = refit or int(placed.counts.max())
    return [
        [placed.fold(members, done, size) for done in range(0, placed.counts[members].max(), size)]
        for members in _cohorts(placed)
    ]


@dataclass(frozen=True)
class Origins:
    """The origins of each series, before they are shared out among folds."""

    panel: Panel
    first: Ints
    """A row; or with an issue time, a place among the panel's `issues`. Likewise `stride`."""
    stride: int
    counts: Ints

    @classmethod
    def of(cls, panel: Panel, test: Ints, stride: int, reach: int | None = None) -> Origins:
        lead = min(panel.horizon, 1)
        first = panel.ends - test - lead
        lasts = np.where(
            test < panel.lengths, panel.ends - lead - (reach or panel.horizon or 1), -1
        )
        if panel.issue:
            first, stride = panel.issues.searchsorted(first), -(-stride // panel.spacing)
            lasts = panel.issues.searchsorted(lasts, side="right") - 1
        counts = np.where(test < panel.lengths, np.maximum((lasts - first) // stride + 1, 0), 0)
        return cls(panel, first, stride, counts)

    def rows(self, series: Ints, places: Ints | int) -> Ints:
        found = np.asarray(self.first[series] + places * self.stride, np.int64)
        return self.panel.issues[found] if self.panel.issue else found

    @property
    def earliest(self) -> Ints:
        """Each series' first origin, or its first row if it has none."""
        tested, rows = np.flatnonzero(self.counts), self.panel.starts.copy()
        rows[tested] = self.rows(tested, 0)
        return rows

    def fold(self, members: Ints, done: int, size: int, until: float | None = None) -> Fold:
        """For up to `size` origins of each member, after its first `done`.

        `until` is the time of the fold's earliest origin, where other partitions share the fold.
        """
        panel, counts, tested = self.panel, self.counts, np.flatnonzero(self.counts)
        served = members[counts[members] > done]
        sizes = np.minimum(counts[served] - done, size)
        origins = self.rows(np.repeat(served, sizes), ranges(np.full(len(served), done), sizes))
        pooled, own = panel.lengths.copy(), np.zeros_like(counts)
        reached = self.rows(tested, np.minimum(done, counts[tested] - 1))
        pooled[tested] = reached + min(panel.horizon, 1) - panel.starts[tested]
        own[served] = pooled[served]
        if not panel.independent and (until is not None or len(panel.names) > 1):
            pooled = _steps_until(panel, panel.instants[origins].min() if until is None else until)
        return Fold(origins, own, pooled)


def _together(panel: Panel, test: int, stride: int, refit: int | None, reach: int | None) -> Cohort:
    """Totals and their parts have the same origins: those of the longest series."""
    place = int(np.argmax(panel.lengths))
    longest, cohort = replace(panel.between(place, place + 1), totals={}), []
    for fold in last_steps(longest, np.array([test]), stride, refit, reach)[0]:
        lengths = panel.lengths[:, None] - (longest.lengths[0] - 1 - fold.origins)
        origins = (panel.starts[:, None] + lengths - 1)[lengths > 0]
        own = lengths[np.arange(len(lengths)), np.argmax(lengths > 0, axis=1)]
        cohort.append(Fold(origins, own.clip(0), lengths[:, 0].clip(0)))
    return cohort


def _no_origins(panel: Panel, test: Ints) -> InputError:
    longest = int(np.argmax(panel.lengths))
    length, steps = int(panel.lengths[longest]), int(test[longest])
    problem = f"is shorter than the horizon of {panel.horizon:,}. Lengthen it"
    if steps >= length:
        problem = "leaves none to train on. Shorten it or the horizon; a number here counts steps"
    elif panel.issue:
        problem = f"holds no issue time with {panel.horizon:,} steps after it. Lengthen it"
    return InputError(
        f"A test span of {steps:,} of the {length:,} steps {problem}.", ("backtest", "test")
    )


def _test_steps(panel: Panel, test: int | str | None, instant: Callable[[str], float]) -> Ints:
    if (start := start_of(test, instant)) is None:
        return steps_tested(panel, test, None)
    before = _count(panel, panel.instants < start)
    if np.array_equal(before, panel.lengths):
        last = panel.times[panel.ends - 1].max()
        problem = f"The data ends on {last}, before {test}. Start earlier."
        raise InputError(problem, ("backtest", "test"))
    return steps_tested(panel, test, start) if before.any() else panel.lengths


def start_of(test: int | str | None, instant: Callable[[str], float]) -> float | None:
    """When the test span starts, if it is given as a date."""
    with under("backtest", "test"):
        return instant(test) if isinstance(test, str) and not test.endswith("%") else None


def steps_tested(panel: Panel, test: int | str | None, start: float | None) -> Ints:
    if start is not None:
        # A series that starts inside the test span is forecast from its first step on.
        return panel.lengths - np.maximum(_count(panel, panel.instants < start), 1)
    if isinstance(test, int):
        return np.full(len(panel.names), min(test, 2**62))
    share = Fraction((test or "20%")[:-1]) / 100
    steps = np.array([-(-length * share // 1) for length in panel.lengths.tolist()], np.int64)
    return steps if test else np.maximum(steps, shortest_test(panel))


def _held_out_series(panel: Panel, backtest: Backtest) -> Fold:
    key = ("backtest", "test_series")
    for name in backtest.test_series:
        if name not in panel.names:
            raise InputError(f"There is no series {name!r}. {suggest(name, panel.names)}", key)
    tested = np.isin(panel.names, backtest.test_series)
    if tested.all():
        raise InputError("That leaves no series to train on. Test on fewer.", key)
    if not panel.independent and _overlap(panel, tested):
        problem = (
            "The other series run over the same times, so a model would learn from them what "
            "happened next. Use `test`; or if the series share no shocks, set "
        )
        raise InputError([problem, ("data", "independent"), "."], key)
    rows = panel.issues if panel.issue else np.arange(len(panel.values))
    spans = rows.searchsorted([panel.starts[tested], panel.ends[tested] - panel.horizon]).T
    stride = -(-backtest.stride // panel.spacing)
    origins = np.concatenate([rows[start:stop:stride] for start, stop in spans])
    if not len(origins):
        raise InputError(f"They are no longer than the horizon of {panel.horizon:,}.", key)
    return Fold(origins, np.zeros_like(panel.lengths), np.where(tested, 0, panel.lengths))


def _overlap(panel: Panel, tested: Mask) -> bool:
    """Whether any tested series runs at the same time as any other."""
    firsts, lasts = panel.instants[panel.starts], panel.instants[panel.ends - 1]
    begun = np.searchsorted(np.sort(firsts[~tested]), lasts[tested], side="right")
    ended = np.searchsorted(np.sort(lasts[~tested]), firsts[tested])
    return bool((begun > ended).any())


def _cohorts(placed: Origins) -> list[Ints]:
    panel, series, first = placed.panel, np.flatnonzero(placed.counts), placed.earliest
    times = panel.instants[first]
    if panel.independent or np.ptp(times[series]) == 0:
        return [series]
    total = np.sort(panel.instants[ranges(panel.starts, panel.lengths)]).searchsorted(
        times, "right"
    )
    return grouped(series, times, first - panel.starts, total, partial(_steps_until, panel))


def grouped(
    series: Ints,
    times: Floats,
    own: Ints,
    total: Floats | Ints,
    steps_until: Callable[[float], Floats | Ints],
) -> list[Ints]:
    """Group series by the `times` of their first origins, which `own` and `total` rows precede.

    One pooled fit for all could train only on what precedes the earliest test span, which is next
    to nothing when one series ended long ago. A series joins a cohort if the cohort's fit keeps
    most of the rows that a fit of its own would have: of all series, and of itself.
    """
    waiting = series[np.argsort(times[series], kind="stable")]
    for share in (0.8, 0.6, 0.4, 0.2, 0.05, 0):
        cohorts: list[Ints] = []
        rest = waiting
        while len(rest) and len(cohorts) < MAX_COHORTS:
            joins = steps_until(times[rest[0]])[rest] >= share * own[rest]
            joins &= total[rest[0]] >= share * total[rest]
            joins[0] = True
            cohorts.append(np.sort(rest[joins]))
            rest = rest[~joins]
        if not len(rest):
            break
    return cohorts


def _steps_until(panel: Panel, origin: float) -> Ints:
    """Each series' steps up to an origin's time. At horizon 0 that time is itself forecast."""
    return _count(panel, panel.instants <= origin if panel.horizon else panel.instants < origin)


def _count(panel: Panel, chosen: np.ndarray) -> Ints:
    counts: Ints = np.add.reduceat(chosen, panel.starts, dtype=np.int64)
    return np.minimum(counts, panel.lengths)
