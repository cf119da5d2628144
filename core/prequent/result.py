"""What a backtest found."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from prequent.arrays import Floats, Ints
from prequent.contracts.metric import Metric, Outcomes, Score
from prequent.contracts.plugin import Task
from prequent.contracts.recipe import Recipe
from prequent.discovery.part import Part
from prequent.engine.backtest import Tried
from prequent.engine.explanation import Explanation
from prequent.engine.scoring import all_scores, scores
from prequent.engine.tallies import Counted, Partitioned, Tally
from prequent.errors import InputError, suggest
from prequent.events import Epoch, Fallback, Note, Trial
from prequent.lazy import lazy
from prequent.panel import ALL, Panel, ranges
from prequent.partitioned.files import read_back
from prequent.saving import archive, results
from prequent.spec.forecaster import Forecaster
from prequent.spec.run import BASELINES, Run
from prequent.tables import answer_table, forecast_tables, series_table, with_columns

SCORE_COLUMNS = ["forecaster", "metric", "step", "value", "n", "lookahead", "fallback"]


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A backtest's forecasts and scores. The frames are built when first asked for."""

    id: str
    """The run's, as in its events."""
    run: Run
    """The run as it was given."""
    resolved: Run
    """The run with the clock, the season and each forecaster's defaults written out."""
    task: Task
    """The steps, seasons and quantiles that followed from the run and the data."""
    outcomes: Mapping[str, Outcomes]
    """Each finished forecaster's arrays, with the first seed. Their rows are `origins`'."""
    notes: Sequence[Note]
    """What was inferred, filled, chosen or left out."""
    failures: Mapping[str, str]
    """Why each missing forecaster did not finish."""
    fallbacks: Sequence[Fallback]
    """The series for which the naive forecast stood in, and why."""
    epochs: Sequence[Epoch]
    """The loss curves of models that train in epochs."""
    trials: Sequence[Trial]
    """Each tuning trial's options and score."""
    seconds: Mapping[str, float]
    """From each forecaster's start to its finish, with others running beside it."""
    recipe: Recipe | None
    """The published study that the run names, if any."""
    yardsticks: Sequence[str]
    """The baselines that were added because they did well in training. Never `best`."""
    _scores: Mapping[str, Mapping[str, Score]]
    _metrics: Sequence[Part[Metric]]
    _repeats: Mapping[str, Sequence[Tried]]
    _panel: Panel
    _origins: Ints
    _explanations: Mapping[str, Explanation]
    partitioned: Partitioned | None = None
    """For a table beyond memory, its size. `outcomes`, `origins` and `table` are then of a sample
    of the series, and the scores and other frames of all."""
    _tallies: Mapping[str, Tally] = field(default_factory=dict)

    @property
    def by_target(self) -> Mapping[str, Result]:
        """Each target's own result."""
        return {self.run.data.target: self}

    @lazy
    def by_seed(self) -> Mapping[int, Result]:
        """The result of each seed alone. Only the first, if no forecaster uses randomness."""
        found = {}
        for place, seed in enumerate(self.run.seeds if self._repeats else [self.run.first_seed]):
            own = {name: each[place - 1] for name, each in self._repeats.items() if place}
            found[seed] = replace(
                self,
                run=self.run.model_copy(update={"seed": seed, "seeds": ()}),
                outcomes={**self.outcomes, **{name: each.outcomes for name, each in own.items()}},
                _scores={**self._scores, **{name: each.scores for name, each in own.items()}},
                _tallies={**self._tallies, **{n: e.tally for n, e in own.items() if e.tally}},
                _repeats={},
            )
        return found

    @property
    def repeated(self) -> list[str]:
        """The forecasters that use randomness, and so were backtested with each of `seeds`."""
        return list(self._repeats)

    @lazy
    def forecasters(self) -> Mapping[str, Forecaster]:
        """The run's, with the cells of each `vary` in its place."""
        return self.run.expanded

    @property
    def baselines(self) -> list[str]:
        """The baselines that were scored, yardsticks included."""
        return [name for name in (*BASELINES, *self.yardsticks) if name in self.outcomes]

    @property
    def baseline(self) -> str:
        """The best of the baselines."""
        return next(name for name in self.ranking if name in self.baselines)

    @property
    def lookahead(self) -> list[str]:
        """The forecasters that were allowed to see the future."""
        asked = self.forecasters
        return [name for name in self.outcomes if name in asked and asked[name].lookahead]

    @property
    def metric(self) -> Metric:
        """The metric that ranks the forecasters."""
        return self._metrics[0].plugin

    @property
    def metric_name(self) -> str:
        """That metric's name in `scores`."""
        return next(iter(next(iter(self._scores.values()))))

    @lazy
    def ranking(self) -> list[str]:
        """The honest forecasters, best first. A tie goes to the baseline."""
        sign = -1 if self.metric.better == "higher" else 1

        def place(name: str) -> tuple[float, bool, bool, str]:
            value = sign * self.score(name)
            return (
                np.inf if np.isnan(value) else float(f"{value:.12g}"),
                name not in self.baselines,
                name in self.yardsticks,
                name,
            )

        return sorted(self.outcomes.keys() - self.lookahead, key=place)

    @property
    def best(self) -> str:
        """The first in the ranking that can be fitted, which a yardstick cannot."""
        return next(name for name in self.ranking if name not in self.yardsticks)

    @property
    def independent(self) -> bool:
        """Whether the series' clocks are unrelated."""
        return self._panel.independent

    @property
    def data_hash(self) -> str:
        """A SHA-256 of the data as it was read, to tell whether two runs had the same."""
        return self.partitioned.data_hash if self.partitioned else self._panel.digest

    @lazy
    def scores(self) -> pd.DataFrame:
        """`forecaster, metric, step, value, n, lookahead, fallback`.

        `step` is a number or `all`, and `fallback` counts the forecasts where naive stood in.
        With `seeds`, `value` is the mean over them and `spread` the standard deviation.
        """
        if self.run.seeds:
            return self._over_seeds(lambda one: one.scores)
        marked = self.lookahead
        rows = [
            (name, label, step, value, count, name in marked, naive)
            for name, named in self._scores.items()
            for stood_in in [self.counted(name).stood_in]
            for label, score in named.items()
            for step, value, count, naive in (
                *zip(self.task.steps, score.steps, score.counts, stood_in, strict=True),
                ("all", score.overall, score.counts.sum(), stood_in.sum()),
            )
        ]
        return pd.DataFrame(rows, columns=SCORE_COLUMNS)

    @lazy
    def series_scores(self) -> pd.DataFrame:
        """`forecaster, series, metric, value, n, lookahead, fallback`, over all steps."""
        if self.run.seeds:
            table = self._over_seeds(lambda one: one.series_scores)
            return table.drop(columns="seed") if self.partitioned else table
        tables: Iterable[pd.DataFrame] = (
            series_table(name, self._panel, outcomes, self._metrics, name in self.lookahead)
            for name, outcomes in self.outcomes.items()
        )
        if self.partitioned:
            tables = self._read_back("series_scores")
        return pd.concat(tables, ignore_index=True)

    @lazy
    def series_levels(self) -> pd.Series[str]:
        """By series, its level in the hierarchy: the columns that name it, or `total` for none."""
        panel = self._panel
        keys = panel.keys or {str(self.run.data.series or "series"): {n: n for n in panel.names}}
        named = ("/".join(str(k) for k, v in keys.items() if v[n] != ALL) for n in panel.names)
        return pd.Series([each or "total" for each in named], panel.names, name="level")

    @lazy
    def levels(self) -> list[str]:
        """The hierarchy levels that were tested, from the coarsest total to the series."""
        order = self.series_levels[::-1].value_counts(sort=False).sort_values(kind="stable").index
        tested = self.series_levels.iloc[np.unique(self._panel.series_of(self._origins))]
        return list(order[order.isin(tested)])

    @lazy
    def level_scores(self) -> pd.DataFrame:
        """`forecaster, level, metric, value, n, lookahead, fallback`, over all steps."""
        if self.partitioned:
            table = self.scores[self.scores["step"] == "all"].drop(columns="step")
            table.insert(1, "level", self.levels[0])
            return table.reset_index(drop=True)
        if self.run.seeds:
            return self._over_seeds(lambda one: one.level_scores)
        levels = self.series_levels.to_numpy()[self._panel.series_of(self._origins)]
        rows = []
        for name, outcomes in self.outcomes.items():
            for level in self.levels:
                own = outcomes.select(levels == level)
                marks = (name in self.lookahead, Counted.of(own).stood_in.sum())
                rows += [
                    (name, level, label, score.overall, score.counts.sum(), *marks)
                    for label, score in all_scores(self._metrics, own).items()
                ]
        return pd.DataFrame(rows, columns=["forecaster", "level", "metric", *SCORE_COLUMNS[3:]])

    @lazy
    def forecasts(self) -> pd.DataFrame:
        """`forecaster, series, origin, step, time, actual, forecast`, the bounds, `lookahead`
        and `fallback`. With `seeds`, also `seed`: a repeated forecaster has rows for each."""
        return pd.concat(self.forecast_chunks(), ignore_index=True)

    def forecast_chunks(self) -> Iterator[pd.DataFrame]:
        """`forecasts` in pieces, for backtests too large to hold as one frame."""
        if self.partitioned:
            yield from self._read_back("backtest")
            return
        for name, seed, outcomes in self._tried():
            about = (self._panel, self._origins, outcomes, self.task, name in self.lookahead)
            yield from (self._with(each, seed=seed) for each in forecast_tables(name, *about))

    @lazy
    def files(self) -> Mapping[str, Sequence[Path]]:
        """If `partitioned`, the Parquet files of `backtest`, `series_scores`, `backtest_answers`.

        Without a host's `folder`, they last as long as the result.
        """
        files: dict[str, list[Path]] = {}
        for name, seed, _ in self._tried() if self.partitioned else ():
            for table, paths in self.by_seed[seed]._tallies[name].files.items():
                files.setdefault(table, []).extend(map(Path, paths))
        return {table: paths for table, paths in files.items() if paths}

    @lazy
    def answers(self) -> pd.DataFrame:
        """`forecaster, series, origin, question, actual, forecast`, the quantiles, `lookahead` and
        `fallback`. Empty for a run without `questions`."""
        if self.partitioned and self.task.questions:
            return pd.concat(self._read_back("backtest_answers"), ignore_index=True)
        panel, origins, marked = self._panel, self._origins, self.lookahead
        tables = [
            self._with(answer_table(name, panel, origins, each, self.task, name in marked), seed=at)
            for name, at, each in self._tried()
            if self.task.questions
        ]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

    @lazy
    def origins(self) -> pd.DataFrame:
        """A row for each row of `outcomes`: `series`, `origin` (a time), `row` (its in `table`)."""
        panel, series = self._panel, self._panel.series_of(self._origins)
        return pd.DataFrame(
            {
                "series": pd.Categorical.from_codes(series, pd.Index(panel.names)),
                "origin": panel.times[self._origins],
                "row": self._origins - series * panel.horizon,
            }
        )

    @lazy
    def table(self) -> pd.DataFrame:
        """The data by series and time: the target, `past` and `known`. Gaps are NaN."""
        panel = self._panel
        rows = ranges(panel.starts, panel.lengths)
        series = pd.Categorical.from_codes(panel.series_of(rows), pd.Index(panel.names))
        levels: list[Any] = [series, panel.times[rows]]
        return pd.DataFrame(
            np.column_stack([panel.values[rows], panel.known[rows]]),
            index=pd.MultiIndex.from_arrays(levels, names=["series", "time"]),
            columns=[*panel.columns, *panel.known_columns],
        )

    def score(self, forecaster: str, step: int | str = "all") -> float:
        """A forecaster's value of the ranking metric; with `seeds`, the mean over them."""
        if forecaster in self._repeats:
            return float(np.mean([one.score(forecaster, step) for one in self.by_seed.values()]))
        score = self._scores[self._known(forecaster)][self.metric_name]
        return score.overall if step == "all" else float(score.steps[self.task.steps.index(step)])

    def better(self, metric: str) -> str | None:
        """Which way one of the metrics in `scores` is better: `lower`, `higher`, or neither."""
        outcomes, labels = self.outcomes[self.best], {metric, metric.partition("(")[0]}
        owners = (each for each in self._metrics if labels & scores(each, outcomes).keys())
        return next((each.plugin.better for each in owners), None)

    def loss(self, forecaster: str) -> Floats:
        """`(n, steps)`: each forecast's loss under the ranking metric, NaN where there is none.

        If `partitioned`, its rows are those of the `moments` there.
        """
        if forecaster in self._repeats:
            return np.asarray(np.mean([one.loss(forecaster) for one in self.by_seed.values()], 0))
        if self.partitioned:
            # Sums are set against each other, so they must be over equally many forecasts.
            losses, counts, *_ = self._tallies[self._known(forecaster)]
            fewest = np.min([each.counts for each in self._tallies.values()], axis=0)
            return np.where(fewest > 0, losses * (fewest / counts.clip(1)), np.nan)
        with self._metrics[0].blamed():
            return self.metric.loss(self.outcomes[self._known(forecaster)])

    def counted(self, forecaster: str) -> Counted:
        """How many of its forecasts were scored, and where the naive forecast stood in."""
        tally = self._tallies.get(self._known(forecaster))
        return tally.counted if tally else Counted.of(self.outcomes[forecaster])

    def explain(self, forecaster: str) -> Explanation:
        """What a forecaster's first fit does to one of the series it was tested on."""
        return self._explanations[self._known(forecaster)]

    def with_notes(self, notes: Mapping[str, Sequence[Note]]) -> Result:
        """With more notes, given by target."""
        return replace(self, notes=[*self.notes, *notes.get(self.run.data.target, ())])

    def save(self, path: archive.Place) -> None:
        """Write it all, the data included, to a path or an open binary file."""
        results.write(path, {each.name: getattr(self, each.name) for each in fields(self)})

    def _tried(self) -> Iterator[tuple[str, int, Outcomes]]:
        for name in self.outcomes:
            seeds = list(self.by_seed) if name in self._repeats else [self.run.first_seed]
            yield from ((name, seed, self.by_seed[seed].outcomes[name]) for seed in seeds)

    def _over_seeds(self, table: Callable[[Result], pd.DataFrame]) -> pd.DataFrame:
        first, *_ = tables = [table(one) for one in self.by_seed.values()]
        values, repeated = (
            np.array([each["value"] for each in tables]),
            first["forecaster"].isin(self._repeats),
        )
        mean = first.assign(
            value=np.where(repeated, values.mean(axis=0), values[0]),
            fallback=np.max([each["fallback"] for each in tables], axis=0),
        )
        spread = np.where(repeated, values.std(axis=0, ddof=min(len(tables) - 1, 1)), 0.0)
        return self._with(mean, spread=spread, seeds=np.where(repeated, len(tables), 1))

    def _with(self, table: pd.DataFrame, **columns: Any) -> pd.DataFrame:
        """With the columns that only a run with `seeds` has."""
        return with_columns(table, **columns) if self.run.seeds else table

    def _read_back(self, table: str) -> Iterator[pd.DataFrame]:
        if table not in self.files:
            raise InputError(
                "A saved result of a table beyond memory holds its scores and a sample. Read the "
                f"Parquet files in the run's folder `{table}`."
            )
        return read_back(self.files[table])

    def _known(self, name: str) -> str:
        if name not in self.outcomes:
            raise InputError(f"There is no forecaster {name!r}. {suggest(name, self.outcomes)}")
        return name
