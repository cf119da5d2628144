"""Where the origins lie, and what each fit may train on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from prequent.arrays import Ints, Mask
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
    lead = min(panel.horizon, 1)
    first = panel.ends - test - lead
    lasts = np.where(test < panel.lengths, panel.ends - lead - (reach or panel.horizon or 1), -1)
    if panel.issue:
        first, stride = panel.issues.searchsorted(first), -(-stride // panel.spacing)
        lasts = panel.issues.searchsorted(lasts, side="right") - 1
    counts = np.where(test < panel.lengths, np.maximum((lasts - first) // stride + 1, 0), 0)
    if not counts.any():
        raise _no_origins(panel, test)

    def origin(series: Ints, places: Ints | int) -> Ints:
        found = np.asarray(first[series] + places * stride, np.int64)
        return panel.issues[found] if panel.issue else found

    tested, earliest, cohorts = np.flatnonzero(counts), panel.starts.copy(), []
    earliest[tested] = origin(tested, 0)
    for members in _cohorts(panel, tested, earliest):
        size = refit or int(counts.max())
        cohort = []
        for done in range(0, int(counts[members].max()), size):
            served = members[counts[members] > done]
            sizes = np.minimum(counts[served] - done, size)
            origins = origin(np.repeat(served, sizes), ranges(np.full(len(served), done), sizes))
            pooled, own = panel.lengths.copy(), np.zeros_like(counts)
            reached = origin(tested, np.minimum(done, counts[tested] - 1))
            pooled[tested] = reached + lead - panel.starts[tested]
            own[served] = pooled[served]
            if not panel.independent and len(panel.names) > 1:
                pooled = _steps_until(panel, panel.instants[origins].min())
            cohort.append(Fold(origins, own, pooled))
        cohorts.append(cohort)
    return cohorts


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
    if isinstance(test, int):
        return np.full(len(panel.names), min(test, 2**62))
    if test is None or test.endswith("%"):
        share = Fraction((test or "20%")[:-1]) / 100
        steps = np.array([-(-length * share // 1) for length in panel.lengths.tolist()], np.int64)
        return steps if test else np.maximum(steps, shortest_test(panel))
    key = ("backtest", "test")
    with under(*key):
        before = _count(panel, panel.instants < instant(test))
    if np.array_equal(before, panel.lengths):
        last = panel.times[panel.ends - 1].max()
        raise InputError(f"The data ends on {last}, before {test}. Start earlier.", key)
    # A series that starts inside the test span is forecast from its first step on.
    return panel.lengths - (np.maximum(before, 1) if before.any() else before)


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


def _cohorts(panel: Panel, series: Ints, first: Ints) -> list[Ints]:
    """Group series by when their test spans start.

    One pooled fit for all could train only on what precedes the earliest test span, which is next
    to nothing when one series ended long ago. A series joins a cohort if the cohort's fit keeps
    most of the rows that a fit of its own would have: of all series, and of itself.
    """
    if panel.independent or np.ptp(panel.instants[first[series]]) == 0:
        return [series]
    waiting = series[np.argsort(panel.instants[first[series]], kind="stable")]
    everything = np.sort(panel.instants[ranges(panel.starts, panel.lengths)])
    total = np.searchsorted(everything, panel.instants[first], side="right")
    for share in (0.8, 0.6, 0.4, 0.2, 0.05, 0):
        cohorts: list[Ints] = []
        rest = waiting
        while len(rest) and len(cohorts) < MAX_COHORTS:
            kept = _steps_until(panel, panel.instants[first[rest[0]]])
            joins = kept[rest] >= share * (first - panel.starts)[rest]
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
