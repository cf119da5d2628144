"""Files and frames as raw tables."""

import glob
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import pandas as pd

from prequent import (
    Data,
    InputError,
    Layout,
    PluginError,
    Plugins,
    PluginSpec,
    PrequentError,
    Reader,
    listing,
    suggest,
    under,
)

_PATH = ("data", "path")
_NO_TABLE = re.compile(
    r"(.*/)?(__MACOSX/.*|(\.|readme|licen[cs]e)[^/]*)|.*(/|\.(pdf|md|html?))", re.I
)


@dataclass(frozen=True)
class Source:
    """A table as it came."""

    table: pd.DataFrame
    path: Path | None = None
    name: str = ""
    """The series that it holds, where each file is one."""

    @property
    def label(self) -> str:
        return self.path.name if self.path else "the frame"

    def place(self, position: int) -> str:
        """Where a user finds a row."""
        if self.path and self.table.index.name == "row":
            return f"{self.label}, row {self.table.index[position]}"
        return f"{self.label}, row {position} (from 0)"


def names_many(path: str | list[str] | None) -> bool:
    """Whether `data.path` is a list or a glob. A file's own name may look like a glob."""
    if isinstance(path, str):
        return any(mark in path for mark in "*?[") and not os.path.lexists(path)
    return path is not None


def named_columns(data: Data, layout: Layout | None) -> list[str]:
    """Those that the run names, or that were found in training."""
    names = [name for _, name in data.roles] + list(data.where)
    if layout:
        names += filter(None, (layout.time, layout.series))
    return list(dict.fromkeys(names))


def open_sources(
    data: Data, registry: Plugins, frame: pd.DataFrame | None, columns: list[str]
) -> list[Source]:
    """The frame if there is one, or else each file's table."""
    if frame is not None:
        return [Source(frame)]
    if not data.path:
        raise InputError("There is no data. Name a file, or pass a frame.", _PATH)
    patterns = [data.path] if isinstance(data.path, str) else data.path
    paths = list(dict.fromkeys(path for pattern in patterns for path in _expand(pattern)))
    size = sum(path.stat().st_size for path in paths)
    if size > Reader.max_bytes:
        raise InputError(
            f"{', '.join(patterns[:3])} holds {size // 10**6:,} MB; the limit is "
            f"{Reader.max_bytes // 10**6:,} MB. Save a part of it, or pass a frame.",
            _PATH,
        )
    return [
        Source(_read(path, data.reader, registry, columns), path, name)
        for path, name in zip(paths, _names(paths), strict=True)
    ]


def _expand(pattern: str) -> list[Path]:
    path = Path(pattern)
    try:
        found = [path]
        if names_many(pattern):
            # The folder that a pattern stands in may have brackets in its own name.
            root = next((folder for folder in path.parents if folder.is_dir()), Path())
            matches = glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
            found = [
                root / each for each in sorted(matches) if not Path(each).name.startswith("~$")
            ]
        if files := [each for each in found if each.is_file()]:
            return files
        nearby = [each.name for each in path.parent.glob("*.*") if each.is_file()]
    except (OSError, ValueError) as error:
        raise InputError(f"{pattern} cannot be opened ({error}). Check the path.", _PATH) from None
    remedy = suggest(path.name, nearby) if nearby else "Check the path."
    raise InputError(f"There is no file {pattern}. {remedy}", _PATH)


def _names(paths: list[Path]) -> list[str]:
    """Stems, or where two files share one, their paths below the folder they have in common."""
    stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    counts = Counter(stems)
    root = os.path.commonpath([path.absolute() for path in paths])
    return [
        stem if counts[stem] == 1 else path.absolute().relative_to(root).as_posix()
        for path, stem in zip(paths, stems, strict=True)
    ]


def _claimant(suffix: str, registry: Plugins) -> str:
    """The reader that claims a suffix, or else the one that takes any."""
    readers, broken = {}, []
    for name in registry.names("reader"):
        try:
            readers[name] = cast(type[Reader], registry.load("reader", name)).suffixes
        except InputError as error:
            broken.append(error.problem)
    for claim in (suffix, "*"):
        names = [name for name, suffixes in readers.items() if claim in suffixes]
        if len(names) > 1:
            raise InputError(f"The readers {listing(names)} all take {suffix} files. Name one.")
        if names:
            return names[0]
    raise InputError(" ".join([f"No reader that is allowed here takes {suffix!r} files.", *broken]))


def _reader(path: Path, spec: PluginSpec | None, registry: Plugins) -> tuple[PluginSpec, Reader]:
    with under("data", "reader"):
        spec = spec or PluginSpec(name=_claimant(path.suffix.lower(), registry))
        return spec, registry.build(Reader, spec)


def _unzipped(path: Path, folder: Path) -> Path:
    """The one table of an archive, as a file in `folder`."""
    try:
        with zipfile.ZipFile(path) as archive:
            tables = [each for each in archive.infolist() if not _NO_TABLE.fullmatch(each.filename)]
            if len(tables) != 1:
                held = listing(each.filename for each in tables) or "no table"
                raise InputError(f"The archive holds {held}. Unpack it, and name one table.")
            if tables[0].file_size > (limit := Reader.max_bytes // 2):
                problem = f"The file unpacks to more than the limit of {limit // 10**6:,} MB."
                raise InputError(f"{problem} Split it.")
            inner = folder / f"table{Path(tables[0].filename).suffix[:10]}"
            with archive.open(tables[0]) as packed, inner.open("wb") as file:
                shutil.copyfileobj(packed, file)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"The archive cannot be opened ({error}). Unpack it.") from None
    return inner


def _read(
    path: Path, named: PluginSpec | None, registry: Plugins, columns: list[str]
) -> pd.DataFrame:
    spec, reader = _reader(path, named, registry)
    try:
        with ExitStack() as stack:
            file = path
            if path.suffix.lower() == ".zip" and reader.suffixes and ".zip" not in reader.suffixes:
                file = _unzipped(path, Path(stack.enter_context(tempfile.TemporaryDirectory())))
                spec, reader = _reader(file, named, registry)
            table: object = reader.read(file, columns)
    except InputError as error:
        key = ("data", "reader", *error.key) if error.key else _PATH
        raise InputError([f"{path.name}: ", *error.pieces], key) from error
    except PermissionError:
        problem = f"{path} may not be read. Check its permissions, or close the program holding it."
        raise InputError(problem, _PATH) from None
    except PrequentError:
        raise
    except (Exception, SystemExit) as error:
        reason = f"{type(error).__name__}: {error}"
        raise PluginError(f"The reader {spec.name!r} failed on {path.name}: {reason}") from error
    if not isinstance(table, pd.DataFrame):
        raise PluginError(f"The reader {spec.name!r} returned {type(table).__name__}, not a frame.")
    return table
