"""Rolling a filter through the origins of a series, without a refit.

A fit keeps coefficients alone. The filter's starting point is worked out from each history, so a
saved model also serves data that begins at another time.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from prequent import Floats, Histories, History, InputError, Ints

_MOST_READINGS = 30_000


@dataclass(frozen=True)
class Stretch:
    """The part of a series that a filter passes over once, to forecast from several origins."""

    readings: Floats
    """`(rows,)`, from a reading to the last origin, with NaN in gaps."""
    known: Floats
    """`(rows + horizon, columns)`."""
    seen: Ints
    """`(origins,)`, rising: how many of the rows each origin may use."""
    settled: int
    """How many rows may set the starting point. Every origin has seen these."""


def training(histories: Histories, period: int) -> tuple[Stretch, dict[str, int]]:
    """The recent readings to estimate from, and the `extent` that finds them again."""
    if len(histories) > 1:
        raise InputError("This model is fitted to one series at a time. Remove `pool: true`.")
    extent = {"length": int(histories.lengths[0]), "readings": max(_MOST_READINGS, 8 * period)}
    return next(stretches(histories, extent)), extent


def stretches(histories: Histories, extent: dict[str, int]) -> Iterator[Stretch]:
    """Group a batch, in its order, into runs of histories that share a starting point."""
    last, lengths = None, list[int]()
    for history in histories:
        length = len(history.readings)
        if last is not None and (
            history.fresh == length or _settled(length, extent) != _settled(lengths[0], extent)
        ):
            yield _stretch(last, lengths, extent)
            lengths = []
        last = history
        lengths.append(length)
    if last is not None:
        yield _stretch(last, lengths, extent)


def _settled(length: int, extent: dict[str, int]) -> int:
    """The rows that set the starting point: as many as in training, or nearly all there are.

    Rounding down by up to a sixteenth lets neighbouring origins share one pass of the filter.
    """
    if length >= extent["length"]:
        return extent["length"]
    return length - length % (1 << max(length.bit_length() - 5, 0))


def _stretch(last: History, lengths: list[int], extent: dict[str, int]) -> Stretch:
    end = _settled(lengths[0], extent)
    start = int(np.flatnonzero(~np.isnan(last.readings[:end]))[-extent["readings"] :][0])
    return Stretch(
        last.readings[start:], last.known[start:], np.array(lengths) - start, end - start
    )
