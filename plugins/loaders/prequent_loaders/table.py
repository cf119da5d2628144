"""From a run's `data` section to a panel."""

import pandas as pd

from prequent import Data, Dataset, InputError, Layout, Loader, Panel, Request, hookimpl
from prequent_loaders import placing, spacing
from prequent_loaders.assembly import assemble, note_gaps, note_unread_ends, with_readings
from prequent_loaders.clock import named_clock
from prequent_loaders.columns import select
from prequent_loaders.giveaways import giveaways
from prequent_loaders.inputs import find_categories, static_inputs
from prequent_loaders.merging import without_duplicates
from prequent_loaders.moments import moment
from prequent_loaders.records import Records, read_records
from prequent_loaders.sources import open_sources


class Table(Loader):
    """Reads a file or a frame as people save it, and finds its time column and its clock."""

    def load(self, request: Request) -> Dataset:
        data, horizon, layout = request.data, request.horizon, request.layout
        notes: list[str] = []
        needs_target = layout is None or horizon > 0
        records = _records(request, notes)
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
        if layout is None:
            notes += giveaways(panel)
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
        return Dataset([lambda: panel], layout, tuple(notes))

    def read(self, request: Request) -> pd.DataFrame:
        return _records(request, []).to_frame()

    def instant(self, written: str, panel: Panel) -> float:
        zone = getattr(panel.times, "tz", None)
        return moment(written, panel.dated, zone and str(zone), ())


def _records(request: Request, notes: list[str]) -> Records:
    data, layout = request.data, request.layout
    names = [name for _, name in data.roles] + list(data.where)
    if layout and layout.time:
        names.append(layout.time)
    sources = open_sources(data, request.registry, request.frame, list(dict.fromkeys(names)))
    cells = select(data, sources, layout, needs_target=layout is None or request.horizon > 0)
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


@hookimpl
def prequent_loaders() -> dict[str, type[Loader]]:
    return {"table": Table}
