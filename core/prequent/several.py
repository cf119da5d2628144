"""The results and fitted forecasters of several targets, as one of each."""

from __future__ import annotations

import copy
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from prequent.contracts.loader import Frame, as_pandas
from prequent.contracts.plugin import Task
from prequent.discovery.registry import Registry
from prequent.engine.journal import Journal
from prequent.errors import InputError, PluginError
from prequent.events import Event, Note
from prequent.fitted import Fitted, Paths
from prequent.result import Result
from prequent.saving import archive, bundles, forecasters, results
from prequent.spec.data import Data
from prequent.spec.run import Run
from prequent.tables import stacked

_RESULT_FILE = "result.prequent"
Said = TypeVar("Said", bound=Event)


def labelled(event: Said, target: str, shared: Container[object] = ()) -> Said:
    """A note with its target in front, unless all targets share it."""
    if isinstance(event, Note) and event not in shared:
        return replace(event, text=f"For {target!r}: {event.text}")
    return event


def joined_notes(notes: Mapping[str, Sequence[Note]]) -> list[Note]:
    shared = set.intersection(*map(set, notes.values())) if len(notes) > 1 else ()
    said = (labelled(note, target, shared) for target, own in notes.items() for note in own)
    return list(dict.fromkeys(said))


@contextmanager
def naming(target: str, data: Data) -> Iterator[None]:
    """Say in an error which of several targets it concerns."""
    others = [each for each in data.targets if each != target]
    try:
        yield
    except PluginError as error:
        error.args = (f"For {target!r}: {error}",) if others else error.args
        raise
    except InputError as error:
        if not others:
            raise
        pieces, key = [f"For {target!r}: ", *error.pieces], error.key
        if any(repr(each) in error.problem for each in others):
            if key == ("data", "past"):
                pieces, key = pieces[1:], ("data", "target")
            elif "`past`" in error.problem:
                pieces.append(" Each target is a `past` column of the others.")
        named = InputError(pieces, key)
        named.place = error.place * (key == error.key)
        raise named from error.__cause__


class _ByTarget:
    """What only one target can have is refused, and not answered for the first."""

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            raise AttributeError(
                f"There is no {name!r} for several targets together. "
                "Take one of them from `by_target`."
            )


def _each(name: str) -> Any:
    return property(lambda self: {t: getattr(one, name) for t, one in self.by_target.items()})


def _stacked(name: str) -> Any:
    each = _each(name).fget
    return property(lambda self: stacked(self.run.data, each(self)))


class ResultTargets(_ByTarget, Result):
    """Its frames are the targets' own under a `target` column, and `best` is by target."""

    _results: Mapping[str, Result]
    _lost: Mapping[str, str]
    """Why each target that has no result has none."""

    def __init__(self, run: Run, by_target: Mapping[str, Result], lost: Mapping[str, str]) -> None:
        failures = {
            f"{name} for {target!r}": why
            for target, result in by_target.items()
            for name, why in result.failures.items()
        }
        vars(self).update(
            run=run,
            notes=joined_notes({target: each.notes for target, each in by_target.items()}),
            failures={**lost, **failures},
            _results=by_target,
            _lost=lost,
        )

    best, baseline, ranking = map(_each, ("best", "baseline", "ranking"))
    scores, series_scores = _stacked("scores"), _stacked("series_scores")
    level_scores, answers = _stacked("level_scores"), _stacked("answers")

    @property
    def by_target(self) -> Mapping[str, Result]:
        return self._results

    def forecast_chunks(self) -> Iterator[pd.DataFrame]:
        for target, result in self._results.items():
            yield from (stacked(self.run.data, {target: each}) for each in result.forecast_chunks())

    def with_notes(self, notes: Mapping[str, Sequence[Note]]) -> Result:
        noted = {target: each.with_notes(notes) for target, each in self._results.items()}
        return ResultTargets(self.run, noted, self._lost)

    def save(self, path: archive.Place) -> None:
        content = {"run": self.run.model_dump(mode="json", exclude_unset=True), "lost": self._lost}
        bundles.write(path, "result", {t: each.save for t, each in self._results.items()}, content)


class FittedTargets(_ByTarget, Fitted):
    """A fitted forecaster for each target of `data`. Its frames have a `target` column."""

    _fits: Mapping[str, Fitted]

    def __init__(self, data: Data, by_target: Mapping[str, Fitted]) -> None:
        vars(self).update(
            name=", ".join(dict.fromkeys(each.name for each in by_target.values())),
            data=data.model_copy(update={"path": None, "end": None}),
            notes=tuple(joined_notes({target: each.notes for target, each in by_target.items()})),
            _fits=by_target,
        )

    @property
    def by_target(self) -> Mapping[str, Fitted]:
        return self._fits

    def with_missing(self, missing: Sequence[float | str]) -> Fitted:
        fits = {target: each.with_missing(missing) for target, each in self._fits.items()}
        return FittedTargets(self.data.with_missing(missing), fits)

    def with_notes(self, notes: Mapping[str, Sequence[Note]]) -> Fitted:
        fits = {target: each.with_notes(notes) for target, each in self._fits.items()}
        return FittedTargets(self.data, fits)

    @property
    def task(self) -> Task:
        """The steps, levels, quantiles and questions, which all targets share."""
        first = next(iter(self.by_target.values())).task
        return replace(first, target="", past=self.data.past, range=None)

    def forecast(
        self, data: Frame | Paths | None = None, on_event: Callable[[Event], None] | None = None
    ) -> pd.DataFrame:
        return self._asked(Fitted.forecast, data, on_event)

    def answers(
        self, data: Frame | Paths | None = None, on_event: Callable[[Event], None] | None = None
    ) -> pd.DataFrame:
        return self._asked(Fitted.answers, data, on_event)

    def save(self, path: archive.Place) -> None:
        content = {"data": self.data.model_dump(mode="json", exclude_defaults=True)}
        saves = {target: each.save for target, each in self.by_target.items()}
        bundles.write(path, "forecaster", saves, content)

    def _asked(
        self,
        ask: Callable[..., pd.DataFrame],
        data: Frame | Paths | None,
        on_event: Callable[[Event], None] | None,
    ) -> pd.DataFrame:
        data = data if isinstance(data, str | PathLike | Sequence) else as_pandas(data)
        tables, heard = {}, {target: list[Event]() for target in self.by_target}
        try:
            for target, fitted in self.by_target.items():
                # A copy of the registry has no listeners: they are told below, with the target.
                quiet = replace(fitted, _registry=copy.copy(fitted._registry))
                with naming(target, self.data):
                    tables[target] = ask(quiet, data, heard[target].append)
        finally:
            journal = Journal(fitted._registry, on_event)
            notes = {t: [e for e in own if isinstance(e, Note)] for t, own in heard.items()}
            rest = (e for own in heard.values() for e in own if not isinstance(e, Note))
            for event in (*rest, *joined_notes(notes)):
                journal(event)
        return stacked(self.data, tables)


def load(path: archive.Place, registry: Registry | None = None) -> Fitted:
    """Open a saved forecaster. Nothing in the file is run: it can only name installed plugins."""
    plugins = registry or Registry()
    fitted: Fitted = bundles.read(
        path,
        "forecaster",
        plugins,
        lambda place: Fitted(**forecasters.read(place, plugins)),
        lambda content, parts: FittedTargets(Data.model_validate(content["data"]), parts),
    )
    return fitted


def load_result(path: archive.Place, registry: Registry | None = None) -> Result:
    """Open a saved result, or the one in a results folder. Its metrics must be installed."""
    if isinstance(path, str | PathLike) and Path(path).is_dir():
        path = Path(path, _RESULT_FILE)
    plugins = registry or Registry()
    result: Result = bundles.read(
        path,
        "result",
        plugins,
        lambda place: Result(**results.read(place, plugins)),
        lambda content, parts: ResultTargets(Run(**content["run"]), parts, content["lost"]),
    )
    return result
