"""Several forecasters as one."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from prequent import Context, Floats, Histories, HistoryModel, InputError, State, Task, hookimpl
from prequent_models.weighting import Split, for_rows, weigh


class Ensemble(HistoryModel):
    """Combines the forecasts of its members. For direction they vote, and a tie is no rise."""

    composite: ClassVar[bool] = True
    classifies: ClassVar[bool] = True
    nowcasts: ClassVar[bool] = True

    members: tuple[str | dict[str, Any], ...] = Field(min_length=1, max_length=100)
    """Forecasters as in a run file, or the names of models."""
    combine: Literal["mean", "median", "weights"] = "mean"
    """`weights` is a mean weighted by a backtest on the end of the training span."""

    def prepare(self, task: Task) -> Self:
        if self.combine == "weights" and task.length <= len(task.steps):
            raise InputError(
                f"Weights need a training span longer than the horizon, not {task.length} steps. "
                "Use `mean` or `median`.",
                ("combine",),
            )
        return self

    def fit(self, histories: Histories, context: Context) -> State:
        forecasters = [{"model": each} if isinstance(each, str) else each for each in self.members]
        state: dict[str, Any] = {}
        if self.combine == "weights":
            split = Split.of(histories)
            outcomes = context.map(
                lambda each: context.backtest(each, test=split.test, stride=split.stride),
                forecasters,
            )
            state = {"weights": weigh(outcomes, split), "names": list(outcomes[0].names)}
            shares = ", ".join(f"{share:.0%}" for share in state["weights"][:-1].mean(axis=0))
            context.note(f"The members' weights are {shares}.")
        return {**state, "members": context.map(context.fit, forecasters)}

    def predict(self, state: State, histories: Histories) -> Floats:
        forecasts = np.array([member.predict(histories) for member in state["members"]])
        if self.combine == "weights":
            weights = for_rows(state["weights"], state["names"], histories)
            return np.asarray(
                forecasts[0] + (weights[:, :, None] * (forecasts - forecasts[0])).sum(0)
            )
        return np.asarray((np.mean if self.combine == "mean" else np.median)(forecasts, axis=0))


@hookimpl
def prequent_models() -> dict[str, type[Ensemble]]:
    return {"ensemble": Ensemble}
