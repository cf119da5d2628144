"""A panel with its gaps filled in a way that no origin can see past."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from prequent.arrays import Floats, Ints
from prequent.lazy import lazy
from prequent.panel import Panel


@dataclass(frozen=True)
class Column:
    """One column, interpolated once. Reading it at an origin hides what lies after that origin."""

    filled: Floats
    last: Ints
    """The row of the series' latest reading at or before each row; -1 before its first."""
    first: Ints
    """The first row of each row's series."""

    def trailing(self, origins: Ints, length: int) -> Floats:
        """`(n, length)` windows that end at the origins.

        What follows a window's last reading repeats that reading, since the interpolated values
        there lean on the next one. Steps before a series starts repeat its first value. A window
        before any reading is NaN.
        """
        first, last = self.first[origins], self.last[origins]
        plain = (last == origins) & (origins - first >= length - 1)
        if plain.all() and len(origins):
            return sliding_window_view(self.filled, length)[origins - (length - 1)]
        windows = np.empty((len(origins), length))
        if plain.any():
            windows[plain] = sliding_window_view(self.filled, length)[origins[plain] - (length - 1)]
        odd = np.flatnonzero(~plain)
        rows = origins[odd, None] + np.arange(1 - length, 1)
        windows[odd] = self.filled[np.minimum(np.maximum(rows, first[odd, None]), last[odd, None])]
        windows[last < 0] = np.nan
        return windows

    def history(self, origin: int) -> Floats:
        """The whole series up to an origin, read-only."""
        first = self.first[origin]
        if self.last[origin] == origin:
            return self.filled[first : origin + 1]
        history = self.trailing(np.array([origin]), origin - first + 1)[0]
        history.flags.writeable = False
        return history  # type: ignore[no-any-return]


class Filled:
    """The columns of a panel, each filled when first needed."""

    def __init__(self, panel: Panel) -> None:
        self.panel = panel

    @lazy
    def target(self) -> Column:
        return self._interpolated(self.panel.values[:, 0])

    @lazy
    def past(self) -> list[Column]:
        return [self._interpolated(column) for column in self.panel.values.T[1:]]

    @lazy
    def known(self) -> Floats:
        """`(rows, known)`, each gap repeating the value before it."""
        known = np.array(self.panel.known)
        for column in known.T:
            last = self._last(*_gaps(column)[:2])
            column[:] = np.where(last < 0, np.nan, column[last])
        known.flags.writeable = False
        return known

    @lazy
    def known_or_zero(self) -> Floats:
        """`known`, with 0 before a column's first value."""
        known: Floats = np.nan_to_num(self.known)
        known.flags.writeable = False
        return known

    @lazy
    def first(self) -> Ints:
        return np.repeat(self.panel.starts, self.panel.lengths + self.panel.horizon)

    def past_history(self, origin: int) -> Floats:
        """`(length, past)`: the series' `past` columns up to an origin."""
        if all(column.last[origin] == origin for column in self.past):
            return self._filled_past[self.first[origin] : origin + 1]
        return np.column_stack([column.history(origin) for column in self.past])

    @lazy
    def _filled_past(self) -> Floats:
        filled = np.empty((len(self.first), len(self.past)))
        for into, column in zip(filled.T, self.past, strict=True):
            into[:] = column.filled
        filled.flags.writeable = False
        return filled

    def _last(self, gaps: Ints, before: Ints) -> Ints:
        last = np.arange(len(self.first))
        last[gaps] = np.where(before < self.first[gaps], -1, before)
        return last

    def _interpolated(self, values: Floats) -> Column:
        gaps, before, after = _gaps(values)
        last, filled = self._last(gaps, before), np.array(values)
        if 0 < len(gaps) < len(values):
            edges = np.zeros(len(values) + 1, bool)
            edges[before] = edges[after] = True
            beside = np.flatnonzero(edges[:-1])
            following = np.minimum(after, beside[-1])
            # Before a series' first reading, the one before belongs to another series.
            between = np.interp(gaps, beside, values[beside])
            filled[gaps] = np.where(last[gaps] < 0, values[following], between)
        filled.flags.writeable = False
        return Column(filled, last, self.first)


def _gaps(values: Floats) -> tuple[Ints, Ints, Ints]:
    """The rows with no reading, and for each the rows just outside its run of them."""
    gaps = np.flatnonzero(np.isnan(values))
    edges = np.ones(len(gaps) + 1, bool)
    edges[1:-1] = gaps[1:] - gaps[:-1] > 1
    runs = edges[:-1].cumsum() - 1
    return gaps, gaps[edges[:-1]][runs] - 1, gaps[edges[1:]][runs] + 1
