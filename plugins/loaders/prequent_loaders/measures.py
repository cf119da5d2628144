"""The target and the inputs, as numbers or categories."""

from dataclasses import dataclass, field

import numpy as np

from prequent import Data, Decimal, Floats, InputError, Layout
from prequent_loaders.cells import distinct, labels, sample
from prequent_loaders.columns import Cells
from prequent_loaders.numbers import Readings, mostly_numbers, read_numbers, shown_mark


@dataclass
class Measures:
    columns: dict[str, Floats] = field(default_factory=dict)
    """Numbers, with NaN in gaps. A column of text holds positions in its `texts`."""
    texts: dict[str, tuple[str, ...]] = field(default_factory=dict)
    decimal: Decimal | None = None


def read_measures(cells: Cells, data: Data, layout: Layout | None, notes: list[str]) -> Measures:
    measures = Measures()
    roles = {name: role for role, name in data.roles if role not in ("time", "series")}
    readings = {}
    for name, role in roles.items():
        if role in ("known", "static") and _is_text(cells, name, layout):
            codes, measures.texts[name] = labels(cells.columns[name])
            measures.columns[name] = codes.astype(np.float64)
        else:
            readings[name] = read_numbers(cells.columns[name])
    for name, reading in readings.items():
        # Newer data may have been saved another way, so its own numbers outrank a saved mark.
        mark = (None if layout else data.decimal) or reading.mark
        if mark is None and reading.ambiguous.any():
            mark = _settle(cells, name, reading, (layout and layout.decimal) or data.decimal)
        measures.columns[name] = _checked(reading.under(mark), cells, name, roles[name])
        if reading.point is not reading.comma:
            measures.decimal = measures.decimal or mark
            if any(each.endswith("%") for each in sample(cells.columns[name])):
                notes.append(f"{name!r} stays in percent: 5% is read as 5.")
    if measures.decimal == ",":
        notes.append("Numbers are read with a decimal comma.")
    return measures


def _is_text(cells: Cells, name: str, layout: Layout | None) -> bool:
    if layout:
        return name in layout.categories
    column = cells.columns[name]
    return column.dtype.kind not in "iufb" and not mostly_numbers(distinct(column)[1][:2000])


def _settle(cells: Cells, name: str, reading: Readings, saved: Decimal | None) -> Decimal:
    """The mark for a column such as `1,234` or `1.234`, from what stands around it."""
    table = cells.sources[0].table
    others = table.iloc[:: len(table) // 200 + 1, :200].to_numpy(object).ravel()
    if shown := shown_mark(others):
        return shown
    row = int(reading.ambiguous.argmax())
    written: Decimal = "." if abs(reading.point[row]) < abs(reading.comma[row]) else ","
    separator = table.attrs.get("separator")
    if written == "." and separator != ";" and (separator == "," or not saved):
        return "."
    if saved:
        return saved
    # Beside 987, 1,234 is of the same size only if its mark sets off thousands.
    if (np.abs(reading.point[reading.point == reading.comma]) >= 100).any() and (
        np.median(np.abs(reading.under(written)[reading.ambiguous])) < 100
    ):
        return "," if written == "." else "."
    key, either = ("data", "decimal"), f"{reading.point[row]:.15g} or {reading.comma[row]:.15g}"
    remedy = ("Set ", key, " to '.' for the first, or to ',' for the second.")
    raise InputError([f"{cells.cite(name, row)} could be {either}. ", *remedy], key)


def _checked(values: Floats, cells: Cells, name: str, role: str) -> Floats:
    if not (wrong := np.isinf(values)).any():
        return values
    remedy = "Correct it, or leave the cell blank for a gap."
    if role == "past" and wrong.mean() > 0.5:
        remedy = "Text can be an input under `known` or `static`."
    raise InputError(
        f"{cells.cite(name, int(wrong.argmax()))} is not a finite number. {remedy}", ("data", role)
    )
