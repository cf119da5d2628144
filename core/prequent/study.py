"""A run bound to its data: the way in for hosts."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar, Unpack

import pandas as pd

from prequent.contracts.loader import Frame, Layout, Request, as_pandas
from prequent.contracts.plugin import Task
from prequent.discovery.registry import Registry
from prequent.engine.audience import Audience
from prequent.engine.loading import loading
from prequent.errors import CancelledError, IncompleteError, InputError, PrequentError, suggest
from prequent.fitted import Fitted
from prequent.result import Result
from prequent.several import FittedTargets, ResultTargets, naming
from prequent.spec.run import Run, anchored
from prequent.target_study import Host, TargetStudy, introduce

Found = TypeVar("Found")
Kept = TypeVar("Kept", Result, Fitted)


class Study:
    """A run with its data read and its plugins checked, for several calls to share."""

    def __init__(self, run: Run, frame: Frame | None = None, **host: Unpack[Host]) -> None:
        for unknown in host.keys() - Host.__annotations__.keys():
            raise TypeError(f"No argument {unknown!r}. {suggest(unknown, Host.__annotations__)}")
        self.run, runs, table = run, run.by_target, as_pandas(frame)
        host["registry"] = self._registry = host.get("registry") or Registry()
        self._on_event = host.get("on_event")
        self._audience: Audience | None = None
        self._studies = self._each(lambda target: TargetStudy(runs[target], table, host))
        if len(runs) > 1:
            introduce(list(self._studies.values()))

    @property
    def layout(self) -> Layout:
        """What was inferred about the data: its time column, its clock and its formats."""
        return next(iter(self._studies.values())).layout

    @property
    def tasks(self) -> dict[str, Task]:
        """The backtest's task for each target."""
        return self._each(lambda target: self._studies[target].task)

    def count_origins(self) -> int:
        """How many origins the backtest has, over all series and targets."""
        return sum(self._each(lambda target: self._studies[target].count_origins()).values())

    def with_run(self, run: Run) -> Study:
        """Another run on the data that this one has read. `data` may differ by what was found."""
        if run.data.targets != self.run.data.targets:
            raise InputError(
                "The data was read another way. Start a new study.", ("data", "target")
            )
        study, runs = copy.copy(self), run.by_target
        study.run = run
        study._studies = self._each(lambda target: self._studies[target].with_run(runs[target]))
        return study

    def note(self, text: str) -> None:
        """Add a note of the host's own to those that the results carry."""
        for study in self._studies.values():
            study.note(text, shared=True)

    def check(self) -> None:
        """Raise the `InputError` that `backtest` would, without training anything."""
        self._each(lambda target: self._studies[target].check())

    def check_future(self) -> None:
        """Raise `InputError` if the data lacks `known` values that a live forecast needs."""
        self._each(lambda target: self._studies[target].check_future())

    @contextmanager
    def observed(self) -> Iterator[Study]:
        """A study whose backtest, fits and files are one run to the run's `observers`."""
        study, audience = copy.copy(self), Audience(self.run, self._registry, self._on_event)
        study._audience = audience
        study._studies = {target: each.heard_by(audience) for target, each in self._studies.items()}
        error = None
        try:
            yield study
        except BaseException as fault:
            error = fault
            raise
        finally:
            audience.close(error)

    def wrote(self, files: Mapping[str, Path]) -> None:
        """Inside `observed`, tell the observers of files that the host has written, by name."""
        if audience := self._audience:
            audience.made = replace(audience.made, files={**audience.made.files, **files})

    def backtest(self) -> Result:
        """Score every forecaster and the baselines.

        If some fail, or the run is cancelled, the others are in the `IncompleteError`'s `result`.
        """
        return self._observing(Study._backtest)

    def _backtest(self) -> Result:
        first, *others = self._studies.values()
        if not others:
            return first.backtest()
        self.check()
        return self._in_turn(
            self._studies,
            lambda target: self._studies[target].backtest(),
            lambda results, lost: ResultTargets(self.run, results, lost),
        )

    def fit(self, forecaster: str | Mapping[str, str] | None = None) -> Fitted:
        """Fit one forecaster on all the data. The name may be left out if the run has only one.

        A mapping gives a name for each target to fit. If some fail, the others are in the
        `IncompleteError`'s `result`.
        """
        return self._observing(lambda study: study._fit(forecaster))

    def _fit(self, forecaster: str | Mapping[str, str] | None) -> Fitted:
        studies = self._studies
        names = (
            forecaster if isinstance(forecaster, Mapping) else dict.fromkeys(studies, forecaster)
        )
        for target in names.keys() - studies.keys() if names else [""]:
            raise InputError(f"There is no target {target!r}. {suggest(target, studies)}")
        if len(studies) == 1:
            return studies[self.run.data.target].fit(*names.values())
        fits = self._each(lambda target: studies[target].fitting(names[target]), names)
        return self._in_turn(
            fits,
            lambda target: fits[target](),
            lambda fitted, _: FittedTargets(self.run.data, fitted),
        )

    def _observing(self, call: Callable[[Study], Kept]) -> Kept:
        """Make a call, and keep what comes of it for the observers."""
        if not (audience := self._audience):
            with self.observed() as study:
                kept = study._observing(call)
            late = study._audience and study._audience.notes
            return kept.with_notes(dict.fromkeys(kept.by_target, late)) if late else kept
        made: Result | Fitted | None = None
        try:
            made = kept = call(self)
            return kept
        except IncompleteError as error:
            made = error.result
            raise
        finally:
            if isinstance(made, Result):
                audience.made = replace(audience.made, result=made)
            elif made:
                if self.run.data.targets[1:] and (earlier := audience.made.fitted):
                    made = FittedTargets(self.run.data, {**earlier.by_target, **made.by_target})
                audience.made = replace(audience.made, fitted=made)

    def _each(self, call: Callable[[str], Found], targets: Iterable[str] = ()) -> dict[str, Found]:
        found = {}
        for target in targets or self.run.data.targets:
            with self.run.locating(), naming(target, self.run.data):
                found[target] = call(target)
        return found

    def _in_turn(
        self,
        targets: Iterable[str],
        call: Callable[[str], Found],
        join: Callable[[dict[str, Found], dict[str, str]], Found],
    ) -> Found:
        """One target's failure costs nothing of the others."""
        found, lost, errors = {}, {}, dict[str, PrequentError]()
        for target in targets:
            if any(isinstance(error, CancelledError) for error in errors.values()):
                lost[target] = "The run was cancelled."
                continue
            try:
                found[target] = call(target)
            except PrequentError as error:
                errors[target] = error
                if isinstance(error, IncompleteError) and error.result is not None:
                    found[target] = error.result
                else:
                    lost[target] = str(error)
        if not errors:
            return join(found, lost)
        target, first = next(iter(errors.items()))
        cancelled = any(isinstance(error, CancelledError) for error in errors.values())
        if not (found or cancelled or isinstance(first, IncompleteError)):
            with naming(target, self.run.data):
                raise first
        raise (CancelledError if cancelled else IncompleteError)(
            " ".join(f"For {target!r}: {error}" for target, error in errors.items()),
            join(found, lost) if found else None,
        ) from first.__cause__ or first


def backtest(run: Run, frame: Frame | None = None, **host: Unpack[Host]) -> Result:
    """Score a run's forecasters on `frame`, or on the run's `data.path`."""
    return Study(run, frame, **host).backtest()


def fit(
    run: Run,
    frame: Frame | None = None,
    forecaster: str | Mapping[str, str] | None = None,
    **host: Unpack[Host],
) -> Fitted:
    """Fit one of a run's forecasters on all the data, or one for each target."""
    return Study(run, frame, **host).fit(forecaster)


def read(run: Run, frame: Frame | None = None, registry: Registry | None = None) -> pd.DataFrame:
    """The run's columns with their dates and numbers read, before they are put on a clock.

    `attrs["time"]` and `attrs["series"]` name those columns. It can be passed on as a `frame`.
    """
    data = anchored(run.data.for_target(run.data.targets[0]), Path())
    request = Request(data, run.reach, registry or Registry(), as_pandas(frame))
    with run.locating(), loading(run.data, request.registry) as loader:
        return loader.read(request)
