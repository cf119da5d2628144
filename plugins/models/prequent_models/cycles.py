"""The cycles of a whole panel."""

import numpy as np

from prequent import Floats, Histories
from prequent_models.seasons import longer_cycle

_SERIES_EXAMINED = 64


def examined(histories: Histories) -> list[Floats]:
    """The readings of a few series, evenly spread."""
    every = -(-len(histories) // _SERIES_EXAMINED)
    return [each.readings for each in histories.select(slice(None, None, every))]


def cycles_of(histories: Histories) -> list[int]:
    """The clock's; and where those are fewer than two, longer ones that the readings show."""
    cycles = list(histories.task.periods)
    long = histories.select(
        histories.lengths >= min(histories.task.length, histories.lengths.max()) / 2
    )
    sample = [each for each in examined(long) if not np.isnan(each).all()]
    while sample and len(cycles) < 2 and (found := longer_cycle(sample, max(cycles, default=1))):
        cycles.append(found)
    return cycles
