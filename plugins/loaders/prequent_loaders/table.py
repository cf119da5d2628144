"""From a run's `data` section to a panel."""

import numpy as np
import pandas as pd

from prequent import Dataset, InputError, Layout, Loader, Request, hookimpl
from prequent_loaders.clock.calendars import named_calendar
from prequent_loaders.clock.grids import calendar_grid
from prequent_loaders.clock.placing import Placing
from prequent_loaders.clock.resampling import Steps, holds_periods
from prequent_loaders.clock.steps import named_clock
from prequent_loaders.columns.selection import select
from prequent_loaders.columns.sources import open_sources
from prequent_loaders.panel import assembly
from prequent_loaders.panel.giveaways import giveaways
from prequent_loaders.panel.inputs import find_categories, static_inputs
from prequent_loaders.records.bounds import moment
from prequent_loaders.records.error_codes import check_readings
from prequent_loaders.records.reading import Records, read_records


class Table(Loader):
    """Reads a file or a frame as people save it, and finds its time column and its clock."""

    def load(self, request: Request) -> Dataset:
        data, horizon, layout = request.data, request.horizon, request.layout
        notes: list[str] = []
        needs_target = layout is None or horizon > 0
        calendar = named_calendar(data.holidays) if data.holidays else None
        records = _records(request, notes)
        if (data.calendar or calendar) and not records.dated:
            what, key = ("Holidays", "holidays") if calendar else ("Calendar inputs", "calendar")
            problem = f"{what} need dates, and these times are numbers. Remove them."
            raise InputError(problem, ("data", key))
        readings, strays = check_readings(records, data, layout, notes)
        if needs_target:
            records = assembly.with_readings(records, data, notes)
        categories = find_categories(records, data, layout, notes)
        static = static_inputs(records, data, categories)
        placing = Placing(
            data, layout, horizon, notes, calendar if calendar and calendar.exchange else None
        )
        placed = placing.place(records)
        if placed.records.names != records.names:
            static = static[np.isin(records.names, placed.records.names)]
        panel = assembly.assemble(placed, data, horizon, categories, static)
        assembly.note_zeros(placed, notes)
        if needs_target:
            assembly.note_gaps(panel, notes)
        if horizon and not data.totals:
            assembly.note_ended(panel, notes)
        if horizon and not data.known:
            assembly.note_unread_ends(placed.records, data.target, notes)
        if layout is None:
            notes += giveaways(panel)
        if calendar:
            panel = assembly.with_holidays(panel, calendar, placed, data, notes)
        cells = records.cells
        layout = layout or Layout(
            time=cells.time,
            series=None if data.series_columns or cells.by_file else next(iter(cells.series), None),
            by_file=cells.by_file,
            dated=records.dated,
            timezone=records.zone,
            date_order=records.date_order,
            period=records.period,
            decimal=records.decimal,
            categories=categories,
            readings=readings,
            strays=strays,
            **placing.found,
        )
        return Dataset([lambda: panel], layout, tuple(notes))

    def read(self, request: Request) -> pd.DataFrame:
        records = _records(request, [])
        frame = records.to_frame()
        if request.data.resample:
            steps, series = Steps(records, request.data, request.layout), records.series
            name = frame.attrs["step"] = records.free_name("step")
            frame[name] = records.index(
                steps.grid.stamps(steps.slots(records.times, series), series)
            )
        return frame

    def instant(self, written: str, request: Request) -> float:
        data, layout = request.data, request.layout
        assert layout
        time = moment(written, layout.dated, layout.timezone, ())
        if data.resample and holds_periods(clock := named_clock(layout.frequency, layout.dated)):
            grid, series = calendar_grid(clock, layout.first_day, layout.timezone, 1), np.array([0])
            return float(grid.stamps(grid.slots(np.array([int(time)]), series), series)[0])
        return time + (layout.dated and data.stamps == "end" and ":" not in written)


def _records(request: Request, notes: list[str]) -> Records:
    data, layout = request.data, request.layout
    names = [name for _, name in data.roles] + list(data.where)
    if layout:
        names += filter(None, (layout.time, layout.series))
    sources = open_sources(data, request.registry, request.frame, list(dict.fromkeys(names)))
    notes += (note for source in sources for note in source.table.attrs.get("notes", ()))
    cells = select(data, sources, layout, needs_target=layout is None or request.horizon > 0)
    if not (layout or data.time):
        notes.append(
            f"The time column is {cells.time!r}."
            if cells.time
            else "No time column was found, so rows are taken in the order given; see `data.time`."
        )
    if cells.series and not (layout or data.series_columns or cells.by_file):
        notes.append(f"The column {cells.series[0]!r} names the series.")
    return read_records(cells, data, layout, notes)


@hookimpl
def prequent_loaders() -> dict[str, type[Loader]]:
    return {"table": Table}
