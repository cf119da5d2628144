"""A forecaster that is ready to forecast."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from types import MappingProxyType
from typing import Any, TypeAlias, Unpack, cast

import numpy as np
import pandas as pd

from prequent.arrays import Ints
from prequent.contracts.context import Context
from prequent.contracts.forecast import Forecast
from prequent.contracts.histories import Histories
from prequent.contracts.interval import Interval
from prequent.contracts.loader import Dataset, Frame, Layout, Request, as_pandas, in_turn
from prequent.contracts.metric import Outcomes
from prequent.contracts.model import Member
from prequent.contracts.plugin import State, Task
from prequent.discovery.part import Part
from prequent.discovery.registry import Registry
from prequent.engine.checks import check_future
from prequent.engine.coherence import Coherence
from prequent.engine.context import opened
from prequent.engine.distribution import FORECASTS_AT_ONCE, beside, distributed
from prequent.engine.folds import at_issue, issued
from prequent.engine.journal import Journal
from prequent.engine.limits import Limits
from prequent.engine.live import live_origins, since_training
from prequent.engine.loading import load_dataset
from prequent.engine.profile import profiled
from prequent.engine.scoring import baselines, truth
from prequent.errors import Failure, InputError, listing
from prequent.events import Event, Note
from prequent.panel import Panel
from prequent.partitioned.files import check_written, written
from prequent.partitioned.outline import ties
from prequent.partitioned.spreading import Spreading, spread, spread_for_loader
from prequent.saving import archive, forecasters
from prequent.spec.data import Data
from prequent.spec.run import anchored
from prequent.stages.build import build
from prequent.stages.series import OrNaive
from prequent.tables import answer_table, forecast_table
from prequent.work.cache import Cache
from prequent.work.workers import cores

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]
Tabulate: TypeAlias = Callable[[str, Panel, Ints, Outcomes, Task], pd.DataFrame]


@dataclass(frozen=True, eq=False, repr=False)
class Fitted:
    """Takes a raw table to a forecast, with no refit. It never changes, so threads can share it."""

    name: str
    """The forecaster's name in the run."""
    data: Data
    """The columns it needs, and how to read them."""
    _layout: Layout
    _member: Member
    _interval: Part[Interval] | None
    _calibration: State
    _coherence: Coherence | None
    _ends: Mapping[str, float]
    """The time at which each series' training ended."""
    _shown: Mapping[str, int]
    """What each had shown of its range by then, which newer data may be too short to show."""
    _registry: Registry
    _training: Dataset | None = None
    notes: tuple[Note, ...] = ()
    """What the fit inferred, filled, chose or left out. They are not saved."""
    _profile: pd.DataFrame | None = None
    """Of the training data, where that is not in memory."""

    @property
    def task(self) -> Task:
        """The steps, quantiles and questions that it was fitted for."""
        return cast(OrNaive, self._member.model).task

    @property
    def layout(self) -> Layout:
        """What was inferred about the training data: its time column, its clock and its formats."""
        return self._layout

    @property
    def ends(self) -> Mapping[str, float]:
        """When each series' training ended, on the scale of a panel's `instants`."""
        return MappingProxyType(self._ends)

    @property
    def by_target(self) -> Mapping[str, Fitted]:
        """Each target's own forecaster."""
        return {self.data.target: self}

    def with_missing(self, missing: Sequence[float | str]) -> Fitted:
        """A copy that reads these as gaps too. `[]` says that every number is a reading."""
        return replace(self, data=self.data.with_missing(missing))

    def with_notes(self, notes: Mapping[str, Sequence[Note]]) -> Fitted:
        """With more notes, given by target."""
        return replace(self, notes=(*self.notes, *notes.get(self.data.target, ())))

    def forecast(
        self,
        data: Frame | Paths | None = None,
        on_event: Callable[[Event], None] | None = None,
    ) -> pd.DataFrame:
        """Forecast past the end of each series of a frame or of files, or of the training data.

        Returns `forecaster, series, step, time, forecast`, the bounds and quantiles, and
        `fallback`: whether the naive forecast stood in. At horizon 0 it estimates the rows after
        each series' last target value, or its last row if there are none.
        """
        return self._live(data, on_event, replace(self.task, questions=()), forecast_table)

    def answers(
        self,
        data: Frame | Paths | None = None,
        on_event: Callable[[Event], None] | None = None,
    ) -> pd.DataFrame:
        """Answer the run's `questions` from the end of the same data.

        Returns `forecaster, series, question, forecast`, the bounds and quantiles, and `fallback`.
        """
        if not self.task.questions:
            raise InputError(
                "There is nothing to answer. Add `questions` to the run, and fit again."
            )
        return self._live(data, on_event, self.task, answer_table)

    def forecast_files(
        self,
        folder: str | PathLike[str],
        data: Frame | Paths | None = None,
        on_event: Callable[[Event], None] | None = None,
        **host: Unpack[Spreading],
    ) -> dict[str, list[Path]]:
        """As `forecast` and `answers`, for a table beyond memory: each job writes its own part.

        Returns the new Parquet files in `folder`, under those two words. `host` takes `workers`,
        `executor` and `cancel`, as `backtest` does.
        """
        (folder := Path(folder).absolute()).mkdir(parents=True, exist_ok=True)
        tables = {"forecast": (replace(self.task, questions=()), forecast_table)}
        tables |= {"answers": (self.task, answer_table)} if self.task.questions else {}
        found = self._on_each(data, on_event, list(tables.values()), folder, **host)
        check_written(path for each in found for path in each)
        return {name: [Path(each[at]) for each in found] for at, name in enumerate(tables)}

    def read(self, data: Frame | Paths, on_event: Callable[[Event], None] | None = None) -> Panel:
        """Newer data on the training's clock, without totals, and past the target's last row."""
        spec = self.data.model_copy(update={"totals": ()})
        # Only above horizon 0 do a series' zeros run on to the table's last date.
        horizon = self.task.horizon if self._layout.gaps == "zero" and len(self._ends) > 1 else 0
        panel = self._named(
            self._loaded(spec, horizon, data, Journal(self._registry, on_event)).panel
        )
        return replace(panel, lengths=panel.lengths + horizon, horizon=0)

    def profile(self) -> pd.DataFrame | None:
        """The training data, `profiled`. A file from before format 3 has none."""
        held = self._training if self._profile is None else None
        return profiled(held.panel) if held else self._profile

    def replay(
        self, data: Frame | Paths, most: int
    ) -> Iterator[tuple[Outcomes, dict[str, Outcomes]]]:
        """Forecast as it would have live, from up to `most` of each series' origins since training.

        Yields its outcomes and the baselines' by name, for some whole series at a time. Origins
        that it cannot serve are left out, as are those whose last step is yet to come.
        """
        task, journal = replace(self.task, questions=()), Journal(self._registry, None)
        panel = at_issue(issued(self._named(self._read(data, journal).panel), task.issue))[0]
        with opened(task, self._registry, Cache(0)) as context:
            live = Histories.at(panel, live_origins(panel), replace(context, forecaster=self.name))
            rows = since_training(live, self._ends, most)
            past = replace(
                live, origins=rows[rows + task.horizon < panel.ends[panel.series_of(rows)]]
            )
            size = len(past) if self._coherence else FORECASTS_AT_ONCE // len(task.steps)
            for _, own in past.blocks(max(size, 1)):
                forecast = self._member.forecast(own)
                if (kept := ~forecast.failed | bool(self._coherence)).any():
                    own = own.select(kept)
                    yield self._outcomes(own, forecast.select(kept)), self._baselines(own)

    def save(self, path: archive.Place) -> None:
        """Write to an open binary file, or to a path, where it appears whole or not at all."""
        forecasters.write(path, vars(self), self.profile())

    def to_bytes(self) -> bytes:
        """What `save` writes."""
        self.save(file := io.BytesIO())
        return file.getvalue()

    def _read(self, data: Frame | Paths | None, journal: Journal, each: Any = in_turn) -> Dataset:
        if data is None:
            if self._training is None:
                problem = "A saved forecaster holds no data. Pass the data to forecast from."
                raise InputError(problem)
            return self._training
        return self._loaded(self.data, self.task.horizon, data, journal, each)

    def _loaded(
        self, spec: Data, horizon: int, data: Frame | Paths, journal: Journal, each: Any = in_turn
    ) -> Dataset:
        frame = None
        if not isinstance(data, str | PathLike | Sequence):
            frame = as_pandas(data)
        else:
            paths = fspath(data) if isinstance(data, str | PathLike) else [fspath(e) for e in data]
            spec = anchored(spec.model_copy(update={"path": paths}), Path())
        dataset = load_dataset(Request(spec, horizon, self._registry, frame, self._layout, each))
        for text in dataset.notes:
            journal(Note("", text))
        return dataset

    def _named(self, panel: Panel) -> Panel:
        """A lone series is the one that was trained on, whatever its file is called."""
        named = self.data.series or self._layout.series
        lone = len(self._ends) == len(panel.names) == 1 and not named
        return replace(panel, names=tuple(self._ends)) if lone else panel

    def _live(
        self,
        data: Frame | Paths | None,
        on_event: Callable[[Event], None] | None,
        task: Task,
        tabulate: Tabulate,
    ) -> pd.DataFrame:
        found = self._on_each(data, on_event, [(task, tabulate)], None)
        return _joined([table for (table,) in found])

    def _on_each(
        self,
        data: Frame | Paths | None,
        on_event: Callable[[Event], None] | None,
        asked: Sequence[tuple[Task, Tabulate]],
        folder: Path | None,
        **host: Unpack[Spreading],
    ) -> list[list[Any]]:
        """For each partition, each table that is asked for, or its file in `folder`."""
        journal, workers = Journal(self._registry, on_event), host.get("workers") or cores()
        cancel, executor = host.get("cancel"), host.get("executor")
        given = (self.task, self._registry, Cache(0), journal)
        with opened(*given, workers=workers, cancel=cancel, executor=executor) as context:
            dataset = self._read(data, journal, partial(spread_for_loader, context))
            context = replace(context, forecaster=self.name)
            if len(dataset.partitions) == 1 or ties(self.data, self.task, self._layout):
                alone = replace(context, workers=context.workers.alone(), cluster=None)
                found = [self._tables(asked, folder, True, lambda: dataset.panel, alone)]
            else:
                bare = replace(self, _training=None, _profile=None)
                work = partial(bare._tables, asked, folder, False)
                found = spread(context, work, dataset.partitions)
        if all(failures := [failure for _, failure in found]):
            raise next(filter(None, failures))
        journal.sum_up(self.name)
        return [tables for tables, _ in found]

    def _tables(
        self,
        asked: Sequence[tuple[Task, Tabulate]],
        folder: Path | None,
        whole: bool,
        load: Callable[[], Panel],
        context: Context,
    ) -> tuple[list[Any], Failure | None]:
        """And why not one series has a forecast of its own, if so."""
        panel, notes = at_issue(issued(self._named(load()), self.task.issue))
        if panel.totals and (absent := self._ends.keys() - {*panel.names}):
            notes.append(f"The totals lack series that were trained on: {listing(sorted(absent))}.")
        for text in notes:
            context.emit(Note("", text))
        check_future(panel)
        live = Histories.at(panel, live_origins(panel), context).facing(asked[-1][0])
        forecast = self._member.forecast(replace(live, context=replace(live.context, live=True)))
        if whole and forecast.failure:
            return [], forecast.failure
        forecast.announce(context)
        size = max(1, FORECASTS_AT_ONCE // len(self.task.steps) // (self._memory + 1))
        pieces = [
            [
                tabulate(self.name, own.panel, own.origins, outcomes, task)
                for task, tabulate in asked
            ]
            for rows, own in live.blocks(len(live) if self._coherence else size)
            for outcomes in [self._outcomes(own, forecast.select(rows))]
        ]
        tables = list(map(_joined, zip(*pieces, strict=True)))
        return [*(written(tables, folder) if folder else tables)], forecast.failure

    def _baselines(self, histories: Histories) -> dict[str, Outcomes]:
        """The naive forecast as it was fitted, and the others, which learn nothing."""
        histories = histories.facing(task := histories.task.bare)
        actual, found = truth(histories.panel, histories.origins, task), {}
        whole = Histories.first(histories.panel, histories.spans, histories.context)
        for name, spec in baselines(task).items():
            member = cast(OrNaive, self._member.model).naive
            if name != "naive":
                member = Member.fit(build(spec, task, self._registry), whole)
            found[name] = replace(actual, forecast=member.forecast(histories).point)
        return found

    @property
    def _memory(self) -> int:
        return self._interval.plugin.memory(self.task) if self._interval else 0

    def _outcomes(self, live: Histories, forecast: Forecast) -> Outcomes:
        histories, forecast = self._caught_up(live, forecast)
        panel, origins, task = live.panel, histories.origins, live.task
        earlier = np.array([self._shown.get(name, 0) for name in panel.names])
        limits = Limits.of(panel, origins, task, earlier[panel.series_of(origins)])
        outcomes = beside(truth(panel, origins, task), forecast, task, limits)
        if self._coherence:
            outcomes = self._coherence.points(histories, outcomes, limits)
        if self._interval is None:
            return replace(outcomes, probability=None)
        states, wanted = [(self._calibration, outcomes.series)], origins.searchsorted(live.origins)
        return distributed(
            self._interval, states, histories, outcomes, limits, wanted, self._coherence
        )

    def _caught_up(self, live: Histories, forecast: Forecast) -> tuple[Histories, Forecast]:
        """With the origins since training whose errors the interval method still remembers."""
        rows = since_training(live, self._ends, self._memory)
        if not len(rows):
            return live, forecast
        earlier = self._member.forecast(replace(live, origins=rows, context=live.context.muted()))
        kept = ~earlier.failed | bool(self._coherence)
        origins = np.concatenate([rows[kept], live.origins])
        both = Forecast.joined([earlier.select(kept), forecast])
        return replace(live, origins=np.sort(origins)), both.select(np.argsort(origins))


def _joined(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return tables[0] if len(tables) == 1 else pd.concat(tables, ignore_index=True)
