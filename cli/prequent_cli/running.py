"""What `run` and `backtest` do, from a checked run to the files and the verdict."""

import platform
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd

from prequent import (
    CancelledError,
    Event,
    Host,
    IncompleteError,
    Note,
    Result,
    Study,
)
from prequent_cli import summary
from prequent_cli.hosting import interruptible
from prequent_cli.outputs import Write, as_text, check_folder, write_results
from prequent_cli.sheets import as_csv
from prequent_report import render
from prequent_verify import Verdict, beside_published, judge

_LIBRARIES = ("prequent", "numpy", "pandas", "scikit-learn", "statsmodels", "xgboost", "jax")


@dataclass
class Findings:
    """What a run has in hand. Once there is a result, no later failure may cost it."""

    result: Result
    started: float
    error: IncompleteError | None = None
    forecast: pd.DataFrame | None = None
    files: dict[str, Write] = field(default_factory=dict)

    @contextmanager
    def attempting(self, what: str) -> Iterator[None]:
        try:
            yield
        except (Exception, KeyboardInterrupt) as failure:
            cancelled = isinstance(failure, KeyboardInterrupt | CancelledError)
            why = "The run was cancelled." if cancelled else str(failure) or repr(failure)
            kind = CancelledError if cancelled else type(self.error or IncompleteError(""))
            self.error = kind(f"{self.error or ''} The {what} is missing. {why}".strip())


def investigate(study: Study, out: Path, host: Host, live: bool) -> Findings:
    """Backtest; if `live`, also refit the best forecaster on all the data and forecast with it."""
    started = time.perf_counter()
    check_folder(out, study.run)
    if live:
        study.check_future()
    with interruptible(host):
        try:
            findings = Findings(study.backtest(), started)
        except IncompleteError as incomplete:
            if incomplete.result is None:
                raise
            findings = Findings(incomplete.result, started, incomplete)
    if live:
        with findings.attempting("forecast"):
            _forecast(study, findings)
    return findings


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


def conclude(findings: Findings, out: Path, extra: Mapping[str, Write] | None = None) -> None:
    """Write the results and show them. Then raise what went wrong, if anything did."""
    result, forecast = findings.result, findings.forecast
    verdict, published = judge(result), beside_published(result)
    files = {**_tables(result, verdict, published), **findings.files, **(extra or {})}
    with findings.attempting("report"):
        files["report.html"] = as_text(render(result, forecast, verdict))
    write_results(out, files, _manifest(findings, verdict))
    for note in verdict.notes:
        print(note, file=sys.stderr)
    report = f": open {out / 'report.html'}" if "report.html" in files else "."
    print(f"Results are in {out}{report}\n", file=sys.stderr)
    summary.show_scores(result, verdict)
    if published is not None and result.recipe:
        summary.show_frame(f"Beside {result.recipe.citation}", published)
    if forecast is not None:
        summary.show_forecast(forecast)
    summary.say(verdict.sentence)
    if findings.error:
        raise findings.error


def _tables(result: Result, verdict: Verdict, published: pd.DataFrame | None) -> dict[str, Write]:
    tables = {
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
    return {"backtest.csv": as_csv(result.forecast_chunks()), **files}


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


def _manifest(findings: Findings, verdict: Verdict) -> dict[str, Any]:
    result = findings.result
    notes = [f"{n.forecaster}: {n.text}" if n.forecaster else n.text for n in result.notes]
    installed = (each for name in _LIBRARIES for each in metadata.distributions(name=name))
    versions = {"python": platform.python_version()} | {d.name: d.version for d in installed}
    return {
        "complete": findings.error is None,
        "verdict": verdict.sentence,
        "best": verdict.best,
        "run": result.resolved.model_dump(mode="json"),
        "versions": versions,
        "data_hash": result.data_hash,
        "notes": [*notes, *verdict.notes],
        "failures": dict(result.failures),
        "timings": {"total": time.perf_counter() - findings.started, "forecasters": result.seconds},
    }
