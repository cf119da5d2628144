"""A forecaster that is ready to forecast."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike, fspath
from pathlib import Path

import numpy as np
import pandas as pd

from prequent.arrays import Floats, Ints
from prequent.backtesting.checks import check_future
from prequent.backtesting.intervals import MEMORY, Calibration, bounds, shortfall
from prequent.backtesting.journal import Journal
from prequent.backtesting.rolling import truth
from prequent.contracts.plugin import Task
from prequent.data import loading
from prequent.data.panel import Panel, ranges
from prequent.discovery.registry import Registry
from prequent.errors import InputError, PrequentError
from prequent.events import Event, Note
from prequent.fitting.session import Session
from prequent.fitting.trained import Trained
from prequent.saving import archive
from prequent.saving.atomic import replacing
from prequent.saving.states import Codec
from prequent.spec.data import Data
from prequent.spec.run import Run, anchored
from prequent.tables import forecast_table
from prequent.work.cache import Cache
from prequent.work.workers import Workers

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]


@dataclass(frozen=True, eq=False, repr=False)
class Fitted:
    """Takes a raw table to a forecast, with no refit. It never changes, so threads can share it."""

    name: str
    data: Data
    """The columns it needs, and how to read them."""
    _layout: loading.Layout
    _trained: Trained
    _calibration: Calibration | None
    _ends: Mapping[str, float]
    """The time at which each series' training ended."""
    _registry: Registry
    _training: Panel | None = None
    notes: tuple[Note, ...] = ()
    """What the fit had to say. They are not saved."""

    @classmethod
    def of(
        cls,
        name: str,
        run: Run,
        loaded: loading.Loaded,
        trained: Trained,
        calibration: Calibration | None,
        registry: Registry,
    ) -> Fitted:
        panel = loaded.panel
        # `end` bounded the training data, and would hide all newer data.
        data = run.data.model_copy(update={"path": None, "end": None})
        ends = dict(
            zip(panel.names, panel.instants[panel.readings_end() - 1].tolist(), strict=True)
        )
        return cls(name, data, loaded.layout, trained, calibration, ends, registry, panel)

    @property
    def task(self) -> Task:
        return self._trained.baseline.plan.task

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
        journal = Journal([self._registry.observe, *filter(None, [on_event])])
        panel = self._read(data, journal)
        check_future(panel)
        session = Session(self.task, self._registry, Workers(1), Cache(0))
        session = replace(session, emit=journal, forecaster=self.name)
        origins = _live_origins(panel)
        attempt = self._trained.attempt(session, panel, origins)
        if failure := attempt.total_failure:
            raise failure
        fallback = np.isnan(attempt.forecasts[:, 0]).repeat(len(self.task.steps))
        forecasts = self._trained.completed(session, panel, origins, attempt)
        intervals = bounds(forecasts, self._widths(session, panel, origins), self.task.levels)
        journal.sum_up(self.name)
        return forecast_table(self.name, panel, origins, forecasts, intervals).assign(
            fallback=fallback
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the forecaster to one file, which appears whole or not at all."""
        content = self.to_bytes()
        with replacing(path) as file:
            file.write(content)

    def to_bytes(self) -> bytes:
        """What `save` writes."""
        codec, calibration = Codec(self._registry), self._calibration
        content = {
            "versions": self._registry.versions(),
            "name": self.name,
            "data": self.data.model_dump(mode="json", exclude_defaults=True),
            "layout": self._layout.model_dump(mode="json"),
            "ends": self._ends,
            "calibration": calibration
            and codec.encode({"own": dict(calibration.own), "pool": calibration.pool}),
            "forecaster": codec.encode(self._trained),
        }
        return archive.packed(archive.Archive(content, codec.arrays, codec.blobs))

    def _read(self, data: pd.DataFrame | Paths | None, journal: Journal) -> Panel:
        if data is None:
            if self._training is None:
                raise InputError(
                    "A saved forecaster holds no data. Pass the data to forecast from."
                )
            return self._training
        spec, frame = self.data, data if isinstance(data, pd.DataFrame) else None
        if not isinstance(data, pd.DataFrame):
            paths = (
                fspath(data)
                if isinstance(data, str | PathLike)
                else [fspath(each) for each in data]
            )
            spec = anchored(spec.model_copy(update={"path": paths}), Path())
        loaded = loading.load(spec, self.task.horizon, self._registry, frame, self._layout)
        for text in loaded.notes:
            journal(Note("", text))
        if len(self._ends) == len(loaded.panel.names) == 1 and self.data.series is None:
            return replace(loaded.panel, names=tuple(self._ends))
        return loaded.panel

    def _widths(self, session: Session, panel: Panel, origins: Ints) -> Floats:
        """Interval widths, after catching up on the errors that newer data has revealed."""
        levels, steps = self.task.levels, len(self.task.steps)
        if self._calibration is None:
            return np.empty((0, len(origins), steps))
        ended = np.array([self._ends.get(name, -np.inf) for name in panel.names])
        recent = np.minimum(panel.lengths, MEMORY + steps)
        rows = ranges(panel.ends - recent, recent)
        since = panel.instants[rows] - np.repeat(ended, recent)
        rows = np.union1d(rows[since >= 0 if panel.horizon else since > 0], origins)
        errors = np.full((len(rows), steps), np.nan)
        if len(rows) > len(origins):
            forecasts = self._trained.attempt(session.muted(), panel, rows).forecasts
            errors = truth(panel, rows, self.task).actual - forecasts
            served = ~np.isnan(forecasts[:, 0]) | np.isin(rows, origins)
            rows, errors = rows[served], errors[served]
        widths = self._calibration.widths(panel, rows, errors, levels)
        widths = widths[:, np.searchsorted(rows, origins)]
        if lacking := shortfall(widths, levels):
            session.note(lacking)
        return widths


def load(path: str | PathLike[str], registry: Registry | None = None) -> Fitted:
    """Open a saved forecaster. Nothing in the file is run: it can only name installed plugins."""
    registry = registry or Registry()
    stored = archive.read(Path(path))
    codec, content = Codec(registry, stored.arrays, stored.blobs), stored.content
    try:
        calibration = content["calibration"] and Calibration(**codec.decode(content["calibration"]))
        return Fitted(
            str(content["name"]),
            Data.model_validate(content["data"]),
            loading.Layout.model_validate(content["layout"]),
            codec.trained(content["forecaster"]["member"]),
            calibration,
            {str(name): float(end) for name, end in content["ends"].items()},
            registry,
        )
    except PrequentError as error:
        problem = error.problem if isinstance(error, InputError) else error
        raise InputError(f"Cannot open {path}: {problem}") from error
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise archive.damaged(Path(path), error) from error


def _live_origins(panel: Panel) -> Ints:
    if panel.horizon:
        return panel.ends - 1
    first = np.minimum(panel.readings_end(), panel.ends - 1)
    return ranges(first, panel.ends - first)
