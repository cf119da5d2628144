"""Training rows, in the precision that training needs."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from prequent import Mask

Singles: TypeAlias = NDArray[np.float32]
Bins: TypeAlias = NDArray[np.uint8]


class Sample(NamedTuple):
    inputs: Singles
    """`(n, inputs)`."""
    targets: Singles
    """`(n,)`: each reading's distance from the first guess, in usual errors."""
    sunk: Singles
    """The same, but with readings at the floor put below it: quantiles there then clip to it."""
    weights: Singles
    folds: Singles
    """`(n,)`: which network holds each row out."""
    varied: Mask
    """`(inputs,)`: those that are not always 0."""
    readings: int
    """How many there were to draw from."""

    def aimed(self, mean: bool) -> Singles:
        return self.targets if mean else self.sunk

    def held(self, fold: int) -> Mask:
        """The rows of a fold, unless that would leave none to learn from."""
        return np.asarray((self.folds == fold) & (self.folds != fold).any())
