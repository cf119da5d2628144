"""States that are saved in a library's own format."""

import re

from prequent import InputError


def release(version: str) -> tuple[int, ...]:
    """`(1, 10, 0)` for `1.10.0rc1`, and for `1.10.dev0`."""
    parts = re.match(r"(\d+)\.(\d+)(?:\.(\d+))?", version)
    if not parts:
        raise InputError(f"{version[:40]!r} is no version number, so the file is damaged.")
    return tuple(map(int, parts.groups("0")))


def refuse_newer(library: str, saved: str, installed: str) -> None:
    """A library may misread what a later version of it wrote, without any error."""
    if release(saved) > release(installed):
        raise InputError(
            f"It was saved with {library} {saved}, and the installed {library} {installed} could "
            f"misread it. Upgrade {library} to {saved} or later, or fit and save it again here."
        )
