"""The pass that loads each partition, and reports what it found there."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pydantic import BaseModel

from prequent import InputError, Key, Layout, Panel
from prequent_loaders.cells import zones
from prequent_loaders.cells.dates import DAY
from prequent_loaders.clock.calendars import named_calendar
from prequent_loaders.folder.shares import Share
from prequent_loaders.loading import Loading
from prequent_loaders.panel.inputs import find_categories
from prequent_loaders.records.error_codes import Extent, Strays, check_readings
from prequent_loaders.records.reading import Records
from prequent_loaders.records.whole import NoRowsError, Whole

_OPEN = {"date_order", "decimal", "missing", "frequency", "gaps", "known", "static"}
"""The keys of refusals that the rest of the table may lift."""


class Refusal(BaseModel, defer_build=True):
    pieces: list[str | Key]
    key: Key
    empty: bool

    def error(self) -> InputError:
        return InputError(self.pieces, self.key)


class Found(BaseModel, defer_build=True):
    layout: Layout
    whole: Whole
    """As if the partition were the table."""
    first: str
    """The name of its first series."""
    steps: int
    rows: int
    """The steps, and those of the future."""
    width: int


class Report(BaseModel, defer_build=True):
    notes: list[str]
    found: Found | None = None
    refusal: Refusal | None = None


@dataclass(frozen=True)
class Survey:
    loading: Loading
    """Its layout, if any, gives the clock."""
    saved: bool
    """Whether that layout is a saved forecaster's."""
    cells: Layout | None = None
    """By which cells are read, if the rest of the table has shown how."""
    whole: Whole | None = None

    def __call__(self, share: Share) -> str:
        """A `Report`, as JSON."""
        notes: list[str] = []
        try:
            found = self._found(share, notes)
        except InputError as error:
            empty = isinstance(error, NoRowsError)
            if not (empty or (_OPEN.intersection(error.key[1:2]) and not self.whole)):
                raise
            refusal = Refusal(pieces=list(error.pieces), key=error.key, empty=empty)
            return Report(notes=notes, refusal=refusal).model_dump_json()
        return Report(notes=notes, found=found).model_dump_json()

    def _found(self, share: Share, notes: list[str]) -> Found:
        loading, data = self.loading, self.loading.data
        reading = replace(loading, layout=self.cells or loading.layout)
        records = replace(reading.records([share.source()], notes), whole=self.whole)
        checked = self._checked(records, notes)
        records = loading.with_readings(records, notes)
        categories = find_categories(records, data, loading.layout if self.saved else None, notes)
        panel, clock = loading.panel(records, categories, notes)
        return Found(
            layout=loading.layout or loading.found(records, categories, checked, clock),
            whole=self._extent(records, panel),
            first=panel.names[0],
            steps=int(panel.lengths.sum()),
            rows=len(panel.values),
            width=sum(each.shape[1] for each in (panel.values, panel.known, panel.calendar)),
        )

    def _checked(
        self, records: Records, notes: list[str]
    ) -> tuple[dict[str, Extent], dict[str, Strays]]:
        data = self.loading.data
        if self.saved:
            return check_readings(records, data, self.loading.layout, notes)
        try:
            return check_readings(records, data, None, notes)
        except InputError as refusal:
            if not self.cells:
                raise
            try:  # What stands out here may be an ordinary reading in the rest of the table.
                return check_readings(records, data, self.cells, notes)
            except InputError:
                raise refusal from None

    def _extent(self, records: Records, panel: Panel) -> Whole:
        data, times = self.loading.data, records.times
        ends = times[np.append(records.firsts, records.lasts)]
        unread = np.isnan(records.columns[data.target])
        read = times[~unread] if unread.any() and not unread.all() else ends
        steps, traded = _times(panel), np.empty(0, np.int64)
        if data.holidays and (calendar := named_calendar(data.holidays)).exchange:
            held = np.unique(steps[~np.isnan(panel.values[:, 0]) | (not panel.horizon)])
            local = zones.to_local(held, records.zone) - (data.stamps == "end")
            traded = held[calendar.holds(local // DAY)]
        return Whole(
            rows=(ends.min().item(), ends.max().item()),
            readings=(read.min().item(), read.max().item()),
            end=steps[panel.ends - 1].max().item(),
            cropped=records.cropped,
            traded=tuple(traded.tolist()),
        )


def _times(panel: Panel) -> np.ndarray:
    times = panel.times
    return zones.microseconds(times) if isinstance(times, pd.DatetimeIndex) else times.to_numpy()
