"""Printing text that came from the data, so that a terminal shows it and never obeys it."""

import re
import sys
from typing import TextIO

# Control codes, tab and newline aside, and the marks that turn the rest of a line around.
_CODES = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: object, stream: TextIO) -> str:
    """With a backslash escape for each control code, and for what `stream` cannot encode."""
    shown = _CODES.sub(lambda code: ascii(code[0])[1:-1], str(text))
    encoding = stream.encoding or "utf-8"
    return shown.encode(encoding, "backslashreplace").decode(encoding)


def one_line(text: object, stream: TextIO) -> str:
    """`plain`, for a name in a table, where a line break would pass for another row."""
    return plain(text, stream).replace("\n", r"\n").replace("\t", r"\t")


def say(text: object) -> None:
    print(plain(text, sys.stdout), flush=True)


def say_aside(text: object) -> None:
    """On standard error, which is for notes and errors."""
    print(plain(text, sys.stderr), file=sys.stderr, flush=True)
