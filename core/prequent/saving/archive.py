"""A saved file: a zip of a manifest, arrays and libraries' own formats."""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from importlib import metadata
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from prequent.contracts.plugin import Plugins
from prequent.errors import InputError, PrequentError
from prequent.saving.atomic import replacing
from prequent.saving.migrations import MIGRATIONS
from prequent.saving.states import Codec

FORMAT = 4
_MANIFEST = "manifest.json"
_ARRAYS = "arrays.safetensors"

Place: TypeAlias = str | PathLike[str] | BinaryIO
"""A path, or a binary file that is already open."""


def write(place: Place, holds: str, content: dict[str, Any], codec: Codec) -> None:
    """`content` has been through `codec`. At a path, the file appears whole or not at all."""
    from safetensors.numpy import save

    about = {"format": FORMAT, "prequent": _version(), "holds": holds}
    members = {
        _MANIFEST: json.dumps(about | {"blobs": len(codec.blobs)} | content).encode(),
        _ARRAYS: save(codec.arrays),
        **{f"blobs/{number}": blob for number, blob in enumerate(codec.blobs)},
    }
    opened = replacing(place) if isinstance(place, str | PathLike) else nullcontext(place)
    with opened as file, zipfile.ZipFile(file, "w") as zipped:
        for name, member in members.items():
            zipped.writestr(zipfile.ZipInfo(name), member)


@contextmanager
def reading(place: Place, holds: str, registry: Plugins) -> Iterator[tuple[Any, Codec]]:
    """The manifest, in today's format. What goes wrong inside is laid at the file's door."""
    from safetensors.numpy import load

    label = place if isinstance(place, str | PathLike) else getattr(place, "name", "The file")
    try:
        content = Path(place).read_bytes() if isinstance(place, str | PathLike) else place.read()
    except OSError as error:
        raise InputError(f"Cannot read {label}: {error.strerror or error}.") from None
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as zipped:
            manifest = json.loads(_member(zipped, _MANIFEST))
            if manifest["format"] > FORMAT:
                raise InputError(
                    f"it was saved in format {manifest['format']} by a newer Prequent "
                    f"({manifest.get('prequent')}); this one reads up to format {FORMAT}. Upgrade."
                )
            blobs = [_member(zipped, f"blobs/{number}") for number in range(manifest["blobs"])]
            codec = Codec(registry, load(_member(zipped, _ARRAYS)), blobs)
        for earlier in range(manifest["format"], FORMAT):
            manifest = MIGRATIONS[earlier](manifest)
        if manifest["holds"] != holds:
            raise InputError(f"it holds a {manifest['holds']}, not a {holds}. Name another file.")
        yield manifest, codec
    except PrequentError as error:
        problem = error.problem if isinstance(error, InputError) else error
        raise InputError(f"Cannot open {label}: {problem}") from error
    except Exception as error:
        detail = (str(error) or type(error).__name__).splitlines()[0]
        raise InputError(
            f"{label} is damaged, or is not a saved {holds} ({detail}). "
            "Restore it from a copy, or make and save it again."
        ) from error


@cache
def _version() -> str:
    return metadata.version("prequent")


def _member(zipped: zipfile.ZipFile, name: str) -> bytes:
    """A member's bytes, which zipfile checks against their CRC."""
    # We store them as they are. A small file must not be able to unpack and fill the memory.
    if zipped.getinfo(name).file_size > 200 * zipped.getinfo(name).compress_size + 2**20:
        raise ValueError(f"{name} would unpack to hundreds of times its size")
    return zipped.read(name)
