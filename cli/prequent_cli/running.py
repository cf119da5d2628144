"""What `run` and `backtest` do, from a checked run to the files and the verdict."""

import io
import platform
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, redirect_stdout
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from prequent import (
    CancelledError,
    Event,
    Fitted,
    FittedTargets,
    Host,
    IncompleteError,
    InputError,
    Note,
    PrequentError,
    Result,
    Run,
    Study,
    stacked,
)
from prequent_cli import parts, summary
from prequent_cli.outputs import (
    ANSWERED,
    BACKTESTED,
    BY_LEVEL,
    DIRECTION,
    EFFECTS,
    RESULTS,
    as_text,
    check_place,
    clear_way,
    data_files,
    write_results,
)
from prequent_cli.ownership import MANIFEST
from prequent_cli.resuming import working
from prequent_cli.sheets import as_csv
from prequent_cli.signals import deferred, interrupting
from prequent_cli.swapping import Write
from prequent_cli.terminal import say, say_aside
from prequent_report import render
from prequent_verify import Verdict, beside_published, judge

Extra = Callable[[Run, Path], Mapping[str, Write]]
"""A command's own files for a run, given the folder that they go to."""


@dataclass
class Findings:
    """What a run has in hand. Once there is a result, no later failure may cost it."""

    result: Result
    started: float
    error: IncompleteError | None = None
    forecast: pd.DataFrame | None = None
    answers: pd.DataFrame | None = None
    """Of a table beyond memory, these two hold the result's sample alone."""
    files: dict[str, Write | Path] = field(default_factory=dict)

    @contextmanager
    def attempting(self, what: str) -> Iterator[None]:
        try:
            with interrupting():
                yield
        except (Exception, KeyboardInterrupt, SystemExit) as failure:
            cancelled = isinstance(failure, KeyboardInterrupt | CancelledError)
            why = str(failure) if isinstance(failure, PrequentError) else repr(failure)
            why = "The run was cancelled." if cancelled else why
            self.fail(f"The {what} is missing. {why}", cancelled)

    def fail(self, why: str, cancelled: bool = False) -> None:
        kind = CancelledError if cancelled else type(self.error or IncompleteError(""))
        self.error = kind(f"{self.error or ''} {why}".strip())


def carry_out(
    begin: Callable[[Host], Study],
    hosting: AbstractContextManager[Host],
    out: Path,
    live: bool,
    extra: Extra = lambda run, folder: {},
    resume: bool = False,
) -> None:
    """Backtest; if `live`, also refit the best forecaster on all the data and forecast with it.

    Writes the results and shows them. Then raises what went wrong, if anything did.
    """
    with ExitStack() as last, ExitStack() as until_written:
        work = until_written.enter_context(working(out, resume))
        with hosting as host:
            study, started = begin(work.hosted(host)), time.perf_counter()
            registry, cancel = host["registry"], host["cancel"]
            assert registry
            assert cancel
            names = list(RESULTS if live else BACKTESTED)
            if study.run.questions:
                names += ANSWERED if live else ANSWERED[:1]
            if study.run.data.totals:
                names.append(BY_LEVEL)
            if study.run.cells:
                names.append(EFFECTS)
            if study.run.predict == "direction":
                names.append(DIRECTION)
            for name in (*names, MANIFEST):
                check_place(out / name, *data_files(study.run))
            study.check()
            if live:
                _check_future(study)
            if any(each.is_dir() for each in data_files(study.run)):
                names += parts.in_the_way(out, names)
            clear_way(out, [*names, *extra(study.run, out)])
            until_written.enter_context(deferred(cancel))
            study = until_written.enter_context(study.observed())
            findings = _backtest(study, started)
            if live:
                _forecast(study, findings, work.hosted(host))
        study.wrote(_conclude(findings, out, extra, registry.versions()))
        if not findings.error:
            work.end()
        # The verdict stays the last line, whatever an observer prints as it closes.
        last.enter_context(redirect_stdout(sys.stderr))
        if cancel.is_set() and not findings.error:
            findings.fail("The run was cancelled as it ended, and its results are whole.", True)
        if findings.error:
            raise findings.error


def _check_future(study: Study) -> None:
    try:
        study.check_future()
    except InputError as error:
        other = " To score without forecasting, give a run file to `prequent backtest`."
        fuller = InputError([*error.pieces, other], error.key)
        fuller.place = error.place
        raise fuller from None


def _backtest(study: Study, started: float) -> Findings:
    try:
        return Findings(study.backtest(), started)
    except IncompleteError as incomplete:
        if incomplete.result is None:
            raise
        return Findings(incomplete.result, started, incomplete)


def _forecast(study: Study, findings: Findings, host: Host) -> None:
    data, fits, notes = study.run.data, dict[str, Fitted](), dict[str, list[Note]]()
    forecasts, answers = dict[str, pd.DataFrame](), dict[str, pd.DataFrame]()
    for target, result in findings.result.by_target.items():
        of, heard = f" of {target!r}" * (len(data.targets) > 1), list[Event]()
        with findings.attempting(f"forecast{of}"):
            fitted = study.fit({target: result.best}).by_target[target]
            if result.partitioned:
                folder = Path(host["folder"] or "", "tables")
                files = fitted.forecast_files(folder, None, heard.append, **parts.spreading(host))
                findings.files |= parts.placed(data, target, files)
                shown = result.outcomes[result.best].names
                for table, found in zip(files.values(), (forecasts, answers), strict=False):
                    found[target] = parts.rows_of(shown, table)
            else:
                forecasts[target] = fitted.forecast(on_event=heard.append)
            fits[target] = fitted
            notes[target] = [
                replace(note, text=f"In the final fit, on all the data: {note.text}")
                for note in (*fitted.notes, *heard)
                if isinstance(note, Note) and note not in result.notes
            ]
        if target in fits and study.run.questions and not result.partitioned:
            with findings.attempting(f"table of answers{of}"):
                answers[target] = fitted.answers()
        if isinstance(findings.error, CancelledError):
            break
    if not fits:
        return
    findings.result = findings.result.with_notes(notes)
    findings.forecast = stacked(data, forecasts)
    findings.answers = stacked(data, answers) if answers else None
    for name, found in (("forecast.csv", forecasts), ("answers.csv", answers)):
        results = findings.result.by_target
        if whole := {t: each for t, each in found.items() if not results[t].partitioned}:
            findings.files[name] = as_csv(stacked(data, whole))
    with findings.attempting("saved model"):
        model = (FittedTargets(data, fits) if data.targets[1:] else fitted).to_bytes()
        findings.files["model.prequent"] = lambda file: file.write(model)


def _conclude(
    findings: Findings, out: Path, extra: Extra, versions: Mapping[str, str]
) -> dict[str, Path]:
    """Returns where each file went."""
    result, forecast = findings.result, findings.forecast
    verdict, published = judge(result), beside_published(result)
    files = {**_tables(result, verdict, published), **findings.files}
    with findings.attempting("report"):
        files["report.html"] = as_text(render(result, forecast, verdict, findings.answers))
    with findings.attempting("saved result"):
        result.save(saved := io.BytesIO())
        files["result.prequent"] = lambda file: file.write(saved.getbuffer())
    described, where, written, folder = _manifest(findings, verdict, versions), [], {}, out
    try:
        placed = write_results(out, lambda place: {**files, **extra(result.run, place)}, described)
    except PrequentError as failure:
        findings.fail(str(failure))
    else:
        written, folder = {name: placed.folder / name for name in files}, placed.folder
        report = f": open {placed.folder / 'report.html'}" if "report.html" in files else "."
        if tables := dict.fromkeys(name.split("/")[0] for name in files if "/" in name):
            folders = ", ".join(str(placed.folder / each) for each in tables)
            where.append(f"The large tables are folders of Parquet files: {folders}")
        where.append(f"Results are in {placed.folder}{report}\n")
        if placed.reason:
            findings.fail(f"{placed.reason} This run's results are in {placed.folder}.")
    for note in (*verdict.notes, *where):
        say_aside(note)
    for target, own in result.by_target.items():
        summary.show_scores(own, verdict.of(target), named=own is not result)
    if published is not None and own.recipe:
        summary.show_frame(f"Beside {own.recipe.citation}", published)
    if any(name.startswith("forecast/") for name in files):
        say("Below are a few series." + f" All are in {folder / 'forecast'}." * bool(written))
    if forecast is not None:
        summary.show_forecast(forecast)
    if findings.answers is not None:
        summary.show_answers(findings.answers, own.task.questions)
    say(verdict.sentence)
    return written


def _tables(
    result: Result, verdict: Verdict, published: pd.DataFrame | None
) -> dict[str, Write | Path]:
    run, results = result.run, result.by_target
    panel = any(each.origins["series"].nunique() > 1 for each in results.values())
    losses = {t: pd.DataFrame(map(asdict, r.epochs)) for t, r in results.items() if r.epochs}
    trials = {target: _trials(each) for target, each in results.items() if each.trials}
    tables = {
        "scores.csv": result.scores,
        "comparisons.csv": verdict.comparisons,
        "confidence_set.csv": verdict.confidence_set if len(run.expanded) > 1 else None,
        DIRECTION: verdict.direction_tests if run.predict == "direction" else None,
        EFFECTS: verdict.effects if run.cells else None,
        BY_LEVEL: result.level_scores if run.data.totals else None,
        "losses.csv": stacked(run.data, losses) if losses else None,
        "trials.csv": stacked(run.data, trials) if trials else None,
        "published.csv": published,
    }
    files: dict[str, Write | Path] = {}
    for target, own in results.items():
        files |= parts.placed(run.data, target, own.files)
    if held := {target: own for target, own in results.items() if not own.partitioned}:
        files["backtest.csv"] = lambda file: as_csv(
            stacked(run.data, {t: each}) for t, r in held.items() for each in r.forecast_chunks()
        )(file)
        if run.questions:
            tables[ANSWERED[0]] = stacked(run.data, {t: r.answers for t, r in held.items()})
        if panel:
            by_series = {target: own.series_scores for target, own in held.items()}
            tables["series_scores.csv"] = stacked(run.data, by_series)
    return files | {name: as_csv(table) for name, table in tables.items() if table is not None}


def _trials(result: Result) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "forecaster": trial.forecaster,
            "trial": trial.number,
            "metric": trial.metric,
            "value": trial.value,
            "baseline": trial.baseline,
            "lookahead": bool(result.forecasters[trial.forecaster].lookahead),
            **trial.options,
        }
        for trial in sorted(result.trials, key=lambda each: each.forecaster)
    )


def _manifest(findings: Findings, verdict: Verdict, versions: Mapping[str, str]) -> dict[str, Any]:
    result = findings.result
    notes = [f"{n.forecaster}: {n.text}" if n.forecaster else n.text for n in result.notes]

    def each(fact: Callable[[Result], Any]) -> Any:
        by_target = {target: fact(own) for target, own in result.by_target.items()}
        return by_target if result.run.data.targets[1:] else fact(result)

    return {
        "complete": findings.error is None,
        "verdict": verdict.sentence,
        "best": verdict.best,
        "run": each(lambda own: own.resolved.model_dump(mode="json")),
        "versions": {"python": platform.python_version(), **versions},
        "data_hash": each(lambda own: own.data_hash),
        "notes": [*notes, *verdict.notes],
        "failures": dict(result.failures),
        "timings": {
            "total": time.perf_counter() - findings.started,
            "forecasters": each(lambda own: own.seconds),
        },
    }
