"""Several runs' scores as one table, in LaTeX or Markdown."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from prequent import InputError, Result, suggest
from prequent_report.drawing import number
from prequent_report.view import metric_title

_Row = tuple[bool, str]
"""Whether a forecaster looks ahead, and its name. One name may do so in one run only."""

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma "
    "sigma tau upsilon phi chi psi omega"
)
_MATHS = {
    **{chr(code): rf"\{name}" for code, name in enumerate(_GREEK.split(), 0x3B1) if name != "-"},
    **{chr(0x2080 + digit): f"_{digit}" for digit in range(10)},
    **{"\u03bf": "o", "\u2212": "-", "≤": r"\leq", "≥": r"\geq", "≈": r"\approx"},
}
_MATHS |= {small.upper(): _MATHS[small].title() for small in "\u03b3δθλξπ\u03c3φψω"}
"""What pdfLaTeX has no letter for in text."""

_LATEX = str.maketrans(
    {each: f"\\{each}" for each in "&%$#_{}"}
    # A bracket or a star that starts a row would be read as part of the line break before it.
    | {each: f"{{{each}}}" for each in "[]*"}
    | {each: f"${command}$" for each, command in _MATHS.items()}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "²": r"\textsuperscript{2}",
    }
)


@dataclass(frozen=True)
class _Column:
    title: str
    scores: Mapping[_Row, tuple[float, float]]
    """Each value, and its spread over seeds or NaN."""
    best: float


@dataclass(frozen=True)
class _Markup:
    escape: Callable[[str], str]
    bold: str
    minus: str
    plus_minus: str
    dagger: str
    lay_out: Callable[[list[list[str]], list[str]], list[str]]
    """Rows of cells, the head first, and notes, to lines."""


def score_table(
    results: Mapping[str, Result],
    format: str = "markdown",
    metrics: Sequence[str] = (),
    digits: int = 4,
) -> str:
    """A row for each forecaster, and a column for each of `results`, target and metric.

    Without `metrics`, each result shows the one that ranks it. The best honest score is bold.
    """
    if (markup := _MARKUPS.get(format)) is None:
        raise InputError(f"There is no format {format!r}. {suggest(format, _MARKUPS)}")
    columns = [each for name, result in results.items() for each in _columns(name, result, metrics)]
    rows = sorted(dict.fromkeys(row for c in columns for row in c.scores), key=lambda row: row[0])

    def text(words: str) -> str:
        return markup.escape(
            re.sub(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", " ", words)
        )

    def cell(column: _Column, row: _Row) -> str:
        if row not in column.scores:
            return "--"
        value, spread = column.scores[row]
        shown = number(value, digits).replace("-", markup.minus)
        if not row[0] and math.isclose(value, column.best, rel_tol=1e-11):
            shown = markup.bold % shown
        if math.isfinite(spread):
            shown += f" {markup.plus_minus} {number(spread, 2).replace('-', markup.minus)}"
        return shown

    cells = [["Forecaster", *(text(each.title) for each in columns)]]
    for row in rows:
        cells.append([text(row[1]) + markup.dagger * row[0], *(cell(c, row) for c in columns)])
    notes = []
    if any(math.isfinite(spread) for each in columns for _, spread in each.scores.values()):
        notes.append(f"Mean {markup.plus_minus} standard deviation over seeds.")
    if any(looks_ahead for looks_ahead, _ in rows):
        notes.append(f"{markup.dagger} Looks ahead: it saw the future, and is not ranked.")
    return "\n".join(markup.lay_out(cells, notes))


def _columns(name: str, result: Result, metrics: Sequence[str]) -> Iterator[_Column]:
    for target, own in result.by_target.items():
        overall = own.scores[own.scores["step"] == "all"]
        for metric in metrics or [own.metric_name]:
            if (rows := overall[overall["metric"] == metric]).empty:
                remedy = suggest(metric, overall["metric"].unique())
                raise InputError(f"{name} has no metric {metric!r}. {remedy}")
            spreads = pd.Series(rows.get("spread", math.nan), rows.index)
            spreads = spreads.where(rows["forecaster"].isin(own.repeated))
            keys = zip(rows["lookahead"], rows["forecaster"], strict=True)
            scores = dict(zip(keys, zip(rows["value"], spreads, strict=True), strict=True))
            honest, better = rows.loc[~rows["lookahead"], "value"], own.better(metric)
            best = {"lower": honest.min(), "higher": honest.max(), None: math.nan}[better]
            of = f", {target}" * (len(result.run.data.targets) > 1)
            yield _Column(f"{name}{of}: {metric_title(metric)}", scores, best)


def _latex(cells: list[list[str]], notes: list[str]) -> list[str]:
    head, *body = (" & ".join(row) + r" \\" for row in cells)
    width = len(cells[0])
    return [
        rf"\begin{{tabular}}{{l{'r' * (width - 1)}}}",
        *(r"\hline", head, r"\hline", *body, r"\hline"),
        *(rf"\multicolumn{{{width}}}{{l}}{{\footnotesize {note}}} \\" for note in notes),
        r"\end{tabular}",
    ]


def _markdown(cells: list[list[str]], notes: list[str]) -> list[str]:
    rule = ["---", *["---:"] * (len(cells[0]) - 1)]
    lines = [f"| {' | '.join(row)} |" for row in (cells[0], rule, *cells[1:])]
    return [*lines, "", " ".join(notes)] if notes else lines


def _for_markdown(words: str) -> str:
    words = words.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # An underscore inside a word means nothing, nor do brackets that no address follows.
    return re.sub(r"[\\`*|~$]|(?<![^\W_])_|_(?![^\W_])|(?<=\])\(", r"\\\g<0>", words)


_MARKUPS = {
    "latex": _Markup(
        # Two hyphens would join into a dash.
        lambda words: re.sub(r"-(?=-)", "-{}", words.translate(_LATEX)),
        r"\textbf{%s}",
        "$-$",
        r"$\pm$",
        r"$^\dagger$",
        _latex,
    ),
    "markdown": _Markup(_for_markdown, "**%s**", "-", "±", "†", _markdown),
}
