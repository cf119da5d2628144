"""A forecaster that is ready to forecast."""

from __future__ import annotations

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike, fspath
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from prequent.arrays import Floats, Ints
from prequent.contracts.forecast import Forecast
from prequent.contracts.histories import Histories
from prequent.contracts.interval import Interval
from prequent.contracts.loader import Layout, Request
from prequent.contracts.model import Member
from prequent.contracts.plugin import State, Task
from prequent.discovery.part import Part
from prequent.discovery.registry import Registry
from prequent.engine.checks import check_future
from prequent.engine.context import opened
from prequent.engine.intervals import bounded
from prequent.engine.journal import Journal
from prequent.engine.loading import load_dataset
from prequent.engine.scoring import truth
from prequent.errors import InputError
from prequent.events import Event, Note
from prequent.panel import Panel, ranges
from prequent.saving import archive
from prequent.saving.states import Codec
from prequent.spec.data import Data
from prequent.spec.run import anchored
from prequent.spec.section import PluginSpec
from prequent.stages.series import OrNaive
from prequent.tables import forecast_table
from prequent.work.cache import Cache

Bounds = Mapping[float, tuple[Floats, Floats]]
Paths = str | PathLike[str] | Sequence[str | PathLike[str]]


@dataclass(frozen=True, eq=False, repr=False)
class Fitted:
    """Takes a raw table to a forecast, with no refit. It never changes, so threads can share it."""

    name: str
    data: Data
    """The columns it needs, and how to read them."""
    _layout: Layout
    _member: Member
    _interval: Part[Interval] | None
    _calibration: State
    _ends: Mapping[str, float]
    """The time at which each series' training ended."""
    _registry: Registry
    _training: Panel | None = None
    notes: tuple[Note, ...] = ()
    """What the fit had to say. They are not saved."""

    @property
    def task(self) -> Task:
        return cast(OrNaive, self._member.model).task

    def forecast(
        self,
        data: pd.DataFrame | Paths | None = None,
        on_event: Callable[[Event], None] | None = None,
    ) -> pd.DataFrame:
        """Forecast past the end of each series of a frame or of files, or of the training data.

        Returns `forecaster, series, step, time, forecast`, the bounds, and `fallback`: whether
        the naive forecast stood in. At horizon 0 it estimates the rows after each series' last
        target value, or its last row if there are none.
        """
        journal = Journal(self._registry, on_event)
        panel = self._read(data, journal)
        check_future(panel)
        with opened(self.task, self._registry, Cache(0), journal) as context:
            live = Histories.at(panel, _live_origins(panel), replace(context, forecaster=self.name))
            forecast = self._member.forecast(live)
            if failure := forecast.failure:
                raise failure
            forecast.announce(live.context)
            bounds = self._bounds(live, forecast)
        journal.sum_up(self.name)
        table = forecast_table(self.name, panel, live.origins, forecast.point, bounds)
        return table.assign(fallback=forecast.failed.repeat(len(self.task.steps)))

    def save(self, path: archive.Place) -> None:
        """Write to an open binary file, or to a path, where it appears whole or not at all."""
        codec, interval = Codec(self._registry), self._interval
        content = {
            "versions": self._registry.versions(),
            "name": self.name,
            "data": self.data.model_dump(mode="json", exclude_defaults=True),
            "layout": self._layout.model_dump(mode="json"),
            "ends": self._ends,
            "interval": interval
            and {
                "spec": interval.spec.model_dump(mode="json"),
                "state": codec.encode(interval.dumped(self._calibration)),
            },
            "forecaster": codec.encode(self._member),
        }
        archive.write(path, "forecaster", content, codec)

    def to_bytes(self) -> bytes:
        """What `save` writes."""
        self.save(file := io.BytesIO())
        return file.getvalue()

    def _read(self, data: pd.DataFrame | Paths | None, journal: Journal) -> Panel:
        if data is None:
            if self._training is None:
                problem = "A saved forecaster holds no data. Pass the data to forecast from."
                raise InputError(problem)
            return self._training
        spec, frame = self.data, data if isinstance(data, pd.DataFrame) else None
        if not isinstance(data, pd.DataFrame):
            paths = (
                fspath(data)
                if isinstance(data, str | PathLike)
                else [fspath(each) for each in data]
            )
            spec = anchored(spec.model_copy(update={"path": paths}), Path())
        dataset = load_dataset(
            Request(spec, self.task.horizon, self._registry, frame, self._layout)
        )
        for text in dataset.notes:
            journal(Note("", text))
        if len(self._ends) == len(dataset.panel.names) == 1 and self.data.series is None:
            return replace(dataset.panel, names=tuple(self._ends))
        return dataset.panel

    def _bounds(self, live: Histories, forecast: Forecast) -> Bounds:
        """The bounds, after catching up on the errors that newer data has revealed."""
        if self._interval is None:
            return {}
        panel, histories = live.panel, live
        ended = np.array([self._ends.get(name, -np.inf) for name in panel.names])
        recent = np.minimum(panel.lengths, self._interval.plugin.memory + len(self.task.steps))
        rows = ranges(panel.ends - recent, recent)
        since = panel.instants[rows] - np.repeat(ended, recent)
        rows = np.union1d(rows[since >= 0 if panel.horizon else since > 0], live.origins)
        if len(rows) > len(live):
            histories, now = replace(live, origins=rows), np.isin(rows, live.origins)
            earlier = self._member.forecast(replace(histories, context=live.context.muted()))
            served = now | ~earlier.failed
            forecast = earlier.placed(now, forecast)
            forecast = Forecast(forecast.point[served], forecast.failed[served])
            histories = histories.select(served)
        outcomes = replace(
            truth(panel, histories.origins, self.task),
            forecast=forecast.point,
            fallback=forecast.failed,
        )
        wanted = np.isin(histories.origins, live.origins)
        states = [(self._calibration, outcomes.series)]
        return bounded(self._interval, states, histories, outcomes, wanted).bounds


def load(path: archive.Place, registry: Registry | None = None) -> Fitted:
    """Open a saved forecaster. Nothing in the file is run: it can only name installed plugins."""
    registry = registry or Registry()
    with archive.reading(path, "forecaster", registry) as (content, codec):
        interval: Part[Interval] | None = None
        if saved := content["interval"]:
            interval = Part.build(registry, Interval, PluginSpec.model_validate(saved["spec"]))
        return Fitted(
            str(content["name"]),
            Data.model_validate(content["data"]),
            Layout.model_validate(content["layout"]),
            codec.decode({"member": content["forecaster"]["member"]}),
            interval,
            interval and interval.restored(codec.decode(saved["state"])),
            {str(name): float(end) for name, end in content["ends"].items()},
            registry,
        )


def _live_origins(panel: Panel) -> Ints:
    if panel.horizon:
        return panel.ends - 1
    first = np.minimum(panel.readings_end(), panel.ends - 1)
    return ranges(first, panel.ends - first)
