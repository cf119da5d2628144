"""The columns of many files as those of one table."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from prequent import InputError, Reader
from prequent_loaders.folder.files import PATH, File

TEXT = pa.dictionary(pa.int32(), pa.string())

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


def own_columns(file: File, schema: pa.Schema) -> dict[str, pa.DataType]:
    """The columns that a file holds, then its index if that only counts, then its keys."""
    columns = {
        field.name: _plain(field.type)
        for field in schema
        if not (_UNNAMED_INDEX.fullmatch(field.name) and pa.types.is_integer(field.type))
        or _is_period(schema, field.name)
    }
    folded = set(map(Reader.fold, columns))
    columns |= dict.fromkeys(_counted_index(schema), pa.int64())
    return columns | {key: TEXT for key in file.keys if Reader.fold(key) not in folded}


def matched(names: Collection[str], own: Iterable[str]) -> dict[str, str]:
    """For each of a table's `names` that a file has, what it is called there."""
    exact = {name: name for name in own}
    others = {Reader.fold(name): name for name in exact if name not in names}
    found = {n: exact.get(n, others.get(Reader.fold(n)) if others else None) for n in names}
    return {name: match for name, match in found.items() if match is not None}


def united(
    kinds: Mapping[File, dict[str, pa.DataType]], first: pa.Schema, used: Collection[str]
) -> pa.Schema:
    """A schema that holds the columns of all `kinds` of file. `used` are folded names."""
    found: dict[str, dict[pa.DataType, File]] = {}
    for file, columns in kinds.items():
        names = {own: name for name, own in matched(found, columns).items()}
        for own, kind in columns.items():
            found.setdefault(names.get(own, own), {}).setdefault(kind, file)
    fields = []
    for name, types in found.items():
        if (common := _common(list(types))) is not None:
            fields.append(pa.field(name, common))
        elif Reader.fold(name) in used or any(map(pa.types.is_temporal, types)):
            held = " and ".join(f"{kind} in {file.name}" for kind, file in list(types.items())[:3])
            raise InputError(f"The column {name!r} holds {held}. Write all files alike.", PATH)
    periods = [each for each in _described(first, "columns") if _is_period(first, each["name"])]
    described = {"index_columns": [], "column_indexes": [], "columns": periods}
    return pa.schema(fields, {"pandas": json.dumps(described)} if periods else None)


def conformed(
    batch: pa.RecordBatch, first: int, file: File, stored: pa.Schema, schema: pa.Schema
) -> pa.RecordBatch:
    """The rows of a file from `first` on, with the table's columns and types."""
    keys, counted, size = file.keys, _counted_index(stored), len(batch)
    names, columns = matched(schema.names, own_columns(file, stored)), []
    for field in schema:
        name = names.get(field.name)
        if name is None:
            column = pa.nulls(size, field.type)
        elif name in stored.names:
            column = batch.column(batch.schema.get_all_field_indices(name)[0])
        elif name in counted:
            start, step = counted[name]
            column = pa.array(start + step * np.arange(first, first + size))
        elif keys[name] is None:
            column = pa.nulls(size, TEXT)
        else:
            column = pa.DictionaryArray.from_arrays(np.zeros(size, np.int32), [keys[name]])
        columns.append(_cast(column, field.type))
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def shown_name(name: str) -> str:
    """An index with no name is called as it is in one file."""
    return "time" if _UNNAMED_INDEX.fullmatch(name) else name


def _cast(column: pa.Array, kind: pa.DataType) -> pa.Array:
    column = column.storage if isinstance(column, pa.ExtensionArray) else column
    if column.type == kind:
        return column
    if kind == TEXT and not pa.types.is_dictionary(column.type):
        return column.cast(pa.string()).dictionary_encode()
    return column.cast(kind, safe=False)


def _plain(kind: pa.DataType) -> pa.DataType:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    kind = kind.storage_type if isinstance(kind, pa.BaseExtensionType) else kind
    return TEXT if kind in (pa.string(), pa.large_string(), pa.string_view()) else kind


def _common(types: list[pa.DataType]) -> pa.DataType | None:
    types = [each for each in types if each != pa.null()] or types
    if len(types) == 1:
        return types[0]
    if any(map(pa.types.is_nested, types)):
        return None
    if TEXT in types:
        return TEXT
    if all(pa.types.is_timestamp(each) or pa.types.is_date(each) for each in types):
        zones = {getattr(each, "tz", None) for each in types}
        if len(zones) > 1:
            return None if None in zones else pa.timestamp("us", "UTC")
        return pa.timestamp("us", zones.pop())
    if all(pa.types.is_integer(each) for each in types):
        return pa.uint64() if all(map(pa.types.is_unsigned_integer, types)) else pa.int64()
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
    return pa.float64() if all(any(test(each) for test in tests) for each in types) else None


def _described(schema: pa.Schema, part: str) -> list[Any]:
    """Of what pandas stored beside the data."""
    return list((schema.pandas_metadata or {}).get(part, ()))


def _is_period(schema: pa.Schema, name: str | None) -> bool:
    return any(
        name in (each["name"], each.get("field_name")) and each["numpy_type"].startswith("period")
        for each in _described(schema, "columns")
    )


def _counted_index(schema: pa.Schema) -> dict[str, tuple[int, int]]:
    """A named index of which pandas stored only the start and the step."""
    return {
        str(each["name"]): (each["start"], each["step"])
        for each in _described(schema, "index_columns")
        if isinstance(each, dict) and each["name"] is not None
    }
