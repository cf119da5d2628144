"""The Parquet files that a path stands for, and what their paths say."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from prequent import Data, InputError, Reader, listing
from prequent_loaders.clock.slots import MAX_SLOTS

PATH = ("data", "path")

_SUFFIXES = (".parquet", ".pq", ".parq")
_NULL_KEY = "__HIVE_DEFAULT_PARTITION__"
_TABLES = (".csv", ".tsv", ".gz", ".json", ".jsonl", ".orc", ".avro", ".xlsx", ".feather")
_LOGS = {"Delta": "_delta_log", "Iceberg": "metadata/*.metadata.json", "Hudi": ".hoodie"}


class File(NamedTuple):
    """A file as it was when the folder was listed."""

    path: str
    name: str
    """Its path below the folder."""
    stamp: tuple[int, int, int]
    """Its size, and the times of its last changes to content and to status."""

    @property
    def keys(self) -> dict[str, str | None]:
        """What folders such as `store=007` say of its rows."""
        pairs = (part.partition("=") for part in self.name.split("/")[:-1])
        return {
            unquote(key): None if value == _NULL_KEY else unquote(value)
            for key, sign, value in pairs
            if key and sign
        }

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Refuse what is read inside if the file is damaged, or is no longer the same."""
        try:
            yield
        except PermissionError:
            problem = f"{self.path} may not be read. Check its permissions."
            raise InputError(problem, PATH) from None
        except (pa.ArrowException, OSError) as error:
            self._refuse_changed()
            problem = f"{self.path} is not a readable Parquet file ({str(error).strip()})."
            raise InputError(f"{problem} Write it again, or remove it.", PATH) from None
        self._refuse_changed()

    def _refuse_changed(self) -> None:
        if not os.path.exists(self.path) or _stamp(self.path) != self.stamp:  # noqa: PTH110
            raise InputError(
                f"{self.path} has changed or gone since the run first read it. Run again, and keep "
                "the data as it is meanwhile, at the same path on every worker.",
                PATH,
            )


@dataclass(frozen=True)
class Listing:
    files: list[File]
    notes: list[str]


def names_folder(data: Data) -> bool:
    """Whether `data.path` is a folder, or a Parquet file that is too large to be read at once."""
    if not (data.path and isinstance(data.path, str)):
        return False
    if data.reader and (data.reader.name != "parquet" or data.reader.options):
        return False
    path = Path(data.path)
    try:
        if path.is_dir() or not (data.reader or path.suffix.lower() in _SUFFIXES):
            return path.is_dir()
        if not path.is_file():
            return False
        footer = pq.read_metadata(path)
    except (pa.ArrowException, OSError, ValueError):
        return False  # Its reader says what is wrong with it.
    return bool(
        max(path.stat().st_size, unpacked_bytes(footer)) > Reader.max_bytes
        or footer.num_rows > MAX_SLOTS
        or footer.num_rows * footer.num_columns > Reader.max_cells
    )


def unpacked_bytes(footer: pq.FileMetaData) -> int:
    return sum(footer.row_group(at).total_byte_size for at in range(footer.num_row_groups))


def list_files(root: Path) -> Listing:
    """In the order of their paths, with `part-2` before `part-10`."""
    if not root.is_dir():
        return Listing([File(str(root), root.name, _stamp(str(root)))], [])
    files, others, blank = list[File](), list[File](), list[File]()
    try:
        for name in sorted(_names(root), key=_naturally):
            path, suffix = f"{root}/{name}", Path(name).suffix.lower()
            file = File(path, name, _stamp(path))
            if suffix in _SUFFIXES:
                (files if file.stamp[0] else blank).append(file)
            elif _starts_as_parquet(path):
                files.append(file)
            elif suffix in _TABLES or re.fullmatch(r"part-.*|\d+_\d+", Path(name).name):
                (others if file.stamp[0] else blank).append(file)
    except OSError as error:
        raise InputError(f"{root} cannot be listed ({error}). Check the path.", PATH) from None
    if not files:
        example = Path(others[0].name).suffix if others else ".csv"
        raise InputError(
            f"The folder {root} holds no Parquet file. Name a file in it; or to make each file a "
            f"series, give a pattern such as {root / ('*' + example)}.",
            PATH,
        )
    kinds = {"are not Parquet": others, "have no bytes": blank}
    notes = [
        f"Files that {kind} are left out: {listing(file.name for file in found)}."
        for kind, found in kinds.items()
        if found
    ]
    return Listing(files, notes)


def _names(root: Path) -> Iterator[str]:
    """Without what writers keep for themselves, such as `_SUCCESS` and `_temporary/`."""
    import pyarrow.dataset as ds

    found = ds.dataset(root, pa.schema([]), "parquet", ignore_prefixes=["."]).files
    names = [os.path.relpath(path, root).replace(os.sep, "/") for path in found]
    _refuse_logged(root, names)
    for name in names:
        if not any(part.startswith("_") and "=" not in part for part in name.split("/")):
            yield name


def _refuse_logged(root: Path, names: list[str]) -> None:
    """Such a table keeps files that its log has replaced, or has not yet taken in."""
    logs = (re.match(r"(.*?)/(_delta_log|metadata)/", name) for name in names)
    folders = [root.resolve(), *{root / each[1] for each in logs if each}]
    above = folders[0]
    while "=" in above.name or above.name == "data":
        folders.append(above := above.parent)
    for folder in folders:
        for kind, log in _LOGS.items():
            if any(folder.glob(log)):
                raise InputError(
                    f"{folder} is a table of {kind}, whose files may hold rows that were since "
                    "replaced or deleted. Export it as plain Parquet files, and name their folder.",
                    PATH,
                )


def _naturally(name: str) -> list[str | int]:
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]+)", name))]


def _starts_as_parquet(path: str) -> bool:
    with Path(path).open("rb") as file:
        return file.read(4) == b"PAR1"


def _stamp(path: str) -> tuple[int, int, int]:
    status = Path(path).stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
