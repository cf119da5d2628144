"""What `run` and `backtest` do, from a checked run to the files and the verdict."""

import platform
import sys
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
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
    PrequentError,
    Result,
    Study,
)
from prequent_cli import summary
from prequent_cli.hosting import interruptible
from prequent_cli.outputs import Write, as_csv, as_text, check_folder, write_results
from prequent_report import render
from prequent_verify import Verdict, beside_published, judge

_LIBRARIES = ("prequent", "numpy", "pandas", "scikit-learn", "statsmodels", "xgboost", "jax")


@dataclass(frozen=True)
class Findings:
    result: Result
    forecast: pd.DataFrame | None
    files: Mapping[str, Write]
    error: PrequentError | None
    """What went wrong after some results were in hand."""
    started: float


def investigate(study: Study, out: Path, host: Host, live: bool) -> Findings:
    """Backtest; if `live`, also refit the best forecaster on all the data and forecast with it."""
    started = time.perf_counter()
    check_folder(out, study.run)
    if live:
        study.check_future()
    forecast, error = None, None
    files: dict[str, Write] = {}
    with interruptible(host):
        try:
            result = study.backtest()
        except IncompleteError as incomplete:
            if incomplete.result is None:
                raise
            result, error = incomplete.result, incomplete
    cancel = host.get("cancel")
    if live and not (cancel and cancel.is_set()):
        heard: list[Event] = []
        try:
            fitted = study.fit(result.best)
            forecast = fitted.forecast(on_event=heard.append)
            files["forecast.csv"] = as_csv(forecast)
            model = fitted.to_bytes()
            files["model.prequent"] = lambda file: file.write(model)
        except (PrequentError, KeyboardInterrupt) as failure:
            missing = "saved model" if files else "forecast"
            kind = CancelledError if isinstance(failure, KeyboardInterrupt) else IncompleteError
            reason = str(failure) or "The run was cancelled."
            error = kind(f"{error or ''} The {missing} is missing. {reason}".strip())
        said = [event for event in heard if isinstance(event, Note)]
        result = replace(result, notes=list(dict.fromkeys([*result.notes, *said])))
    return Findings(result, forecast, files, error, started)


def conclude(findings: Findings, out: Path, extra: Mapping[str, Write] | None = None) -> None:
    """Write the results and show them. Then raise what went wrong, if anything did."""
    result, forecast = findings.result, findings.forecast
    verdict, published = judge(result), beside_published(result)
    files = {
        **_tables(result, verdict, published),
        **findings.files,
        "report.html": as_text(render(result, forecast, verdict)),
        **(extra or {}),
    }
    write_results(out, files, _manifest(findings, verdict))
    for note in verdict.notes:
        print(note, file=sys.stderr)
    print(f"Results are in {out}: open {out / 'report.html'}\n", file=sys.stderr)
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
