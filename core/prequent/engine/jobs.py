"""The unit of work: one forecaster, on one fold, for one stretch of the series."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from prequent.arrays import Ints
from prequent.contracts.context import Context, ignore
from prequent.contracts.forecast import Forecast
from prequent.contracts.histories import Histories
from prequent.discovery.part import identity
from prequent.engine.folds import Fold
from prequent.events import Event
from prequent.panel import Panel
from prequent.stages.build import composite
from prequent.stages.series import Members, OrNaive, PerSeries, Pooled
from prequent.stages.stage import leaf_of
from prequent.work.cluster import Shared
from prequent.work.workers import Workers

_JOBS = 32
_MOST_SERIES = 512
"""A fold of fits for each series makes `_JOBS` jobs, or more if they would be larger than this."""


@dataclass(frozen=True, eq=False)
class Done:
    members: Members
    forecast: Forecast | None
    """None for a job with no origins."""


@dataclass(frozen=True, eq=False)
class Job:
    """Fits and then forecasts. It needs nothing but the panel, so it can run anywhere."""

    model: OrNaive
    series: slice
    lengths: Ints
    """Training steps for each of those series."""
    origins: Ints

    def key(self, panel: Panel, context: Context) -> str:
        """The same for two jobs only if they give the same."""
        settings = (self.model.inner, self.model.naive.state, context.task, context.seeded)
        about = (*settings, context.metric, panel.digest, panel.independent, self.series.start)
        return hashlib.sha256(
            repr(identity((about, self.lengths, self.origins))).encode()
        ).hexdigest()

    def run(self, panel: Panel, context: Context) -> Done:
        # What only arranges other forecasters stays here, and their jobs go to the cluster.
        local = context.cluster is None or composite(leaf_of(self.model).model.plugin)
        return context.once(
            self.key(panel, context), partial(self._here if local else self._away, panel)
        )

    def _here(self, panel: Panel, context: Context) -> Done:
        own = panel.between(self.series.start, self.series.stop)
        members = self.model.fit(Histories.first(own, self.lengths, context), context)
        tested = Histories.at(own, self.origins - panel.starts[self.series.start], context)
        return Done(members, self.model.predict(members, tested) if len(tested) else None)

    def _away(self, panel: Panel, context: Context) -> Done:
        assert context.cluster is not None
        task = partial(self._there, replace(context, cluster=None, emit=ignore, training=None))
        done, events = context.cluster.run(task, panel, context.cache, context.workers)
        for event in events:
            context.emit(event)
        return done

    def _there(self, context: Context, shared: Shared) -> tuple[Done, list[Event]]:
        events: list[Event] = []
        context = replace(context, workers=Workers(1), cache=shared.cache, emit=events.append)
        return self._here(shared.panel, context), events


def jobs(model: OrNaive, panel: Panel, fold: Fold) -> Iterator[Job]:
    count = size = len(panel.names)
    lengths = fold.pooled if type(model.inner) is Pooled else fold.own
    if isinstance(model.inner, PerSeries):
        size = min(math.ceil(count / _JOBS), _MOST_SERIES)
    edges = np.searchsorted(fold.origins, np.append(panel.starts[::size], len(panel.values)))
    for place, first in enumerate(range(0, count, size)):
        series, origins = slice(first, first + size), fold.origins[edges[place] : edges[place + 1]]
        if len(origins) or lengths[series].any():
            yield Job(model, series, lengths[series], origins)
