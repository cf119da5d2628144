"""Numbers as people write them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal as Exact
from numbers import Real

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype

from prequent import Decimal, Floats, Mask
from prequent_loaders.cells.text import Column, cast, distinct, sample, strings, text

_GAPS = ("na", "n/a", "n.a.", "<na>", "nan", "null", "none")
_TYPED = ("floating", "integer", "mixed-integer-float")
_SHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])", re.IGNORECASE)
_WORDS = dict.fromkeys(_GAPS, math.nan) | {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_POWERS = {None: 0, "k": 3, "K": 3, "M": 6, "B": 9, "万": 4, "亿": 8}
_CURRENCY = r"(?:(?:US|[ACR])?\$|[€£¥￥₹₩₽元]|USD|EUR|GBP|CHF|CNY|JPY)"
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])?\s*(?:{_CURRENCY}\s*(?P<inner>-)?)?"
    r"(?P<digits>[\d.,](?:[\d.,'\u2019\s]{0,400}[\d.,])?)(?:[eE](?P<power>[-+]?\d{1,3}))?"
    rf"(?P<suffix>[kKMB万亿])?\s*(?:%|{_CURRENCY})?(?P<after>-)?(?(open)\))"
)
_RAISED = re.compile("[\u00b2\u00b3\u00b9\u2070-\u209f]")  # A footnote or a power, and no digit.
_DIGITS = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?:[{group}'\u2019\s]\d{{2,3}})*[{group}'\u2019\s]\d{{3}})"
        rf"(?:[{mark}](\d*))?"
    )
    for mark, group in (".,", ",.")
}


@dataclass(frozen=True)
class Readings:
    """A column read with each decimal mark: NaN in gaps, and infinite where there is no number."""

    point: Floats
    comma: Floats
    plain: bool = True
    """Whether every cell was a bare number."""

    def under(self, mark: Decimal | None) -> Floats:
        return self.comma if mark == "," else self.point

    @property
    def ambiguous(self) -> Mask:
        """Rows such as `1,234`, which are a number either way, but not the same one."""
        if self.point is self.comma:
            return np.zeros(len(self.point), bool)
        both = np.isfinite(self.point) & np.isfinite(self.comma)
        return np.asarray(both & (self.point != self.comma))

    @property
    def mark(self) -> Decimal | None:
        """The mark under which more cells are numbers, if there is one."""
        if self.point is self.comma:
            return None
        lead = int(np.isinf(self.comma).sum()) - int(np.isinf(self.point).sum())
        return "." if lead > 0 else "," if lead < 0 else None


def read_numbers(column: Column) -> Readings:
    if column.dtype.kind in "iufb":
        values = column.to_numpy(np.float64, na_value=np.nan)
        return Readings(values, values)
    if column.dtype == object and infer_dtype(column) in _TYPED:
        with suppress(OverflowError):  # A vast whole number.
            values = column.to_numpy(np.float64, na_value=np.nan)
            return Readings(values, values)
    if (plain := _plain(column)) is not None:
        return plain
    codes, cells = distinct(column)
    both = np.array([number(cell) for cell in cells])
    return Readings(both[codes, 0], both[codes, 1], plain=False)


def _plain(column: Column) -> Readings | None:
    """A long column of plain numbers in one cast, which is many times faster than cell by cell."""
    if len(column) < 2000 or (cells := strings(column)) is None:
        return None
    pairs = [number(cell) for cell in sample(column)]
    pointed = any(math.isinf(comma) for _, comma in pairs)
    if (values := cast(cells, pa.float64(), "float64")) is None:
        cells = pc.if_else(pc.is_in(cells, pa.array(["", "NA"], cells.type)), None, cells)
        values = cast(cells, pa.float64(), "float64")
    if values is None:
        return None
    if pointed:
        gaps = np.isnan(values)
        never = np.where(gaps, np.nan, np.inf) if gaps.any() else np.broadcast_to(np.inf, len(gaps))
        return Readings(values, never)
    # Without a cell that shows the point to be decimal, any point leaves it open.
    return None if pc.any(pc.match_substring(cells, ".")).as_py() else Readings(values, values)


def number(cell: object) -> tuple[float, float]:
    """A cell's value with a decimal point, and with a decimal comma."""
    if not isinstance(cell, str) and isinstance(cell, Real | Exact | np.bool_):
        value = float(Exact(cell) if isinstance(cell, int) else cell)  # A vast int overflows.
        return value, value
    if _RAISED.search(written := text(cell)):
        return math.inf, math.inf
    written = unicodedata.normalize("NFKC", written).removeprefix("'").replace("\u2212", "-")
    if (word := _WORDS.get(written.lower())) is not None:
        return word, word
    if is_punctuation(written) or _SHEET_ERROR.fullmatch(written):
        return math.nan, math.nan
    below = written.startswith("<")  # A reading under a limit counts as half of it.
    parts = _NUMBER.fullmatch(written[below:]) if len(written) < 500 else None
    if not parts:
        return math.inf, math.inf
    negative = parts["sign"] == "-" or parts["open"] or parts["inner"] or parts["after"]
    sign, power = "-" if negative else "", int(parts["power"] or 0) + _POWERS[parts["suffix"]]
    if below and negative:
        return math.inf, math.inf
    point, comma = (_value(sign, parts["digits"], power, mark) / (1 + below) for mark in ".,")
    return point, comma


def is_punctuation(written: str) -> bool:
    """Whether a text is blank, or no more than `.`, `?`, `--` and the like."""
    return all(mark == " " or unicodedata.category(mark)[0] == "P" for mark in written)


def _value(sign: str, digits: str, power: int, mark: str) -> float:
    parts = _DIGITS[mark].fullmatch(digits)
    if not parts or not (parts[1] or parts[2]):
        return math.inf
    whole = parts[1] if parts[1].isdecimal() else re.sub(r"\D", "", parts[1])
    return float(f"{sign}{whole}.{parts[2] or 0}e{power}")


def is_number(cell: object) -> bool:
    return any(map(math.isfinite, number(cell)))


def mostly_numbers(cells: Iterable[object]) -> bool:
    """Whether more of the cells are numbers than words. Gaps are neither."""
    values = [min(map(abs, number(cell))) for cell in cells]
    words = sum(map(math.isinf, values))
    return not words or sum(map(math.isfinite, values)) > words


def shown_mark(cells: Iterable[object]) -> Decimal | None:
    """The decimal mark that some cells prove, if they prove only one."""
    pairs = [number(cell) for cell in cells if isinstance(cell, str)]
    point = any(math.isfinite(point) and math.isinf(comma) for point, comma in pairs)
    comma = any(math.isfinite(comma) and math.isinf(point) for point, comma in pairs)
    return None if point == comma else "." if point else ","
