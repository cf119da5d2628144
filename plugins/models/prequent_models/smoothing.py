"""What ETS and Theta share: each forecasts a series with an average of exponential smoothers."""

import math
from typing import Any, ClassVar

import numpy as np

from prequent import Floats, Ints
from prequent_models.rolling import Rolling, Rows, Table, plain

SMOOTHER = {
    "share": 1.0,  # in its series' average
    "relative": 0.0,  # 1 if errors grow with the level
    "multiplies": 0.0,  # 1 if the season does
    "period": 1.0,
    "trust": 1.0,  # how much of the classical indices it starts with; NaN is to be judged
    "head": 10.0,  # how many readings set the starting level
    "slope": 0.0,  # the starting trend; NaN is that of those readings
    "alpha": 1.0,  # the share of the newest evidence in the level,
    "beta": 0.0,  # in the trend,
    "gamma": 0.0,  # and in the season
    "phi": 1.0,  # how much of the trend survives a step
}
"""A smoother's numbers, in the order in which they are saved, with those of the naive forecast."""
LEAST_WEIGHT = 0.02
"""A part whose weight fell to 0 in training could never follow a later change."""

_RECORD = np.dtype([(name, np.float64) for name in SMOOTHER])


class Smoothing(Rolling):
    """Its table holds `smoothers`, which is `(series, forms, len(SMOOTHER))`."""

    ignores: ClassVar[tuple[str, ...]] = ("past", "known")

    def roll(self, table: Table, rows: Rows, passes: Ints, into: Floats) -> None:
        from prequent_models.statistical.exponential import roll

        noise = plain(table.get("variance", np.empty((0, 0))))
        roll(rows.readings, passes, rows.stops, named(table["smoothers"]), noise, into)

    def is_whole(self, table: Table, count: int) -> bool:
        shape, smoothers = table["smoothers"].shape, named(table["smoothers"])
        sizes = np.stack([smoothers["period"], smoothers["head"]])
        return bool(
            shape == (count, shape[1], len(SMOOTHER))
            and table.get("variance", smoothers).shape == shape[:2]
            and ((sizes >= 1) & (sizes < 2**31)).all()
        )


def smoothers(count: int, forms: int, **numbers: Any) -> Floats:
    """`(count, forms, len(SMOOTHER))`. Each of the `numbers` is spread over the first two axes."""
    table = np.empty((count, forms, len(SMOOTHER)))
    for place, value in enumerate((SMOOTHER | numbers).values()):
        table[:, :, place] = value
    return table


def named(table: Floats) -> Any:
    """A view of smoothers in which their numbers go by name."""
    return plain(table).view(_RECORD).reshape(table.shape[:2])


def extent(rows: Rows, firsts: Ints) -> tuple[Floats, Floats, Ints]:
    """`(series, 1)` each: the lowest reading, the highest, and how many there are."""
    readings = np.append(rows.readings[firsts[0] : rows.stops[-1]], math.nan)
    edges = np.column_stack([firsts, rows.stops]).ravel() - firsts[0]
    return (
        np.fmin.reduceat(readings, edges)[::2, None],
        np.fmax.reduceat(readings, edges)[::2, None],
        np.add.reduceat(~np.isnan(readings), edges, dtype=np.int64)[::2, None],
    )
