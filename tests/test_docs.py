"""The manual's examples run, its links lead somewhere, and its references follow the code."""

import math
import re
import runpy

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML
from typer.main import get_command

import pages
import python_reference
import reference
from prequent import InputError, Loader, Reader, Registry, Run, Study
from prequent_cli.main import app

ROOT = pages.DOCS.parent
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text("utf-8")
    for page in [pages.README, *sorted(pages.DOCS.rglob("*.md"))]
}
FOLLOWED = [page.relative_to(ROOT).as_posix() for page in pages.FOLLOWED]


def script(text):
    """A page's Python, each line where it is on the page, so that tracebacks point there."""
    code = ""
    for block in pages.blocks(text, "python"):
        code += "\n" * (block.above - code.count("\n")) + block.text
    return code


def near(shown, printed):
    """Whether each number is within 5% of the printed one, or off by one in its last digit."""
    pairs = zip(pages.NUMBER.findall(shown), pages.NUMBER.findall(printed), strict=True)
    return all(
        math.isclose(
            float(a), float(b), rel_tol=0.05, abs_tol=1.01 / 10 ** len(a.partition(".")[2])
        )
        for a, b in pairs
    )


def build(text):
    """Build every plugin of a run file, or of some keys of one, on a table with its columns."""
    keys = YAML(typ="safe").load(text)
    if "model" in keys or "decomposer" in keys:
        keys = {"forecasters": {"shown": {"model": "ridge", **keys}}}
    run = Run(**{"data": {"target": "y"}, "horizon": 4, **keys})
    Registry().build(Loader, run.data.loader)
    if run.data.reader:
        Registry().build(Reader, run.data.reader)
    data = run.data.model_dump(include={"target", "past", "known", "series", "totals"})
    columns = [*run.data.targets, *run.data.past, *run.data.known]
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (500, len(columns))), None, columns)
    frame = frame.assign(time=pd.date_range("2024-01-01", periods=500, freq="h"))
    frame = frame.assign(**dict.fromkeys(run.data.series_columns, "a"))
    # The lengths and dates of a page's own data do not suit this table.
    kept = {key: keys[key] for key in keys.keys() - {"data", "backtest", "issue"}}
    study = Study(Run(**{"horizon": 4, **kept, "data": data}), frame)
    # `chronos` is built, but goes no further without its extra.
    if "chronos" not in text:
        study.check()


def anchors(text):
    """A page's headings, as GitHub names them, and its own anchors."""
    found = re.findall(r'<a id="(.+?)">', text)
    for heading in re.findall(r"^#+ (.+)", prose(text), re.MULTILINE):
        name = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        found.append(f"{name}-1" if name in found else name)
    return found


def prose(text):
    return re.sub(r"^```(?s:.*?)^```$", "", text, flags=re.MULTILINE)


def links(name):
    """Each link within the project: the file, and the heading or an empty text."""
    page, text = ROOT / name, re.sub(r"`[^`]*`", "", prose(PAGES[name]))
    return [
        ((page.parent / file).resolve() if file else page, heading)
        for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text)
    ]


def test_a_marked_block_is_skipped_and_the_others_keep_their_lines():
    page = "```python\na\n```\n<!-- not run: slow -->\n\n```python\nb\n```\n```python\nc\n```\n"
    assert script(page).split("\n") == ["", "a", *[""] * 7, "c", ""]


@pytest.mark.parametrize(
    "name", [each for each in PAGES if script(PAGES[each]) and each not in FOLLOWED]
)
def test_a_pages_python_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "page.py"
    path.write_text(script(PAGES[name]), encoding="utf-8")
    runpy.run_path(str(path), run_name="__main__")


@pytest.mark.parametrize("name", FOLLOWED)
def test_following_a_page_prints_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    _, really = pages.follow(ROOT / name)
    lines = PAGES[name].split("\n")
    assert really
    stale = {lines[index]: line for index, line in really.items() if not near(lines[index], line)}
    assert not stale, "Run `python docs/refresh.py`, and see that the text still holds."


@pytest.mark.parametrize(
    ("page", "problem"),
    [
        ("```python\nprint('ridge wins by 3%')\n```\n```text\ntheta wins by 3%\n```", "not among"),
        ("```sh\nprequent run absent.yaml\n```", "exits with 2"),
    ],
)
def test_a_page_that_misleads_cannot_be_followed(page, problem, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.md").write_text(page, encoding="utf-8")
    with pytest.raises(ValueError, match=problem):
        pages.follow(tmp_path / "page.md")


def test_a_shown_number_may_differ_only_a_little():
    assert near("70.5% lower (p = 0.002).", "70.8% lower (p = 0.003).")
    assert not near("70.5% lower (p = 0.002).", "60.5% lower (p = 0.002).")
    assert not near("| **0.61** |", "| **0.71** |")


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(block.text, id=f"{name}:{block.above}")
        for name, text in PAGES.items()
        for block in pages.blocks(text, "yaml")
    ],
)
def test_the_plugins_of_a_run_file_are_built(text):
    build(text)


@pytest.mark.parametrize(
    "text",
    [
        "model: {name: ridge, absent: 1}",
        "model: {name: ensemble, members: [theta, absent]}",
        "forecasters: {a: {model: ridge, vary: {decomposer: [stl, absent]}}}",
        "forecasters: {a: {model: ridge, features: [absent]}}",
        "metrics: [absent]",
        "observers: [absent]",
        "data: {target: y, reader: absent}",
    ],
)
def test_a_run_file_with_a_wrong_name_is_not_built(text):
    with pytest.raises(InputError, match="absent"):
        build(text)


def test_every_command_and_flag_in_the_manual_exists():
    commands = get_command(app).commands
    lines = [
        line
        for text in PAGES.values()
        for line in re.findall(r"(?:^|`|bin/)prequent ([a-z][^`\n#]*)", text, re.MULTILINE)
    ]
    assert len(lines) > 30
    for line in lines:
        name, *words = line.split()
        flags = {flag for each in commands[name].params for flag in each.opts}
        assert {word for word in words if word.startswith("--")} <= flags | {"--help"}, line


@pytest.mark.parametrize("name", PAGES)
def test_a_pages_links_lead_to_a_file_and_a_heading(name):
    broken = [
        (file, heading)
        for file, heading in links(name)
        if not file.exists() or (heading and heading not in anchors(file.read_text("utf-8")))
    ]
    assert not broken


def test_the_index_lists_every_page():
    listed = {file for file, _ in links("docs/README.md")}
    assert {ROOT / name for name in PAGES} - listed == {ROOT / "docs/README.md"}


@pytest.mark.parametrize(
    ("name", "writer"), [("reference", reference), ("python", python_reference)]
)
def test_a_reference_has_not_drifted_from_the_code(name, writer):
    assert PAGES[f"docs/{name}.md"] == writer.page(), f"Run `python docs/{writer.__name__}.py`."


def test_the_python_reference_explains_what_a_run_returns():
    entries = {
        each.name: each
        for section in python_reference.sections().values()
        for each in section
        if each.signature.startswith("class")
    }
    bare = [name for name, each in entries.items() if not each.doc]
    for name in ("Study", "Result", "Fitted", "Verdict", "Audit"):
        members = [each for each in entries[name].members if each.name != "__init__"]
        assert members
        bare += [f"{name}.{each.name}" for each in members if not each.doc]
    assert not bare
