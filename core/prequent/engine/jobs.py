"""The unit of work: one forecaster, on one fold, for one stretch of the series."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, TypeAlias

import numpy as np

from prequent.arrays import Ints
from prequent.contracts.context import Context, ignore
from prequent.contracts.forecast import Forecast
from prequent.contracts.histories import Histories
from prequent.discovery.identity import fingerprint
from prequent.engine.folds import Fold
from prequent.errors import PluginError
from prequent.events import Event
from prequent.panel import Panel
from prequent.spec.run import BASELINES
from prequent.stages.build import composite
from prequent.stages.series import Members, OrNaive, PerSeries, Pooled
from prequent.stages.stage import leaf_of
from prequent.work.cluster import Shared
from prequent.work.workers import Workers

Wanted: TypeAlias = bool | frozenset[str]
"""Whose fits are wanted beside the forecasts: every series', none, or those that are named."""

_JOBS = 32
_MOST_SERIES = 512
"""A fold of fits for each series makes `_JOBS` jobs, or more if they would be larger than this."""
_QUICK = 0.002
"""Seconds. A baseline's job that takes less is redone about as quickly as it would be read."""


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
    fits: Wanted = True

    def key(self, panel: Panel, context: Context) -> str:
        """The same for two jobs only if they give the same."""
        model = (self.model.inner, self.model.naive.state, self.fits)
        return fingerprint(
            (model, setting(context), panel, self.series, self.lengths, self.origins)
        )

    def run(self, panel: Panel, context: Context) -> Done:
        # What only arranges other forecasters stays here, and their jobs go to the cluster.
        arranges = composite(leaf_of(self.model).model.plugin)
        local = arranges or context.cluster is None
        key, work = self.key(panel, context), partial(self._here if local else self._away, panel)
        # A fit on a sample has yet to fit other series, which members from a file cannot do.
        if arranges and context.sample and not len(self.origins):
            return context.once(key, work)
        least = _QUICK * (leaf_of(self.model).model.name in BASELINES)
        return context.once(key, lambda own: own.kept(key, work, least))

    def _here(self, panel: Panel, context: Context) -> Done:
        own = panel.between(self.series.start, self.series.stop)
        members = self.model.fit(Histories.first(own, self.lengths, context), context)
        tested = Histories.at(own, self.origins - panel.starts[self.series.start], context)
        forecast = self.model.predict(members, tested) if len(tested) else None
        if self.fits is not True:
            names = {None, *self.fits} if self.fits else set()
            members = {k: v for k, v in members.items() if k in names or isinstance(v, PluginError)}
        return Done(members, forecast)

    def _away(self, panel: Panel, context: Context) -> Done:
        assert context.cluster is not None
        bare = replace(context, cluster=None, emit=ignore, training=None, store=None)
        task = partial(self._there, bare)
        done, events = context.cluster.run(task, panel, context.cache, context.workers)
        for event in events:
            context.emit(event)
        return done

    def _there(self, context: Context, shared: Shared) -> tuple[Done, list[Event]]:
        events: list[Event] = []
        context = replace(context, workers=Workers(1), cache=shared.cache, emit=events.append)
        return self._here(shared.given, context), events


def setting(context: Context) -> tuple[Any, ...]:
    """All of a context that can change what a fit gives."""
    return context.task, context.seeded, context.metric, _sampled(context.sample), context.live


@lru_cache(4)
def _sampled(names: frozenset[str] | None) -> str:
    """Every job asks, and a sample may hold tens of thousands of names."""
    return fingerprint(names)


def jobs(model: OrNaive, panel: Panel, fold: Fold, fits: Wanted = True) -> Iterator[Job]:
    return (Job(model, *each, fits) for each in _shares(model.inner, panel, fold))


def count_jobs(model: Pooled, panel: Panel, folds: Iterable[Fold]) -> int:
    return sum(1 for fold in folds for _ in _shares(model, panel, fold))


def _shares(model: Pooled, panel: Panel, fold: Fold) -> Iterator[tuple[slice, Ints, Ints]]:
    count = size = len(panel.names)
    lengths = fold.pooled if type(model) is Pooled else fold.own
    if isinstance(model, PerSeries):
        size = min(math.ceil(count / _JOBS), _MOST_SERIES)
    edges = np.searchsorted(fold.origins, np.append(panel.starts[::size], len(panel.values)))
    for place, first in enumerate(range(0, count, size)):
        series, origins = slice(first, first + size), fold.origins[edges[place] : edges[place + 1]]
        if len(origins) or lengths[series].any():
            yield series, lengths[series], origins
