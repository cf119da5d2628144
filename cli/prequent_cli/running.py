"""What `run` and `backtest` do, from a checked run to the files and the verdict."""

import io
import platform
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from prequent import (
    CancelledError,
    Event,
    Host,
    IncompleteError,
    Note,
    PrequentError,
    Result,
    Run,
    Study,
)
from prequent_cli import summary
from prequent_cli.outputs import (
    ANSWERED,
    BACKTESTED,
    RESULTS,
    as_text,
    check_place,
    claimed,
    data_files,
    write_results,
)
from prequent_cli.ownership import MANIFEST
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
    files: dict[str, Write] = field(default_factory=dict)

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
) -> None:
    """Backtest; if `live`, also refit the best forecaster on all the data and forecast with it.

    Writes the results and shows them. Then raises what went wrong, if anything did.
    """
    with ExitStack() as until_written:
        with hosting as host:
            study, started = begin(host), time.perf_counter()
            registry, cancel = host["registry"], host["cancel"]
            assert registry
            assert cancel
            names = list(RESULTS if live else BACKTESTED)
            if study.run.questions:
                names += ANSWERED if live else ANSWERED[:1]
            for name in (*names, MANIFEST):
                check_place(out / name, *data_files(study.run))
            study.check()
            if live:
                study.check_future()
            until_written.enter_context(claimed(out, [*names, *extra(study.run, out)]))
            until_written.enter_context(deferred(cancel))
            findings = _backtest(study, started)
            if live:
                with findings.attempting("forecast"):
                    _forecast(study, findings)
        _conclude(findings, out, extra, registry.versions())
    if cancel.is_set() and not findings.error:
        findings.fail("The run was cancelled as it ended, and its results are whole.", True)
    if findings.error:
        raise findings.error


def _backtest(study: Study, started: float) -> Findings:
    try:
        return Findings(study.backtest(), started)
    except IncompleteError as incomplete:
        if incomplete.result is None:
            raise
        return Findings(incomplete.result, started, incomplete)


def _forecast(study: Study, findings: Findings) -> None:
    result, heard = findings.result, list[Event]()
    fitted = study.fit(result.best)
    findings.forecast = fitted.forecast(on_event=heard.append)
    findings.files["forecast.csv"] = as_csv(findings.forecast)
    later = [
        replace(note, text=f"In the final fit, on all the data: {note.text}")
        for note in (*fitted.notes, *heard)
        if isinstance(note, Note) and note not in result.notes
    ]
    findings.result = replace(result, notes=[*result.notes, *later])
    with findings.attempting("saved model"):
        model = fitted.to_bytes()
        findings.files["model.prequent"] = lambda file: file.write(model)
    if fitted.task.questions:
        with findings.attempting("table of answers"):
            findings.answers = fitted.answers()
            findings.files["answers.csv"] = as_csv(findings.answers)


def _conclude(findings: Findings, out: Path, extra: Extra, versions: Mapping[str, str]) -> None:
    result, forecast = findings.result, findings.forecast
    verdict, published = judge(result), beside_published(result)
    files = {**_tables(result, verdict, published), **findings.files}
    with findings.attempting("report"):
        files["report.html"] = as_text(render(result, forecast, verdict, findings.answers))
    with findings.attempting("saved result"):
        result.save(saved := io.BytesIO())
        files["result.prequent"] = lambda file: file.write(saved.getbuffer())
    described, where = _manifest(findings, verdict, versions), []
    try:
        placed = write_results(
            out, lambda folder: {**files, **extra(result.run, folder)}, described
        )
    except PrequentError as failure:
        findings.fail(str(failure))
    else:
        report = f": open {placed.folder / 'report.html'}" if "report.html" in files else "."
        where.append(f"Results are in {placed.folder}{report}\n")
        if placed.reason:
            findings.fail(f"{placed.reason} This run's results are in {placed.folder}.")
    for note in (*verdict.notes, *where):
        say_aside(note)
    summary.show_scores(result, verdict)
    if published is not None and result.recipe:
        summary.show_frame(f"Beside {result.recipe.citation}", published)
    if forecast is not None:
        summary.show_forecast(forecast)
    if findings.answers is not None:
        summary.show_answers(findings.answers, result.task.questions)
    say(verdict.sentence)


def _tables(result: Result, verdict: Verdict, published: pd.DataFrame | None) -> dict[str, Write]:
    tables = {
        "backtest_answers.csv": result.answers if result.task.questions else None,
        "scores.csv": result.scores,
        "comparisons.csv": verdict.comparisons,
        "series_scores.csv": result.series_scores
        if result.origins["series"].nunique() > 1
        else None,
        "losses.csv": pd.DataFrame(map(asdict, result.epochs)) if result.epochs else None,
        "trials.csv": _trials(result) if result.trials else None,
        "published.csv": published,
    }
    files = {name: as_csv(table) for name, table in tables.items() if table is not None}
    return {"backtest.csv": lambda file: as_csv(result.forecast_chunks())(file), **files}


def _trials(result: Result) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "forecaster": trial.forecaster,
            "trial": trial.number,
            "metric": trial.metric,
            "value": trial.value,
            "baseline": trial.baseline,
            "lookahead": bool(result.run.forecasters[trial.forecaster].lookahead),
            **trial.options,
        }
        for trial in sorted(result.trials, key=lambda each: each.forecaster)
    )


def _manifest(findings: Findings, verdict: Verdict, versions: Mapping[str, str]) -> dict[str, Any]:
    result = findings.result
    notes = [f"{n.forecaster}: {n.text}" if n.forecaster else n.text for n in result.notes]
    return {
        "complete": findings.error is None,
        "verdict": verdict.sentence,
        "best": verdict.best,
        "run": result.resolved.model_dump(mode="json"),
        "versions": {"python": platform.python_version(), **versions},
        "data_hash": result.data_hash,
        "notes": [*notes, *verdict.notes],
        "failures": dict(result.failures),
        "timings": {"total": time.perf_counter() - findings.started, "forecasters": result.seconds},
    }
