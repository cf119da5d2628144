"""The command that prints several runs' scores together. It imports what it needs when it runs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from prequent import InputError
from prequent_cli.terminal import say


def table(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="The runs' results folders.")],
    format: Annotated[str, Option(metavar="latex|markdown", help="The markup.")] = "markdown",
    metric: Annotated[
        list[str] | None, Option(help="A metric to show. Repeatable. Default: each run's first.")
    ] = None,
    digits: Annotated[int, Option(min=1, max=12, help="Significant digits.")] = 4,
) -> None:
    """Print one table of several runs' scores, for a paper."""
    import prequent
    from prequent_report import score_table

    places = list(dict.fromkeys(each.resolve() for each in folders))
    for place in places:
        if not place.is_file() and not (place / "result.prequent").is_file():
            raise InputError(f"{place} holds no result.prequent. Give the --out folder of a run.")
    results = {name: prequent.load_result(place) for name, place in _named(places).items()}
    say(score_table(results, format, metric or (), digits))


def _named(places: list[Path]) -> dict[str, Path]:
    """By as much of each path's end as tells them apart."""
    depth = 1
    while len(named := {"/".join(each.parts[-depth:]): each for each in places}) < len(places):
        depth += 1
    return named
