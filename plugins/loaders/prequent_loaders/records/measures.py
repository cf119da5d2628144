"""The target and the inputs, as numbers or categories."""

import math
import re
from dataclasses import dataclass, field

import numpy as np

from prequent import Data, Decimal, Floats, InputError, Key, Layout, Reader
from prequent_loaders.cells.numbers import (
    Readings,
    is_number,
    is_punctuation,
    mostly_numbers,
    number,
    read_numbers,
    shown_mark,
)
from prequent_loaders.cells.text import Column, distinct, labels, sample, text
from prequent_loaders.columns.selection import Cells

_MOST_CLASSES = 50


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
        column = _without(cells.columns[name], data.missing or ())
        if role in ("known", "static") and _is_text(column, name, layout, notes):
            codes, measures.texts[name] = labels(column, not layout or layout.plain_spaces)
            measures.columns[name] = codes.astype(np.float64)
        else:
            readings[name] = read_numbers(column)
    for name, reading in readings.items():
        # Newer data may have been saved another way, so its own numbers outrank a saved mark.
        mark = (None if layout else data.decimal) or reading.mark
        if mark is None and reading.ambiguous.any():
            mark = _settle(cells, name, reading, (layout and layout.decimal) or data.decimal)
        values = _checked(reading.under(mark), cells, name, roles[name])
        if gaps := [number(code)[0] for code in data.missing or ()]:
            values = np.where(np.isin(values, _with_singles(gaps)), np.nan, values)
        if (scaled := _was_scaled(cells, name)) and layout and not layout.shown_percent:
            values = values / 100
        elif scaled or (not reading.plain and any("%" in c for c in sample(cells.columns[name]))):
            notes.append(f"{name!r} stays in percent: 5% is read as 5.")
        measures.columns[name] = values
        if not reading.plain and (count := _below_limit(cells.columns[name])):
            notes.append(f"Under {name!r}, a cell such as <1 counts as half its limit: {count:,}.")
        if reading.point is not reading.comma:
            measures.decimal = measures.decimal or mark
    if measures.decimal == ",":
        notes.append("Numbers are read with a decimal comma.")
    return measures


def _without(column: Column, codes: tuple[float | str, ...]) -> Column:
    """With the cells that `missing` spells made blank."""
    if not codes or column.dtype.kind in "iufb":
        return column
    gaps = {text(code).casefold() for code in codes}
    rows, found = distinct(column)
    return column.mask(np.array([text(cell).casefold() in gaps for cell in found])[rows])


def _with_singles(codes: list[float]) -> Floats:
    """And as single precision holds them, in which 999.9 is 999.900024. Whole codes stay exact."""
    return np.append(codes, np.array([each for each in codes if abs(each) < 2**24], np.float32))


def _below_limit(column: Column) -> int:
    rows, found = distinct(column)
    below = [text(cell).startswith("<") and is_number(cell) for cell in found]
    return int(np.array(below)[rows].sum())


def _was_scaled(cells: Cells, name: str) -> bool:
    scaled = cells.sources[0].table.attrs.get("percent", ())
    return Reader.fold(name) in map(Reader.fold, scaled)


def _is_text(column: Column, name: str, layout: Layout | None, notes: list[str]) -> bool:
    if layout:
        return name in layout.categories
    if column.dtype.kind in "iufb":
        return False
    found = distinct(column)[1][:2000]
    if not mostly_numbers(found):
        return True
    if not any(map(is_number, found)):  # Marks such as * are values here, not gaps.
        return any(text(cell) and is_punctuation(text(cell)) for cell in found)
    # A few whole numbers with a `4+` among them are classes. Elsewhere a word is a slip.
    odd = [text(cell) for cell in found if math.isinf(min(map(abs, number(cell))))]
    whole = all(text(cell).isdecimal() for cell in found if is_number(cell))
    classes = whole and len(found) <= _MOST_CLASSES and all(re.search(r"\d", each) for each in odd)
    if odd and classes:
        notes.append(f"{name!r} is read as text, since it holds {odd[0]!r}.")
    return bool(odd) and classes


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
    remedy: list[str | Key] = [
        "Correct it, or if it marks a gap, add it to ",
        ("data", "missing"),
        ".",
    ]
    if role == "past" and wrong.mean() > 0.5:
        remedy = ["Text can be an input under ", ("data", "known"), " or ", ("data", "static"), "."]
    raise InputError(
        [f"{cells.cite(name, int(wrong.argmax()))} is not a finite number. ", *remedy],
        ("data", role),
    )
