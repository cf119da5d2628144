"""Choosing the clock, by the run's keys, a saved layout or the rows, and putting rows on it."""

import re
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from prequent import Data, InputError, Ints, Layout, Mask
from prequent_loaders.cells import zones
from prequent_loaders.cells.dates import DAY
from prequent_loaders.clock import closed, inference, trading
from prequent_loaders.clock.calendars import Calendar
from prequent_loaders.clock.resampling import Steps, lost_series, resampled
from prequent_loaders.clock.slots import Placed, by_rows, on_grid, refuse_vast
from prequent_loaders.clock.steps import Clock, named_clock
from prequent_loaders.clock.summing import Summing, infer_summing, refuse_counts, with_zeros
from prequent_loaders.records.duplicates import without_duplicates
from prequent_loaders.records.reading import Records

_DAILY = Clock("microsecond", DAY)


@dataclass
class Placing:
    data: Data
    layout: Layout | None
    horizon: int
    notes: list[str]
    exchange: Calendar | None
    found: dict[str, Any] = field(default_factory=dict)
    """The fields of a `Layout` that tell of the clock."""

    def place(self, records: Records) -> Placed:
        data, layout = self.data, self.layout
        summing = layout or infer_summing(records, data)
        if isinstance(summing, Summing):
            self.found |= asdict(summing)
        zeros = summing.gaps == "zero"
        records = without_duplicates(records, data, summing.lines, self.notes)
        frequency = (layout or data).frequency
        if records.dated or frequency != "rows":
            inference.refuse_stray(records)
        if frequency in (None, "rows") and not zeros:
            records = self._without_blank_weekends(records)
        if frequency == "rows":
            return self._by_rows(records, None)
        span = None
        if frequency is None:
            placed = self._inferred(records, zeros)
        else:
            clock = named_clock(frequency, records.dated)
            # Order lines may be as sparse as they like, unless they fill a longer clock.
            spaced = not zeros or (summing.spacing and not (layout or data.gaps))
            if spaced and not records.whole:
                inference.refuse_mismatch(records, clock, by_rows=False, saved=bool(layout))
            if data.resample:
                refuse_vast(records, clock, zeros)
                steps = Steps(records, data, layout)
                placed, span = resampled(records, steps, data, summing, self.notes)
                self.found |= {"frequency": steps.name, "first_day": steps.first_day}
            else:
                placed = self._on_grid(records, self._as_stamped(clock, records), zeros)
        if placed.grid and zeros:
            placed = self._with_zeros(placed, span, records.names)
        else:
            placed = self._without_closed(self._with_readings(placed))
            if not (layout or data.gaps or data.resample or records.whole):
                refuse_counts(placed, data.target)
            if frequency is None and (records.dated or placed.grid):
                inference.check_steadiness(records, placed.clock, self.notes)
        if len(placed.records.names) < len(records.names):
            lost = sorted({*records.names} - {*placed.records.names})
            self.notes.append(lost_series(lost))
        return placed

    def _read(self, records: Records) -> Mask:
        """The rows with a reading. At horizon 0, those without one are to be estimated."""
        column = records.columns[self.data.target]
        return ~np.isnan(column) if self.horizon else np.ones(len(column), bool)

    def _with_readings(self, placed: Placed) -> Placed:
        records = placed.records
        read = np.logical_or.reduceat(self._read(records), records.firsts)
        return placed if read.all() else placed.take(read[records.series])

    def _without_blank_weekends(self, records: Records) -> Records:
        if not (records.dated and self.horizon) or self.data.gaps:
            return records
        saved = self.layout.closed if self.layout else None
        blank = closed.blank_weekends(records, self.data.target, saved)
        if not blank.any():
            return records
        self.notes.append(
            f"Weekends have no readings, so their rows are left out: {blank.sum():,}."
        )
        return records.take(~blank)

    def _by_rows(self, records: Records, clock: Clock | None) -> Placed:
        if self.layout:
            clock = named_clock(self.layout.step or "1", records.dated)
            if not records.whole:
                inference.refuse_mismatch(records, clock, by_rows=True, saved=True)
        clock = clock or inference.infer_clock(records)[0]
        self.found |= {"frequency": "rows", "step": clock.name, "gaps": "missing"}
        if clock.unit != "weekday":
            return by_rows(records, clock)
        self.found["closed"] = closed.WEEKEND  # Newer data may give weekends blank rows.
        return self._without_holidays(by_rows(records, clock))

    def _on_grid(self, records: Records, clock: Clock, zeros: bool) -> Placed:
        refuse_vast(records, clock, zeros)
        self.found["frequency"] = clock.name
        return on_grid(records, clock, self.data, bool(self.layout), self.notes)

    def _inferred(self, records: Records, zeros: bool) -> Placed:
        clock, regular = inference.infer_clock(records)
        if clock.unit == "weekday":
            daily = zeros or self.data.gaps or self._rests_midweek(records)
        else:
            daily = zeros and not regular and records.dated and _are_days(records)
        if daily:
            clock, regular = _DAILY, True
        if self.data.gaps == "zero" and not regular:
            problem = "The times keep no grid, so no step lacks a row. Set "
            remedy = (("data", "frequency"), " and ", ("data", "resample"), ".")
            raise InputError([problem, *remedy], ("data", "gaps"))
        if regular:
            self.notes.append(f"The clock has steps of {clock}.")
            return self._on_grid(records, clock, zeros)
        reason = "most weekends are absent" if clock.unit == "weekday" else "the times keep no grid"
        self.notes.append(f"The clock is one step a row, as {reason}.")
        return self._by_rows(records, clock)

    def _rests_midweek(self, records: Records) -> bool:
        spans = closed.find_closed(
            on_grid(records, _DAILY, self.data, False, []), self._read(records)
        )
        return bool(spans) and spans[0][0] < closed.WEEKEND[0][0]

    def _as_stamped(self, clock: Clock, records: Records) -> Clock:
        """A stated week or month, on the day that the stamps fall on."""
        stated = self.data.frequency or ""
        if self.layout or not records.dated or not re.match(r"\d*B?[WwMQY]", stated):
            return clock
        kept = inference.anchored(clock, records)
        if kept.name != clock.name:
            self.notes.append(
                f"`data.frequency` is {stated}, but the stamps keep to {kept.name}, and so will "
                f"the forecasts. To date the steps as {clock.name}, set `data.resample` too."
            )
        return kept

    def _without_closed(self, placed: Placed) -> Placed:
        if not placed.grid:
            return placed
        read = self._read(placed.records)
        if self.layout:
            spans = self.layout.closed
        elif spans := () if self.data.gaps else closed.find_closed(placed, read):
            self.notes.append(closed.describe(placed.clock, spans))
        self.found["closed"] = spans
        reach = trading.reach(self.horizon, placed.clock, spans) if self.exchange else self.horizon
        if spans:
            placed = closed.without_closed(placed, spans, read, reach, self.notes)
            placed = self._with_readings(placed)
        trades = spans or (placed.clock.unit == "weekday" and not self.data.gaps)
        return self._without_holidays(placed) if trades else placed

    def _without_holidays(self, placed: Placed) -> Placed:
        if not self.exchange:
            return placed
        read = self._read(placed.records)
        return trading.without_holidays(
            placed, self.exchange, self.data, read, self.horizon, self.notes
        )

    def _with_zeros(
        self, placed: Placed, span: tuple[Ints, Ints] | None, names: tuple[str, ...]
    ) -> Placed:
        """Zeros run to the table's last date, unless the series' clocks are unrelated."""
        placed = self._with_readings(placed)
        records, grid = placed.records, placed.grid
        if not (self.horizon and grid):
            return with_zeros(placed, self.data.target, None)
        if span:
            kept = np.isin(names, records.names)
            firsts, lasts = span[0][kept], span[1][kept]
        else:
            series = np.arange(len(records.names))
            whole = records.whole
            latest = whole.readings[1] if whole else records.times[self._read(records)].max()
            last = np.full(len(series), latest, records.times.dtype)
            firsts, lasts = placed.slots[records.firsts], grid.slots(last, series)
        return with_zeros(
            placed, self.data.target, (firsts, firsts if self.data.independent else lasts)
        )


def _are_days(records: Records) -> bool:
    return not (zones.to_local(records.times, records.zone) % DAY).any()
