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
from flax.traverse_util import flatten_dict, unflatten_dict
from numpy.typing import NDArray

Shape: TypeAlias = tuple[int, ...]
Layout: TypeAlias = tuple[tuple[tuple[str, ...], Shape], ...]
"""The path and the shape of each array, in the vector's order."""
Weights: TypeAlias = dict[str, Any]
"""Flax's nested dict of arrays."""


@lru_cache(maxsize=256)
def lay_out(module: nn.Module, inputs: tuple[Shape, ...]) -> Layout:
    """The layout of a module's weights, given the shape of one row of each input."""
    rows = [jax.ShapeDtypeStruct((1, *shape), np.float32) for shape in inputs]
    variables = jax.eval_shape(lambda *rows: module.init(jax.random.key(0), *rows), *rows)
    return tuple((path, each.shape) for path, each in flatten_dict(variables["params"]).items())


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
    parts = np.split(vector, ends) if isinstance(vector, np.ndarray) else jnp.split(vector, ends)
    arrays = {path: part.reshape(shape) for (path, shape), part in zip(layout, parts, strict=True)}
    return dict(unflatten_dict(arrays))
