"""The forecast that any method has to beat."""

from typing import ClassVar

import numpy as np

from prequent import Context, Floats, Histories, HistoryModel, Model, hookimpl


class Naive(HistoryModel):
    """The last value. At horizon 0, the training mean; for direction, the training majority."""

    classifies: ClassVar[bool] = True
    nowcasts: ClassVar[bool] = True

    def fit(self, histories: Histories, context: Context) -> Floats | None:
        task = context.task
        if task.horizon == 0:
            readings = np.concatenate([history.readings for history in histories])
            return np.array([np.nanmean(readings)])
        if task.predict == "value":
            return None
        lead = np.zeros(task.horizon)
        for history in histories:
            real = ~np.isnan(history.readings)
            last = history.readings[np.maximum.accumulate(real * np.arange(len(real)))]
            for step in task.steps:
                later, before = history.readings[step:], last[:-step]
                lead[step - 1] += (later > before).sum() - (later <= before).sum()
        return (lead > 0).astype(np.float64)

    def predict(self, state: Floats | None, histories: Histories) -> Floats:
        shape = (len(histories), len(histories.task.steps))
        return np.broadcast_to(histories.tail(1) if state is None else state, shape)


@hookimpl
def prequent_models() -> dict[str, type[Model]]:
    return {"naive": Naive}
