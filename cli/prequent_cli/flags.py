"""Flags whose text stands for a list or a mapping of the run file."""

from collections.abc import Sequence
from typing import Any

from prequent import InputError


def totals(texts: Sequence[str], series: Sequence[str]) -> list[Any]:
    """Each text is the columns of one sum, or the key as a run file has it."""
    groups: list[Any] = []
    for text in texts:
        if text in series:
            groups.append([text])
        elif text.lstrip().startswith("["):
            groups += _listed(text) or [[]]
        else:
            names = (each.strip() for each in text.split(","))
            groups.append([name for name in names if name not in ("", "*")])
    return groups


def missing(texts: Sequence[str]) -> list[str]:
    """`[]` stands for the empty list."""
    return [each for each in texts if each.lower() not in ("[]", "none", "")]


def where(texts: Sequence[str]) -> dict[str, list[str]]:
    """A column that is named twice may hold either value."""
    wanted: dict[str, list[str]] = {}
    for text in texts:
        column, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"--where: Give COLUMN=VALUE, such as store=north, not {text!r}.")
        wanted.setdefault(column, []).append(value)
    return wanted


def ranges(texts: Sequence[str], targets: Sequence[str]) -> Any:
    """One range, or some by target, with a bare one for the rest."""
    named = {text.rpartition("=")[0]: _ends(text.rpartition("=")[2]) for text in texts}
    rest = named.pop("", None)
    return dict.fromkeys(targets if rest else (), rest) | named if named else rest


def forecasters(texts: Sequence[str], targets: Sequence[str]) -> str | dict[str, str] | None:
    """One name, or some by target, with a bare one for the rest."""
    named, rest = {}, None
    for text in texts:
        if target := next((each for each in targets if text.startswith(f"{each}=")), None):
            named[target] = text[len(target) + 1 :]
        else:
            rest = text
    if not named:
        return rest
    for target in targets:
        if not named.setdefault(target, rest or ""):
            raise InputError(f"Name the forecaster for {target!r} too: --forecaster {target}=NAME")
    return {target: named[target] for target in targets}


def _ends(text: str) -> list[str | None]:
    ends = [each.strip() for each in text.split(",")]
    if len(ends) != 2:
        raise InputError(f"--range: Give LOW,HIGH, such as 0,100 or 0,null, not {text!r}.")
    return [None if each.lower() in ("", "null") else each for each in ends]


def _listed(text: str) -> list[Any]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        # The base loader keeps a name such as 007 as it was typed.
        found = YAML(typ="base", pure=True).load(text)
    except (YAMLError, RecursionError):
        found = None
    if not isinstance(found, list):
        raise InputError(
            f"--totals: Give columns such as store,item, or [[], [store]], not {text!r}."
        )
    return found
