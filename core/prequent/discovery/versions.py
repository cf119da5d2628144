"""Which versions of which packages a result came from."""

import re
import sys
from collections.abc import Set
from functools import cache
from importlib import metadata


def versions(packages: Set[str]) -> dict[str, str]:
    """Of these packages, of what they always need, and of every library that is imported.

    The last takes in optional libraries, and those of plugins that are not installed as packages.
    """
    installed = filter(None, map(_installed, packages))
    needs = [each for _, _, requires in installed for each in requires if "extra" not in each]
    imported = {name for name in list(sys.modules) if name.isidentifier()} - sys.stdlib_module_names
    names = {*packages, *(re.split(r"[^\w.-]", each)[0] for each in needs), *imported}
    return dict(
        sorted((name, version) for name, version, _ in filter(None, map(_installed, names)))
    )


@cache
def _installed(name: str) -> tuple[str, str, list[str]] | None:
    try:
        about = metadata.metadata(name)
    except metadata.PackageNotFoundError:
        return None
    return about["Name"], about["Version"], about.get_all("Requires-Dist", [])
