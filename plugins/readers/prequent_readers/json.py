"""JSON: records, columns, or a record on each line."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from prequent import InputError, Reader, hookimpl
from prequent_readers.header import DEPTH, header_names, is_data, likeness
from prequent_readers.text import read_text

_BLANK = re.compile(r"\s*")
_DEEPEST = 4
"""How far inside the document a table is looked for."""


class Json(Reader):
    """The records or columns in a JSON or JSON Lines file that hold the named columns."""

    suffixes: ClassVar[tuple[str, ...]] = (".json", ".jsonl", ".ndjson")

    encoding: str | None = None
    """The text encoding, such as `utf-8`. Detected when left out."""

    def read(self, path: Path, columns: Sequence[str]) -> pd.DataFrame:
        content, encoding = read_text(path, self.encoding)
        try:
            documents = list(_documents(content.decode()))
            found = list(_tables(documents[0] if len(documents) == 1 else documents, columns, 0))
        except InputError:
            raise
        except (ValueError, RecursionError) as error:
            raise InputError(f"This is not valid JSON ({error}). Mend it.") from None
        if not found:
            raise InputError("There is no list of records, and no columns of equal length.")
        fits = [(likeness(table.columns.tolist(), columns)[0], len(table)) for table in found]
        table = found[fits.index(max(fits))]
        table.attrs = {
            "separator": ",",  # As there, a point is a decimal mark.
            "advice": (
                f"The file was read as {encoding}; if that is wrong, set ",
                ("data", "reader", "encoding"),
                ".",
            ),
        }
        if max(fits)[0] and (others := sum(fit[0] == max(fits)[0] for fit in fits) - 1):
            table.attrs["notes"] = [
                f"{path.name} has {others + 1} tables with these columns. Only the longest is read."
            ]
        return table


def _documents(text: str) -> Iterator[Any]:
    decoder, at = json.JSONDecoder(object_pairs_hook=_object), 0
    while (blank := _BLANK.match(text, at)) and blank.end() < len(text):
        document, at = decoder.raw_decode(text, blank.end())
        yield document


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"An object has the key {key!r} twice. Keep one.")
    return found


def _tables(node: Any, columns: Sequence[str], depth: int) -> Iterator[pd.DataFrame]:
    """Every way in which this part of the document, or a part of it, is a table."""
    if isinstance(node, list) and (items := [each for each in node if each is not None]):
        if all(isinstance(each, dict) for each in items):
            yield _frame(list(map(_flat, items)))
        elif all(isinstance(each, list) for each in items) and items[0]:
            names = header_names(items[:1], columns)
            yield _rows(items if is_data(items[0], columns) else items[1:], names)
    elif isinstance(node, dict) and node:
        items = list(node.values())
        lists = {key: each for key, each in node.items() if isinstance(each, list)}
        if isinstance(node.get("columns"), list) and isinstance(node.get("data"), list):
            table = _rows(node["data"], list(map(str, node["columns"])))
            yield _keyed(table, node.get("index") or [])
        elif lists and len(set(map(len, lists.values()))) == 1:
            yield pd.DataFrame(lists, dtype=object)
        elif all(isinstance(each, dict) for each in items):
            table = _frame(items)
            yield _keyed(table, list(node))
            turned = table.T.set_axis(list(node), axis=1).reset_index(drop=True)
            yield _keyed(turned, list(table.columns))
        elif not depth and not lists:
            yield _frame([_flat(node)])
    else:
        return
    for each in items[:DEPTH] if depth < _DEEPEST else ():
        yield from _tables(each, columns, depth + 1)


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """`{"main": {"temp": 1}}` has the column `main.temp`."""
    if not prefix and dict not in map(type, record.values()):
        return record
    flat: dict[str, Any] = {}
    for key, value in record.items():
        flat |= (
            _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat


def _frame(records: list[dict[str, Any]]) -> pd.DataFrame:
    if len(records) * len(set().union(*records)) > Reader.max_cells:
        raise InputError(f"The table passes the limit of {Reader.max_cells:,} cells. Split it.")
    return pd.DataFrame(records, dtype=object)


def _rows(rows: list[Any], names: list[str]) -> pd.DataFrame:
    if any(not isinstance(row, list) or len(row) != len(names) for row in rows):
        return pd.DataFrame()
    return pd.DataFrame(rows, columns=names, dtype=object)


def _keyed(table: pd.DataFrame, keys: list[Any]) -> pd.DataFrame:
    """With the rows' keys as a last column, unless they only number the rows."""
    if not keys or len(keys) != len(table) or re.fullmatch(r"\d{1,3}", str(keys[0])):
        return table
    return table.assign(**{"index" if "time" in table else "time": keys})


@hookimpl
def prequent_readers() -> dict[str, type[Reader]]:
    return {"json": Json}
