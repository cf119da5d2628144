"""The file of a saved forecaster: a zip of a manifest, arrays and libraries' own formats."""

import io
import json
import zipfile
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from prequent.errors import InputError

FORMAT = 2
_MANIFEST = "manifest.json"
_ARRAYS = "arrays.safetensors"


@dataclass(frozen=True)
class Archive:
    content: dict[str, Any]
    arrays: dict[str, Any]
    blobs: list[bytes]


def packed(archive: Archive) -> bytes:
    from safetensors.numpy import save

    about = {
        "format": FORMAT,
        "prequent": metadata.version("prequent"),
        "blobs": len(archive.blobs),
    }
    members = {
        _MANIFEST: json.dumps(about | archive.content).encode(),
        _ARRAYS: save(archive.arrays),
        **{f"blobs/{place}": blob for place, blob in enumerate(archive.blobs)},
    }
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as zipped:
        for name, content in members.items():
            zipped.writestr(zipfile.ZipInfo(name), content)
    return file.getvalue()


def read(path: Path) -> Archive:
    from safetensors.numpy import load

    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        with file, zipfile.ZipFile(file) as zipped:
            manifest = json.loads(_member(zipped, _MANIFEST))
            if manifest["format"] > FORMAT:
                raise InputError(
                    f"{path} was saved in format {manifest['format']} by a newer Prequent "
                    f"({manifest.get('prequent')}); this one reads up to format {FORMAT}. Upgrade."
                )
            blobs = [_member(zipped, f"blobs/{place}") for place in range(manifest["blobs"])]
            return Archive(manifest, load(_member(zipped, _ARRAYS)), blobs)
    except InputError:
        raise
    except Exception as error:
        raise damaged(path, error) from error


def damaged(path: Path, cause: Exception) -> InputError:
    detail = (str(cause) or type(cause).__name__).splitlines()[0]
    return InputError(
        f"{path} is damaged, or is not a saved forecaster ({detail}). "
        "Restore it from a copy, or fit and save it again."
    )


def _member(zipped: zipfile.ZipFile, name: str) -> bytes:
    """A member's bytes, which zipfile checks against their CRC."""
    # We store them as they are. A small file must not be able to unpack and fill the memory.
    if zipped.getinfo(name).file_size > 200 * zipped.getinfo(name).compress_size + 2**20:
        raise ValueError(f"{name} would unpack to hundreds of times its size")
    return zipped.read(name)
