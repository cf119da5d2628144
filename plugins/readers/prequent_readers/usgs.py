"""Tab-delimited (RDB) downloads from the U.S. Geological Survey's water data service."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import pandas as pd

from prequent import InputError, Reader, hookimpl, listing

_WIDTHS = re.compile(r"\d*[sdn](\t\d*[sdn])*", re.IGNORECASE)
_OFFSETS = {
    **{"UTC": 0, "GMT": 0, "AST": -4, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7},
    **{"MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10, "SST": -11, "GST": 10},
}
# In place of a reading, the survey writes why there is none: Ice, Eqp, Ssn, Nd and so on.
_NO_READING = r"[A-Za-z]{2,3}"
_ZERO_FLOW = "ZFl"


class Usgs(Reader):
    """An RDB file of one site or several. Codes such as `Ice` are gaps, and `ZFl` is 0."""

    suffixes: ClassVar[tuple[str, ...]] = (".rdb",)

    def read(self, path: Path, columns: Sequence[str]) -> pd.DataFrame:
        text = path.read_text("utf-8-sig", errors="replace")
        lines = [
            (number, line)
            for number, line in enumerate(text.split("\n"), 1)
            if line.strip() and not line.startswith("#")
        ]
        # Each site has a header of its own, known by the row of field widths below it.
        tops = [at - 1 for at, (_, line) in enumerate(lines) if at and _WIDTHS.fullmatch(line)]
        if not tops:
            raise InputError("There is no header with field widths below it. Use the csv reader.")
        names = {name for top in tops for name in lines[top][1].split("\t")}
        if len(lines) * len(names) > self.max_cells:
            raise InputError(f"The table passes the limit of {self.max_cells:,} cells. Split it.")
        ends = [*tops[1:], len(lines)]
        table = pd.concat(_site(lines[top:end]) for top, end in zip(tops, ends, strict=True))
        if {"datetime", "tz_cd"} <= names:
            table["datetime"] += _offsets(table["tz_cd"])
        return table


def _site(lines: list[tuple[int, str]]) -> pd.DataFrame:
    names = lines[0][1].split("\t")
    rows = [dict(zip(names, line.split("\t"), strict=False)) for _, line in lines[2:]]
    index = pd.Index([number for number, _ in lines[2:]], dtype=int, name="row")
    table = pd.DataFrame(rows, index, list(dict.fromkeys(names)), dtype=str)
    for name, width in zip(names, lines[1][1].split("\t"), strict=False):
        if width.lower().endswith("n") or re.fullmatch(r"\d+(_\d{5})+", name):
            cells = table[name].replace(_ZERO_FLOW, "0")
            table[name] = cells.mask(cells.str.fullmatch(_NO_READING, na=False))
    return table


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
