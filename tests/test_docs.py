"""The examples in the README and the docs run, and the reference follows the code."""

import re
import runpy
from pathlib import Path

import pytest

from prequent import Run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run: .+ -->\s*)?^```(\w*)\n((?s:.*?))^```$", re.MULTILINE)


def blocks(text, language):
    """Each block to be run, after the number of lines above it."""
    return [
        (text.count("\n", 0, block.start(3)), block[3])
        for block in BLOCK.finditer(text)
        if block[2] == language and not block[1]
    ]


def script(text):
    """A page's Python, each line where it is on the page, so that tracebacks point there."""
    code = ""
    for above, block in blocks(text, "python"):
        code += "\n" * (above - code.count("\n")) + block
    return code


SCRIPTS = {page.stem: code for page in PAGES if (code := script(page.read_text("utf-8")))}
RUN_FILES = {
    f"{page.stem}-{above}": block
    for page in PAGES
    for above, block in blocks(page.read_text("utf-8"), "yaml")
    if {"data", "horizon"} <= set(re.findall(r"^(\w+):", block, re.MULTILINE))
}


def test_a_marked_block_is_skipped_and_the_others_keep_their_lines():
    page = "```python\na\n```\n<!-- not run: slow -->\n\n```python\nb\n```\n```python\nc\n```\n"
    assert script(page).split("\n") == ["", "a", *[""] * 7, "c", ""]


@pytest.mark.parametrize("page", SCRIPTS)
def test_a_pages_python_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / f"{page}_page.py"
    path.write_text(SCRIPTS[page], encoding="utf-8")
    runpy.run_path(str(path), run_name="__main__")


@pytest.mark.parametrize("place", RUN_FILES)
def test_a_run_file_in_the_docs_is_valid(place, tmp_path):
    (tmp_path / "run.yaml").write_text(RUN_FILES[place], encoding="utf-8")
    assert Run.from_yaml(tmp_path / "run.yaml").data.targets[0] in RUN_FILES[place]


def test_the_reference_has_not_drifted_from_the_code():
    page = runpy.run_path(str(ROOT / "docs" / "reference.py"))["page"]()
    written = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert written == page, "Run `python docs/reference.py`."
