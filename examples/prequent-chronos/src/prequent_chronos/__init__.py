"""Amazon's pretrained Chronos models as the Prequent model `chronos`."""

from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field

from prequent import Context, Floats, Histories, History, HistoryModel, InputError, State, hookimpl
from prequent_chronos import checkpoints


class Chronos(HistoryModel):
    """A pretrained Chronos model's median forecast. Nothing is trained.

    Chronos-2 also reads the `past` and `known` columns. Chronos-Bolt reads the target alone.
    """

    checkpoint: Annotated[str, AfterValidator(checkpoints.require_trusted)] = "amazon/chronos-2"
    """`amazon/chronos-2`, or `amazon/chronos-bolt-` with `tiny`, `mini`, `small` or `base`."""
    context: int = Field(default=2048, ge=1, le=8192)
    """The most steps of history that it reads."""
    batch: int = Field(default=32, ge=1, le=4096)
    """Origins forecast at once."""

    def fit(self, histories: Histories, context: Context) -> State:
        checkpoint = checkpoints.load(self.checkpoint)
        if (context.task.past or context.task.known) and not checkpoint.covariates:
            context.note(f"{self.checkpoint} reads the target alone, not `past` or `known`.")
        return {"digest": checkpoint.digest}

    def restore(self, saved: State) -> State:
        if saved["digest"] != checkpoints.load(self.checkpoint).digest:
            raise InputError(f"The weights of {self.checkpoint!r} have changed. Fit it again.")
        return saved

    def predict(self, state: State, histories: Histories) -> Floats:
        checkpoint, changes = checkpoints.load(self.checkpoint), []
        for batch in histories.batches(self.batch):
            inputs = [self._input(history, checkpoint.covariates) for history in batch]
            medians, _ = checkpoint.pipeline.predict_quantiles(
                inputs, prediction_length=histories.task.horizon, quantile_levels=[0.5]
            )
            changes += [median.numpy().ravel() for median in medians]
        return histories.tail(1) + np.array(changes, dtype=np.float64)

    def _input(self, history: History, covariates: bool) -> Any:
        import torch

        end = len(history.values)
        recent = slice(max(end - self.context, 0), end)
        # Chronos takes gaps as they are, but needs one reading.
        readings = history.readings[recent]
        target = history.values[recent] if np.isnan(readings).all() else readings
        # It ignores a shift, and single precision would lose small changes on a large level.
        target = torch.tensor(target - history.values[-1], dtype=torch.float32)
        if not covariates:
            return target
        past, known = _named("past", history.past[recent]), _named("known", history.known[recent])
        return {
            "target": target,
            "past_covariates": past | known,
            "future_covariates": _named("known", history.known[end:]),
        }


def _named(role: str, columns: Floats) -> dict[str, Any]:
    return {f"{role}_{place}": each.astype(np.float32) for place, each in enumerate(columns.T)}


@hookimpl
def prequent_models() -> dict[str, type[Chronos]]:
    return {"chronos": Chronos}
