"""The report as one page."""

from __future__ import annotations

from html import escape
from typing import Any

import pandas as pd

from prequent import Result


def render(result: Result, forecast: pd.DataFrame | None = None, verdict: Any = None) -> str:
    """The whole page. `forecast` is the frame from `Fitted.forecast()`."""
    sentence = verdict.sentence if verdict else f"{result.best} scored best."
    frames = [result.scores] if forecast is None else [result.scores, forecast]
    tables = "".join(frame.to_html(index=False, max_rows=200) for frame in frames)
    return f'<!doctype html><meta charset="utf-8"><h1>{escape(sentence)}</h1>{tables}'
