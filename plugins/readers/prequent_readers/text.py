"""A file's bytes as text."""

import gzip
import zlib
from pathlib import Path

import chardet

from prequent import InputError, Reader

# Few of a table's bytes are words, and from those a wider choice picks Thai or UTF-7.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "gb18030", "cp932"),
)


def read_text(path: Path, encoding: str | None) -> tuple[bytes, str]:
    """The file, unpacked if it is gzipped, in UTF-8; and the encoding that it came in."""
    raw = _unpack(path) if path.suffix.lower() == ".gz" else path.read_bytes()
    if encoding is None:
        # A byte beyond ASCII is evidence, however late. Without one, the start tells all.
        examined = chardet.DEFAULT_MAX_BYTES if raw.isascii() else len(raw)
        encoding = chardet.detect(raw, max_bytes=examined, include_encodings=_ENCODINGS)["encoding"]
        if encoding in ("ascii", "utf-8"):
            return raw, encoding
    if encoding is None:
        raise InputError(
            ["This is not a text file. Save it as CSV, or set ", ("data", "reader"), "."]
        )
    try:
        return raw.decode(encoding).removeprefix("\ufeff").encode(), encoding
    except (UnicodeError, LookupError) as error:
        problem = f"The file cannot be read as {encoding} ({error}). Set the encoding."
        raise InputError(problem, ("encoding",)) from None


def _unpack(path: Path) -> bytes:
    limit = Reader.max_bytes // 2
    try:
        with gzip.open(path) as file:
            raw = file.read(limit + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"The archive is damaged ({error}). Fetch it again.") from None
    if len(raw) > limit:
        raise InputError(
            f"The file unpacks to more than the limit of {limit // 10**6:,} MB. Split it."
        )
    return raw
