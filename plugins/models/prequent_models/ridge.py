"""Linear regression with a penalty, fitted a chunk at a time."""

import numpy as np
from pydantic import Field

from prequent import (
    Examples,
    Floats,
    InputError,
    Model,
    State,
    SummingModel,
    Windows,
    hookimpl,
)
from prequent_models.products import centred_products

MAX_INPUTS = 10_000
"""Its memory grows with their square, and its time with their cube."""
_ALPHAS = 10.0 ** np.arange(-3, 6.5, 0.5)


class Ridge(SummingModel):
    """Linear regression with a penalty on the weights. It trains on any number of rows."""

    alpha: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """The penalty. Left out: chosen on the training rows, by generalised cross-validation."""

    def sums(self, examples: Examples) -> State:
        return len(examples), examples.outputs, *centred_products(map(_checked, examples.chunks()))

    def merged(self, one: State, other: State) -> State:
        counts, outputs, means, own = zip(one, other, strict=True)
        mean = np.average(means, axis=0, weights=counts)
        apart = np.array(means) - mean
        return sum(counts), outputs[0], mean, sum(own) + (apart.T * counts) @ apart

    def solved(self, sums: State) -> State:
        count, outputs, mean, products = sums
        split = -outputs
        variances, axes = np.linalg.eigh(products[:split, :split])
        used = variances > 1e-12 * variances.max(initial=0)
        variances, axes = variances[used], axes[:, used]
        crossed = axes.T @ products[:split, split:]
        alpha = self.alpha
        if alpha is None:
            alpha = _best_alpha(variances, crossed, products[split:, split:].trace(), count)
        weights = axes @ (crossed / (variances + alpha)[:, None])
        return {"weights": weights, "intercept": mean[split:] - mean[:split] @ weights}

    def predict(self, state: State, windows: Windows) -> Floats:
        forecasts: Floats = windows.flat @ state["weights"] + state["intercept"]
        return forecasts


def _checked(chunk: tuple[Windows, Floats]) -> tuple[Windows, Floats]:
    windows = chunk[0]
    inputs = sum(each[0].size for each in (windows.sequence, windows.ahead, windows.static))
    if inputs > MAX_INPUTS:
        raise InputError(
            f"A row has {inputs:,} inputs, and ridge takes {MAX_INPUTS:,}. Shorten the window, or "
            "use fewer columns."
        )
    return chunk


def _best_alpha(variances: Floats, crossed: Floats, total: float, rows: int) -> float:
    """The penalty with the least squared error per residual degree of freedom, squared."""
    kept = variances / (variances + _ALPHAS[:, None])
    explained = (2 - kept) * kept @ ((crossed**2).sum(axis=1) / variances)
    # Counting each degree of freedom 1.4 times guards against the rule's known tendency to
    # under-smooth on few rows.
    freedom = np.maximum(rows - 1 - 1.4 * kept.sum(axis=1), 1e-6)
    return float(
        _ALPHAS[np.argmin((np.maximum(total - explained, 0) + 1e-12 * total) / freedom**2)]
    )


@hookimpl
def prequent_models() -> dict[str, type[Model]]:
    return {"ridge": Ridge}
