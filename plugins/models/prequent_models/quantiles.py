"""What the window models that can learn quantiles share."""

from collections.abc import Sequence

import numpy as np

from prequent import Floats, Task, WindowModel


class QuantileLearner(WindowModel):
    """A window model that learns quantiles too, when they will be used."""

    quantiles: bool = False
    """Learn quantiles for `conformal` to recalibrate. Under `interval: model` it always does."""

    def probabilities(self, task: Task) -> tuple[float, ...]:
        """Of the quantiles to learn."""
        return task.probabilities if self.quantiles or task.own_quantiles else ()


def pinball(misses: Floats, probabilities: Sequence[float]) -> float:
    """The mean loss of `(..., quantiles)` misses, each a target less its quantile."""
    shares = np.array(probabilities)
    return float(np.maximum(shares * misses, (shares - 1) * misses).mean())
