"""What some of a table's series must know of the rest."""

from dataclasses import dataclass
from typing import TypeAlias

from prequent import InputError

Time: TypeAlias = int | float


class NoRowsError(InputError):
    """Nothing is left to forecast, which among other partitions is no fault."""


@dataclass(frozen=True)
class Whole:
    """Times of the whole table, on the scale of its records."""

    rows: tuple[Time, Time]
    """Of its first and last row."""
    readings: tuple[Time, Time]
    """Of its first and last reading of the target."""
    end: Time
    """Of its last step before the future."""
    cropped: tuple[Time | None, Time | None]
    traded: tuple[int, ...] = ()
    """Of the readings on days when the exchange is closed."""
