"""The installed plugins and their options, in words."""

import inspect
import json
import shutil
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from prequent import KINDS, InputError, Plugin, Registry, suggest
from prequent_cli.schema import options_schema

_TYPES = {"string": "text", "boolean": "true or false", "object": "mapping"}
_DEFINED = {"PluginSpec": "plugin", "Range": "range"}
_BOUNDS = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}


@dataclass(frozen=True)
class Option:
    name: str
    takes: str
    default: str
    """As written in a run file; `required`; or empty where it is worked out or there is none."""
    help: str


def options(model: type[BaseModel]) -> list[Option]:
    """The options of a plugin, or the keys of a section of the run file."""
    schema = options_schema(model)
    return [
        Option(
            name,
            _takes(field),
            "required" if name in schema.get("required", ()) else _written(field.get("default")),
            " ".join(field.get("description", "").split()),
        )
        for name, field in schema.get("properties", {}).items()
    ]


def paragraphs(plugin: type[Plugin]) -> list[str]:
    """A plugin's own docstring, the summary first."""
    text = inspect.cleandoc(plugin.__doc__ or "No description.")
    return [" ".join(paragraph.split()) for paragraph in text.split("\n\n")]


def overview(registry: Registry, kinds: Iterable[str] = KINDS) -> str:
    """A line for each plugin, by kind: what it does, or why it cannot be used."""
    sections = []
    for kind in kinds:
        names = registry.names(kind)
        width = max(map(len, names), default=0)
        lines = (f"  {name:{width}}  {_summary(registry, kind, name)}" for name in names)
        sections.append("\n".join([KINDS[kind], *lines]))
    return "\n\n".join(sections)


def details(registry: Registry, name: str) -> str:
    """The description and options of each plugin of this name, or else the plugins of this kind."""
    if kinds := [kind for kind in KINDS if name in registry.names(kind)]:
        return "\n\n".join(_described(registry, kind, name) for kind in kinds)
    if kinds := [kind for kind, plural in KINDS.items() if name in (kind, plural)]:
        return overview(registry, kinds)
    names = sorted(each for kind in KINDS for each in registry.names(kind))
    raise InputError(f"No plugin called {name!r} is installed. {suggest(name, names)}")


def _summary(registry: Registry, kind: str, name: str) -> str:
    try:
        return paragraphs(registry.load(kind, name))[0]
    except InputError as error:
        return f"UNAVAILABLE: {' '.join(str(error).split())}"


def _described(registry: Registry, kind: str, name: str) -> str:
    packages = [" ".join(package) for package in registry.packages(kind, name).items()]
    title = f"{name}: a {kind}" + (f" from {' and '.join(packages)}" if packages else "")
    try:
        plugin = registry.load(kind, name)
    except InputError:
        return f"{title}\n\n{_summary(registry, kind, name)}"
    lines = []
    for option in options(plugin):
        default = option.default and f" [{option.default}]"
        lines += [f"  {option.name}: {option.takes}{default}", _wrapped(option.help, 6)]
    listed = "\n".join(["Options", *filter(None, lines)]) if lines else "It has no options."
    return "\n\n".join([title, *map(_wrapped, paragraphs(plugin)), listed])


def _wrapped(text: str, indent: int = 0) -> str:
    width = min(max(shutil.get_terminal_size().columns, 40), 100)
    return textwrap.indent(textwrap.fill(text, width - indent), " " * indent)


def _written(value: object) -> str:
    if value is None or value in ([], {}):
        return ""
    return value if isinstance(value, str) else json.dumps(value).replace('"', "")


def _takes(field: Mapping[str, Any]) -> str:
    """What a JSON Schema allows, leaving out null and a single item that stands for its list."""
    if "$ref" in field:
        return _DEFINED.get(field["$ref"].rpartition("/")[2], "mapping")
    if "anyOf" in field:
        items = [each.get("items") for each in field["anyOf"]]
        choices = [each for each in field["anyOf"] if each not in (*items, {"type": "null"})]
        return " or ".join(dict.fromkeys(map(_takes, choices)))
    if "enum" in field or "const" in field:
        return " | ".join(map(_written, field.get("enum") or [field["const"]]))
    if field.get("type") == "array":
        return f"list of {_takes(field['items'])}" if field.get("items") else "list"
    kind = str(field.get("type", "anything"))
    bounds = ", ".join(f"{sign} {field[key]:.10g}" for key, sign in _BOUNDS.items() if key in field)
    return f"{_TYPES.get(kind, kind)} {bounds}".strip()
