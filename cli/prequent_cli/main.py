"""The entry point: the list of commands, and the exit codes."""

import os
import sys
from importlib import metadata
from typing import Annotated

import typer

from prequent import CancelledError, InputError, PrequentError
from prequent_cli import authoring, commands
from prequent_cli.demo import demo

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

for command in (
    demo,
    commands.run,
    commands.backtest,
    commands.fit,
    commands.forecast,
    commands.audit,
    commands.init,
    authoring.plugins,
    authoring.schema,
    authoring.new_plugin,
    authoring.check,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(metadata.version("prequent"))
        raise typer.Exit


@app.callback()
def _prequent(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Which method would really have forecast this data best, and what comes next?"""


def main() -> None:
    """Exit 0 on success, 2 for bad input and 1 otherwise."""
    try:
        app()
    except (PrequentError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        if isinstance(error, CancelledError):
            # A fit that has not reached a checkpoint would hold up an ordinary exit.
            sys.stdout.flush()
            os._exit(1)
        sys.exit(2 if isinstance(error, InputError) else 1)
