"""Telling by their content whether two values are the same, in one process or in two."""

import dataclasses
import datetime
import hashlib
import secrets
import sys
from collections.abc import Hashable, Mapping, Sequence, Set
from decimal import Decimal
from enum import Enum
from functools import partial, reduce
from pathlib import PurePath
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from pydantic import BaseModel

from prequent.discovery.part import Part
from prequent.discovery.versions import source
from prequent.panel import Panel

FLEETING = f"fleeting-{secrets.token_hex(8)}"
"""Marks what is known only by its address, and so means nothing to another process."""

_WRITTEN_OUT = (PurePath, Decimal, np.generic, datetime.date, datetime.time, datetime.timedelta)
_PANELS: WeakKeyDictionary[Panel, str] = WeakKeyDictionary()
_NAMED: dict[tuple[str, str], tuple[Any, str]] = {}


def identity(value: Any) -> Hashable:
    """Equal for two values only if they are alike throughout, hidden options included."""
    if value is None or isinstance(value, bool | int | float | str | bytes):
        return repr(value)
    if type(value) in (list, tuple):
        return tuple(map(identity, value))
    if isinstance(value, type | FunctionType | BuiltinFunctionType | np.ufunc):
        return _named(value)
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufmM":
        return value.shape, value.dtype.str, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, Panel):
        return _panel(value)
    parts = _parts(value)
    return (FLEETING, id(value)) if parts is None else tuple(map(identity, parts))


def fingerprint(value: Any) -> str:
    """A hash of `identity`, which starts with `FLEETING` if it holds in this process alone."""
    text = repr(identity(value))
    return FLEETING * (FLEETING in text) + hashlib.sha256(text.encode()).hexdigest()[:32]


def _parts(value: Any) -> Sequence[Any] | None:
    if isinstance(value, BaseModel):
        return [type(value), *value, value.__pydantic_private__]
    if isinstance(value, Part):
        return [value.name, value.plugin]
    if dataclasses.is_dataclass(value):
        return [type(value), *(getattr(value, each.name) for each in dataclasses.fields(value))]
    if isinstance(value, Mapping):
        return [dict, *value.items()]
    if isinstance(value, list | tuple):
        return [type(value), *value]
    if isinstance(value, Set):
        return [set, *sorted(repr(identity(each)) for each in value)]
    if isinstance(value, partial):
        return [partial, value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__self__, value.__func__]
    if isinstance(value, slice | range):
        return [type(value), value.start, value.stop, value.step]
    if isinstance(value, pd.Index | np.ndarray):
        return [str(value.dtype), value.shape, value.tolist()]
    if isinstance(value, Enum):
        return [type(value), value.name]
    return [type(value), repr(value)] if isinstance(value, _WRITTEN_OUT) else None


def _named(value: Any) -> Hashable:
    """A class or a function, by its name and its source."""
    module, name = key = getattr(value, "__module__", ""), getattr(value, "__qualname__", "")
    if key not in _NAMED:
        found = reduce(
            lambda of, at: getattr(of, at, None), name.split("."), sys.modules.get(module)
        )
        if found is value and source(module):
            modules = {each.__module__ for each in getattr(value, "__mro__", [value])}
            sources = " ".join(source(each) or "" for each in sorted(modules))
            _NAMED.setdefault(key, (value, hashlib.sha256(sources.encode()).hexdigest()))
    # One that no import finds, or that was defined again, may be one of several with its name.
    first, sources = _NAMED.get(key, (None, ""))
    return (*key, sources) if first is value else (FLEETING, id(value))


def _panel(panel: Panel) -> str:
    if panel not in _PANELS:
        # A part of a panel still holds the keys and totals of the whole.
        named = [list(map(each.get, panel.names)) for each in (panel.totals, *panel.keys.values())]
        clock = (str(panel.times.dtype), panel.horizon, panel.periods, panel.independent)
        rest = (panel.issue, sorted(panel.indicators), bool(panel.totals), [*panel.keys], named)
        _PANELS[panel] = hashlib.sha256(repr((panel.digest, clock, rest)).encode()).hexdigest()
    return _PANELS[panel]
