"""The command that checks a deployed forecaster. It imports what it needs when it runs."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from prequent_cli.commands import Missing, model_file, opened
from prequent_cli.terminal import one_line, say

HEALTH = re.compile(rb"(target,)?series,check,passed,detail\n")
"""How its file begins."""
_MOST_LINES = 20


def monitor(
    model: Annotated[Path, Argument(metavar="MODEL", help="A saved forecaster, or its folder.")],
    data: Annotated[
        list[Path], Option(metavar="FILE", help="The data since training. Repeatable.")
    ],
    out: Annotated[Path | None, Option(metavar="CSV", help="Write every check here.")] = None,
    max_age: Annotated[
        str | None,
        Option(metavar="AGE", help="Fail if the newest reading is older than this, such as 36h."),
    ] = None,
    missing: Missing = None,
) -> None:
    """Check a saved forecaster and its inputs against newer data. Exits 1 if a check fails."""
    import prequent_verify
    from prequent_cli.hosting import hosting
    from prequent_cli.outputs import check_file, write_file
    from prequent_cli.sheets import as_csv

    model = model_file(model)
    if out:
        check_file(out, HEALTH, model, *data)
    with hosting() as host:
        fitted, source = opened(model, missing, host), data if len(data) > 1 else data[0]
        health = prequent_verify.monitor(fitted, source, max_age)
    failed = health[~health["passed"]]
    try:
        if out:
            write_file(out, HEALTH, as_csv(health))
    finally:
        shown = health if len(health) <= _MOST_LINES else failed[:_MOST_LINES]
        for *where, check, passed, detail in shown.itertuples(index=False):
            name = one_line(", ".join(dict.fromkeys(where)), sys.stdout)
            say(f"{'pass' if passed else 'FAIL'}  {name}, {check}: {detail}")
        skipped = health["detail"].str.startswith("Not checked").sum()
        say(
            f"{len(failed):,} of {len(health):,} checks failed."
            + (f" The first {len(shown)} are shown." if len(shown) < len(failed) else "")
            + (f" {skipped:,} could not be made." if skipped else "")
        )
    if len(failed):
        raise typer.Exit(1)
