"""Exports of Arbin battery cyclers."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import PositiveFloat

from prequent import Floats, InputError, Reader, hookimpl
from prequent_readers.csv import Csv
from prequent_readers.excel import Excel

_TIME = "Test_Time(s)"
_STEP = "Step_Index"
_CHARGE = "Charge_Capacity(Ah)"
_DISCHARGE = "Discharge_Capacity(Ah)"


class Arbin(Reader):
    """A cycler's workbook or CSV file, with `soc`, the state of charge, by coulomb counting.

    `soc` is 1 at full charge, and falls by the net charge drawn since then over the capacity.
    """

    capacity: PositiveFloat | None = None
    """The cell's capacity in Ah. When left out, the most drawn after full charge, so that `soc`
    runs from 1 to 0. A cell that gives more than a stated capacity ends a little below 0."""
    full_step: int | None = None
    """The `Step_Index` at whose first end the cell is full. When left out, the cell is full where
    it holds the most charge."""

    def read(self, path: Path, columns: Sequence[str]) -> pd.DataFrame:
        needed = [*columns, _TIME, _CHARGE, _DISCHARGE]
        # Some exports give no units, and a long test goes on over several sheets.
        bare = {Reader.fold(name.partition("(")[0]): name for name in needed}
        wanted = [*needed, *bare]
        is_text = path.suffix.lower() == ".csv"
        sheets = [Csv().read(path, wanted)] if is_text else Excel().tables(path, wanted)
        table = pd.concat(sheets)
        if Reader.fold(_TIME) not in map(Reader.fold, table.columns):
            table = table.rename(columns=lambda name: bare.get(Reader.fold(name), name))
        timed = np.flatnonzero(np.isfinite(seconds := _numbers(table, _TIME)))
        table = table.take(timed[np.argsort(seconds[timed], kind="stable")])
        if table.empty:
            raise InputError(f"No row has a {_TIME!r}. Export the channel's data.")
        held = _total(table, _CHARGE) - _total(table, _DISCHARGE)
        full = int(held.argmax()) if self.full_step is None else self._end_of_step(table)
        capacity = self.capacity or held[full] - held[full:].min()
        if capacity <= 0:
            problem = "The cell is never discharged after full charge. State its capacity in Ah."
            raise InputError(problem, ("capacity",))
        table["soc"] = 1 + (held - held[full]) / capacity
        table.attrs = {"time": _TIME}  # Date_Time is rounded to the second, and so repeats.
        for name in columns:  # The run may give these three with no unit, as the file does.
            if name not in table and bare.get(Reader.fold(name)) in (_TIME, _CHARGE, _DISCHARGE):
                table[name] = _numbers(table, bare[Reader.fold(name)])
        return table

    def _end_of_step(self, table: pd.DataFrame) -> int:
        inside = _numbers(table, _STEP) == self.full_step
        if not inside.any():
            problem = f"No row has a {_STEP} of {self.full_step}. Name the last step of the charge."
            raise InputError(problem, ("full_step",))
        return int(np.argmax(inside & ~np.append(inside[1:], False)))


def _numbers(table: pd.DataFrame, name: str) -> Floats:
    for position, column in enumerate(table.columns):
        if Reader.fold(column) == Reader.fold(name):
            cells = table.iloc[:, position]
            with suppress(pa.ArrowException):  # Ten times as fast, where every cell is a number.
                return np.asarray(pa.array(cells).cast(pa.float64()))
            return pd.to_numeric(cells, errors="coerce").to_numpy(np.float64)
    raise InputError(f"There is no column {name!r}, so this is no Arbin export. Change the reader.")


def _total(table: pd.DataFrame, name: str) -> Floats:
    """A running count of charge, carried over the points at which a schedule resets it."""
    counter = _numbers(table, name)
    if not np.isfinite(counter).all():
        row = table.index[int(np.argmin(np.isfinite(counter)))]
        raise InputError(f"Row {row} has no number under {name!r}. Correct or delete the row.")
    reset = counter[1:] < counter[:-1] / 2
    carried: Floats = np.cumsum(np.append(0, np.where(reset, counter[:-1], 0)))
    return counter + carried


@hookimpl
def prequent_readers() -> dict[str, type[Reader]]:
    return {"arbin": Arbin}
