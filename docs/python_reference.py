"""Writes python.md from the public names and their docstrings."""

import ast
import copy
import importlib
import inspect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import ModuleType

import prequent

OPENING = """\
# Python reference

Every public name, with its signature and docstring. `python docs/python_reference.py` writes this
page from the code. [Prequent as a library](embedding.md) shows the names in use, and
[the glossary](glossary.md) explains the words.

A class lists what it adds to the one in brackets. In shapes, `n` counts origins. The types for
plugins list their documented members; [Contracts](contracts.md) says how they fit together."""
FIRST = (
    *("backtest", "fit", "load", "load_result", "read", "Study", "Host", "Result", "Explanation"),
    *("Fitted", "FittedTargets", "Registry"),
)
RUN_FILE = {
    "Run": "top-level",
    "Data": "data",
    "Backtest": "backtest",
    "Forecaster": "each-forecaster",
    "Asked": "each-question",
}
"""Classes whose fields are keys of the run file, with the section of reference.md that has them."""


@dataclass(frozen=True)
class Entry:
    """A name as it is written in the source."""

    name: str
    node: ast.stmt
    doc: str

    @property
    def signature(self) -> str:
        node = self.node
        if isinstance(node, ast.ClassDef):
            bases = [ast.unparse(each) for each in node.bases]
            shown = [each for each in bases if each in prequent.__all__ or each == "Protocol"]
            return f"class {self.name}" + f"({', '.join(shown)})" * bool(shown)
        if isinstance(node, ast.FunctionDef):
            returned = f" -> {ast.unparse(node.returns)}" if node.returns else ""
            if {"property", "lazy", "cached_property"} & {*map(ast.unparse, node.decorator_list)}:
                return self.name + returned.replace(" ->", ":", 1)
            arguments = ast.unparse(node.args).split(", ")
            arguments = arguments[arguments[0].partition(":")[0] in ("self", "cls") :]
            return f"{self.name}({', '.join(arguments)}){returned.removesuffix(' -> None')}"
        if isinstance(node, ast.AnnAssign):
            typed = f"{self.name}: {ast.unparse(node.annotation)}"
            if typed.endswith("TypeAlias"):
                return ast.unparse(node).replace(": TypeAlias", "")
            return ast.unparse(node) if "ClassVar" in typed else typed
        return ast.unparse(node)

    @property
    def members(self) -> list["Entry"]:
        """A class's public fields and methods, with any constructor or call that it writes out."""
        if not isinstance(self.node, ast.ClassDef):
            return []
        special = ("__init__", "__call__")
        return [
            each
            for each in _entries(self.node.body).values()
            if (not each.name.startswith("_") or each.name in special)
            and each.name != "model_config"
            and (self.name not in RUN_FILE or isinstance(each.node, ast.FunctionDef))
        ]


def page() -> str:
    return "\n\n".join(_blocks()) + "\n"


def sections() -> dict[str, list[Entry]]:
    core = {each.name: each for each in _public("prequent")}

    def kinds_of(parent: type) -> list[str]:
        return [name for name in core if parent in getattr(vars(prequent)[name], "__mro__", ())]

    names = {
        "Backtests and forecasts": FIRST,
        "The run": RUN_FILE,
        "Errors": kinds_of(prequent.PrequentError),
        "Events": kinds_of(prequent.Event),
    }
    return {
        **{f"prequent: {title}": [core.pop(each) for each in own] for title, own in names.items()},
        **{
            module: _public(module)
            for module in ("prequent_verify", "prequent_report", "prequent_report.figures")
        },
        "prequent: For plugins": list(core.values()),
        "prequent_verify.conformance": _public("prequent_verify.conformance"),
    }


def _blocks() -> Iterator[str]:
    yield OPENING
    for title, entries in sections().items():
        module, _, subject = title.partition(": ")
        yield f"## {subject or module}"
        yield (
            "From `prequent`." if subject else str(importlib.import_module(module).__doc__).strip()
        )
        if functions := [each for each in entries if not isinstance(each.node, ast.ClassDef)]:
            yield _listed(functions)
        for each in entries:
            if isinstance(each.node, ast.ClassDef):
                yield from (f"### {each.name}", f"`{each.signature}`. {each.doc}")
                if each.name in RUN_FILE:
                    yield f"It takes [these keys](reference.md#{RUN_FILE[each.name]})."
                # On the types for plugins, a member with no docstring serves the core.
                members = [one for one in each.members if one.doc or subject != "For plugins"]
                if members:
                    yield _listed(members)


def _listed(entries: list[Entry]) -> str:
    return "\n".join(
        f"- `{each.signature}`" + f"<br>{each.doc}" * bool(each.doc) for each in entries
    )


def _public(module: str) -> list[Entry]:
    names = vars(importlib.import_module(module))
    return [
        _defined(module, name)
        for name in names["__all__"]
        if not isinstance(names[name], ModuleType)
    ]


def _defined(module: str, name: str) -> Entry:
    """Follow the imports of a name to its definition."""
    body = _parsed(module).body
    for node in body:
        if isinstance(node, ast.ImportFrom) and name in [each.name for each in node.names]:
            return _defined(str(node.module), name)
    entry = _entries(body)[name]
    if isinstance(entry.node, ast.ClassDef):
        # A parent that is not public has no section, so the child takes on what it has.
        names, node = vars(importlib.import_module(module)), copy.copy(entry.node)
        for parent in map(ast.unparse, entry.node.bases):
            ours = getattr(names.get(parent), "__module__", "").startswith("prequent.")
            if ours and parent not in prequent.__all__:
                hidden = _defined(module, parent).node
                node.body, node.bases = (
                    [*hidden.body, ast.Pass(), *node.body],
                    node.bases + hidden.bases,
                )
        return replace(entry, node=node)
    return entry


@cache
def _parsed(module: str) -> ast.Module:
    return ast.parse(inspect.getsource(importlib.import_module(module)))


def _entries(body: list[ast.stmt]) -> dict[str, Entry]:
    found = {}
    for node, following in pairwise([*body, None]):
        match node:
            case ast.ClassDef(name=name) | ast.FunctionDef(name=name):
                doc = ast.get_docstring(node)
            case ast.AnnAssign(target=ast.Name(id=name)) | ast.Assign(targets=[ast.Name(id=name)]):
                # A variable's docstring is the string after it.
                doc = following and ast.get_docstring(ast.Module([following], []))
            case _:
                continue
        found[name] = Entry(name, node, " ".join((doc or "").split()))
    return found


if __name__ == "__main__":
    Path(__file__).with_name("python.md").write_text(page(), encoding="utf-8")
