"""Gradient descent over batches: the part of training that is compiled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import linen as nn
from jax.scipy.special import xlogy
from numpy.typing import NDArray

from prequent import Floats, Ints
from prequent_models.networks.weights import Layout, unpack

Columns: TypeAlias = Sequence[NDArray[np.float32]]
"""The training rows: each input, then the targets."""

# The compiled loop always takes this many batches and is told how many are real, so the number
# of training rows is no part of its shape.
_BATCHES = 16
_OPTIMIZERS = {
    "adam": optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam()),
    "sgd": optax.chain(optax.clip_by_global_norm(1.0), optax.trace(0.9)),
}
_LOSSES = {
    "mse": optax.squared_error,
    "mae": lambda outputs, targets: jnp.abs(outputs - targets),
    "cross-entropy": optax.sigmoid_binary_cross_entropy,
    "poisson": lambda means, targets: (
        2 * (xlogy(targets, targets) - targets * jnp.log(means) - targets + means)
    ),
}


def _tweedie(means: jax.Array, targets: jax.Array, power: float) -> jax.Array:
    """The deviance, for a power between 1 and 2."""
    one, two = 1 - power, 2 - power
    return jnp.asarray(
        2 * (targets**two / (one * two) - targets * means**one / one + means**two / two)
    )


class Point(NamedTuple):
    """Where the descent stands: the flat weights and the optimiser's state."""

    vector: Any
    moments: Any


@dataclass(frozen=True)
class Descent:
    """What is minimised, and how. Equal ones share their compiled code across fits and threads."""

    module: nn.Module
    optimizer: Literal["adam", "sgd"]
    loss: Literal["mse", "mae", "cross-entropy", "poisson", "tweedie"]
    brief: bool
    """Whether training is over sooner than the compiler could optimise it."""
    probabilities: tuple[float, ...] = ()
    """Of the quantiles whose distances from it follow each point among the module's outputs."""
    power: float = 1.5
    """Of Tweedie's loss."""

    def losses(self, outputs: jax.Array, targets: jax.Array) -> jax.Array:
        """`(n, targets)`: the point's loss, plus twice the mean pinball loss of any quantiles."""
        if not self.probabilities:
            return self._point_losses(outputs, targets)
        point, distances = jnp.split(outputs.reshape(*targets.shape, -1), [1], axis=2)
        # The quantiles follow the point, and do not pull on it.
        misses = targets[:, :, None] - jax.lax.stop_gradient(point) - distances
        shares = jnp.array(self.probabilities)
        pinball = jnp.maximum(shares * misses, (shares - 1) * misses).mean(axis=2)
        return self._point_losses(point[:, :, 0], targets) + 2 * pinball

    def _point_losses(self, points: jax.Array, targets: jax.Array) -> jax.Array:
        if self.loss == "tweedie":
            return _tweedie(points, targets, self.power)
        return jnp.asarray(_LOSSES[self.loss](points, targets))

    def start(self, vector: NDArray[np.float32]) -> Point:
        shapes = jax.eval_shape(_OPTIMIZERS[self.optimizer].init, vector)
        return Point(vector, jax.tree.map(lambda each: np.zeros(each.shape, each.dtype), shapes))

    def sweep(
        self, layout: Layout, point: Point, columns: Columns, rows: Ints, batch: int, rates: Floats
    ) -> tuple[Point, float]:
        """Update once for each `batch` of `rows`, at its rate. Also returns the mean loss."""
        descend = _unoptimised if self.brief else _optimised
        total = 0.0
        size = _BATCHES * batch
        for start in range(0, len(rows), size):
            chosen = rows[start : start + size]
            index = np.resize(chosen, (_BATCHES, batch))
            real = (np.arange(size) < len(chosen)).reshape(index.shape)
            point, loss = descend(
                self,
                layout,
                point,
                [column[index] for column in columns],
                real.astype(np.float32),
                np.resize(rates[start // batch :][:_BATCHES], _BATCHES).astype(np.float32),
                np.int32(real[:, 0].sum()),
            )
            total += float(loss)
        return point, total / len(rows)


def _descend(
    descent: Descent,
    layout: Layout,
    point: Point,
    columns: Sequence[jax.Array],
    real: jax.Array,
    rates: jax.Array,
    count: jax.Array,
) -> tuple[Point, jax.Array]:
    """Take `count` updates. Returns the loss summed over the rows where `real` is 1."""

    def objective(vector: jax.Array, batch: jax.Array) -> jax.Array:
        *inputs, targets = (column[batch] for column in columns)
        outputs: Any = descent.module.apply({"params": unpack(layout, vector)}, *inputs)
        return jnp.mean(descent.losses(outputs, targets) * real[batch][:, None])

    def update(batch: jax.Array, carry: tuple[Point, jax.Array]) -> tuple[Point, jax.Array]:
        (vector, moments), total = carry
        loss, gradient = jax.value_and_grad(objective)(vector, batch)
        direction, moments = _OPTIMIZERS[descent.optimizer].update(gradient, moments)
        return Point(vector - rates[batch] * direction, moments), total + loss

    point, total = jax.lax.fori_loop(0, count, update, (point, jnp.float32(0)))
    return point, total * real.shape[1]


_optimised = jax.jit(_descend, static_argnums=(0, 1))
_unoptimised = jax.jit(
    _descend, static_argnums=(0, 1), compiler_options={"xla_backend_optimization_level": 0}
)
