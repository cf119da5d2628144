"""LOESS on evenly spaced points, as a banded linear map that is never held whole."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from prequent import Floats

_BLOCK_ROWS = 64
_BLOCK_SIZE = 2**16


@dataclass(frozen=True)
class Loess:
    """Smooths each column of `(length, m)`, and extrapolates `margin` steps past both ends."""

    length: int
    width: int
    degree: int
    margin: Literal[0, 1] = 0

    def apply(self, values: Floats) -> Floats:
        smooth = np.empty((self.length + 2 * self.margin, values.shape[1]))
        for rows, columns, block in self._blocks():
            np.matmul(block, values[columns], out=smooth[rows])
        return smooth

    def transpose(self, values: Floats) -> Floats:
        total = np.zeros((self.length, values.shape[1]))
        for rows, columns, block in self._blocks():
            total[columns] += block.T @ values[rows]
        return total

    def _blocks(self) -> Iterator[tuple[slice, slice, Floats]]:
        half, end = self.width // 2, self.length + self.margin
        height = max(1, min(_BLOCK_ROWS, _BLOCK_SIZE // self.width))
        for start in range(-self.margin, end, height):
            stop = min(start + height, end)
            first = max(0, min(start - half, self.length - self.width))
            # Away from the ends all blocks are alike, so they share one entry of the cache.
            shift = first if stop + half <= self.length else 0
            block = _weights(self, start - shift, stop - shift)
            rows = slice(start + self.margin, stop + self.margin)
            yield rows, slice(first, first + block.shape[1]), block


@lru_cache(maxsize=128)
def _weights(loess: Loess, start: int, stop: int) -> Floats:
    """The weights of the fits at `start` to `stop`, over all the points that they use."""
    width = min(loess.width, loess.length)
    at = np.arange(start, stop)[:, None]
    first = np.clip(at - width // 2, 0, loess.length - width)
    radius = np.maximum(at - first, first + width - 1 - at) + (loess.width - width) // 2
    offset = np.arange(first[0, 0], first[-1, 0] + width) - at

    # The thresholds are those of the published algorithm.
    distance = np.abs(offset)
    ratio = distance / radius
    root = np.where(distance <= 0.001 * radius, 1.0, 1 - ratio * ratio * ratio)
    weights: Floats = np.where(distance <= 0.999 * radius, root * root * root, 0.0)
    weights /= weights.sum(axis=1, keepdims=True)
    if loess.degree:
        centre = (weights * offset).sum(axis=1, keepdims=True)
        variance = (weights * (offset - centre) ** 2).sum(axis=1, keepdims=True)
        variance[np.sqrt(variance) <= 0.001 * (loess.length - 1)] = np.inf
        weights *= 1 - centre / variance * (offset - centre)
    return weights
