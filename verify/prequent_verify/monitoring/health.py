"""Every check on every series, as one table."""

import datetime as dt
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from os import PathLike

import numpy as np
import pandas as pd

from prequent import (
    Event,
    Fitted,
    Frame,
    InputError,
    Outcomes,
    Task,
    listing,
    stacked,
)
from prequent_verify.monitoring import forecasts
from prequent_verify.monitoring.finding import Finding, merged, unchecked
from prequent_verify.monitoring.ranges import in_range
from prequent_verify.monitoring.sensors import Sensor, by_label, sensors
from prequent_verify.monitoring.stale import Arrivals, age_limit
from prequent_verify.monitoring.stuck import stuck

Table = Frame | str | PathLike[str] | Sequence[str | PathLike[str]]
Findings = dict[str, dict[str, Finding]]
"""By check, then by series."""

_RISK = 0.01
"""The chance of a false alarm that each check may take, over all targets, series and columns."""
_FEWEST_READINGS = 20


def monitor(
    fitted: Fitted,
    data: Table,
    max_age: str | dt.timedelta | None = None,
    on_event: Callable[[Event], None] | None = None,
) -> pd.DataFrame:
    """Check a forecaster against a frame or files that hold the data since its training.

    Returns `series, check, passed, detail`, after `target` if there are several. The checks are
    `stale`, `stuck`, `range`, `skill` and `coverage`. One that cannot be made passes, and says so.
    Only with `max_age`, such as `"36h"`, is the data's age held against today's date.
    """
    targets = fitted.by_target
    tables = {
        target: _health(each, data, max_age, None if place else on_event, _RISK / len(targets))
        for place, (target, each) in enumerate(targets.items())
    }
    return stacked(fitted.data, tables)


def _health(
    fitted: Fitted,
    data: Table,
    max_age: str | dt.timedelta | None,
    on_event: Callable[[Event], None] | None,
    risk: float,
) -> pd.DataFrame:
    limit = None if max_age is None else age_limit(max_age, fitted)
    panel, trained = fitted.read(data, on_event), by_label(fitted.profile())
    series = dict(zip(panel.names, sensors(fitted, panel, trained), strict=True))
    share, task = risk / sum(map(len, series.values())), fitted.task
    arrivals = Arrivals(fitted, panel, series, share)
    found: Findings = {
        "stale": {name: arrivals.of(name, limit) for name in series} | arrivals.absent(),
        "stuck": {},
        "range": {},
    }
    timed = fitted.layout.time is not None
    for name, own in series.items():
        now, reach = arrivals.span(name)
        ranged = partial(in_range, now=reach, season=task.season or 1, timed=timed, risk=share)
        # Any run that is recent counts, and not only the last: that takes a smaller share.
        held = partial(stuck, now=now, risk=share / 4)
        found["stuck"][name] = _each(held, own, now, "No value repeats for unusually long.")
        found["range"][name] = _each(ranged, own, reach, "All is within its usual range.")
    targets = {name: own[0].usual for name, own in series.items()} | {
        name: facts for (name, column), facts in trained.items() if column == panel.columns[0]
    }
    most = forecasts.most_origins(task, len(targets))
    moves = {name: facts["move"] for name, facts in targets.items() if facts.get("move")}
    try:
        found |= _forecasts(task, fitted.replay(data, most), panel.names, moves, risk)
    except InputError as error:
        # The other checks may name the cause, such as a part of a total that has stopped.
        refused = unchecked(f"it cannot forecast from this table. {str(error).rstrip('.')}")
        found |= dict.fromkeys(("skill", "coverage"), dict.fromkeys(panel.names, refused))
    rows = [
        (name, check, *each[name])
        for name in dict.fromkeys(name for each in found.values() for name in each)
        for check, each in found.items()
        if name in each
    ]
    return pd.DataFrame(rows, columns=["series", "check", "passed", "detail"])


def _each(
    check: Callable[[Sensor], Finding | None], own: Sequence[Sensor], now: float, well: str
) -> Finding:
    """A check on those of a series' columns that have readings, and a past to compare with."""
    findings, lacking = [], dict[str, list[str]]()
    for sensor in own:
        usual, reason = sensor.usual, ""
        if not len(sensor.values) or sensor.instants[0] > now:
            reason = "no readings"
        elif usual.get("count", 0) < _FEWEST_READINGS:
            reason = f"fewer than {_FEWEST_READINGS} earlier readings to go by"
        elif usual["low"] == usual["high"]:
            reason = f"only one value {sensor.then}"
        if reason:
            lacking.setdefault(reason, []).append(sensor.name)
        else:
            findings.append(check(sensor))
    told = [each for each in findings if each] or [Finding(True, well)] * bool(findings)
    return merged(told + [unchecked(f"{listing(v)}, with {k}") for k, v in lacking.items()])


def _forecasts(
    task: Task,
    replayed: Iterator[tuple[Outcomes, dict[str, Outcomes]]],
    names: Sequence[str],
    moves: Mapping[str, float],
    risk: float,
) -> Findings:
    skills = dict.fromkeys(names, forecasts.too_few(0, task))
    coverages = dict(skills)
    # For a series that has never moved, such as an item yet to sell.
    typical = float(np.median([*moves.values()] or [np.inf]))
    for ours, baselines in replayed:
        series, firsts, counts = np.unique(ours.series, return_index=True, return_counts=True)
        for place, rows in zip(series, map(slice, firsts, firsts + counts), strict=True):
            own, theirs = ours.select(rows), {k: v.select(rows) for k, v in baselines.items()}
            name = ours.names[place]
            skills[name] = forecasts.skill(own, theirs, task, moves.get(name, typical))
            coverages[name] = forecasts.coverage(own, task)
    return {
        "skill": forecasts.judged(skills, risk),
        "coverage": forecasts.judged(coverages, risk)
        if task.probabilities
        else dict.fromkeys(skills, unchecked("the forecaster has no `levels` or `quantiles`")),
    }
