"""The days of local time that a step holds."""

import numpy as np

from prequent import Data, Ints
from prequent_loaders.cells.dates import DAY
from prequent_loaders.clock.grids import calendar_grid, first_days, months_of
from prequent_loaders.clock.resampling import holds_periods
from prequent_loaders.clock.steps import Clock

_PAYDAY_SLACK = 4 * DAY


def held_days(local: Ints, clock: Clock, data: Data) -> tuple[Ints, Ints]:
    """For each step's stamp, its first day since 1970, and the day after its last."""
    if data.resample and holds_periods(clock):
        ends = clock.ends
    else:
        # Steps that `resample` makes, short of whole days, are dated by their end.
        ending = data.stamps == "end" or bool(data.resample)
        local, ends = local - ending, ending or (clock.unit == "month" and clock.ends)
    if clock.unit == "month":
        months = months_of(local) - (int(clock.size) - 1) * ends
        return first_days(months), first_days(months + int(clock.size))
    days = local // DAY
    if clock.unit == "half-month":
        grid, series = calendar_grid(clock, 0, None, 1), np.zeros_like(local)
        slots = grid.slots(local + _PAYDAY_SLACK, series) - ends
        return grid.stamps(slots, series) // DAY, grid.stamps(slots + 1, series) // DAY
    count = max(round(clock.length / DAY), 1)
    firsts = days - (count - 1) * ends
    return firsts, firsts + count
