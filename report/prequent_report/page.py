"""The report as one page that needs no network."""

from __future__ import annotations

import base64
import json
from importlib import resources
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, StrictUndefined
from plotly.offline import get_plotlyjs

from prequent import Result
from prequent_report.drawing import Chart, moments
from prequent_report.sections import sections
from prequent_report.view import MARK, View
from prequent_verify import Verdict, judge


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
    view, verdict = View(result), verdict or judge(result)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, optimized=False
    )
    environment.filters |= {"chart": _json, "kind": lambda block: type(block).__name__}
    return environment.from_string(_read("page.html")).render(
        view=view,
        verdict=verdict,
        facts=_facts(view),
        sections=sections(view, verdict, forecast, answers),
        mark=MARK,
        style=_read("page.css"),
        plotly=get_plotlyjs(),
        script=_read("page.js"),
    )


def _read(name: str) -> str:
    return resources.files("prequent_report").joinpath("templates", name).read_text("utf-8")


def _facts(view: View) -> dict[str, str]:
    horizon, origins = view.task.horizon, view.result.origins["origin"]
    first, last = moments(pd.Index([origins.min(), origins.max()]))
    ahead = f"{horizon:,} step{'s' * (horizon > 1)} ahead" if horizon else "now, from other columns"
    facts = {
        "Forecasting": f"{'up or not' if view.direction else 'the value'}, {ahead}",
        "Series": f"{len(view.outcomes.names):,}",
        "Forecasts scored": f"{(~np.isnan(view.outcomes.actual)).sum():,} for each forecaster",
        "Test forecasts made": f"at {first}" if first == last else f"from {first} to {last}",
    }
    if len(view.tested) < len(view.outcomes.names):
        facts["Series"] += f" ({len(view.tested):,} tested)"
    return facts


def _json(chart: Chart) -> str:
    """Safe inside a script element, since no `<` is left to end it."""
    text = json.dumps(vars(chart), default=_packed, separators=(",", ":"), allow_nan=False)
    return text.replace("<", "\\u003c")


def _packed(value: np.ndarray | np.generic) -> Any:
    """An array as base64 of doubles, with dates in milliseconds. `page.js` unpacks it."""
    if isinstance(value, np.generic):
        return value.item()
    dated = value.dtype.kind == "M"
    numbers = (value - np.datetime64(0, "s")) / np.timedelta64(1, "ms") if dated else value
    return {"doubles": base64.b64encode(numbers.astype("<f8").tobytes()).decode(), "dated": dated}
