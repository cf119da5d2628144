"""The Parquet files that jobs write of a table beyond memory, and their places in `--out`."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from prequent import Data, Host, Spreading, stacked

PART = re.compile(r"(backtest|series_scores|backtest_answers|forecast|answers)/.*part-\d+\.parquet")


def spreading(host: Host) -> Spreading:
    return Spreading(workers=host["workers"], executor=host["executor"], cancel=host["cancel"])


def placed(data: Data, target: str, files: Mapping[str, Sequence[Path]]) -> dict[str, Path]:
    """A folder for each table, which Parquet readers take as one, with a `target` if several."""
    below = f"target={quote(target, safe='')}/" * (len(data.targets) > 1)
    return {
        f"{table}/{below}part-{number:05}.parquet": path
        for table, paths in files.items()
        for number, path in enumerate(paths)
    }


def in_the_way(out: Path, names: Iterable[str]) -> list[str]:
    """What may be written, or be read as one table with it, in place of these CSV files."""
    found: list[str] = []
    for table in (name.removesuffix(".csv") for name in names):
        there = (each.relative_to(out).as_posix() for each in (out / table).rglob("part-*"))
        found += filter(PART.fullmatch, (f"{table}/part-00000.parquet", *there))
    return found


def rows_of(series: Sequence[str], paths: Sequence[Path]) -> pd.DataFrame:
    tables = (pd.read_parquet(each, filters=[("series", "in", series)]) for each in paths)
    return pd.concat(tables, ignore_index=True)


def chunks(data: Data, by_target: Mapping[str, Sequence[Path]]) -> Iterator[pd.DataFrame]:
    for target, paths in by_target.items():
        yield from (stacked(data, {target: pd.read_parquet(each)}) for each in paths)
