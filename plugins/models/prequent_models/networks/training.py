"""The course of a fit: a steady learning rate that may stop early, then a cool-down on all rows."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prequent import Context, Ints, PluginError
from prequent_models.holdout import held_out
from prequent_models.networks.descent import Columns, Descent, Point
from prequent_models.networks.weights import Weights, draw, lay_out, unpack

_COOLING = 0.3
"""The share of the epochs in which the learning rate falls to zero."""


@dataclass(frozen=True)
class Schedule:
    """How long and how fast to train."""

    epochs: int
    batch: int
    rate: float
    patience: int | None


class Trained(NamedTuple):
    weights: Weights
    held: Ints
    """The rows that were held out until the cool-down."""
    unaware: Weights
    """The best weights before it."""


def train(descent: Descent, schedule: Schedule, columns: Columns, context: Context) -> Trained:
    """Fit the weights. The cool-down starts from the best held-out epoch and takes every row."""
    random = np.random.default_rng(context.seed)
    layout = lay_out(descent.module, tuple(column.shape[1:] for column in columns[:-1]))
    rows = np.arange(len(columns[-1]))
    held = rows[:0] if schedule.patience is None else rows[held_out(len(rows), 10, 7)]
    # Zero weights forecast zero, so the targets' own size is about the loss at the start.
    ceiling = 100 * max(float(np.mean(np.square(columns[-1], dtype=np.float64))), 1)

    def sweep(point: Point, rows: Ints, first: float, last: float) -> tuple[Point, float]:
        """One pass, with the rate going from the share `first` of its full value to `last`."""
        shares = np.linspace(first, last, math.ceil(len(rows) / schedule.batch), endpoint=False)
        point, loss = descent.sweep(
            layout, point, columns, rows, schedule.batch, schedule.rate * shares, context
        )
        if not loss < ceiling:
            raise PluginError(
                f"The network diverged: its loss reached {loss:.3g}. Set `learning_rate` below "
                f"{schedule.rate:g}, and leave `scale` on."
            )
        context.checkpoint()
        return point, loss

    point = best = descent.start(draw(layout, random))
    epoch, best_epoch, best_loss = 0, 0, math.inf
    cooling = math.ceil(_COOLING * schedule.epochs)
    kept = np.delete(rows, held)
    for epoch in range(1, schedule.epochs - cooling + 1):
        point, loss = sweep(point, random.permutation(kept), 1, 1)
        # A pass at rate zero scores the held-out rows with no further compilation.
        held_loss = sweep(point, held, 0, 0)[1] if len(held) else None
        context.epoch(epoch, loss, held_loss)
        if held_loss is None or held_loss < best_loss:
            best, best_epoch, best_loss = point, epoch, held_loss or 0.0
        elif epoch - best_epoch == schedule.patience:
            cooling = min(cooling, math.ceil(best_epoch * _COOLING / (1 - _COOLING)))
            break

    point = best
    for left in range(cooling, 0, -1):
        point, loss = sweep(point, random.permutation(rows), left / cooling, (left - 1) / cooling)
        epoch += 1
        context.epoch(epoch, loss)
    final, unaware = (unpack(layout, np.array(each.vector)) for each in (point, best))
    return Trained(final, held, unaware)
