"""Stamps as instants in the run's time zone."""

from dataclasses import replace

import numpy as np
import pandas as pd

from prequent import Data, InputError, Ints, Layout, Mask
from prequent_loaders.cells import zones
from prequent_loaders.cells.dates import DAY, HOUR
from prequent_loaders.columns.selection import Cells
from prequent_loaders.records.stamps import Times


def settle_zone(
    times: Times, series: Ints, cells: Cells, data: Data, layout: Layout | None, notes: list[str]
) -> Times:
    """Dates as instants in the run's zone: the one stated or saved, or else their own."""
    zone = layout.timezone if layout else data.timezone
    values, name = times.values, cells.time or ""
    if times.offsets is not None:
        if (bare := np.isnan(times.offsets)).any():
            problem = "has no UTC offset, while other rows have one. Write all stamps alike."
            raise InputError(f"{cells.cite(name, int(bare.argmax()))} {problem}", ("data", "time"))
        if layout and not zone:
            return replace(times, offsets=None)
        offsets = times.offsets.astype(np.int64)
        values = values - offsets
        if not zone:
            zone = zones.zone_of(values, offsets) or "UTC"
            notes.append(f"Times are given in {zone}; `data.timezone` sets another zone.")
        elif not data.timezone:
            zone = _after_clock_change(zone, values, offsets, notes)
    elif times.zone:
        if layout and not zone:
            return replace(times, values=zones.to_local(values, times.zone), zone=None)
        zone = zone or times.zone
    elif zone:
        ends = _ending(values, zone, series) if data.stamps == "end" else 0
        values = _localise(values - ends, zone, series, cells) + ends
    return replace(times, values=values, zone=zone, offsets=None)


def _after_clock_change(saved: str, instants: Ints, offsets: Ints, notes: list[str]) -> str:
    """The zone of newer stamps. Training within one season shows an offset, but not its changes."""
    shifts = offsets - (zones.to_local(instants, saved) - instants)
    if not saved.startswith("UTC") or not shifts.any():
        return saved
    # Stamps wholly in UTC, on either side, may as well have been converted to it.
    changed = not shifts.all() or (saved != "UTC" and offsets.any())
    if changed and np.abs(shifts).max() <= HOUR and (own := zones.zone_of(instants, offsets)):
        return own
    notes.append(
        f"Times are converted to {saved}, as in training. If the clocks have changed since, fit "
        "again with `data.timezone`."
    )
    return saved


def _ending(walls: Ints, zone: str, series: Ints) -> Mask:
    """The stamps that keep to the clock on which their interval ran, as it changes at their end.

    Other meters write the new time: 03:00 in spring, and 01:00 twice in autumn.
    """
    happened = zones.to_local(zones.to_instants(walls - 1, zone), zone) == walls - 1
    twice = zones.to_instants(walls, zone) != zones.to_instants(walls, zone, happened)
    twice[twice] = pd.DataFrame({"s": series[twice], "t": walls[twice]}).duplicated(keep=False)
    return np.asarray(happened & ~twice)


def _localise(walls: Ints, zone: str, series: Ints, cells: Cells) -> Ints:
    """When the clocks go back an hour repeats, and only the order of rows tells its two apart."""
    later = zones.to_instants(walls, zone)
    skipped = (zones.to_local(later, zone) != walls) & (walls % DAY != 0)
    if skipped.any():
        raise InputError(
            [
                f"{cells.cite(cells.time or '', int(skipped.argmax()))} never happened in {zone}, ",
                *("as the clocks went forward. If stamps end their hour, set ", ("data", "stamps")),
                " to end. For a logger on standard time, give its offset, as '+01:00'.",
            ],
            ("data", "timezone"),
        )
    earlier = zones.to_instants(walls, zone, np.ones(len(walls), bool))
    rows = np.flatnonzero(earlier != later)
    if not len(rows):
        return later
    if np.sign(np.diff(walls)).sum() < 0:
        rows = rows[::-1]
    repeats = pd.DataFrame({"series": series[rows], "wall": walls[rows]}).duplicated(keep="last")
    instants = later.copy()
    instants[rows[repeats]] = earlier[rows[repeats]]
    return instants
