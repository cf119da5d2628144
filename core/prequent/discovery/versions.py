"""Which versions of which packages a result came from."""

import hashlib
import platform
import re
import sys
from collections.abc import Set
from contextlib import suppress
from functools import cache, lru_cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

_LIBRARIES = ("numpy", "pandas", "pydantic")
"""Nearly every plugin is built on these, and their versions say enough."""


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


def entry_points() -> list[metadata.EntryPoint]:
    """Those of installed plugins, read again only when a folder on the path has changed."""
    folders = []
    for folder in sys.path:
        with suppress(OSError):
            status = Path(folder).stat()
            folders.append((folder, status.st_ino, status.st_mtime_ns))
    return _entry_points(tuple(folders))


@lru_cache(1)
def _entry_points(folders: object) -> list[metadata.EntryPoint]:
    installed = metadata.entry_points()
    groups = (group for group in installed.groups if group.startswith("prequent."))
    return [entry for group in groups for entry in installed.select(group=group)]


@cache
def software() -> str:
    """A hash of Python's version, of every installed package's, and of the core's own source."""
    # Parsing these texts would take ten times as long.
    texts = {
        each.read_text("METADATA") or each.read_text("PKG-INFO") or ""
        for each in metadata.distributions()
    }
    about = (sys.version, platform.machine(), source("prequent") or "", *sorted(texts))
    return hashlib.sha256("\0".join(about).encode()).hexdigest()


def source(module: str) -> str | None:
    """A hash of the Python files of a module's whole package, as they were when first asked for.

    None for code that has no file, as in a notebook. Nothing is imported.
    """
    return _source(module.partition(".")[0])


@cache
def _source(package: str) -> str | None:
    if package in sys.stdlib_module_names or package in _LIBRARIES:
        return package
    if module := sys.modules.get(package):
        file, folders = getattr(module, "__file__", None), getattr(module, "__path__", None)
    elif spec := find_spec(package):
        file, folders = spec.origin, spec.submodule_search_locations
    else:
        return None
    files = [each for folder in folders or () for each in sorted(Path(folder).rglob("*.py"))]
    try:
        texts = [each.read_bytes() for each in files or [Path(file or "")]]
    except OSError:
        return None
    return hashlib.sha256(b"\0".join(texts)).hexdigest()


@cache
def _installed(name: str) -> tuple[str, str, list[str]] | None:
    try:
        about = metadata.metadata(name)
    except metadata.PackageNotFoundError:
        return None
    return about["Name"], about["Version"], about.get_all("Requires-Dist", [])
