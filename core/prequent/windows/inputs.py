"""What a window model sees at each origin, and what it is asked to learn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from prequent.arrays import Floats, Ints
from prequent.contracts.histories import Histories
from prequent.contracts.model import Windows
from prequent.contracts.plugin import State
from prequent.lazy import lazy
from prequent.windows.components import Components
from prequent.windows.design import Design
from prequent.windows.features import Known, computed
from prequent.windows.scales import Scale, Scales, inverse

_NUMBERS_AT_ONCE = 2**20


class Learned(NamedTuple):
    """What a fit has settled about its inputs."""

    level: bool
    scales: Scales
    features: Sequence[State]
    grown: Sequence[str] | None
    """The training series that filled a window. Any other may be new, and has its window padded.
    None where no series is."""


class Inputs:
    """A panel as one forecaster's window models see it. A training row needs `depth` steps."""

    def __init__(
        self,
        design: Design,
        depth: int,
        learned: Learned,
        histories: Histories,
        components: Components | None,
    ) -> None:
        self.design, self.depth, self.learned, self.components = design, depth, learned, components
        self.panel, self.filled, self.extend = histories.panel, histories.filled, histories.extend
        self._scales = learned.scales.table(self.panel, design.lag)
        self._any = histories.origins[-1:]

    def shift(self, steps: Sequence[int]) -> int:
        """How far past the origin the `past` columns are read."""
        return 0

    def scale(self, origins: Ints) -> Scale:
        numbers, base, moving = self._scales
        series = self.panel.series_of(origins)
        scale = Scale(
            numbers[base[series] + moving[series] * (origins - self.panel.starts[series])]
        )
        return scale.from_zero() if self.design.counts and self.design.spec.scale else scale

    @lazy
    def shares(self) -> Floats:
        """`(k,)`: how the decomposer splits a constant, which tells where the level goes."""
        assert self.components is not None
        constant = np.ones((1, self.design.span))
        shares: Floats = self.components.of(constant, 1)[0, 0]
        return shares

    @lazy
    def width(self) -> int:
        """About how many numbers one origin's inputs take."""
        panel, design = self.panel, self.design
        parts = len(self.components.names) if self.components else 0
        ahead = max(panel.horizon, 1) * (
            1 + len(panel.known_columns) + int(panel.calendar.shape[1])
        )
        ahead += len(Batch(self, self._any).features(design.task.steps)[1])
        return design.window * (len(panel.columns) + len(panel.known_columns) + parts) + ahead

    def names(self, component: int | None) -> tuple[list[str], ...]:
        """The input behind each column of `sequence`, `ahead` and `static`."""
        panel, (target, *past) = self.panel, self.panel.columns

        def own(name: str) -> str:
            return f"{name} of {target}" if name in (*past, *panel.known_columns) else name

        parts = list(map(own, self.components.names if self.components else ()))
        parts = parts if component is None else [parts[component]]
        itself = [target] if panel.horizon and component is None else []
        levels = (
            [*parts, *([own("level")] if self.learned.level else [])] if self.design.lag else []
        )
        return (
            [*itself, *parts, *past, *panel.known_columns],
            [*panel.known_columns, *["calendar"] * panel.calendar.shape[1]],
            [*panel.static_columns, *levels],
        )

    def chunks(self, origins: Ints) -> list[Ints]:
        size = max(1, _NUMBERS_AT_ONCE // self.width)
        return [origins[first : first + size] for first in range(0, len(origins), size)]


@dataclass(frozen=True)
class Batch:
    """Some origins, and the forecasts that a recursive strategy has fed back since."""

    inputs: Inputs
    origins: Ints
    fed: tuple[Floats, ...] = ()
    _built: dict[tuple[int | None, int], tuple[Floats, Floats]] = field(
        default_factory=dict, init=False
    )

    def advance(self, values: Floats) -> Batch:
        return replace(self, fed=(*self.fed, np.asarray(values, np.float64)))

    @lazy
    def scale(self) -> Scale:
        return self.inputs.scale(self.origins)

    def windows(
        self, steps: Sequence[int], component: int | None, earlier: Floats | None = None
    ) -> Windows:
        """The inputs in each series' own scale, with any earlier steps' changes. Unread is NaN."""
        panel, key = self.inputs.panel, (component, self.inputs.shift(steps))
        if key not in self._built:
            self._built[key] = self._sequence_and_static(*key)
        sequence, static = self._built[key]
        rows = self.now[:, None] + np.arange(min(1, max(steps)), max(steps) + 1)
        ahead = np.concatenate([self.inputs.filled.known[rows], panel.calendar[rows]], axis=2)
        names, (features, named) = self.inputs.names(component), self.features(steps)
        if earlier is not None:
            features, named = [*features, earlier], named + ["earlier steps"] * earlier.shape[1]
        static = np.concatenate([static, *features], axis=1) if features else static
        return Windows(sequence, ahead, static, (*names[:2], names[2] + named))

    def view(self, steps: Sequence[int]) -> Known:
        return Known(self, self.inputs.filled, np.array(steps))

    def features(self, steps: Sequence[int]) -> tuple[list[Floats], list[str]]:
        parts, states = self.inputs.design.features, self.inputs.learned.features
        return computed(parts, states, self.view(steps), len(self.origins))

    def column(self, index: int, length: int, shift: int = 0) -> Floats:
        """`(n, length)` up to now, of the target (0), or of a `past` or `known` column after it."""
        filled = self.inputs.filled
        if not index:
            return self._target(length)
        if index > len(filled.past):
            rows = self.now[:, None] + np.arange(1 - length, 1)
            rows = np.maximum(rows, filled.first[self.origins, None])
            return np.asarray(filled.known[rows, index - 1 - len(filled.past)])
        values = filled.past[index - 1].trailing(self.origins + shift, length)
        for later in self._extended[index].T if index in self._extended else ():
            later = np.where(np.isnan(later), values[:, -1], later)
            values = np.column_stack([values[:, 1:], later])
        return values

    def scaled(self, index: int, values: Floats) -> Floats:
        """`(n, k)` values of a column, in their series' scale."""
        if index > len(self.inputs.filled.past):
            return values
        if index:
            scale = self.scale
            return (values - scale.center[:, index, None]) * inverse(scale.spread[:, index, None])
        start = self._target(1) if self.inputs.design.lag else self.scale.center[:, :1]
        return (values - start) * inverse(self.scale.unit)

    def anchors(self, steps: Sequence[int]) -> Floats:
        """`(n, steps)`: what each step's target is a change from."""
        lag = self.inputs.design.lag
        if not lag:
            return np.repeat(self.scale.center[:, :1], len(steps), axis=1)
        return self._target(lag)[:, (np.asarray(steps) - 1) % lag]

    def changes(self, steps: Sequence[int], values: Floats) -> Floats:
        """The target's `(n, steps)` values, from their anchors and in their series' scale."""
        return (values - self.anchors(steps)) * inverse(self.scale.unit)

    def happened(self, steps: Sequence[int]) -> Floats | None:
        """`(n, steps)` changes, for training. No gap is filled from a reading after these steps."""
        if not steps:
            return None
        path = self.inputs.filled.target.trailing(self.origins + max(steps), max(steps))
        return self.changes(steps, path[:, np.asarray(steps) - 1])

    def targets(self, steps: Sequence[int], component: int | None) -> Floats:
        """`(n, steps)`, for training: each reading's change from its anchor, or its direction."""
        inputs, design = self.inputs, self.inputs.design
        readings: Floats = inputs.panel.values[self.origins[:, None] + np.asarray(steps), 0]
        if design.classifies:
            return (readings > self._target(1)).astype(np.float64)
        if component is None:
            return self.changes(steps, readings)
        # A component's change is taken inside the one window that ends at the target time. The
        # ends of successive windows would differ by how each decomposition was revised.
        assert inputs.components is not None
        changes = np.empty(readings.shape)
        for column, step in enumerate(steps):
            values = inputs.components.at(self.origins + step)[:, :, component]
            if design.lag:
                anchor = values[:, -1 - -(-step // design.lag) * design.lag]
            else:
                anchor = inputs.shares[component] * self.scale.center[:, 0]
            changes[:, column] = values[:, -1] - anchor
        return changes * inverse(self.scale.unit)

    @property
    def now(self) -> Ints:
        return self.origins + len(self.fed)

    def _target(self, length: int) -> Floats:
        read = self.inputs.filled.target.trailing(self.origins, length)
        if self.inputs.learned.grown is not None:
            lengths = self.origins + 1 - self.inputs.filled.first[self.origins]
            _pad(read, lengths, self.inputs.design.task.season or length)
        return np.column_stack([read, *self.fed])[:, -length:] if self.fed else read

    @lazy
    def _components(self) -> Floats:
        assert self.inputs.components is not None
        return self.inputs.components.after(self.origins, self.fed)

    @lazy
    def _extended(self) -> dict[int, Floats]:
        """What follows from the values fed back, in the columns that transforms add."""
        extend = self.inputs.extend
        return extend(self.origins, np.column_stack(self.fed)) if extend and self.fed else {}

    def _sequence_and_static(self, component: int | None, shift: int) -> tuple[Floats, Floats]:
        panel, window = self.inputs.panel, self.inputs.design.window
        channels, levels = self._target_channels(component) if panel.horizon else ([], [])
        for index in range(1, len(panel.columns) + len(panel.known_columns)):
            channels.append(self.scaled(index, self.column(index, window, shift)))
        sequence = np.stack(channels, axis=2) if channels else np.empty((len(self.now), window, 0))
        return sequence, np.column_stack([panel.static[panel.series_of(self.origins)], *levels])

    def _target_channels(self, component: int | None) -> tuple[list[Floats], list[Floats]]:
        """The target and its components, measured from their last values, and those levels."""
        inputs, scale = self.inputs, self.scale
        target = self._target(inputs.design.window)
        center, shrink = scale.center[:, :1], inverse(scale.unit)
        parts = [(target, 1.0)] if component is None else []
        if inputs.components:
            wanted = range(len(inputs.shares)) if component is None else [component]
            parts += [(self._components[:, :, each], inputs.shares[each]) for each in wanted]
        if not inputs.design.lag:
            return [(values - share * center) * shrink for values, share in parts], []
        last = target[:, -1:]
        levels = [
            (values[:, -1:] - share * last) * shrink
            for values, share in parts
            if values is not target
        ]
        if inputs.learned.level:
            levels.append((last - center) * inverse(scale.spread[:, :1]))
        return [(values - values[:, -1:]) * shrink for values, _ in parts], levels


def _pad(windows: Floats, lengths: Ints, season: int) -> None:
    """In place, fill what precedes a new series: with its first season, or else with its mean."""
    for length in np.unique(lengths[lengths < windows.shape[1]]).tolist():
        rows, lacking = lengths == length, windows.shape[1] - length
        seen = windows[rows, lacking:]
        windows[rows, :lacking] = (
            seen[:, np.arange(-lacking, 0) % season]
            if season <= length
            else seen.mean(axis=1, keepdims=True)
        )
