"""A network's weights as one flat vector.

The optimiser then compiles to a few operations instead of a few for each array.
"""

import math
from functools import lru_cache
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen as nn
from numpy.typing import NDArray

Shape: TypeAlias = tuple[int, ...]
Layout: TypeAlias = tuple[tuple[tuple[str, ...], Shape], ...]
"""The path and the shape of each array, in the vector's order."""
Weights: TypeAlias = dict[str, Any]
"""Flax's nested dict of arrays."""


@lru_cache(maxsize=256)
def lay_out(module: nn.Module, inputs: tuple[Shape, ...]) -> Layout:
    """The layout of a module's weights, given the shape of one row of each input."""
    rows = [np.zeros((1, *shape), np.float32) for shape in inputs]
    variables = jax.eval_shape(lambda *rows: module.init(jax.random.key(0), *rows), *rows)
    leaves = jax.tree.leaves_with_path(variables["params"])
    return tuple((tuple(entry.key for entry in path), each.shape) for path, each in leaves)


def draw(layout: Layout, random: np.random.Generator) -> NDArray[np.float32]:
    """Starting weights. NumPy draws them, as JAX would compile its generator for every shape."""
    parts = []
    for path, shape in layout:
        size = math.prod(shape)
        if path[-1] == "scale":
            parts.append(np.ones(size))
        elif path[-1] == "bias" or path[0] == "output":
            # With its output layer at zero, an untrained network forecasts the anchor.
            parts.append(np.zeros(size))
        else:
            parts.append(random.uniform(-1, 1, size) / math.sqrt(max(shape[0], 1)))
    return np.concatenate(parts, dtype=np.float32)


def unpack(layout: Layout, vector: jax.Array | NDArray[np.float32]) -> Weights:
    """Cut the vector into its named arrays."""
    ends = np.cumsum([math.prod(shape) for _, shape in layout])[:-1]
    # The gradient of a split is one concatenation; that of each slice is as long as the vector.
    split: Any = np.split if isinstance(vector, np.ndarray) else jnp.split
    weights: Weights = {}
    for ((*layers, name), shape), part in zip(layout, split(vector, ends), strict=True):
        branch = weights
        for layer in layers:
            branch = branch.setdefault(layer, {})
        branch[name] = part.reshape(shape)
    return weights
