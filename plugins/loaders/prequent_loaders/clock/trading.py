"""The days on which an exchange is closed, taken off a clock that has closed times."""

from dataclasses import replace

import numpy as np

from prequent import Data, Mask
from prequent_loaders.cells import zones
from prequent_loaders.clock.calendars import Calendar
from prequent_loaders.clock.closed import Open, Spans, cycles
from prequent_loaders.clock.days import held_days
from prequent_loaders.clock.grids import fitted_grid
from prequent_loaders.clock.slots import Placed, by_rows
from prequent_loaders.clock.steps import Clock


def reach(horizon: int, clock: Clock, spans: Spans) -> int:
    """Enough steps to hold the horizon, once the holidays among them are gone."""
    return horizon + horizon // 4 + 4 * max(cycles(clock, spans), default=1)


def without_holidays(
    placed: Placed, exchange: Calendar, data: Data, read: Mask, horizon: int, notes: list[str]
) -> Placed:
    """A reading outranks the calendar: its step stays."""
    records, clock = placed.records, placed.clock
    grid = placed.grid or fitted_grid(clock, records)
    own = placed.slots if placed.grid else grid.slots(records.times, records.series)
    slots = np.arange(own.min(), own.max() + 1 + reach(horizon, clock, placed.closed))
    local = zones.to_local(grid.stamps(slots, np.zeros_like(slots)), records.zone)
    shut, places = exchange.holds(held_days(local, clock, data)[0]), own - slots[0]
    notes.append(f"The clock skips the days on which {exchange.name} is closed.")
    if (traded := read & shut[places]).any():
        notes.append(
            f"Readings on days when {exchange.name} is closed are kept: {traded.sum():,}, from "
            f"{records.when(int(traded.argmax()))}. If there are many, check `data.holidays`."
        )
    if not placed.grid:
        return replace(by_rows(records.take(read | ~shut[places]), clock), future=slots[~shut])
    shut[places[read]] = False
    if records.whole:
        others = np.array(records.whole.traded, np.int64)
        shut &= ~np.isin(slots, grid.slots(others, np.zeros_like(others)))
    opened, placed = Open(grid, slots[~shut]), placed.take(~shut[places])
    return replace(placed, slots=opened.kept.searchsorted(placed.slots), grid=opened)
