"""Cleaning and scaling the columns, and taking forecasts back to the target's units."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from prequent.arrays import Floats, Ints
from prequent.contracts.forecast import Forecast
from prequent.contracts.histories import Histories
from prequent.contracts.plugin import State, Task
from prequent.contracts.transform import Table, Transform
from prequent.discovery.part import Part
from prequent.errors import PluginError, listing
from prequent.panel import Panel
from prequent.stages.stage import Wrapper

_RECENT = 256
"""Steps that usually hold all that a transform looks back on."""


class Transformed(Wrapper):
    transforms: tuple[Part[Transform], ...]

    def prepare(self, task: Task) -> Self:
        return self.but(transforms=tuple(each.prepared(task) for each in self.transforms))

    def training(self, histories: Histories) -> Panel:
        return histories.panel.cut(histories.spans)

    def learn(self, histories: Histories) -> State:
        states, tables = [], _tables(self.training(histories))
        for part in self.transforms:
            with part.blamed():
                states.append(part.plugin.fit(tables))
            if part is not self.transforms[-1]:
                tables = [_applied(part, states[-1], table) for table in tables]
        return states

    def own(self, state: State, histories: Histories) -> State:
        learned, found, tables = [], [], _tables(self.training(histories))
        for part, shared in zip(self.transforms, state[0], strict=True):
            with part.blamed():
                key = part.plugin.by_series
                found.append(key and part.plugin.fit(tables)[key])
            learned.append({**shared, key: found[-1]} if key else shared)
            tables = [_applied(part, learned[-1], table) for table in tables]
        return found, super().own((learned, state[1]), histories)

    def having(self, state: State, owns: Sequence[State]) -> State:
        learned = list(state[0])
        for place, part in enumerate(self.transforms):
            if key := part.plugin.by_series:
                found = {name: each for own, _ in owns for name, each in own[place].items()}
                learned[place] = {**learned[place], key: found}
        return super().having((learned, state[1]), [inner for _, inner in owns])

    def inward(self, learned: State, histories: Histories) -> Histories:
        raw = histories.panel
        tables = [self._applied(learned, table) for table in _tables(raw)]
        values = np.full((len(raw.values), len(tables[0].columns)), np.nan)
        for table, start in zip(tables, raw.starts, strict=True):
            if len(table.columns) != values.shape[1]:
                raise PluginError(f"{self.transforms[-1]} gave the series different columns.")
            values[start : start + len(table.values)] = table.values
        panel = replace(raw, values=values, columns=tuple(tables[0].columns))
        inward = Histories.at(panel, histories.origins, histories.context)
        if histories.context.live:
            _name_dropped(histories, inward)
        added = [place for place, name in enumerate(panel.columns) if name not in raw.columns]
        extend = partial(self._extended, learned, raw, panel, added, {})
        return replace(inward, extend=extend) if added else inward

    def outward(self, learned: State, histories: Histories, forecast: Forecast) -> Forecast:
        if histories.task.predict == "direction":
            return forecast
        return forecast.changed(
            partial(self._inverted, learned, histories.panel, histories.origins)
        )

    def settled(self, state: State) -> dict[str, Any]:
        return {"transforms": tuple(each.spec for each in self.transforms)}

    def dump(self, state: State) -> State:
        pairs = zip(self.transforms, state[0], strict=True)
        return {"transforms": [part.dumped(each) for part, each in pairs], **super().dump(state)}

    def restore(self, saved: State) -> State:
        pairs = zip(self.transforms, saved["transforms"], strict=True)
        return [part.restored(each) for part, each in pairs], super().restore(saved)[1]

    def _applied(self, states: State, table: Table) -> Table:
        for part, state in zip(self.transforms, states, strict=True):
            table = _applied(part, state, table)
        return table

    def _inverted(self, states: State, panel: Panel, origins: Ints, values: Floats) -> Floats:
        values = np.array(values)
        for part, state in reversed(list(zip(self.transforms, states, strict=True))):
            for series, rows in panel.runs(origins):
                with part.blamed():
                    inverted = part.plugin.invert(state, panel.names[series], values[rows])
                values[rows] = part.checked(inverted, values[rows].shape)
        return values

    def _extended(
        self,
        states: State,
        raw: Panel,
        panel: Panel,
        added: list[int],
        reach: dict[int, int],
        origins: Ints,
        fed: Floats,
    ) -> dict[int, Floats]:
        """The added columns, computed anew as if `fed` had been read after each origin."""
        future = np.full((*fed.shape, len(raw.columns)), np.nan)
        future[:, :, 0] = self._inverted(states, raw, origins, fed)
        extended = np.empty((*fed.shape, len(added)))
        for row, series in enumerate(raw.series_of(origins).tolist()):
            span = slice(raw.starts[series], origins[row] + 1)
            history, known = raw.values[span], panel.values[span][-_RECENT // 2 :]
            while True:
                size = reach.setdefault(series, _RECENT)
                values = np.concatenate([history[-size:], future[row]])
                table = self._applied(states, Table(raw.names[series], raw.columns, values))
                again = table.values[: -fed.shape[1]][-len(known) :]
                # The recent steps are enough if they give the values that the whole history gave.
                if size >= len(history) or np.allclose(again, known, 1e-10, 0, equal_nan=True):
                    break
                reach[series] = 4 * size
            extended[row] = table.values[-fed.shape[1] :, added]
        return dict(zip(added, np.moveaxis(extended, 2, 0), strict=True))


def _name_dropped(raw: Histories, cleaned: Histories) -> None:
    """Say which of the newest readings a forecast does without."""
    panel = raw.panel
    for column, kept in zip(
        cleaned.panel.columns, (cleaned.filled.target, *cleaned.filled.past), strict=True
    ):
        if column not in panel.columns:
            continue
        readings = panel.values[:, panel.columns.index(column)]
        for origin in raw.origins[kept.last[raw.origins] < raw.origins].tolist():
            rows = np.arange(max(kept.last[origin] + 1, kept.first[origin]), origin + 1)
            if len(rows := rows[~np.isnan(readings[rows])][::-1]):
                cells = listing(f"{readings[row]:g} at {panel.times[row]}" for row in rows)
                series = panel.names[panel.series_of(rows)[0]]
                where = f" in {series!r}" * (series != panel.columns[0])
                raw.note(f"A transform dropped the newest readings of {column!r}{where}: {cells}.")


def _tables(panel: Panel) -> list[Table]:
    spans = zip(panel.names, panel.starts, panel.ends, strict=True)
    return [Table(name, panel.columns, panel.values[start:end]) for name, start, end in spans]


def _applied(part: Part[Transform], state: State, table: Table) -> Table:
    with part.blamed():
        answer = part.plugin.apply(state, table)
        columns, values = tuple(answer.columns), np.asarray(answer.values, np.float64).view()
    shape = (len(table.values), len(columns))
    if values.shape != shape or columns[:1] != table.columns[:1]:
        raise PluginError(
            f"{part} returned the shape {values.shape}, instead of {shape} with the target first."
        )
    if np.isinf(values).any():
        raise PluginError(f"{part} returned infinite values.")
    values.flags.writeable = False
    return Table(table.series, columns, values)
