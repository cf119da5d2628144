"""The target's components at each origin."""

import hashlib
from dataclasses import dataclass
from functools import partial

import numpy as np

from prequent.arrays import Floats, Ints, Mask
from prequent.errors import PluginError
from prequent.fitting.plan import Plan
from prequent.fitting.session import Session
from prequent.lazy import lazy
from prequent.windows.source import Source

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

    def __init__(self, plan: Plan, source: Source, session: Session) -> None:
        assert plan.decomposer is not None
        self._part = plan.decomposer
        self._plan, self._source, self._session = plan, source, session
        self.names = tuple(self._part.plugin.components)
        self._shape = (plan.keep, len(self.names))
        self._key = (self._part.name, repr(self._part.plugin), plan.span, plan.keep)
        self.whole_series = "decomposition" in plan.spec.lookahead

    def at(self, origins: Ints) -> Floats:
        """`(n, keep, k)`."""
        if self.whole_series:
            rows = origins[:, None] + np.arange(1 - self._plan.keep, 1)
            whole: Floats = self._whole[np.maximum(rows, self._source.first[origins, None])]
            return whole
        cache = self._session.cache
        if len(self._source.first) * self._shape[0] * self._shape[1] * 8 > cache.capacity:
            return self._decomposed(origins)
        with self._session.workers.holding(cache.lock(self._key)):
            return self._cached(origins)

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
        span = self._plan.span
        components = np.empty((len(origins), *self._shape))
        size = max(1, _NUMBERS_AT_ONCE // span)

        def decompose(first: int) -> None:
            windows = self._source.target.trailing(origins[first : first + size], span)
            components[first : first + size] = self.of(windows, self._plan.keep)

        self._session.workers.map(decompose, range(0, len(origins), size))
        return components

    def _cached(self, origins: Ints) -> Floats:
        places = (origins - self._source.first[origins]) % BLOCK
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
        target, panel = self._source.target, self._source.panel
        stop = min(head + BLOCK, int(panel.ends[panel.series_of(np.array([head]))[0]]))
        start = max(head - self._plan.span + 1, int(target.first[head]))
        last = target.last[head:stop]
        key = (self._key, _digest(target.filled[start:stop], last - head, target.filled[last]))
        size = stop - head
        return self._session.cache.keep(
            key, lambda: _Block(np.empty((size, *self._shape)), np.zeros(size, dtype=bool))
        )

    @lazy
    def _whole(self) -> Floats:
        """`(rows, k)`: each series decomposed once, future and all."""
        panel, cache = self._source.panel, self._session.cache
        whole = np.empty((len(panel.values), len(self.names)))
        with self._session.workers.holding(cache.lock(self._key)):
            for start, end in zip(panel.starts, panel.ends, strict=True):
                series = np.array(self._source.target.history(end - 1))[None]
                decompose = partial(self.of, series, series.size)
                whole[start:end] = cache.keep((self._key[:2], _digest(series)), decompose)[0]
        return whole


def _digest(*arrays: Floats | Ints) -> bytes:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).digest()
