"""What a user should know about a run's set-up before trusting its scores."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from prequent.contracts.model import HistoryModel, Model
from prequent.contracts.plugin import Plugins, Task
from prequent.discovery.part import Part
from prequent.engine.checks import SEASONS_NEEDED
from prequent.engine.limits import Limits
from prequent.errors import listing
from prequent.events import Note
from prequent.panel import Panel
from prequent.spec.forecaster import Forecaster
from prequent.spec.run import Run

_WINDOW_OPTIONS = ("window", "strategy", "anchor", "level", "scale", "features")


def remarks(
    run: Run,
    panel: Panel,
    task: Task,
    specs: Mapping[str, Forecaster],
    registry: Plugins,
    sampled: bool,
) -> Iterator[Note]:
    if run.season is None and task.season:
        yield Note("", f"The season is {task.season:,} steps, from the clock.")
    elif run.season is None and panel.periods:
        yield Note(
            "",
            f"No season is used: the clock's, of {panel.periods[0]:,} steps, takes "
            f"{SEASONS_NEEDED} seasons to train on, and there are {task.length:,} steps.",
        )
    if task.sparse and task.predict == "value" and not run.metrics:
        yield Note("", "Most readings are 0, so forecasts aim at the mean and `rmsse` ranks them.")
    if run.data.range is None and (
        count := np.isfinite(Limits.of(panel, panel.ends - 1, task).low).sum()
    ):
        where = f" in {count:,} of {len(panel.names):,} {'sampled ' * sampled}series"
        where *= len(panel.names) > 1
        yield Note(
            "", f"Forecasts are kept at 0 or above{where}, as the readings are; see `data.range`."
        )
    for name, spec in specs.items():
        if spec.lookahead:
            stages = " and ".join(spec.lookahead)
            yield Note(name, f"Looks ahead in its {stages}: its scores could not be had for real.")
        model: Part[Model] = Part.build(registry, Model, spec.model)
        if isinstance(model.plugin, HistoryModel):
            if idle := [each for each in _WINDOW_OPTIONS if each in spec.model_fields_set]:
                yield Note(name, f"{model} reads whole histories, so it ignores {listing(idle)}.")
            given = {"past": task.past, "known": task.known}
            if unused := [each for role in model.plugin.ignores for each in given.get(role, ())]:
                yield Note(name, f"{model} makes no use of {listing(unused)}.")


def span_remarks(run: Run, panel: Panel, untested: Sequence[str]) -> Iterator[Note]:
    test = run.backtest.test
    if isinstance(panel.times, pd.DatetimeIndex) and test in range(
        panel.times.min().year, panel.times.max().year + 1
    ):
        yield Note("", f"The test span is the last {test:,} steps. For a year, write {test}-01-01.")
    if untested and not run.backtest.test_series:
        count, names = len(untested), listing(untested)
        yield Note("", f"{count:,} series are too short for the test span: {names}.")
