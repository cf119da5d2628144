"""The sums of products of training rows, from which a linear model is solved."""

from collections.abc import Iterable

import numpy as np

from prequent import Floats, Mask, Windows

_WIDE = 256
"""Numbers in a window, from which it pays to use the overlap of successive ones."""
_EDGES_AT_ONCE = 512


def centred_products(chunks: Iterable[tuple[Windows, Floats]]) -> tuple[Floats, Floats]:
    """The mean of the rows, `flat` inputs and then targets, and their products about it."""
    count, overlap = 0, None
    for windows, targets in chunks:
        parts = (windows.sequence, windows.ahead, windows.static, targets)
        rows = np.concatenate([part.reshape(len(targets), -1) for part in parts], axis=1)
        if not count:
            # Summing around a first estimate of the mean keeps unscaled inputs precise.
            origin, (_, steps, channels) = rows.mean(axis=0), windows.sequence.shape
            sums, products = np.zeros(len(origin)), np.zeros((len(origin),) * 2)
            if steps * channels >= max(_WIDE, 0.75 * len(origin)) and steps >= 16:
                overlap = _Overlap(steps, channels, len(origin))
                origin[: steps * channels] = np.tile(windows.sequence.mean(axis=(0, 1)), steps)
        rows -= origin
        count += len(rows)
        sums += np.ones(len(rows)) @ rows
        if not (overlap and overlap.took(rows)):
            products += rows.T @ rows
    if overlap:
        products += overlap.products()
    return origin + sums / count, products - np.outer(sums, sums) / count


class _Overlap:
    """Sums the products in a time that grows with the window's length, and not with its square.

    As a rule a window is the one before, moved on a step and, in each channel, up or down. So the
    products of steps `i` and `j` are those of `i + 1` and `j + 1`, but for terms from those moves
    and from the rows at which a run of such windows starts or ends.
    """

    def __init__(self, steps: int, channels: int, width: int) -> None:
        self.channels, self.early = channels, (steps - 1) * channels
        self.before, self.after = slice(self.early), slice(channels, steps * channels)
        self.late = np.zeros((width, width - self.early))
        """The products with the last step, and with all that follows the window."""
        self.moved = np.zeros((self.early, channels))
        self.edges = np.zeros((self.early, self.early))
        self.waiting: list[tuple[Floats, Floats]] = []
        self.probe = np.random.default_rng(0).normal(size=(steps - 1, channels))
        self.probe -= self.probe.mean(axis=0)  # So that it does not see the moves.

    def took(self, rows: Floats) -> bool:
        """False, with nothing added, where few windows overlap, as those of components never do."""
        before, after = rows[:, self.before], rows[:, self.after]
        follows = self._follows(before, after)
        if np.count_nonzero(follows) < 0.75 * len(rows):
            return False
        moves = np.zeros((len(rows), self.channels))
        moves[:-1][follows] = (before[1:, -self.channels :] - after[:-1, -self.channels :])[follows]
        both = rows.T @ np.column_stack([rows[:, self.early :], moves])
        self.late += both[:, : -self.channels]
        squares = np.tile(moves.T @ moves / 2, (len(self.probe), 1))
        self.moved += both[self.after, -self.channels :] + squares
        self.waiting.append((before[np.append(True, ~follows)], after[np.append(~follows, True)]))
        if sum(len(starts) for starts, _ in self.waiting) >= _EDGES_AT_ONCE:
            self._add_edges()
        return True

    def products(self) -> Floats:
        self._add_edges()
        early, step, moved = self.early, self.channels, np.tile(self.moved, len(self.probe))
        products = np.empty((len(self.late),) * 2)
        products[:, early:], products[early:] = self.late, self.late.T
        products[:early, :early] = self.edges + moved + moved.T
        for row in range(early - step, -1, -step):
            products[row : row + step, :early] += products[row + step : row + 2 * step, self.after]
        return products

    def _follows(self, before: Floats, after: Floats) -> Mask:
        """`(n - 1,)`: whether the next window is this one moved on, to within rounding."""
        probe = self.probe.ravel()
        seen, expected = before[1:] @ probe, after[:-1] @ probe
        return np.asarray(np.abs(seen - expected) <= 1e-12 * np.median(np.abs(np.append(seen, 0))))

    def _add_edges(self) -> None:
        if self.waiting:
            starts, ends = map(np.concatenate, zip(*self.waiting, strict=True))
            self.edges += starts.T @ starts - ends.T @ ends
            self.waiting = []
