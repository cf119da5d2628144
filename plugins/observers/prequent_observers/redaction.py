"""Keeping secrets and the layout of this machine out of what a tracker is told."""

import re
from collections.abc import Mapping
from typing import Any

HIDDEN = "***"
_SECRET = re.compile(
    r"passw|secret|token(?!s|i)|credential|authorization|(api|access|private).?key"
)
# A run file's paths are made absolute, which leaves a URL as `/folder/https:/host/file`.
_URL = re.compile(r"\b([a-z][a-z0-9+.-]+:)//?(?:\S*@)?([^\s/?#;'\"]*)[^\s'\"]*", re.IGNORECASE)
_SETTING = re.compile(r"\b(password|pwd|secret|token|\w*key)=[^\s;&]+", re.IGNORECASE)
_ROOT = r"(?:~?/|[A-Za-z]:[\\/]|\\\\)"
_FOLDERS = re.compile(rf"^{_ROOT}[^:\n]*[\\/](?=.)|(?<![^\s'\"(]){_ROOT}[^\s'\"]*[\\/](?=\S)")


def redacted(value: Any) -> Any:
    """A URL keeps its scheme and host, a path its last name, and a password or key nothing."""
    if isinstance(value, Mapping):
        return {
            key: HIDDEN if _is_secret(key, each) else redacted(each) for key, each in value.items()
        }
    if isinstance(value, list):
        return [redacted(each) for each in value]
    if isinstance(value, str):
        return _SETTING.sub(rf"\1={HIDDEN}", _URL.sub(r"\1//\2", _FOLDERS.sub("", value)))
    return value


def _is_secret(key: str, value: Any) -> bool:
    return bool(value and not isinstance(value, Mapping) and _SECRET.search(key.lower()))
