"""Writes reference.md from the code. Run it after changing a key of the run file or an option."""

from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from pydantic import BaseModel

from prequent import KINDS, Asked, Backtest, Data, Forecaster, Registry, Run
from prequent_cli.catalogue import options, paragraphs

OPENING = """\
# Reference

The run file, and every built-in plugin's options. `python docs/reference.py` writes this page from
the code.

A plugin is written as `name`, or as `{name: ..., option: ...}`. A range is `{low, high}`, with an
optional `step` or `log: true`. In the run file's own keys, a list of one item needs no brackets.
An empty default means none, or one that is worked out as described.

[Concepts](concepts.md) explains the origin, the clock, the anchor and the three meanings of level,
and [the glossary](glossary.md) the other words."""
SECTIONS: dict[str, type[BaseModel]] = {
    "Top level": Run,
    "data": Data,
    "backtest": Backtest,
    "Each forecaster": Forecaster,
    "Each question": Asked,
}


def page() -> str:
    return "\n\n".join(_blocks()) + "\n"


def _blocks() -> Iterator[str]:
    yield from (OPENING, "## Run file")
    for title, section in SECTIONS.items():
        yield from (f"### {title}", *_table(section, "key"))
    registry, ours = Registry(), metadata.distribution("prequent").entry_points
    for kind, plural in KINDS.items():
        names = sorted(ours.select(group=f"prequent.{plural}").names)
        yield from [f"## {plural.capitalize()}"] * bool(names)
        for name in names:
            plugin = registry.load(kind, name)
            yield from (f"### {name}", *paragraphs(plugin), *_table(plugin, "option"))


def _table(model: type[BaseModel], heading: str) -> Iterator[str]:
    rows = [(f"`{each.name}`", each.takes, each.default, each.help) for each in options(model)]
    if rows:
        rows = [(heading, "takes", "default", "meaning"), ("---", "---", "---", "---"), *rows]
        cells = ([cell.replace("|", "\\|") for cell in row] for row in rows)
        yield "\n".join(f"| {' | '.join(row)} |" for row in cells)


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(page(), encoding="utf-8")
