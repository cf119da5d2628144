"""What a history model sees at each origin."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from prequent.arrays import Floats, Ints, Mask
from prequent.contracts.model import History
from prequent.contracts.plugin import Task
from prequent.fitting.session import Session
from prequent.windows.source import Source


@dataclass(frozen=True)
class LazyHistories:
    """Implements `Histories`."""

    source: Source
    origins: Ints
    task: Task
    session: Session
    component: Floats | None = None
    """`(n, span)`: one component at each origin, which then stands in for the target."""

    @property
    def series(self) -> Sequence[str]:
        panel = self.source.panel
        return [panel.names[each] for each in panel.series_of(self.origins).tolist()]

    @property
    def lengths(self) -> Ints:
        lengths = self.source.panel.offsets(self.origins) + 1
        return lengths if self.component is None else np.minimum(lengths, self.component.shape[1])

    def __len__(self) -> int:
        return len(self.origins)

    def __iter__(self) -> Iterator[History]:
        source, panel = self.source, self.source.panel
        lengths = self.lengths.tolist()
        for series, rows in panel.runs(self.origins):
            seen = 0
            for row in range(rows.start, rows.stop):
                self.session.workers.checkpoint()
                origin, length = int(self.origins[row]), lengths[row]
                first = origin + 1 - length
                if self.component is None:
                    values = source.target.history(origin)
                    readings = panel.values[first : origin + 1, 0]
                else:
                    values = readings = self.component[row, -length:]
                yield History(
                    series=panel.names[series],
                    values=values,
                    readings=readings,
                    past=source.past_history(origin)[-length:],
                    known=source.known_or_zero[first : origin + 1 + panel.horizon],
                    static=panel.static[series],
                    fresh=length - seen,
                )
                seen = length if self.component is None else 0

    def tail(self, steps: int) -> Floats:
        if self.component is None:
            return self.source.target.trailing(self.origins, steps)
        return self.component[:, np.maximum(np.arange(-steps, 0) + self.component.shape[1], 0)]

    def select(self, chosen: Mask | slice) -> LazyHistories:
        component = None if self.component is None else self.component[chosen]
        return replace(self, origins=self.origins[chosen], component=component)

    def batches(self, size: int) -> Iterator[LazyHistories]:
        return (self.select(slice(first, first + size)) for first in range(0, len(self), size))

    def note(self, text: str) -> None:
        self.session.note(text)
