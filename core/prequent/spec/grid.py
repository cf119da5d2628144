"""Forecasters made from another by setting options: a tuner's trials, and the cells of `vary`."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from prequent.errors import InputError, under
from prequent.spec.forecaster import Forecaster
from prequent.spec.section import PluginSpec, validate


class Cell(NamedTuple):
    """One of the forecasters that `vary` makes."""

    grid: str
    """The name that it is written under."""
    labels: dict[str, str]
    """By varied key, its value as the name shows it."""
    forecaster: Forecaster


def cells(grid: str, spec: Forecaster) -> Iterator[tuple[str, Cell]]:
    for key, values in spec.vary.items():
        if key.split(".")[0] == "vary" or len({*map(_label, values)}) < len(values):
            raise InputError("Vary another key, and give each value once.", ("vary", key))
    for values in product(*spec.vary.values()):
        options = dict(zip(spec.vary, values, strict=True))
        labels = {key: _label(value) for key, value in options.items()}
        with under("vary"):
            keys = with_options(spec.model_dump(exclude_unset=True, exclude={"vary"}), options)
            forecaster = validate(Forecaster, {k: v for k, v in keys.items() if v is not None})
        _refuse_tuned(forecaster, options)
        yield f"{grid}[{','.join(labels.values())}]", Cell(grid, labels, forecaster)


def _refuse_tuned(cell: Forecaster, options: Mapping[str, Any]) -> None:
    """The tuner would replace the value, and the cell's name would lie."""
    space = cell.tune.options.get("space") if cell.tune else None
    for tuned in space if isinstance(space, dict) else ():
        for key in options:
            if f"{key}.".startswith(f"{tuned}."):
                raise InputError(f"`tune` also sets {tuned!r}. Remove one of them.", ("vary", key))


def with_options(keys: dict[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """A forecaster's keys with options such as `model.max_depth` set."""
    # A whole plugin is set before its options.
    for option in sorted(options):
        with under(*(path := option.split("."))):
            keys = _set(keys, path, copy.deepcopy(options[option]))
    return keys


def _set(node: Any, path: Sequence[str], value: Any) -> Any:
    if not path:
        return value
    if isinstance(node, list | tuple) and path[0].isdecimal() and int(path[0]) < len(node):
        place = int(path[0])
        return [*node[:place], _set(node[place], path[1:], value), *node[place + 1 :]]
    if isinstance(node, str):
        node = {"name": node}
    if not isinstance(node, dict):
        raise InputError(f"The forecaster has nothing that takes {path[0]!r}. Add that part first.")
    return {**node, path[0]: _set(node.get(path[0]), path[1:], value)}


def _label(value: Any) -> str:
    match value.model_dump() if isinstance(value, PluginSpec) else value:
        case list() | tuple() as items:
            return "+".join(map(_label, items)) or "none"
        case dict() as keys:
            options = " ".join(f"{key}={_label(v)}" for key, v in keys.items() if key != "name")
            return f"{keys.get('name', '')}({options})".removesuffix("()")
        case plain:
            return str(plain).lower() if plain is None or isinstance(plain, bool) else str(plain)
