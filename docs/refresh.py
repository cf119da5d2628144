"""Rewrites the printed output and the pictures of the README, the concepts page and the guides.

It needs the `figures` extra, Playwright and Chromium. Name pages to refresh only those.
"""

import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from drawing import backtest_drawing
from pages import CONCEPTS, DOCS, FOLLOWED, README, follow
from prequent_report import figures


def refresh(page: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        variables, really = follow(page)
        if page == README:
            photograph(Path("prequent-out/co2/report.html"), DOCS / "report.png")
    lines = page.read_text("utf-8").split("\n")
    page.write_text("\n".join(really.get(*each) for each in enumerate(lines)), encoding="utf-8")
    if page == CONCEPTS:
        page.with_suffix(".svg").write_text(backtest_drawing(variables["result"]), "utf-8")
    if figure := variables.get("figure"):
        # The report's own background would not come along, and dark themes would hide the text.
        figures.save(figure.update_layout(paper_bgcolor="white"), page.with_suffix(".svg"))


def photograph(report: Path, picture: Path) -> None:
    """The top of a report, to the end of its ranking."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1100, "height": 1500})
        tab.goto(report.resolve().as_uri())
        section = tab.locator("section", has=tab.get_by_role("heading", name="Ranking", exact=True))
        box = section.locator(".plot").bounding_box()
        assert box
        tab.screenshot(
            path=picture, clip={"x": 0, "y": 0, "width": 1100, "height": box["y"] + box["height"]}
        )


if __name__ == "__main__":
    for each in [Path(name).resolve() for name in sys.argv[1:]] or FOLLOWED:
        refresh(each)
