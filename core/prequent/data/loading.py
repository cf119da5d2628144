"""From a run's `data` section to a panel."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from prequent.data.layout import Layout
from prequent.data.panel import Panel
from prequent.discovery.registry import Registry
from prequent.errors import InputError, suggest
from prequent.spec.data import Data

__all__ = ["Layout", "Loaded", "instant", "load", "read"]
_PERIODS = {
    "30min": (48, 336),
    "h": (24, 168),
    "D": (7,),
    "W": (52,),
    "MS": (12,),
    "ME": (12,),
    "QS": (4,),
    "QE": (4,),
}


@dataclass(frozen=True)
class Loaded:
    panel: Panel
    layout: Layout
    notes: tuple[str, ...]


def read(data: Data, registry: Registry, frame: pd.DataFrame | None = None) -> pd.DataFrame:
    table = pd.read_csv(Path(str(data.path))) if frame is None else frame
    if isinstance(table.index, pd.DatetimeIndex):
        table = table.reset_index()
    for role, name in data.roles:
        if name not in table:
            raise InputError(f"There is no column {name!r}. {suggest(name, table)}", ("data", role))
    named = [name for _, name in data.roles]
    time = data.time or next((c for c in table if c not in named), "row")
    table = table.assign(row=np.arange(len(table))) if time not in table else table
    table = table[list(dict.fromkeys([time, *named]))]
    if table[time].dtype.kind not in "iufM":
        table[time] = pd.to_datetime(table[time])
    table = table.sort_values([data.series, time] if data.series else time, ignore_index=True)
    table.attrs = {"time": time, "series": data.series}
    return table


def load(
    data: Data,
    horizon: int,
    registry: Registry,
    frame: pd.DataFrame | None = None,
    layout: Layout | None = None,
) -> Loaded:
    table = read(data, registry, frame)
    time = table.attrs["time"]
    groups = (
        {str(k): v for k, v in table.groupby(data.series)} if data.series else {data.target: table}
    )
    parts, lengths, frequency = [], [], "rows"
    for name in sorted(groups):
        part = groups[name].set_index(time)
        step = pd.Series(part.index).diff().min()
        if isinstance(part.index, pd.DatetimeIndex):
            given = None if data.frequency == "rows" else data.frequency
            frequency = (
                given
                or (pd.infer_freq(part.index) if len(part) > 2 else None)
                or (pd.tseries.frequencies.to_offset(step).freqstr if len(part) > 1 else "D")
            )
            part = part.asfreq(frequency)
        if horizon:
            part = part.loc[part[data.target].first_valid_index() :]
        length = len(part.loc[: part[data.target].last_valid_index()]) if horizon else len(part)
        if isinstance(part.index, pd.DatetimeIndex):
            part = part.reindex(
                pd.date_range(part.index[0], periods=length + horizon, freq=frequency)
            )
        else:
            part = part.reindex(
                np.r_[part.index, part.index[-1] + np.arange(1, horizon + 1)][: length + horizon]
            )
        part.loc[part.index[length:], list(data.past)] = np.nan
        parts.append(part)
        lengths.append(length)
    whole = pd.concat(parts)
    columns = (data.target, *data.past)
    panel = Panel(
        tuple(sorted(groups)),
        np.array(lengths),
        horizon,
        whole.index,
        whole[list(columns)].to_numpy(float),
        columns,
        whole[list(data.known)].to_numpy(float),
        data.known,
        np.empty((len(whole), 0)),
        np.array([part[list(data.static)].iloc[0].to_numpy(float) for part in parts]),
        data.static,
        () if data.frequency == "rows" else _PERIODS.get(frequency.split("-")[0], ()),
    )
    return Loaded(panel, Layout(time=time, frequency=frequency, dated=panel.dated), ())


def instant(value: Any, panel: Panel, key: tuple[str | int, ...]) -> float:
    return pd.Timestamp(value).value / 1000 if panel.dated else float(value)
