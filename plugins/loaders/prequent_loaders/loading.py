"""From raw tables to a panel, and to the layout by which more rows are read alike."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from prequent import Data, InputError, Layout, Panel
from prequent_loaders.clock.calendars import named_calendar
from prequent_loaders.clock.placing import Placing
from prequent_loaders.columns.selection import select
from prequent_loaders.columns.sources import Source
from prequent_loaders.panel import assembly
from prequent_loaders.panel.giveaways import giveaways
from prequent_loaders.panel.inputs import Categories, find_categories, static_inputs
from prequent_loaders.records.error_codes import Extent, Strays, check_readings
from prequent_loaders.records.reading import Records, read_records


@dataclass(frozen=True)
class Loading:
    data: Data
    horizon: int
    layout: Layout | None
    needs_target: bool
    """False for newer data at horizon 0."""

    def load(self, sources: list[Source], notes: list[str]) -> tuple[Panel, Layout]:
        records = self.records(sources, notes)
        checked = check_readings(records, self.data, self.layout, notes)
        records = self.with_readings(records, notes)
        categories = find_categories(records, self.data, self.layout, notes)
        panel, clock = self.panel(records, categories, notes)
        return panel, self.layout or self.found(records, categories, checked, clock)

    def records(self, sources: list[Source], notes: list[str]) -> Records:
        data, layout = self.data, self.layout
        notes += (note for source in sources for note in source.table.attrs.get("notes", ()))
        cells = select(data, sources, layout, self.needs_target)
        if not (layout or data.time):
            notes.append(
                f"The time column is {cells.time!r}."
                if cells.time
                else "No time column was found, so rows are taken in the order given; see "
                "`data.time`."
            )
        if cells.series and not (layout or data.series_columns or cells.by_file):
            notes.append(f"The column {cells.series[0]!r} names the series.")
        records = read_records(cells, data, layout, notes)
        if (data.calendar or data.holidays) and not records.dated:
            key = "holidays" if data.holidays else "calendar"
            what = "Holidays" if data.holidays else "Calendar inputs"
            problem = f"{what} need dates, and these times are numbers. Remove them."
            raise InputError(problem, ("data", key))
        return records

    def with_readings(self, records: Records, notes: list[str]) -> Records:
        return assembly.with_readings(records, self.data, notes) if self.needs_target else records

    def panel(
        self, records: Records, categories: Categories, notes: list[str]
    ) -> tuple[Panel, dict[str, Any]]:
        """And the fields of a `Layout` that tell of its clock."""
        data, horizon = self.data, self.horizon
        calendar = named_calendar(data.holidays) if data.holidays else None
        static = static_inputs(records, data, categories)
        exchange = calendar if calendar and calendar.exchange else None
        placing = Placing(data, self.layout, horizon, notes, exchange)
        placed = placing.place(records)
        if placed.records.names != records.names:
            static = static[np.isin(records.names, placed.records.names)]
        panel = assembly.assemble(placed, data, horizon, categories, static)
        assembly.note_zeros(placed, notes)
        if self.needs_target:
            assembly.note_gaps(panel, notes)
        if horizon and not data.totals:
            assembly.note_ended(panel, records, notes)
        if horizon and not data.known:
            assembly.note_unread_ends(placed.records, data.target, notes)
        if self.layout is None:
            notes += giveaways(panel)
        if calendar:
            panel = assembly.with_holidays(panel, calendar, placed, data, notes)
        return panel, placing.found

    def found(
        self,
        records: Records,
        categories: Categories,
        checked: tuple[dict[str, Extent], dict[str, Strays]],
        clock: dict[str, Any],
    ) -> Layout:
        cells = records.cells
        named = self.data.series_columns or cells.by_file
        return Layout(
            time=cells.time,
            series=None if named else next(iter(cells.series), None),
            by_file=cells.by_file,
            dated=records.dated,
            timezone=records.zone,
            date_order=records.date_order,
            period=records.period,
            decimal=records.decimal,
            categories=categories,
            readings=checked[0],
            strays=checked[1],
            **clock,
        )
