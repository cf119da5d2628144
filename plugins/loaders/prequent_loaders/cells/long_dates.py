"""A long column of stamps, read without a turn of Python for each."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prequent import Floats, Ints
from prequent_loaders.cells.dates import read_dates
from prequent_loaders.cells.text import Column, cast, distinct, sample, strings, text

_ISO = r"[12]\d{3}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?"
_DAY_AND_CLOCK = r"^(?P<day>[^:]*\d)[T ](?P<clock>\d\d?:\d\d[^ ]*(?: [AaPp][Mm])?)$"


@dataclass(frozen=True)
class Parted:
    """Each row's day as it was written, and its time of day. Either has few distinct values."""

    days: Column
    clocks: Ints
    """Microseconds since midnight, or `NO_DATE`."""
    offsets: Floats


def _iso(column: Column) -> pa.Array | None:
    """The cells, if they are text and a sample is in ISO form."""
    return strings(column) if all(re.fullmatch(_ISO, each) for each in sample(column)) else None


def are_days(column: Column) -> bool:
    """Whether cells are in ISO form, and none is so short as to be a month or a year."""
    stamps = _iso(column)
    return stamps is not None and (pc.min(pc.binary_length(stamps)).as_py() or 0) >= 10


def plain_dates(column: Column) -> Ints | None:
    """Local times in one cast, if every cell is in ISO form with no offset."""
    if (stamps := _iso(column)) is None or stamps.null_count:
        return None
    dates = cast(stamps, pa.timestamp("us"), "datetime64[us]")
    return None if dates is None else dates.view(np.int64)


def parted(column: Column) -> Parted | None:
    """None unless stamps have a time of day. A cell of another form stays whole, as a day."""
    if not any(":" in each for each in sample(column)) or (stamps := strings(column)) is None:
        return None
    parts = pc.extract_regex(stamps, _DAY_AND_CLOCK)
    days, clocks = (pc.struct_field(parts, name) for name in ("day", "clock"))
    codes, cells = distinct(pc.dictionary_encode(clocks).to_pandas())
    read = read_dates([f"1970-01-01 {text(cell)}".strip() for cell in cells])
    walls = read.walls["ymd"]
    whole = pc.dictionary_encode(pc.coalesce(days, stamps)).to_pandas()
    return Parted(whole, walls[codes], read.offsets[codes])
