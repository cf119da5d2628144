"""The commands for those who write or choose plugins. Each imports what it needs when it runs."""

from pathlib import Path
from typing import Annotated, Any

import typer

from prequent import KINDS
from prequent_cli.terminal import say

Kind = Annotated[str, typer.Argument(help=f"One of: {', '.join(KINDS)}.", metavar="KIND")]
Name = Annotated[str, typer.Argument(help="The plugin's name in a run file.", metavar="NAME")]


def new_plugin(
    kind: Kind,
    name: Name,
    out: Annotated[
        Path | None, typer.Option(help="The package's folder. Left out: prequent-NAME-KIND.")
    ] = None,
) -> None:
    """Write an installable package with a small working plugin and its test."""
    import shlex

    from prequent_cli.scaffold import write_package

    kind = _singular(kind)
    folder = write_package(kind, name, out)
    say(f"Wrote the {kind} {name!r} to {folder}. Next:")
    say(f"  pip install -e {shlex.quote(str(folder.absolute()))}")
    say(f"  prequent check {kind} {name}")


def check(
    kind: Kind,
    name: Name,
    options: Annotated[
        str | None, typer.Option(help="The plugin's options in YAML, such as '{alpha: 1}'.")
    ] = None,
    sample: Annotated[
        Path | None, typer.Option(help="For a reader: a file that it should read.")
    ] = None,
) -> None:
    """Check that a plugin keeps its contract. Exits 1 when it does not."""
    from prequent_verify.conformance import check_plugin

    kind = _singular(kind)
    checks = check_plugin(kind, name, _parsed(options), sample=sample)
    for each in checks:
        say(f"{'pass' if each.passed else 'FAIL'}  {each.name}: {each.detail}")
    passed = sum(each.passed for each in checks)
    say(f"The {kind} {name!r} passed {passed} of {len(checks)} checks.")
    if passed < len(checks):
        raise typer.Exit(1)


def plugins(
    name: Annotated[
        str | None,
        typer.Argument(help="A plugin, to see its options, or a kind.", metavar="NAME"),
    ] = None,
) -> None:
    """List the installed plugins, or show the options of one."""
    from prequent import Registry
    from prequent_cli import catalogue

    say(catalogue.details(Registry(), name) if name else catalogue.overview(Registry()))


def schema() -> None:
    """Print a JSON Schema of the run file, with the installed plugins' options, for editors."""
    import json

    from prequent import Registry
    from prequent_cli.schema import run_schema

    say(json.dumps(run_schema(Registry()), indent=2))


def _singular(kind: str) -> str:
    from prequent import InputError, suggest

    for singular, plural in KINDS.items():
        if kind.lower() in (singular, plural):
            return singular
    raise InputError(f"There is no kind of plugin called {kind!r}. {suggest(kind, KINDS)}")


def _parsed(options: str | None) -> dict[str, Any]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    from prequent import InputError

    try:
        parsed = YAML(typ="safe", pure=True).load(options or "{}")
    except (YAMLError, ValueError, TypeError, RecursionError):
        parsed = None
    if not isinstance(parsed, dict) or not all(isinstance(key, str) for key in parsed):
        raise InputError(
            f"--options {options!r} is not a YAML mapping. Write it as '{{alpha: 1}}'."
        )
    return parsed
