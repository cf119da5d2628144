from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from prequent import Task


@pytest.fixture(scope="session")
def fit():
    """Fits a model to arrays, with no run around it. Returns its state and its loss curve."""

    def fit(model, windows, targets, seed=0, predict="value", checkpoint=lambda: None, cores=1):
        curve = []
        examples = SimpleNamespace(outputs=targets.shape[1], gather=lambda: (windows, targets))
        context = SimpleNamespace(
            task=Task(horizon=targets.shape[1], length=len(targets), predict=predict),
            seed=seed,
            epoch=lambda epoch, loss, held_out=None: curve.append((epoch, loss, held_out)),
            checkpoint=checkpoint,
            cores=lambda most: nullcontext(min(most, cores)),
        )
        return model.fit(examples, context), curve

    return fit
