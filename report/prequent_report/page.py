"""The report as one page that needs no network."""

from __future__ import annotations

import base64
import json
from dataclasses import dataclass
from importlib import resources
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, StrictUndefined
from plotly.offline import get_plotlyjs

from prequent import Result
from prequent_report.drawing import Chart, moments
from prequent_report.panels import Finder
from prequent_report.sections import Block, brief, sections
from prequent_report.view import MARK, View
from prequent_verify import Verdict, judge

_DRAWN_TARGETS = 6


@dataclass(frozen=True)
class Chapter:
    """The part of the page that is about one target."""

    view: View
    verdict: Verdict
    facts: dict[str, str]
    sections: dict[str, list[Block]]


def render(
    result: Result,
    forecast: pd.DataFrame | None = None,
    verdict: Verdict | None = None,
    answers: pd.DataFrame | None = None,
) -> str:
    """The whole page, to be written as UTF-8.

    `forecast` and `answers` are the frames from `Fitted.forecast()` and `Fitted.answers()`.
    `verdict` is `judge(result)` if left out.
    """
    verdict, results, chapters = verdict or judge(result), result.by_target, []
    for place, (target, own) in enumerate(results.items()):
        view, judged = View(own, min(len(results), _DRAWN_TARGETS)), verdict.of(target)
        ahead, answered = (_of(target, each) for each in (forecast, answers))
        blocks = (
            sections(view, judged, ahead, answered)
            if place < _DRAWN_TARGETS
            else brief(view, judged, ahead)
        )
        chapters.append(Chapter(view, judged, _facts(view), blocks))
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, optimized=False
    )
    environment.filters |= {"data": _json, "kind": lambda block: type(block).__name__}
    return environment.from_string(_read("page.html")).render(
        targets=result.run.data.targets,
        lost={
            each: result.failures[each] for each in result.run.data.targets if each not in results
        },
        chapters=chapters,
        mark=MARK,
        style=_read("page.css"),
        plotly=get_plotlyjs(),
        script=_read("page.js") + _read("finder.js"),
    )


def _of(target: str, frame: pd.DataFrame | None) -> pd.DataFrame | None:
    """A target's rows of a frame that may hold several."""
    if frame is None or list(frame.columns[:1]) != ["target"]:
        return frame
    return frame[frame["target"] == target].drop(columns="target")


def _read(name: str) -> str:
    return resources.files("prequent_report").joinpath("templates", name).read_text("utf-8")


def _facts(view: View) -> dict[str, str]:
    task, origins = view.task, view.result.origins["origin"]
    horizon, totals = task.horizon, int((view.result.series_levels != view.result.levels[-1]).sum())
    first, last = moments(pd.Index([origins.min(), origins.max()]))
    ahead = f"{horizon:,} step{'s' * (horizon > 1)} ahead" if horizon else "now, from other columns"
    ahead = f"{task.steps[0]:,} to {ahead}" if task.gap and task.steps[1:] else ahead
    facts = {
        "Forecasting": f"{'up or not' if view.direction else 'the value'}, {ahead}",
        **({"Issue time": task.issue} if task.issue else {}),
        "Series": f"{len(view.outcomes.names):,}",
        "Forecasts scored": f"{view.result.counted(view.result.best).scored:,} for each forecaster",
        "Test forecasts made": f"at {first}" if first == last else f"from {first} to {last}",
    }
    if view.result.run.data.totals:
        facts["Series"] = (
            f"{len(view.outcomes.names) - totals:,}, and {totals:,} total{'s' * (totals > 1)}"
        )
    if whole := view.result.partitioned:
        del facts["Test forecasts made"]
        facts["Series"] = f"{whole.series:,} in {whole.partitions:,} partitions"
        facts["Series"] += f" ({whole.tested:,} tested)" * (whole.tested < whole.series)
    elif len(view.tested) < len(view.outcomes.names):
        facts["Series"] += f" ({len(view.tested):,} tested)"
    return facts


def _json(block: Chart | Finder) -> str:
    """Safe inside a script element, since no `<` is left to end it."""
    text = json.dumps(vars(block), default=_packed, separators=(",", ":"), allow_nan=False)
    return text.replace("<", "\\u003c")


def _packed(value: np.ndarray | np.generic) -> Any:
    """An array as base64 of doubles, with dates in milliseconds. `page.js` unpacks it."""
    if isinstance(value, np.generic):
        return value.item()
    dated = value.dtype.kind == "M"
    numbers = (value - np.datetime64(0, "s")) / np.timedelta64(1, "ms") if dated else value
    return {"doubles": base64.b64encode(numbers.astype("<f8").tobytes()).decode(), "dated": dated}
