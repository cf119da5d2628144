"""The entry point: the list of commands, and the exit codes."""

import atexit
import gc
import os
import sys
import traceback
import warnings
from collections.abc import Callable
from functools import wraps
from importlib import metadata
from typing import Annotated, Any

import typer

from prequent import CancelledError, InputError, PluginError, PrequentError
from prequent_cli import authoring, commands
from prequent_cli.demo import demo
from prequent_cli.monitoring import monitor
from prequent_cli.signals import interrupting
from prequent_cli.tabulating import table
from prequent_cli.terminal import say_aside

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    """The command, with an error for each way of stopping before its end."""

    @wraps(command)
    def guarded(**options: Any) -> None:
        try:
            with interrupting(), warnings.catch_warnings():
                warnings.showwarning = _show_warning
                command(**options)
        except KeyboardInterrupt:
            raise CancelledError("The run was cancelled.") from None
        except SystemExit as ended:
            # The commands themselves end with `typer.Exit`.
            place = traceback.extract_tb(ended.__traceback__)[-1]
            raise PluginError(
                f"A plugin failed: it called sys.exit({ended.code!r}) in {place.filename}, "
                f"line {place.lineno}."
            ) from ended

    return guarded


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    say_aside(f"{category.__name__}: {message}")


for command in (
    demo,
    commands.run,
    commands.backtest,
    commands.fit,
    commands.forecast,
    monitor,
    commands.audit,
    table,
    commands.init,
    authoring.plugins,
    authoring.schema,
    authoring.new_plugin,
    authoring.check,
):
    app.command()(_guarded(command))


def _show_version(asked: bool) -> None:
    if asked:
        print(metadata.version("prequent"))
        raise typer.Exit


@app.callback()
def _prequent(
    version: Annotated[
        bool,
        typer.Option("--version", metavar="", callback=_show_version, help="Print the version."),
    ] = False,
) -> None:
    """Which method would really have forecast this data best, and what comes next?"""


def main() -> None:
    """Exit 0 on success, 2 for bad input and 1 otherwise."""
    atexit.register(gc.freeze)  # A process that is ending need not search its objects for garbage.
    try:
        app()
    except (PrequentError, OSError) as error:
        say_aside(f"Error: {error}")
        if isinstance(error, CancelledError):
            # A fit that has not reached a checkpoint would hold up an ordinary exit.
            sys.stdout.flush()
            os._exit(1)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except Exception:
        say_aside(traceback.format_exc().rstrip())
        sys.exit(1)
