"""Tab-delimited (RDB) downloads from the U.S. Geological Survey's water data service."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prequent import InputError, Ints, Reader, hookimpl, listing

_WIDTHS = r"^(?i)\d*[sdn](\t\d*[sdn])*$"
_OFFSETS = {
    **{"UTC": 0, "GMT": 0, "AST": -4, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7},
    **{"MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10, "SST": -11, "GST": 10},
}
# In place of a reading, the survey writes why there is none: Ice, Eqp, Ssn, Nd and so on.
_NO_READING = r"^[A-Za-z]{2,3}$"
_ZERO_FLOW = "ZFl"


class Usgs(Reader):
    """An RDB file of one site or several. Codes such as `Ice` are gaps, and `ZFl` is 0."""

    suffixes: ClassVar[tuple[str, ...]] = (".rdb",)

    def read(self, path: Path, columns: Sequence[str]) -> pd.DataFrame:
        text = path.read_text("utf-8-sig", errors="replace")
        lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
        blank = pc.or_(pc.equal(pc.binary_length(lines), 0), pc.utf8_is_space(lines))
        kept = pc.invert(pc.or_(blank, pc.starts_with(lines, "#")))
        lines, numbers = lines.filter(kept), np.flatnonzero(kept) + 1
        # Each site has a header of its own, known by the row of field widths below it.
        tops = np.flatnonzero(pc.match_substring_regex(lines[1:], _WIDTHS)).tolist()
        if not tops:
            raise InputError("There is no header with field widths below it. Use the csv reader.")
        names = {name for top in tops for name in lines[top].as_py().split("\t")}
        if len(lines) * len(names) > self.max_cells:
            raise InputError(f"The table passes the limit of {self.max_cells:,} cells. Split it.")
        ends = [*tops[1:], len(lines)]
        table = pd.concat(
            _site(lines[top:end], numbers[top:end]) for top, end in zip(tops, ends, strict=True)
        )
        if {"datetime", "tz_cd"} <= names:
            table["datetime"] += _offsets(table["tz_cd"])
        return table


def _site(lines: pa.Array, numbers: Ints) -> pd.DataFrame:
    names, widths = (line.split("\t") for line in lines[:2].to_pylist())
    rows, columns = pc.split_pattern(lines[2:], "\t"), {}
    offsets = rows.offsets.to_numpy()
    for place, name in enumerate(names):
        cells = offsets[:-1] + place
        columns[name] = rows.values.take(pa.array(cells, mask=cells >= offsets[1:]))
    for name, width in zip(names, widths, strict=False):
        if width.lower().endswith("n") or re.fullmatch(r"\d+(_\d{5})+", name):
            texts = pc.if_else(pc.equal(columns[name], _ZERO_FLOW), "0", columns[name])
            columns[name] = pc.if_else(pc.match_substring_regex(texts, _NO_READING), None, texts)
    table: pd.DataFrame = pa.table(columns).to_pandas()
    return table.set_axis(pd.Index(numbers[2:], name="row"))


def _offsets(codes: "pd.Series[str]") -> "pd.Series[str]":
    unknown = codes[codes.notna() & ~codes.isin([*_OFFSETS, ""])]
    if len(unknown):
        raise InputError(
            f"Row {unknown.index[0]} has the zone {unknown.iloc[0]!r}. Use {listing(_OFFSETS)}."
        )
    offsets = {code: f"{hours:+03}:00" for code, hours in _OFFSETS.items()}
    return codes.map(offsets).fillna("").astype(str)


@hookimpl
def prequent_readers() -> dict[str, type[Reader]]:
    return {"usgs": Usgs}
