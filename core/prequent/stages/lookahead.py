"""The parts that see the future, to reproduce a study. No other file lets one do so."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from prequent.arrays import Floats, Ints
from prequent.contracts.histories import Histories
from prequent.lazy import lazy
from prequent.panel import Panel
from prequent.stages.transformed import Transformed
from prequent.windows.components import Components, digest
from prequent.windows.design import Design
from prequent.windows.inputs import Inputs


class TransformedOnAll(Transformed):
    """`transforms`: they are fitted on the whole series."""

    def training(self, histories: Histories) -> Panel:
        return histories.panel


class PeekingInputs(Inputs):
    """`inputs`: the `past` columns are read through the target's own time."""

    def shift(self, steps: Sequence[int]) -> int:
        return max(steps)


class WholeSeries(Components):
    """`decomposition`: each series is decomposed once, future and all."""

    @staticmethod
    def depth(design: Design) -> int:
        return design.window

    def at(self, origins: Ints) -> Floats:
        panel, rows = self.filled.panel, origins[:, None] + np.arange(1 - self.design.keep, 1)
        # A recursive forecast may step past the last reading, where there are no components.
        last = panel.ends[panel.series_of(origins), None] - 1
        whole: Floats = self._whole[rows.clip(self.filled.first[origins, None], last)]
        return whole

    def after(self, origins: Ints, fed: Sequence[Floats]) -> Floats:
        return self.at(origins + len(fed))[:, -self.design.window :]

    @lazy
    def _whole(self) -> Floats:
        """`(rows, k)`."""
        panel, cache = self.filled.panel, self.context.cache
        whole = np.empty((len(panel.values), len(self.names)))
        with self.context.workers.holding(cache.lock(self.key)):
            for start, end in zip(panel.starts, panel.ends, strict=True):
                series = np.array(self.filled.target.history(end - 1))[None]
                decompose = partial(self.of, series, series.size)
                whole[start:end] = cache.keep((self.key[0], digest(series)), decompose)[0]
        return whole
