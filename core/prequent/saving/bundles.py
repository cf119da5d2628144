"""A saved file of several targets, which holds each one's own file."""

import io
import re
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from os import PathLike
from typing import Any

from prequent.discovery.registry import Registry
from prequent.saving import archive
from prequent.saving.states import Codec

_OPENING = re.compile(rb'"blobs": \d+, "targets": ')


def write(
    place: archive.Place,
    holds: str,
    saves: Mapping[str, Callable[[archive.Place], None]],
    content: dict[str, Any],
) -> None:
    codec, targets = Codec(Registry()), {}
    for target, save in saves.items():
        save(file := io.BytesIO())
        targets[target] = codec.encode(file.getvalue())
    archive.write(place, holds, {"targets": targets, **content}, codec)


def read(
    place: archive.Place,
    holds: str,
    registry: Registry,
    one: Callable[[archive.Place], Any],
    several: Callable[[Any, dict[str, Any]], Any],
) -> Any:
    """What `one` makes of a target's file, or `several` of the content and each target's."""
    if not isinstance(place, str | PathLike) and not _rewinds(place):
        place = io.BytesIO(place.read())
    if not _is_bundle(place):
        return one(place)
    with archive.reading(place, holds, registry) as (content, codec):
        parts = {}
        for target, saved in content["targets"].items():
            file = io.BytesIO(codec.decode(saved))
            file.name = f"the part for {target!r}"
            parts[target] = one(file)
        return several(content, parts)


def _rewinds(file: Any) -> bool:
    return bool(getattr(file, "seekable", bool)())


def _is_bundle(place: archive.Place) -> bool:
    """From the manifest's opening alone, as a file of one target may take long to read."""
    start, found = 0 if isinstance(place, str | PathLike) else place.tell(), None
    # What is wrong with a file is put into words when it is read in full.
    with (
        suppress(Exception),
        zipfile.ZipFile(place) as zipped,
        zipped.open("manifest.json") as manifest,
    ):
        found = _OPENING.search(manifest.read(200))
    if not isinstance(place, str | PathLike):
        place.seek(start)
    return bool(found)
