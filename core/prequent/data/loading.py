"""From a run's `data` section to a panel."""

from dataclasses import dataclass

import pandas as pd

from prequent.data import placing, spacing
from prequent.data.assembly import assemble, note_gaps, note_unread_ends, with_readings
from prequent.data.clock import named_clock
from prequent.data.columns import select
from prequent.data.inputs import find_categories, static_inputs
from prequent.data.layout import Layout
from prequent.data.merging import without_duplicates
from prequent.data.moments import Key, moment
from prequent.data.panel import Panel
from prequent.data.records import Records, read_records
from prequent.data.sources import open_sources
from prequent.discovery.registry import Registry
from prequent.errors import InputError
from prequent.spec.data import Data

__all__ = ["Layout", "Loaded", "instant", "load", "read"]


@dataclass(frozen=True)
class Loaded:
    panel: Panel
    layout: Layout
    notes: tuple[str, ...]
    """What was inferred, merged or left out, in plain sentences."""


def load(
    data: Data,
    horizon: int,
    registry: Registry,
    frame: pd.DataFrame | None = None,
    layout: Layout | None = None,
) -> Loaded:
    """Put a frame, or else the files that `data` names, on a clock.

    With the `layout` of an earlier load, the panel has the same columns and clock however few rows
    there are, and at horizon 0 the target may be absent.
    """
    notes: list[str] = []
    needs_target = layout is None or horizon > 0
    records = _records(data, registry, frame, layout, needs_target, notes)
    if data.calendar and not records.dated:
        problem = "Calendar inputs need dates, and these times are numbers. Remove them."
        raise InputError(problem, ("data", "calendar"))
    if needs_target:
        records = with_readings(records, data, notes)
    categories = find_categories(records, data, layout, notes)
    static = static_inputs(records, data, categories)
    placed = _place(without_duplicates(records, data, notes), data, layout, notes)
    panel = assemble(placed, data, horizon, categories, static)
    if needs_target:
        note_gaps(panel, notes)
    if horizon and not data.known:
        note_unread_ends(placed.records, data.target, notes)
    layout = layout or Layout(
        time=records.cells.time,
        frequency=placed.clock.name if placed.grid else "rows",
        dated=records.dated,
        step=None if placed.grid else placed.clock.name,
        timezone=records.zone,
        date_order=records.date_order,
        decimal=records.decimal,
        by_file=records.cells.series != data.series,
        categories=categories,
    )
    return Loaded(panel, layout, tuple(notes))


def read(data: Data, registry: Registry, frame: pd.DataFrame | None = None) -> pd.DataFrame:
    """The typed and sorted table before it meets the clock. `load` takes it as its `frame`.

    `attrs["time"]` and `attrs["series"]` name those columns; the latter is None for one series.
    """
    return _records(data, registry, frame, None, True, []).to_frame()


def instant(value: object, panel: Panel, key: Key) -> float:
    """A date or number on the scale of `panel.instants`. Errors blame the run file's `key`."""
    zone = getattr(panel.times, "tz", None)
    return moment(value, panel.dated, zone and str(zone), key)


def _records(
    data: Data,
    registry: Registry,
    frame: pd.DataFrame | None,
    layout: Layout | None,
    needs_target: bool,
    notes: list[str],
) -> Records:
    names = [name for _, name in data.roles] + list(data.where)
    if layout and layout.time:
        names.append(layout.time)
    sources = open_sources(data, registry, frame, list(dict.fromkeys(names)))
    cells = select(data, sources, layout, needs_target)
    if not (layout or data.time):
        notes.append(
            f"The time column is {cells.time!r}."
            if cells.time
            else "No time column was found, so rows are taken in the order given; see `data.time`."
        )
    return read_records(cells, data, layout, notes)


def _place(records: Records, data: Data, layout: Layout | None, notes: list[str]) -> placing.Placed:
    frequency = layout.frequency if layout else data.frequency
    if records.dated or frequency != "rows":
        spacing.refuse_stray(records)
    if layout and frequency == "rows":
        clock = named_clock(layout.step or "1", records.dated)
        spacing.refuse_mismatch(records, clock, by_rows=True, saved=True)
        return placing.by_rows(records, clock)
    if frequency == "rows":
        return placing.by_rows(records, spacing.infer_clock(records)[0])
    if frequency is None:
        return _place_inferred(records, data, notes)
    clock = named_clock(frequency, records.dated)
    spacing.refuse_mismatch(records, clock, by_rows=False, saved=bool(layout))
    if data.resample:
        return placing.resampled(records, clock, data, notes)
    return placing.on_grid(records, clock, data, bool(layout), notes)


def _place_inferred(records: Records, data: Data, notes: list[str]) -> placing.Placed:
    clock, regular = spacing.infer_clock(records)
    if records.dated or regular:
        spacing.check_steadiness(records, clock, notes)
    if regular:
        notes.append(f"The clock has steps of {clock}.")
        return placing.on_grid(records, clock, data, False, notes)
    reason = "most weekends are absent" if clock.unit == "weekday" else "the times keep no grid"
    notes.append(f"The clock is one step a row, as {reason}.")
    return placing.by_rows(records, clock)
