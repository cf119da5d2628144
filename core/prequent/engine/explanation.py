"""A look inside a fitted forecaster, for people."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from prequent.arrays import Ints
from prequent.contracts.histories import Histories
from prequent.contracts.model import Member, Windows
from prequent.contracts.plugin import State
from prequent.errors import PrequentError
from prequent.filling import Filled
from prequent.panel import Panel
from prequent.stages.checked import ByComponent
from prequent.stages.stage import Wrapper, descend
from prequent.stages.windowed import Windowed

_COMPONENT_STEPS = 1000
_SAMPLE = 256
_CANDIDATES = 16


@dataclass(frozen=True)
class Explanation:
    """What a forecaster does to one series. Each part is None where it does not apply."""

    series: str
    """The series shown: of those that the fit served, the one with the most origins."""
    cleaning: pd.DataFrame | None = None
    """By time: `raw`, whether a transform `removed` the reading, and the series once `filled`."""
    components: pd.DataFrame | None = None
    """By time, for the latest steps: each component's last value as decomposed at that time."""
    contributions: "pd.Series[float] | None" = None
    """By input: how far forecasts move, on average, when it is swapped with another origin's."""


class Explanations(dict[str, Explanation]):
    """By forecaster, each worked out when first asked for. A copy holds them all, and no model."""

    def __init__(self, forecasters: Mapping[str, Member], tested: Histories) -> None:
        self._forecasters, self._tested = forecasters, tested

    def __missing__(self, name: str) -> Explanation:
        tested = Histories.at(self._tested.panel, self._tested.origins, self._tested.context)
        return self.setdefault(name, _explained(self._forecasters[name], tested))

    def __reduce__(self) -> tuple[Any, ...]:
        whole = dict.fromkeys(
            self._forecasters, Explanation(self._tested.select(slice(1)).series[0])
        )
        for name in whole:
            # A model that cannot be explained must not cost the scores.
            with suppress(PrequentError):
                whole[name] = self[name]
        return dict, (whole,)


def likely_shown(panel: Panel, origins: Ints, trained: Ints) -> frozenset[str]:
    """The few series whose fits an explanation may need, of those with `trained` steps."""
    counts = np.bincount(panel.series_of(origins), minlength=len(panel.names))
    ranked = np.lexsort((-panel.lengths, -counts, trained == 0))
    return frozenset(panel.names[each] for each in ranked[:_CANDIDATES])


def _explained(forecaster: Member, tested: Histories) -> Explanation:
    panel, members = tested.panel, forecaster.state

    def fit_of(series: int) -> Member | None:
        member = members.get(panel.names[series], members.get(None))
        return member if isinstance(member, Member) else None

    series, rows = max(
        panel.runs(tested.origins),
        key=lambda run: (bool(fit_of(run[0])), run[1].stop - run[1].start, panel.lengths[run[0]]),
    )
    name, alone, member = panel.names[series], panel.between(series, series + 1), fit_of(series)
    if member is None:
        return Explanation(name)
    # With an origin at its very end, no stage cuts the series short.
    seen = Histories.at(alone, alone.ends - 1, tested.context)
    for stage, state in descend(member):
        seen = stage.inward(state[0], seen) if isinstance(stage, Wrapper) else seen
    components = contributions = None
    if isinstance(stage, Windowed | ByComponent) and stage.design.decomposer:
        latest = np.arange(alone.lengths[0])[stage.design.span - 1 :][-_COMPONENT_STEPS:]
        split = stage.split(stage.design, seen.filled, seen.context)
        if len(latest):
            components = pd.DataFrame(split.at(latest)[:, -1], alone.times[latest], [*split.names])
    if isinstance(stage, Windowed):
        seen = replace(seen, origins=tested.origins[rows] - panel.starts[series])
        contributions = _contributions(stage, state, seen.select(stage.ready(state, seen)))
    cleaning = _cleaning(alone, seen.panel) if panel.horizon else None
    return Explanation(name, cleaning, components, contributions)


def _cleaning(raw: Panel, transformed: Panel) -> pd.DataFrame | None:
    length = int(raw.lengths[0])
    readings, blank = raw.values[:length, 0], np.isnan(transformed.values[:length, 0])
    if not blank.any():
        return None
    kept = replace(raw, values=np.where(np.isnan(transformed.values[:, :1]), np.nan, raw.values))
    columns = {
        "raw": readings,
        "removed": blank & ~np.isnan(readings),
        "filled": Filled(kept).target.history(length - 1),
    }
    return pd.DataFrame(columns, index=raw.times[:length])


def _contributions(
    stage: Windowed, state: State, histories: Histories
) -> "pd.Series[float] | None":
    if len(histories) < 2:
        return None
    histories = histories.select(slice(None, None, -(-len(histories) // _SAMPLE)))
    names: dict[str, None] = {}

    def swapped(name: str | None, windows: Windows) -> Windows:
        order = np.random.default_rng(histories.context.seed).permutation(len(windows))
        arrays = (windows.sequence, windows.ahead, windows.static)
        names.update(dict.fromkeys(each for part in windows.names for each in part))
        sequence, ahead, static = (
            np.where([each == name for each in part], array[order], array)
            for array, part in zip(arrays, windows.names, strict=True)
        )
        return Windows(sequence, ahead, static, windows.names)

    usual = stage.forecast(state, histories, partial(swapped, None)).point
    moved = {
        name: np.abs(stage.forecast(state, histories, partial(swapped, name)).point - usual).mean()
        for name in list(names)
        # A static column is the same at all of one series' origins, so swapping it shows nothing.
        if name not in histories.panel.static_columns
    }
    return pd.Series(moved, dtype=float).sort_values(ascending=False)
