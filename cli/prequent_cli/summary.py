"""A run's results as the terminal shows them."""

import math
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

import numpy as np
import pandas as pd
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

from prequent import Question, Result
from prequent_cli.terminal import one_line, say
from prequent_report import by_level
from prequent_verify import Verdict

_STEPS = 4
_METRICS = 6
_FORECAST_ROWS = 12
_QUANTILES = 9
_GAP = 2
"""The space between two columns."""
_MARK = " *"
_QUANTILE = re.compile(r"(lo_|hi_|q(?=0\.))(\d+\.?\d*)")


def show_scores(result: Result, verdict: Verdict, named: bool = False) -> None:
    """One target's ranking metric per step, best first, then the other metrics overall."""
    steps, of = result.task.steps, f" of {result.run.data.target!r}" * named
    spread = [steps[int(i)] for i in np.unique(np.linspace(0, len(steps) - 1, _STEPS).round())]
    spread = spread if len(steps) > 1 else []
    shown: list[int | str] = [*spread, "all"]
    tests = verdict.comparisons[verdict.comparisons["step"] == "all"].set_index("forecaster")
    names = [*result.ranking, *result.lookahead]
    labels = [name + _MARK * (name in result.lookahead) for name in names]
    overall = result.scores[result.scores["step"] == "all"]
    fallbacks = overall.groupby("forecaster")["fallback"].max()
    leading = overall[overall["metric"] == result.metric_name].set_index("forecaster")
    spreads = leading["spread"].to_dict() if result.repeated else {}
    rows = []
    for name, label in zip(names, labels, strict=True):
        against = ["baseline" if name in result.baselines else "", ""]
        if name in tests.index:
            skill, p_value = tests.loc[[name], ["skill", "p_value"]].to_numpy(float)[0]
            against = ["-" if math.isnan(skill) else f"{skill:+.1%}", _chance(p_value)]
        scores = (number(result.score(name, step)) for step in shown)
        stood_in = [f"{fallbacks[name]:,}"] if fallbacks.any() else []
        wobble = [number(spreads[name]) if name in result.repeated else ""][: len(spreads)]
        rows.append([label, *scores, *wobble, *against, *stood_in])
    count = result.partitioned.origins if result.partitioned else len(result.origins)
    title = f"{result.metric_name}{of} over {count:,} origin{'s' * (count > 1)}"
    headers = ["forecaster", *(f"step {step}" for step in spread), "all"]
    headers += [*["spread"][: len(spreads)], "skill", "p"]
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
    if len(verdict.effects):
        _show_effects(verdict.effects, result.metric_name)
    if result.run.data.totals:
        _show_levels(result)
    if result.repeated:
        say(
            f"Where there is a spread, scores are means over {len(result.by_seed)} seeds. "
            "The spread is their standard deviation, and p is the worst seed's.\n"
        )
    if result.lookahead:
        say(f"{_MARK} Looks ahead (`lookahead`): it saw the future, and is not ranked.\n")


def _show_effects(effects: pd.DataFrame, metric: str) -> None:
    for grid, own in effects.groupby("grid", sort=False):
        rows = [
            [
                each["key"],
                each["setting"] + _MARK * each["lookahead"],
                number(each["value"]),
                "-" if math.isnan(each["change"]) else f"{each['change']:+.1%}",
            ]
            for each in own.to_dict("records")
        ]
        show_table(f"Mean {metric} in {grid}", ["key", "setting", metric, "change"], rows)


def _show_levels(result: Result) -> None:
    best, baseline = result.best, result.baseline
    ours, theirs = by_level(result, best), by_level(result, baseline)
    table = ours.rename(columns={"wape": "wape (%)", "bias": "bias (%)"})
    if baseline != best:
        table[f"wape of {baseline} (%)"] = theirs["wape"]
    show_frame(f"Accuracy of {best} by level", table.astype({"series": float}))


def show_frame(title: str, frame: pd.DataFrame) -> None:
    show_table(title, list(frame.columns), _as_text(frame).to_numpy().tolist())


def show_forecast(forecast: pd.DataFrame) -> None:
    for title, own in _by_target("Forecast", forecast):
        _show_live(title, own, _as_text(own.head(_FORECAST_ROWS)), "step", sys.stdout)


def show_answers(
    answers: pd.DataFrame, questions: Sequence[Question], stream: TextIO | None = None
) -> None:
    for title, own in _by_target("Answers", answers):
        _show_live(title, own, _answers_text(own, questions), "question", stream or sys.stdout)


def _by_target(title: str, frame: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    if frame.columns[0] != "target":
        return [(title, frame)]
    return [(f"{title} of {name!r}", own) for name, own in frame.groupby("target", sort=False)]


def _answers_text(answers: pd.DataFrame, questions: Sequence[Question]) -> pd.DataFrame:
    first = answers.head(_FORECAST_ROWS)
    text, by_name = _as_text(first), {each.name: each for each in questions}
    asked = [by_name[name] for name in first["question"]]
    chance = np.array([each.kind != "total" for each in asked])
    text["question"] = [f"{each.name} ({each.kind} {each.value:,.10g})" for each in asked]
    chances = first.loc[chance, "forecast"].dropna()
    text.loc[chances.index, "forecast"] = [f"{each:.1%}" for each in chances]
    quantiles = _quantiles(text)
    text.loc[chance, quantiles] = ""
    return text.drop(columns=quantiles) if chance.all() else text


def show_table(
    title: str, headers: Sequence[str], rows: Iterable[Sequence[str]], stream: TextIO | None = None
) -> None:
    stream = stream or sys.stdout
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, header in enumerate(headers):
        label = one_line(header, stream)
        table.add_column(label, justify="right" if place else "left", overflow="fold")
    for row in rows:
        table.add_row(*(one_line(cell, stream) for cell in row))
    console = _console(stream)
    console.print(one_line(title, stream), style="bold", soft_wrap=True)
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


def _as_text(frame: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {name: c.map(number) if c.dtype.kind == "f" else c.astype(str) for name, c in frame.items()}
    )


def _show_live(
    what: str, whole: pd.DataFrame, text: pd.DataFrame, first: str, stream: TextIO
) -> None:
    """`text` is the first rows of `whole`. Columns that say nothing, or have no room, are cut."""
    title, cuts = f"{what} by {whole['forecaster'].iloc[0]}", []
    # Before `first` come the forecaster, the series, and key columns that repeat its name.
    labels, stood_in = text.columns[list(text.columns).index(first) :], whole["fallback"].sum()
    text = text[[*["series"][: whole["series"].nunique() > 1], *labels]]
    text = text if stood_in else text.drop(columns="fallback")
    if len(text) < len(whole):
        cuts.append(f"the first {len(text)} of {len(whole):,} rows")
    if crowded := _crowded(text, _console(stream).width):
        count = len(_quantiles(text))
        cuts.append(f"{count - len(crowded)} of {count} quantiles")
    title += f" ({', and '.join(cuts)})" if cuts else ""
    title += f", with the naive fallback in {stood_in:,} of its rows" if stood_in else ""
    text = text.drop(columns=crowded)
    show_table(title, list(text.columns), text.to_numpy().tolist(), stream)


def _quantiles(frame: pd.DataFrame) -> list[str]:
    """The columns of bounds and quantiles, from the lowest up."""
    probabilities = {}
    for found in filter(None, map(_QUANTILE.fullmatch, frame.columns)):
        value = float(found[2])
        sides = {"lo_": 0.5 - value / 200, "hi_": 0.5 + value / 200}
        probabilities[found[0]] = sides.get(found[1], value)
    return sorted(probabilities, key=probabilities.__getitem__)


def _crowded(text: pd.DataFrame, width: int) -> list[str]:
    """The quantiles to leave out so that a row fits on a line. The rest are evenly spread."""
    quantiles = _quantiles(text)
    widths = {name: max(map(cell_len, [name, *text[name]])) + _GAP for name in text.columns}
    left_out: list[str] = []
    for count in range(min(len(quantiles), _QUANTILES), 1, -1):
        kept = np.linspace(0, len(quantiles) - 1, count).round()
        left_out = [name for place, name in enumerate(quantiles) if place not in kept]
        if sum(widths.values()) - sum(widths[name] for name in left_out) - _GAP <= width:
            break
    return left_out


def _console(stream: TextIO) -> Console:
    console = Console(file=stream, markup=False, highlight=False, emoji=False)
    # In a file or a pipe, nothing is gained by folding cells to fit 80 columns.
    console.width = console.width if console.is_terminal else 1000
    return console
