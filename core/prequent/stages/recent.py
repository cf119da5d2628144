"""Training on a sliding span."""

from typing import Any

import numpy as np

from prequent.contracts.histories import Histories
from prequent.contracts.plugin import State, Task
from prequent.errors import InputError
from prequent.spec.schedule import duration
from prequent.stages.series import for_histories, for_lengths
from prequent.stages.stage import Wrapper


class Recent(Wrapper):
    """Fits on the latest steps of each series. A forecast still reads the whole history."""

    span: int | str

    def check(self, task: Task) -> None:
        super().check(task)
        if isinstance(self.span, int) and self.span < task.longest:
            self._check_span(for_lengths(task, np.array([self.span])))

    def _check_span(self, task: Task) -> None:
        try:
            super().check(task)
        except InputError as error:
            raise InputError([*error.pieces, " Or lengthen `train`."], ("train",)) from None

    def taught(self, learned: State, histories: Histories) -> Histories:
        panel, origins = histories.panel, histories.origins
        if isinstance(self.span, int):
            firsts = origins - np.minimum(histories.lengths, self.span) + 1
        elif panel.dated:
            times, span = panel.instants, duration(self.span)
            spans = zip(origins - histories.lengths + 1, origins, strict=True)
            firsts = np.array(
                [a + times[a:b].searchsorted(times[b] - span, "right") for a, b in spans]
            )
        else:
            raise InputError("A duration needs dates. Give a number of steps.", ("train",))
        if panel.horizon:
            # A series starts with a reading: the first in the span, or else the last before it.
            read = np.flatnonzero(~np.isnan(panel.values[:, 0]))
            firsts = read[np.minimum(read.searchsorted(firsts), read.searchsorted(origins + 1) - 1)]
        recent = panel.stretches(firsts, origins + 1 - firsts)
        latest = Histories.first(recent, recent.lengths, histories.context)
        task = for_histories(latest)
        if isinstance(self.span, str) and task.longest < histories.lengths.max():
            self._check_span(task)
        return latest.facing(task)

    def settled(self, state: State) -> dict[str, Any]:
        return {"train": self.span}
