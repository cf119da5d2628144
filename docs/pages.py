"""Follows a page of the manual as a reader would, for the tests and for `refresh.py`.

A `yaml` block that starts with `# NAME.yaml` is saved under that name. A `python` block is run, as
is each `prequent` line of an `sh` block, which must exit with 0 unless it ends in `# exits N`. A
`text` block holds some of the lines that the block before it prints.
"""

import contextlib
import io
import re
import runpy
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

from prequent_cli.main import main

DOCS = Path(__file__).parent
README = DOCS.parent / "README.md"
GUIDES = sorted((DOCS / "guides").glob("*.md"))
CONCEPTS = DOCS / "concepts.md"
FOLLOWED = [README, CONCEPTS, *GUIDES]
"""The pages that make their own data, so that every step of theirs can be taken."""
NUMBER = re.compile(r"(?<![^\s*])[-+]?\d+(?:\.\d+)?(?=[%),.*]*(?!\S))")
_BLOCK = re.compile(r"(<!-- not run: .+ -->\s*)?^```(\w*)\n((?s:.*?))^```$", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    language: str
    above: int
    """How many lines of the page come before its text."""
    text: str


def blocks(page: str, language: str | None = None) -> list[Block]:
    """The fenced blocks, but for those marked `<!-- not run: why -->`."""
    return [
        Block(each[2], page.count("\n", 0, each.start(3)), each[3])
        for each in _BLOCK.finditer(page)
        if language in (None, each[2]) and not each[1]
    ]


def commands(block: Block) -> Iterator[tuple[list[str], int]]:
    """The arguments of each `prequent` line, and the exit code that it should have."""
    for line in block.text.splitlines():
        words = shlex.split(line.replace("make demo", "prequent demo"), comments=True)
        if words and Path(words[0]).name == "prequent":
            stated = re.search(r"# exits (\d)", line)
            yield (
                words[1 : words.index(">") if ">" in words else None],
                int(stated[1] if stated else 0),
            )


def follow(page: Path) -> tuple[dict[str, Any], dict[int, str]]:
    """Take a page's steps in the working folder.

    Returns its Python's variables and, by the index of each line of a `text` block, the line that
    was printed: the next one with the same words, whatever its numbers.
    """
    variables: dict[str, Any] = {}
    really, printed = {}, iter(list[str]())
    for block in blocks(page.read_text("utf-8")):
        if block.language != "text":
            output = io.StringIO()
            with contextlib.redirect_stdout(output):
                _take(block, page, variables)
            printed = iter(output.getvalue().splitlines())
            continue
        for index, shown in enumerate(block.text.splitlines(), block.above):
            line = next((each for each in printed if _words(each) == _words(shown)), None)
            if line is None:
                raise ValueError(f"{page}, line {index + 1} is not among:\n{output.getvalue()}")
            really[index] = line.rstrip()
    return variables, really


def _take(block: Block, page: Path, variables: dict[str, Any]) -> None:
    if block.language == "yaml" and (named := re.match(r"# (\S+\.yaml)\n", block.text)):
        Path(named[1]).write_text(block.text, encoding="utf-8")
    elif block.language == "python":
        # With the page's line numbers, for tracebacks.
        script = Path(f"{page.stem}_{block.above}.py")
        script.write_text("\n" * block.above + block.text, encoding="utf-8")
        variables.update(runpy.run_path(str(script), variables))
    elif block.language == "sh":
        for arguments, expected in commands(block):
            try:
                with mock.patch("sys.argv", ["prequent", *arguments]):
                    main()
            except SystemExit as ended:
                if ended.code != expected:
                    raise ValueError(f"{page}: {arguments} exits with {ended.code}.") from None


def _words(line: str) -> list[str]:
    return re.sub("─+", "─", NUMBER.sub("0", line)).split()
