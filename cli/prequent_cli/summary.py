"""A run's results as the terminal shows them."""

import math
import sys
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from prequent import Result
from prequent_cli.terminal import one_line, say
from prequent_verify import Verdict

_STEPS = 4
_METRICS = 6
_FORECAST_ROWS = 12
_MARK = " *"


def show_scores(result: Result, verdict: Verdict) -> None:
    """The ranking metric per step, best first, then the other metrics overall."""
    steps = result.task.steps
    spread = [steps[int(i)] for i in np.unique(np.linspace(0, len(steps) - 1, _STEPS).round())]
    spread = spread if len(steps) > 1 else []
    shown: list[int | str] = [*spread, "all"]
    tests = verdict.comparisons[verdict.comparisons["step"] == "all"].set_index("forecaster")
    names = [*result.ranking, *result.lookahead]
    labels = [name + _MARK * (name in result.lookahead) for name in names]
    overall = result.scores[result.scores["step"] == "all"]
    fallbacks = overall.groupby("forecaster")["fallback"].max()
    rows = []
    for name, label in zip(names, labels, strict=True):
        against = ["baseline" if name in result.baselines else "", ""]
        if name in tests.index:
            skill, p_value = tests.loc[[name], ["skill", "p_value"]].to_numpy(float)[0]
            against = ["-" if math.isnan(skill) else f"{skill:+.1%}", _chance(p_value)]
        scores = (number(result.score(name, step)) for step in shown)
        stood_in = [f"{fallbacks[name]:,}"] if fallbacks.any() else []
        rows.append([label, *scores, *against, *stood_in])
    title = (
        f"{result.metric_name} over {len(result.origins):,} origin{'s' * (len(result.origins) > 1)}"
    )
    headers = ["forecaster", *(f"step {step}" for step in spread), "all", "skill", "p"]
    headers += ["fallback"] if fallbacks.any() else []
    show_table(f"{title}, with skill against {verdict.baseline}", headers, rows)
    values = overall.set_index(["forecaster", "metric"])["value"].to_dict()
    others = [each for each in overall["metric"].unique() if each != result.metric_name]
    for first in range(0, len(others), _METRICS):
        some = others[first : first + _METRICS]
        rows = [
            [label, *(number(values[name, metric]) for metric in some)]
            for name, label in zip(names, labels, strict=True)
        ]
        show_table("Over all steps", ["forecaster", *some], rows)
    if result.lookahead:
        say(f"{_MARK} Looks ahead (`lookahead`): it saw the future, and is not ranked.\n")


def show_frame(title: str, frame: pd.DataFrame) -> None:
    text = frame.apply(lambda c: c.map(number) if c.dtype.kind == "f" else c.astype(str))
    show_table(title, list(frame.columns), text.to_numpy().tolist())


def show_forecast(forecast: pd.DataFrame) -> None:
    title = f"Forecast by {forecast['forecaster'].iloc[0]}"
    if len(forecast) > _FORECAST_ROWS:
        title += f" (the first {_FORECAST_ROWS} of {len(forecast):,} rows)"
    alike = ["forecaster", *["series"][: forecast["series"].nunique() == 1]]
    if stood_in := forecast["fallback"].sum():
        title += f", with the naive fallback in {stood_in:,} of its rows"
    else:
        alike.append("fallback")
    show_frame(title, forecast.head(_FORECAST_ROWS).drop(columns=alike))


def show_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, header in enumerate(headers):
        table.add_column(_cell(header), justify="right" if place else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(_cell, row))
    console = _console()
    console.print(_cell(title), style="bold", soft_wrap=True)
    console.print(table)
    console.print()


def number(value: float) -> str:
    if math.isnan(value):
        return "-"
    if value == round(value) and abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value:,.1f}" if 1000 <= abs(value) < 1e15 else f"{value:#.4g}"


def _chance(p_value: float) -> str:
    return "-" if math.isnan(p_value) else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def _cell(text: str) -> str:
    return one_line(text, sys.stdout)


def _console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    # In a file or a pipe, nothing is gained by folding cells to fit 80 columns.
    console.width = console.width if console.is_terminal else 1000
    return console
