"""Gradient descent over batches: the part of training that is compiled."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import linen as nn
from jax.scipy.special import xlogy
from numpy.typing import NDArray

from prequent import Context, Floats, Ints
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


class Slope(NamedTuple):
    loss: jax.Array
    gradient: jax.Array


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
    halved: bool = False
    """Whether the halves of a batch get their gradients apart, so that two cores can share it."""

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
        self,
        layout: Layout,
        point: Point,
        columns: Columns,
        rows: Ints,
        batch: int,
        rates: Floats,
        context: Context,
    ) -> tuple[Point, float]:
        """Update once for each `batch` of `rows`, at its rate. Also returns the mean loss."""
        descend = _unoptimised if self.brief else _optimised
        total = 0.0
        size = _BATCHES * batch
        for start in range(0, len(rows), size):
            chosen = rows[start : start + size]
            index = np.resize(chosen, (_BATCHES, batch))
            real = (np.arange(size) < len(chosen)).reshape(index.shape)
            arguments = (
                self,
                layout,
                point,
                [column[index] for column in columns],
                real.astype(np.float32),
                np.resize(rates[start // batch :][:_BATCHES], _BATCHES).astype(np.float32),
                np.int32(real[:, 0].sum()),
            )
            point, loss = _in_halves(context, *arguments) if self.halved else descend(*arguments)
            total += float(loss)
        return point, total / len(rows)


def _slope(
    descent: Descent, layout: Layout, vector: jax.Array, columns: Sequence[Any], real: Any
) -> Slope:
    """The mean loss over some rows, of which those count whose `real` is 1, and its gradient."""

    def objective(vector: jax.Array) -> jax.Array:
        *inputs, targets = columns
        outputs: Any = descent.module.apply({"params": unpack(layout, vector)}, *inputs)
        return jnp.mean(descent.losses(outputs, targets) * real[:, None])

    return Slope(*jax.value_and_grad(objective)(vector))


def _update(
    optimizer: str, point: Point, total: Any, rate: Any, *slopes: Slope
) -> tuple[Point, jax.Array]:
    """One step against the mean of some slopes, and `total` with their mean loss added."""
    loss, gradient = (sum(each) / len(slopes) for each in zip(*slopes, strict=True))
    direction, moments = _OPTIMIZERS[optimizer].update(gradient, point.moments)
    return Point(point.vector - rate * direction, moments), total + loss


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

    def update(batch: jax.Array, carry: tuple[Point, jax.Array]) -> tuple[Point, jax.Array]:
        rows = [column[batch] for column in columns]
        slope = _slope(descent, layout, carry[0].vector, rows, real[batch])
        return _update(descent.optimizer, *carry, rates[batch], slope)

    point, total = jax.lax.fori_loop(0, count, update, (point, jnp.float32(0)))
    return point, total * real.shape[1]


def _in_halves(
    context: Context,
    descent: Descent,
    layout: Layout,
    point: Point,
    columns: Columns,
    real: NDArray[np.float32],
    rates: NDArray[np.float32],
    count: np.int32,
) -> tuple[Point, float]:
    """As `_descend`, with half of each batch on a second core while one is free.

    Left to itself, XLA shares out each step of a recurrence, and the cores spend their time waking
    each other. It runs calls side by side only if they come from different threads. The halves
    are the same on one core, and so is the result.
    """

    def slope(vector: jax.Array, batch: int, half: int) -> Any:
        *rows, counted = (each[batch, half::2] for each in (*columns, real))
        return _half_slope(descent, layout, vector, rows, counted)

    total: Any = np.float32(0)
    with context.cores(2) as threads, ThreadPoolExecutor(1) as pool:
        for batch in range(count):
            half = partial(slope, point.vector, batch)
            other = pool.submit(half, 1).result if threads > 1 else partial(half, 1)
            point, total = _updated(descent.optimizer, point, total, rates[batch], half(0), other())
        return point, float(total) * real.shape[1]  # waits for the work, before the core goes back


_optimised = jax.jit(_descend, static_argnums=(0, 1))
_unoptimised = jax.jit(
    _descend, static_argnums=(0, 1), compiler_options={"xla_backend_optimization_level": 0}
)
_ON_ONE_CORE = {
    "xla_cpu_multi_thread_eigen": False,
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    "xla_cpu_prefer_vector_width": 512,
    "xla_backend_optimization_level": 2,
}
_half_slope = jax.jit(_slope, static_argnums=(0, 1), compiler_options=_ON_ONE_CORE)
_updated = jax.jit(_update, static_argnums=0, compiler_options=_ON_ONE_CORE)
