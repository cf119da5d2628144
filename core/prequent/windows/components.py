"""The target's components at each origin."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prequent.arrays import Floats, Ints, Mask
from prequent.contracts.context import Context
from prequent.discovery.identity import identity
from prequent.errors import PluginError
from prequent.filling import Filled
from prequent.windows.design import Design

BLOCK = 256
"""Origins to a cache entry. Entries line up from the start of a series, so folds share them."""
_NUMBERS_AT_ONCE = 2**18
_SUM_TOLERANCE = 1e-5


@dataclass(frozen=True)
class _Block:
    components: Floats
    done: Mask

    @property
    def nbytes(self) -> int:
        return self.components.nbytes


class Components:
    """Decomposes the window that ends at each origin, and never the same window twice."""

    def __init__(self, design: Design, filled: Filled, context: Context) -> None:
        assert design.decomposer is not None
        self._part = design.decomposer
        self.design, self.filled, self.context = design, filled, context
        with self._part.blamed():
            self.names = tuple(self._part.plugin.components)
        self._shape = (design.keep, len(self.names))
        self.key = (identity(self._part), design.span, design.keep)

    @staticmethod
    def depth(design: Design) -> int:
        """Steps of history that the inputs at one origin take."""
        return design.span

    def at(self, origins: Ints) -> Floats:
        """`(n, keep, k)`."""
        cache = self.context.cache
        if len(self.filled.first) * self._shape[0] * self._shape[1] * 8 > cache.capacity:
            return self._decomposed(origins)
        with self.context.workers.holding(cache.lock(self.key)):
            return self._cached(origins)

    def after(self, origins: Ints, fed: Sequence[Floats]) -> Floats:
        """`(n, window, k)`, once the `(n,)` values in `fed` have followed the origins."""
        window, span = self.design.window, self.design.span
        if not fed:
            return self.at(origins)[:, -window:]
        windows = np.column_stack([self.filled.target.trailing(origins, span), *fed])
        return self.of(np.ascontiguousarray(windows[:, -span:]), window)

    def of(self, windows: Floats, keep: int) -> Floats:
        """Call the decomposer and check its answer."""
        windows.flags.writeable = False
        with self._part.blamed():
            answer = self._part.plugin.decompose(windows, keep)
        components = self._part.checked(answer, (len(windows), keep, len(self.names)))
        missed = np.abs(components @ np.ones(len(self.names)) - windows[:, -keep:])
        # The tolerance admits single precision, and follows the window where its end is near 0.
        if missed.max() > _SUM_TOLERANCE * np.abs(windows[:, -1]).min() and np.any(
            missed.max(axis=1) > _SUM_TOLERANCE * np.abs(windows).max(axis=1)
        ):
            raise PluginError(f"{self._part} returned components that do not sum to its input.")
        return components

    def _decomposed(self, origins: Ints) -> Floats:
        span = self.design.span
        components = np.empty((len(origins), *self._shape))
        size = max(1, _NUMBERS_AT_ONCE // span)

        def decompose(first: int) -> None:
            windows = self.filled.target.trailing(origins[first : first + size], span)
            components[first : first + size] = self.of(windows, self.design.keep)

        self.context.map(decompose, range(0, len(origins), size))
        return components

    def _cached(self, origins: Ints) -> Floats:
        places = (origins - self.filled.first[origins]) % BLOCK
        heads = origins - places
        groups = np.split(np.arange(len(origins)), np.flatnonzero(np.diff(heads)) + 1)
        blocks = [self._block(int(heads[group[0]])) for group in groups]
        lacking = [g[~block.done[places[g]]] for g, block in zip(groups, blocks, strict=True)]
        fresh = self._decomposed(origins[np.concatenate(lacking)])
        components = np.empty((len(origins), *self._shape))
        for group, block, new in zip(groups, blocks, lacking, strict=True):
            block.components[places[new]], fresh = fresh[: len(new)], fresh[len(new) :]
            block.done[places[new]] = True
            components[group] = block.components[places[group]]
        return components

    def _block(self, head: int) -> _Block:
        """The entry for the origins from `head` on, under a key of all that their windows hold."""
        target, panel = self.filled.target, self.filled.panel
        stop = min(head + BLOCK, int(panel.ends[panel.series_of(np.array([head]))[0]]))
        start = max(head - self.design.span + 1, int(target.first[head]))
        last = target.last[head:stop]
        key = (self.key, digest(target.filled[start:stop], last - head, target.filled[last]))
        size = stop - head
        return self.context.cache.keep(
            key, lambda: _Block(np.empty((size, *self._shape)), np.zeros(size, dtype=bool))
        )


def digest(*arrays: Floats | Ints) -> bytes:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).digest()
