"""Which clock a table's stamps keep, and whether they keep a given one."""

import math
import re
from dataclasses import replace

import numpy as np

from prequent import InputError, Key
from prequent_loaders.cells import zones
from prequent_loaders.cells.dates import DAY, HOUR, SECOND
from prequent_loaders.clock.grids import Stamps, first_days, fitted_grid, months_of
from prequent_loaders.clock.steps import MONTH, WEEK, Clock
from prequent_loaders.records.reading import Records

_SIXTIETHS = (1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30)
_ROUND_STEPS = np.array(
    [
        *(count * 1000 for count in (1, 2, 5, 10, 20, 50, 100, 200, 250, 500)),
        *(count * unit for unit in (SECOND, 60 * SECOND) for count in _SIXTIETHS),
        *(count * HOUR for count in (1, 2, 3, 4, 6, 8, 12, 24, 168, 336)),
    ]
)
_SLACK = 0.2
"""The share of a step by which a stamp may miss its slot and still keep the clock."""
_KEY = ("data", "frequency")


def infer_clock(records: Records) -> tuple[Clock, bool]:
    """The usual step, and whether the stamps keep to it. If not, each row is a step."""
    spacings = records.spacings
    usual = records.usual_spacing if len(spacings) else DAY if records.dated else 1
    if not records.dated:
        # A step lost in the rounding of the times would stamp the future with the last of them.
        return _numeric_clock(
            records.some_spacings, max(usual, 1e-15 * np.abs(records.times).max())
        )
    if not len(spacings):
        return Clock("microsecond", DAY), False
    if halves := _half_months(records, usual):
        return halves, True
    if usual > 20 * DAY and _mode(spacings)[1] < 0.6 and (monthly := _monthly(records, 0.9)):
        return monthly, True
    for clock in _candidates(records, int(usual)):
        if _keeps(clock, records):
            if clock.length == DAY and _skips_weekends(records):
                return Clock("weekday", 1), False
            return _on_weekdays(anchored(clock, records), records), True
    if monthly := _monthly(records, 0.7):
        return monthly, True
    return anchored(Clock("microsecond", _rounded(int(usual))), records), False


def _mode(values: Stamps) -> tuple[float, float]:
    """The commonest value, and its share."""
    middle = values[len(values) // 2]
    if (share := np.count_nonzero(values == middle) / len(values)) > 0.5:
        return middle.item(), share
    distinct, counts = np.unique(values, return_counts=True)
    return distinct[counts.argmax()].item(), float(counts.max() / len(values))


def _divisor(values: Stamps) -> int:
    """The greatest that they have in common."""
    return int(np.gcd.reduce(np.append(values[:1], values[values != values[:1]])))


def _rounded(step: int) -> int:
    nearest = int(_ROUND_STEPS[np.abs(_ROUND_STEPS - step).argmin()])
    return nearest if abs(nearest - step) <= step / 10 else step


def _numeric_clock(spacings: Stamps, usual: float) -> tuple[Clock, bool]:
    for step in (float(f"{usual:.9g}"), float(f"{spacings.min(initial=usual):.9g}")):
        if len(spacings) and 3 * step >= usual > 1e-90:
            counts = spacings / step
            if (np.abs(counts - np.rint(counts)) < 1e-4).all() and counts.min() > 0.5:
                return Clock("number", step), True
    return Clock("number", float(f"{usual:.3g}")), False


def _candidates(records: Records, usual: int) -> list[Clock]:
    """Steps worth trying, the likeliest first."""
    if records.even and (usual < 22 * HOUR or usual == DAY):
        return [Clock("microsecond", usual)]
    local = zones.to_local(records.times, records.zone)
    mode, share = _mode(records.spacings)
    divisor = _divisor(np.diff(local)[records.follows])
    steps = [_rounded(usual), int(mode), divisor, DAY]
    if share > 0.6 and (mode < 22 * HOUR or not mode % DAY):
        steps.insert(0, int(mode))
    clocks = [
        Clock("microsecond", s) for s in dict.fromkeys(steps) if usual <= 10 * s <= 20 * usual
    ]
    if usual < 26 * DAY:
        return clocks
    months = np.diff(months_of(local))[records.follows]
    monthly = [Clock("month", size) for size in (_mode(months)[0], _divisor(months)) if size]
    # Every 28 or 30 days passes for monthly at first, and then drifts.
    steady = share == 1 and len(months) > 2 and abs(mode - 365 * DAY) > HOUR
    return [*clocks, *monthly] if steady else [*monthly, *clocks]


def _half_months(records: Records, usual: float) -> Clock | None:
    """Two days of each month. Every 14 days passes for that at first, and then drifts."""
    if not 12 * DAY < usual < 19 * DAY or len(records.spacings) < 4:
        return None
    local = zones.to_local(records.times, records.zone)
    months, dates = months_of(local), local // DAY
    days = np.where(dates + 1 == first_days(months + 1), 31, dates - first_days(months) + 1)
    found, counts = np.unique(days, return_counts=True)
    usual_days = np.sort(found[np.argsort(-counts)[:2]]).tolist()
    # Paydays move off weekends and holidays.
    if len(found) < 2 or np.isin(days, usual_days).mean() < 0.6 or usual_days[0] > 27:
        return None
    clock = Clock("half-month", 1, days=(usual_days[0], usual_days[1]))
    return clock if np.ptp(records.spacings) > HOUR and _keeps(clock, records) else None


def _monthly(records: Records, fill: float) -> Clock | None:
    """The clock on which a share of the months, or of every third, have one row, on any day."""
    months = np.diff(months_of(zones.to_local(records.times, records.zone)))[records.follows]
    size = _divisor(months)
    if len(months) < 5 or not months.all() or size * len(months) < fill * months.sum():
        return None
    return _on_weekdays(anchored(Clock("month", size), records), records)


def _on_weekdays(clock: Clock, records: Records) -> Clock:
    """The clock of months' first or last weekdays, if more stamps fall on it."""
    if clock.unit != "month":
        return clock

    def hits(each: Clock) -> float:
        grid, series = fitted_grid(each, records), records.series
        return float(
            np.mean(grid.stamps(grid.slots(records.times, series), series) == records.times)
        )

    business = anchored(replace(clock, business=True), records)
    return business if hits(business) > max(hits(clock), 0.7) else clock


def _keeps(clock: Clock, records: Records) -> bool:
    if clock.unit == "microsecond" and not (records.some_spacings % clock.size).any():
        return True
    grid = fitted_grid(clock, records)
    slots = grid.slots(records.times, records.series)
    misses = np.abs(grid.stamps(slots, records.series) - records.times)
    slack = 4 * DAY if clock.unit.endswith("month") else _SLACK * clock.length
    shared = np.append(False, records.follows & (np.diff(slots) == 0))
    return bool(((misses > slack) | shared).mean() <= 0.1)


def _skips_weekends(records: Records) -> bool:
    if records.even and records.spacings[0] == DAY and not records.zone:
        return False
    days = (zones.to_local(records.times, records.zone) // DAY).view("datetime64[D]")
    firsts, ends = days[records.firsts], days[records.lasts] + np.timedelta64(1, "D")
    rows = np.bincount((days.view(np.int64) + 3) % 7, minlength=7)

    def share(week: str, held: int) -> float:
        there = np.busday_count(firsts, ends, week).sum()
        return float(held / there) if there else math.nan

    weekend = np.fmax(share("Sat", rows[5]), share("Sun", rows[6]))
    return bool(weekend < 0.45 * share("1111100", rows[:5].sum()))


def anchored(clock: Clock, records: Records) -> Clock:
    """The clock with the weekday or month of the first series, for its name."""
    if clock.unit != "month" and clock.size % WEEK:
        return clock
    grid, series = fitted_grid(replace(clock, business=False), records), records.series[:1]
    stamp = grid.stamps(grid.slots(records.times[:1], series), series)
    local = zones.to_local(stamp, records.zone)
    day, month = int(local[0] // DAY), months_of(local)
    if clock.unit != "month":
        return replace(clock, phase=day % 7)
    left = first_days(month + 1)[0] - day
    return replace(clock, phase=int(month[0] % 12), ends=bool(left <= (4 if clock.business else 1)))


def _about(spacing: float, dated: bool) -> Clock:
    """The round step that a spacing stands for."""
    if not dated:
        return Clock("number", float(f"{spacing:.6g}"))
    months = round(spacing / MONTH)
    if months and abs(spacing - months * MONTH) < 3 * DAY:
        return Clock("month", months)
    return Clock("microsecond", _rounded(max(int(spacing), 1)))


def _frequency(clock: Clock) -> str:
    """A clock's name with no weekday or month, which a spacing does not tell."""
    return re.sub("-[A-Z]+", "", clock.name)


def refuse_stray(records: Records) -> None:
    """Refuse a few stamps far from all the rest, such as a year typed as 2204."""
    if len(records.spacings) < 4:
        return
    jump, span = (
        records.some_spacings.max(),
        np.ptp(records.times[np.append(records.firsts, records.lasts)]),
    )
    if jump <= 3 * (span - jump) or jump < 150 * records.usual_spacing:
        return
    before = int(np.flatnonzero(records.follows)[records.spacings.argmax()])
    later = int((records.times > records.times[before]).sum())
    strays = min(later, len(records.times) - later)
    if strays <= max(1, len(records.times) // 100):
        row, near = (before + 1, before) if strays == later else (before, before + 1)
        raise InputError(
            f"{records.cells.cite(records.cells.time or '', int(records.rows[row]))} is far from "
            f"all other times (the nearest is {records.when(near)}). Correct it, or leave it out "
            "with `start` or `end`.",
            ("data", "time"),
        )


def check_steadiness(records: Records, clock: Clock, notes: list[str]) -> None:
    """Name a stretch that keeps another spacing, and refuse a long one."""
    spacings = records.spacings
    if not len(spacings) or records.even:
        return
    # Jitter and the lengths of months stay within a fifth, and do not break up a stretch.
    scales = np.log(spacings / clock.length)
    starts = np.flatnonzero(np.append(True, np.abs(np.diff(scales)) > 0.2))
    lengths = np.diff(starts, append=len(scales))
    odd = (np.abs(scales[starts]) > 0.3) & (lengths >= (12 if len(scales) > 40 else 6))
    if not odd.any():
        return
    start = starts[odd][lengths[odd].argmax()]
    rows = np.flatnonzero(records.follows)[[start, start + lengths[odd].max() - 1]]
    usual, other = (_about(each, records.dated) for each in (clock.length, spacings[start]))
    problem = (
        f"The spacing changes: it is {usual.words} elsewhere, but {other.words} from "
        f"{records.when(rows[0])} ({records.place(rows[0])}) to {records.when(rows[1] + 1)}."
    )
    coarser = _frequency(other if spacings[start] > clock.length else usual)
    remedy = (" For one clock throughout, set ", _KEY, f" to {coarser} and ", ("data", "resample"))
    error = InputError([problem, *remedy, " to mean (or sum)."], _KEY)
    if lengths[odd].sum() > 0.1 * len(spacings):
        raise error
    notes.append(error.problem)


def refuse_mismatch(records: Records, clock: Clock, by_rows: bool, saved: bool) -> None:
    """Refuse stamps that are plainly spaced for another clock than the one given."""
    spacings = records.some_spacings
    if len(records.spacings) < (4 if by_rows else 2):
        return
    least = spacings.min() / clock.length
    if by_rows:
        wrong = least > 5 or records.usual_spacing < clock.length / 5
    elif wrong := least > 1.5:  # Sparse rows are gaps, unless they all keep to a longer step.
        steps = np.rint(np.minimum(spacings, clock.length * 1e9) / clock.length).astype(np.int64)
        wrong = least > 20 or np.gcd.reduce(steps) > 1
    if wrong:
        found = _frequency(_about(records.usual_spacing, records.dated))
        raise mismatch(records, clock, saved, "Set ", _KEY, f" to {found}, or leave it out.")


def mismatch(records: Records, clock: Clock, saved: bool, *remedy: str | Key) -> InputError:
    found = _about(records.usual_spacing, records.dated)
    problem = (
        f"Rows of {records.cells.sources[0].label} are {found.words} apart, but "
        f"{'the forecaster was fitted on' if saved else 'the clock has'} steps of {clock}. "
    )
    remedy = ("Give data at that spacing, or fit again.",) if saved else remedy
    return InputError([problem, *remedy], _KEY)
