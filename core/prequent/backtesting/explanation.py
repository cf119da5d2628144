"""A look inside a fitted forecaster, for people."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from prequent.arrays import Ints
from prequent.contracts.model import Windows
from prequent.data.panel import Panel
from prequent.fitting.from_windows import FromWindows
from prequent.fitting.pipeline import Pipeline
from prequent.fitting.session import Session
from prequent.fitting.trained import Trained
from prequent.windows.components import Components
from prequent.windows.inputs import labels
from prequent.windows.source import Source

_COMPONENT_STEPS = 1000
_SAMPLE = 256


@dataclass(frozen=True)
class Explanation:
    """Each part is None where it does not apply."""

    series: str
    """The series shown: of those that the fit served, the one with the most origins."""
    cleaning: pd.DataFrame | None = None
    """By time: `raw`, whether a transform `removed` the reading, and the series once `filled`."""
    components: pd.DataFrame | None = None
    """By time, for the latest steps: each component's last value as decomposed at that time."""
    contributions: "pd.Series[float] | None" = None
    """By input: how far forecasts move, on average, when it is swapped with another origin's."""


def explain(session: Session, trained: Trained, panel: Panel, origins: Ints) -> Explanation:
    runs = list(panel.runs(origins))
    served = [run for run in runs if trained.shared or panel.names[run[0]] in trained.own]
    series, rows = max(
        served or runs, key=lambda run: (run[1].stop - run[1].start, panel.lengths[run[0]])
    )
    name, alone = panel.names[series], panel.only(series)
    pipeline = trained.own.get(name, trained.shared)
    if pipeline is None:
        return Explanation(name)
    transformed = pipeline.transformed(alone)
    components = None
    if pipeline.plan.decomposer and alone.lengths[0] >= pipeline.plan.span:
        latest = np.arange(alone.lengths[0])[pipeline.plan.span - 1 :][-_COMPONENT_STEPS:]
        parts = Components(pipeline.plan, Source(transformed), session)
        components = pd.DataFrame(parts.at(latest)[:, -1], alone.times[latest], list(parts.names))
    offsets = origins[rows] - panel.starts[series]
    return Explanation(
        name,
        _cleaning(alone, transformed) if panel.horizon else None,
        components,
        _contributions(session, pipeline, transformed, offsets),
    )


def _cleaning(raw: Panel, transformed: Panel) -> pd.DataFrame | None:
    length = int(raw.lengths[0])
    readings, blank = raw.values[:length, 0], np.isnan(transformed.values[:length, 0])
    if not blank.any():
        return None
    kept = replace(raw, values=np.where(np.isnan(transformed.values[:, :1]), np.nan, raw.values))
    columns = {
        "raw": readings,
        "removed": blank & ~np.isnan(readings),
        "filled": Source(kept).target.history(length - 1),
    }
    return pd.DataFrame(columns, index=raw.times[:length])


def _contributions(
    session: Session, pipeline: Pipeline, panel: Panel, origins: Ints
) -> "pd.Series[float] | None":
    plan, models = pipeline.plan, pipeline.models
    origins = origins[pipeline.ready(panel, origins)]
    if not isinstance(models, FromWindows) or len(origins) < 2:
        return None
    origins = origins[:: -(-len(origins) // _SAMPLE)]

    def swapped(name: str, windows: Windows, component: int | None) -> Windows:
        order = np.random.default_rng(session.seed).permutation(len(windows))
        arrays = (windows.sequence, windows.ahead, windows.static)
        named = zip(arrays, labels(plan, panel, component), strict=True)
        return Windows(
            *(np.where(np.isin(each, name), array[order], array) for array, each in named)
        )

    # A static column is the same at all of one series' origins, so swapping it shows nothing.
    names = dict.fromkeys(
        name
        for fit in models.heads[0]
        for part in labels(plan, panel, fit.component)
        for name in part
        if name not in panel.static_columns
    )
    usual = models.predict(session, plan, panel, origins)
    moved = {
        name: np.mean(
            np.abs(models.predict(session, plan, panel, origins, partial(swapped, name)) - usual)
        )
        for name in names
    }
    return pd.Series(moved, dtype=float).sort_values(ascending=False)
