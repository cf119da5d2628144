"""A result as the report shows it: which forecasters and series, and in what colours."""

from __future__ import annotations

import itertools
from functools import cached_property

import numpy as np
import pandas as pd

from prequent import Explanation, Floats, InputError, Result, suggest
from prequent_report.accuracy import by_series
from prequent_report.drawing import Spec, Times, axis, spread, text

MARK = "looks ahead"
MAX_FORECASTERS = 20
MAX_SERIES = 8
_FEWEST_SERIES = 3

_PALETTE = (
    *("#1f6fc5", "#e07b00", "#1b9e77", "#c2408a", "#7552c7", "#1aa3c4"),
    *("#8c5a2b", "#b3a100", "#d64545", "#5c8a1e", "#173f73", "#f08fb0"),
    *("#0d5c46", "#7a1f3d", "#74b3f0", "#f2b866", "#b39ae6", "#7fcf8f", "#4d2d73"),
)
_BASELINE_COLOURS = {"naive": "#9aa5b1", "seasonal_naive": "#c4b59b"}
_YARDSTICK_COLOURS = ("#5f6b78", "#8a7d66")
_METRICS = {name: name.upper() for name in ("mae", "mse", "rmse", "me", "mase", "sql", "wql")} | {
    "rmsse": "RMSSE",
    "wape": "WAPE (%)",
    "bias": "Bias (%)",
    "mape": "MAPE (%)",
    "smape": "sMAPE",
    "r2": "R²",
    "f1": "F1",
}
_SUFFIXES = {"0": "(not\N{NO-BREAK SPACE}up)", "decay": "decay"}
_OF_QUESTIONS = ("brier", "pinball")
_HALF_DAY = pd.Timedelta(hours=12)
_CELLS = ("tn", "fp", "fn", "tp", "support_0", "support_1")


def metric_title(label: str) -> str:
    """`coverage_80` as `Coverage 80%`, and `brier_low` as `Brier (low)`."""
    name, _, question = label.partition("_")
    if question and name in _OF_QUESTIONS:
        return f"{metric_title(name)} ({question})"
    name, _, suffix = label.rpartition("_")
    if name and (suffix in _SUFFIXES or suffix.replace(".", "").isdecimal()):
        return f"{metric_title(name)} {_SUFFIXES.get(suffix, f'{suffix}%')}"
    return _METRICS.get(label, label[:1].upper() + label[1:])


class View:
    def __init__(self, result: Result, sharing: int = 1) -> None:
        if result.run.data.targets[1:]:
            raise InputError("A figure is of one target. Take its result from `by_target`.")
        self.sharing = sharing
        """How many targets share the page, and so its limits."""
        self.result = result
        self.task = result.task
        self.target = text(result.run.data.target)
        self.direction = result.task.predict == "direction"
        self.outcomes = result.outcomes[result.best]
        self.lookahead = result.lookahead
        self.names = [*result.ranking, *self.lookahead]
        """The honest forecasters by rank, then those that look ahead."""
        self.baseline = result.baseline
        self.leader = next((n for n in result.ranking if n not in result.baselines), result.best)
        """The best forecaster that is no baseline, if there is one."""
        self._explanations: dict[str, Explanation] = {}

    @cached_property
    def drawn(self) -> list[str]:
        """As many of `names` as one figure can hold, with the best baseline among them."""
        others = [name for name in self.names if name != self.baseline][: MAX_FORECASTERS - 1]
        return [name for name in self.names if name == self.baseline or name in others]

    @cached_property
    def colours(self) -> dict[str, str]:
        """A forecaster that looks ahead shares its honest twin's colour, and is drawn dotted."""
        colours, palette = dict(_BASELINE_COLOURS), itertools.cycle(_PALETTE)
        colours |= zip(self.result.yardsticks, itertools.cycle(_YARDSTICK_COLOURS))
        cells = self.result.run.cells.items()
        alike = {name: repr([cell.grid, cell.labels | {"lookahead": ""}]) for name, cell in cells}
        for name in [*self.names, *self.result.failures]:
            twin = name.removesuffix("-lookahead") if name in self.lookahead else name
            twin = alike.get(name, twin)
            colours[name] = colours.get(twin) or next(palette)
            colours.setdefault(alike.get(name, name), colours[name])
        return colours

    def label(self, name: str) -> str:
        return f"{name} ({MARK})" if name in self.lookahead else name

    def legend(self, name: str) -> str:
        """`label` for Plotly. A long name is shortened, but never its mark."""
        return f"{text(name)} ({MARK})" if name in self.lookahead else text(name)

    def style(self, name: str) -> Spec:
        return {"color": self.colours[name], "dash": "dot" if name in self.lookahead else "solid"}

    @cached_property
    def scores(self) -> dict[str, dict[str, Floats]]:
        """By metric and forecaster: the value at each step, and then over all steps."""
        table, width = self.result.scores, len(self.task.steps) + 1
        firsts, values = table.iloc[::width], table["value"].to_numpy(float).reshape(-1, width)
        scores: dict[str, dict[str, Floats]] = {}
        for name, label, row in zip(firsts["forecaster"], firsts["metric"], values, strict=True):
            scores.setdefault(label, {})[name] = row
        return scores

    @cached_property
    def spreads(self) -> dict[tuple[str, str], float]:
        """By repeated forecaster and metric: the overall score's standard deviation over seeds."""
        table = self.result.scores
        rows = table[(table["step"] == "all") & table["forecaster"].isin(self.result.repeated)]
        return {(row["forecaster"], row["metric"]): row["spread"] for _, row in rows.iterrows()}

    @cached_property
    def metrics(self) -> list[str]:
        """The ranking metric, then the others. Decay and counts have figures of their own."""
        lead, *others = self.scores
        return [lead, *(each for each in others if each not in _CELLS and "_decay" not in each)]

    def has_steps(self, metric: str) -> bool:
        """Whether it has a score for each of several steps, which a question's does not."""
        name, _, question = metric.partition("_")
        return len(self.task.steps) > 1 and not (question and name in _OF_QUESTIONS)

    @cached_property
    def tested(self) -> list[str]:
        return [self.outcomes.names[each] for each in np.unique(self.outcomes.series)]

    @cached_property
    def is_panel(self) -> bool:
        """Whether it forecasts the values of several series."""
        return len(self.tested) > 1 and not self.direction

    @cached_property
    def accuracy(self) -> pd.DataFrame:
        """`by_series`, of the forecaster that makes the forecast."""
        return by_series(self.outcomes)

    @cached_property
    def misses(self) -> pd.Series[float]:
        """The sum of each tested series' absolute errors, largest first. Totals are left out."""
        table, levels = self.accuracy, self.result.series_levels
        sums = (table["miss"] * table["count"])[levels == self.result.levels[-1]]
        return sums.dropna().sort_values(ascending=False, kind="stable")

    @cached_property
    def shown(self) -> list[str]:
        """The series that the page draws: tested ones, then others while there is room.

        Of too many, a total of the coarsest level and those with the largest misses come first.
        """
        room, firsts = max(MAX_SERIES // self.sharing, _FEWEST_SERIES), []
        if self.is_panel and len(self.tested) > room:
            levels = self.result.series_levels[self.tested]
            totals = levels.index[levels == self.result.levels[0]][: len(self.result.levels) > 1]
            firsts = [*totals, *self.misses.index[: room // 2]]
        tested = [self.tested[place] for place in spread(len(self.tested), room - len(firsts))]
        rest = [*self.tested[:room], *self.outcomes.names[:room]]
        return list(dict.fromkeys([*firsts, *tested, *rest]))[:room]

    def readings(self, series: str) -> pd.Series[float]:
        """One series' target, by time."""
        table = self.result.table
        assert isinstance(table.index, pd.MultiIndex)
        rows = self._run(np.asarray(table.index.codes[0]), series)
        return table.iloc[rows, 0].droplevel("series")

    def rows(self, series: str) -> slice:
        """One series' rows in the outcomes."""
        return self._run(self.outcomes.series, series)

    def times(self, rows: slice, steps: int | np.ndarray) -> Times:
        """The times that lie `steps` after the origins in `rows`."""
        places = self.result.origins["row"].to_numpy()[rows] + steps
        return self.result.table.index[places].get_level_values("time")

    @cached_property
    def hours(self) -> np.ndarray | None:
        """`(n, steps)`: the local hour that each forecast is for, on a clock finer than days."""
        times, index = self.readings(self.tested[0]).index, self.result.table.index
        if not isinstance(times, pd.DatetimeIndex) or (times[1:] - times[:-1]).min() > _HALF_DAY:
            return None
        assert isinstance(index, pd.MultiIndex)
        hours = pd.DatetimeIndex(index.levels[1]).hour.to_numpy(np.int8)[index.codes[1]]
        rows = self.result.origins["row"].to_numpy()
        return np.column_stack([hours[rows + step] for step in self.task.steps])

    def event(self, question: str) -> str:
        """What a question is about, for a caption."""
        asked = next(each for each in self.task.questions if each.name == question)
        count = int(asked.value) if asked.kind == "total" else len(self.task.steps)
        steps = f"{count:,} step{'s' * (count > 1)}"
        steps += f" after the gap of {self.task.gap:,}" if self.task.gap else ""
        if asked.kind == "total":
            return f"the total of the next {steps}"
        return f"a reading {asked.kind} {asked.value:,.10g} within {steps}"

    def time_axis(self, times: Times) -> Spec:
        if isinstance(times, pd.DatetimeIndex):
            return axis(f"Time ({text(times.tz)})" if times.tz else "Time", type="date")
        return axis(text(self.result.run.data.time or "Time"), separatethousands=False)

    def explanation(self, name: str) -> Explanation:
        if name not in self._explanations:
            self._explanations[name] = self.result.explain(name)
        return self._explanations[name]

    def of(self, series: str) -> str:
        """Names a series in a caption, unless it is the only one."""
        return f" of the series “{series}”" if len(self.outcomes.names) > 1 else ""

    def _run(self, codes: np.ndarray, series: str) -> slice:
        names = self.outcomes.names
        if series not in names:
            raise InputError(f"There is no series {series!r}. {suggest(series, names)}")
        code = names.index(series)
        return slice(int(codes.searchsorted(code)), int(codes.searchsorted(code, "right")))
