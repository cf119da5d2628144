"""Reading and writing YAML, keeping the line of each key for error messages."""

import io
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from prequent.errors import InputError, Key

MAX_BYTES = 200_000
MAX_DEPTH = 30
MAX_VALUES = 100_000
"""Counted with aliases expanded."""

_TEXT = "tag:yaml.org,2002:str"
_NULL = "tag:yaml.org,2002:null"
_NAMES = {
    ("backtest", "test_series"),
    *(("data", role) for role in ("time", "target", "series", "past", "known", "static")),
    ("data", "time_format"),
}


@dataclass(frozen=True)
class RunFile:
    path: Path
    keys: dict[str, Any]
    lines: dict[Key, int]

    @contextmanager
    def locating(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if error.key and not error.place:
                above = (error.key[:size] for size in range(len(error.key), 0, -1))
                line = next((self.lines[key] for key in above if key in self.lines), None)
                error.place = f"{self.path}, line {line}" if line else str(self.path)
            raise


def read(path: Path) -> RunFile:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the run file {path}: {error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES:,} bytes, the limit for a run file.")
    yaml = YAML(typ="safe", pure=True)
    try:
        _check_size(path, yaml.parse(content))
        root = yaml.compose(content)
        if root is None or root.id != "mapping":
            raise InputError(f"{path} is not a run file: it needs the keys `data` and `horizon`.")
        lines = dict(_lines(path, root, ()))
        return RunFile(path, yaml.constructor.construct_document(root), lines)
    except InputError:
        raise
    except (YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else str(path)
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise InputError(
            f"{place}: not valid YAML: {problem}. Indent with spaces, save as UTF-8, "
            "and put Windows paths in single quotes."
        ) from None


def write(keys: Mapping[str, Any]) -> str:
    from ruamel.yaml import YAML

    text = io.StringIO()
    yaml = YAML()
    yaml.width = 4096
    yaml.dump(keys, text)
    return text.getvalue()


def _check_size(path: Path, events: Iterator[Any]) -> None:
    """Refuse deep nesting and multiplying aliases from the parser's events, before building."""
    count = 0
    sizes: dict[str, int] = {}
    opened: list[tuple[str, int]] = []
    for event in events:
        kind = type(event).__name__
        if kind == "AliasEvent":
            # An alias inside what it refers to never ends.
            inside = any(event.anchor == anchor for anchor, _ in opened)
            count += MAX_VALUES if inside else sizes.get(event.anchor, 1)
        elif kind in ("MappingStartEvent", "SequenceStartEvent"):
            opened.append((event.anchor, count))
        elif kind in ("MappingEndEvent", "SequenceEndEvent"):
            anchor, before = opened.pop()
            sizes[anchor] = count - before
        count += 1
        if len(opened) > MAX_DEPTH or count > MAX_VALUES:
            raise InputError(
                f"{path}, line {event.start_mark.line + 1}: a run file may nest {MAX_DEPTH} levels "
                f"deep and hold {MAX_VALUES:,} values with its aliases expanded. Simplify it."
            )


def _lines(path: Path, node: Any, key: Key) -> Iterator[tuple[Key, int]]:
    """Each key's line. Also keeps keys, and names such as `007`, as the text that was typed."""
    if len(key) > MAX_DEPTH:
        raise InputError(f"{path} nests more than {MAX_DEPTH} levels deep. Simplify it.")
    if node.id == "sequence":
        for index, item in enumerate(node.value):
            yield (*key, index), item.start_mark.line + 1
            yield from _lines(path, item, (*key, index))
    elif node.id == "mapping":
        seen: dict[str, int] = {}
        for name, value in node.value:
            text, line = str(name.value), name.start_mark.line + 1
            if text in seen:
                raise InputError(
                    f"{path}, line {line}: the key {text!r} is already on line {seen[text]}. "
                    "Keep one."
                )
            seen[text] = line
            if key in ((), ("forecasters",), ("data", "where")) and text != "<<":
                name.tag = _TEXT
            yield (*key, text), line
            yield from _lines(path, value, (*key, text))
    elif node.tag != _NULL:
        code = key[:2] == ("data", "where") and re.fullmatch(r"0\d+", node.value)
        node.tag = _TEXT if code or key[:2] in _NAMES else node.tag
