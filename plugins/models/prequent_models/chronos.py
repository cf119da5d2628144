"""Amazon's pretrained Chronos models."""

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import AfterValidator, Field

from prequent import (
    Context,
    Floats,
    Forecast,
    Histories,
    HistoryModel,
    InputError,
    Ints,
    Plugins,
    State,
    Task,
    hookimpl,
    read_off,
)
from prequent_models import checkpoints

_GROUP = 100
"""The most series that inform each other. It was trained on no larger groups."""
_STEPS_AT_ONCE = 2**14


class Chronos(HistoryModel):
    """A pretrained Chronos model's median and quantiles. Nothing is trained.

    Chronos-2 also reads the `past` and `known` columns. Chronos-Bolt reads the target alone.
    It needs the `chronos` extra, and downloads its weights when a run first uses it.
    """

    shortest: ClassVar[int] = 1

    checkpoint: Annotated[str, AfterValidator(checkpoints.require_trusted)] = "amazon/chronos-2"
    """`amazon/chronos-2`, or `amazon/chronos-bolt-` with `tiny`, `mini`, `small` or `base`."""
    context: int = Field(default=2048, ge=1, le=8192)
    """The most steps of history that it reads."""
    group: bool = False
    """Let series with one origin time inform each other, 100 at a time. Chronos-2 only."""

    def calibrated(self, registry: Plugins) -> bool:
        return True

    def prepare(self, task: Task) -> Self:
        checkpoints.require_library()
        return self

    def fit(self, histories: Histories, context: Context) -> State:
        checkpoint = checkpoints.load(self.checkpoint)
        if self.group and not checkpoint.covariates:
            raise InputError(f"{self.checkpoint} reads one series at a time.", ("group",))
        if (context.task.past or context.task.known) and not checkpoint.covariates:
            context.note(f"{self.checkpoint} reads the target alone, not `past` or `known`.")
        context.note(
            f"{self.checkpoint} is used, and a pretrained model may have seen public data. If it "
            "saw this data, its scores are too good."
        )
        return {"digest": checkpoint.digest}

    def restore(self, saved: State) -> State:
        if saved["digest"] != checkpoints.load(self.checkpoint).digest:
            raise InputError(f"The weights of {self.checkpoint!r} have changed. Fit it again.")
        return saved

    def predict(self, state: State, histories: Histories) -> Forecast:
        checkpoint, task = checkpoints.load(self.checkpoint), histories.task
        last, given = histories.tail(1)[:, 0], checkpoint.probabilities
        found = np.empty((len(histories), task.horizon, len(given)))
        for rows in self._batches(histories):
            histories.context.checkpoint()
            origins = zip(histories.origins[rows].tolist(), last[rows], strict=True)
            inputs = [self._input(histories, *each) for each in origins]
            changes = checkpoint.quantiles(inputs, task.horizon, self.group)
            found[rows] = last[rows, None, None] + np.sort(changes)
        return Forecast(
            read_off(found, given, [0.5])[:, :, 0],
            quantiles=read_off(found, given, task.probabilities) if task.probabilities else None,
        )

    def _batches(self, histories: Histories) -> Iterator[Ints]:
        if self.group:
            # Only at one origin time can no series show another its future.
            for rows in histories.by_time():
                yield from np.array_split(rows, -(-len(rows) // _GROUP))
            return
        # A batch is padded to its longest, so like goes with like.
        sizes = np.minimum(histories.lengths, self.context) + histories.task.horizon
        order = np.argsort(sizes, stable=True)
        columns = len(histories.panel.columns) + len(histories.panel.known_columns)
        batches = np.cumsum(sizes[order]) * columns // _STEPS_AT_ONCE
        yield from np.split(order, np.flatnonzero(np.diff(batches)) + 1)

    def _input(self, histories: Histories, origin: int, last: float) -> dict[str, Any]:
        panel, stop = histories.panel, origin + 1
        recent = slice(max(stop - self.context, int(histories.filled.first[origin])), stop)
        # It ignores a shift, and single precision would lose small changes on a large level.
        target = panel.values[recent, 0] - last
        if np.isnan(target).all():  # It takes gaps as they are, but needs one reading.
            target[-1] = 0
        return {
            "target": target.astype(np.float32),
            "past_covariates": _named("past", panel.values[recent, 1:])
            | _named("known", panel.known[recent]),
            "future_covariates": _named("known", panel.known[stop : stop + panel.horizon]),
        }


def _named(role: str, columns: Floats) -> dict[str, Any]:
    return {f"{role}_{place}": each.astype(np.float32) for place, each in enumerate(columns.T)}


@hookimpl
def prequent_models() -> dict[str, type[Chronos]]:
    return {"chronos": Chronos}
