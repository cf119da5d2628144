import re
import shutil

import numpy as np
import pytest

from prequent_report import render

playwright = pytest.importorskip("playwright.sync_api")

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
MARKS = ".js-line, .point, .hm image"


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def opened(browser, case, tmp_path):
    """Opens a case's report, and afterwards checks that it logged and fetched nothing."""
    page, file = browser.new_page(timezone_id="America/Los_Angeles"), tmp_path / "report.html"
    problems, requests = [], []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: requests.append(request.url))

    def open_report(name):
        file.write_text(render(*case(name)), encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield open_report
    page.close()
    assert problems == []
    assert [url for url in requests if not url.startswith("data:")] == [file.as_uri()]


def scroll_through(page):
    """How many marks each figure shows once it has been scrolled to."""
    return page.evaluate(
        """async (marks) => {
          const counts = [];
          for (const figure of document.querySelectorAll("figure")) {
            figure.scrollIntoView();
            for (let frame = 0; frame < 600 && !("drawn" in figure.dataset); frame++)
              await new Promise(requestAnimationFrame);
            counts.push(figure.querySelectorAll(marks).length);
          }
          return counts;
        }""",
        MARKS,
    )


@pytest.mark.parametrize("name", ["everything", "direction", "two_targets"])
def test_every_figure_is_drawn_once_scrolled_to(opened, name):
    page = opened(name)
    assert page.locator("figure").last.get_attribute("data-drawn") is None
    counts = scroll_through(page)
    assert len(counts) >= 5
    assert all(counts)


def test_names_stay_text_and_a_menu_draws_its_series(opened, case):
    result, forecast = case("named")
    tag, link = result.task.past[0], result.run.data.target
    page = opened("named")
    scroll_through(page)
    assert page.locator("main a, main script:not([type])").count() == 0
    assert {tag, "007"} <= set(page.locator(".legendtext").all_text_contents())
    assert {tag, "007", link} <= set(page.locator(".ytick text").all_text_contents())
    assert link in page.locator(".ytitle").all_text_contents()

    figure = page.locator("#section-5 figure")
    assert set(figure.locator("option").all_text_contents()) == {tag, "=1+1", "007"}
    figure.locator("select").select_option(label="=1+1")
    playwright.expect(figure.locator("figcaption")).to_contain_text("“=1+1”")
    x, y = figure.locator(".plot").evaluate("plot => [plot.data.at(-1).x, plot.data.at(-1).y]")
    assert y == list(forecast.query("series == '=1+1'")["forecast"])
    assert x == ["2024-08-28T00:00:00.000", "2024-08-29T00:00:00.000"]


def test_any_series_is_found_with_its_figures_and_its_sketch(opened, case):
    result, forecast = case("shops")
    name = result.outcomes["r"].names[0]
    assert name.startswith("<script>")
    page = opened("shops")
    box, hits = page.get_by_role("searchbox"), page.locator(".finder tbody tr")
    box.fill("NORTH 00")
    playwright.expect(hits).to_have_count(5)
    box.fill(name)
    playwright.expect(hits.locator("th")).to_have_text([name])
    own = result.forecasts.query("forecaster == @result.best and series == @name")
    over, whole = own["forecast"] - own["actual"], own["actual"].sum()
    reading, miss, wape, bias, ahead, _ = hits.locator("td").all_text_contents()
    assert (wape, bias) == (f"{over.abs().sum() / whole:.1%}", f"{over.sum() / whole:+.1%}")
    now = forecast.query("series == @name")["forecast"]
    means = [each.mean() for each in (own["actual"], over.abs(), now)]
    assert list(map(float, (reading, miss, ahead))) == pytest.approx(means, rel=1e-3)
    readings, forecasts = (
        np.array(re.findall(r" -(\d+)", each.get_attribute("d")), float)
        for each in hits.locator("path").all()
    )
    last = own[own["origin"].isin(own["origin"].unique()[::-3])]
    assert np.corrcoef(readings, result.table.loc[name, "y"][-40:])[0, 1] > 0.99
    assert np.corrcoef(forecasts, last["forecast"])[0, 1] > 0.99
    box.fill("no such")
    playwright.expect(page.get_by_role("status")).to_have_text("0 found.")


def test_short_names_leave_room_for_the_figures_on_a_phone(opened):
    page = opened("shops")
    page.set_viewport_size({"width": 390, "height": 800})
    table = page.locator(".wide", has=page.get_by_role("columnheader", name="Level", exact=True))
    bias = table.get_by_role("columnheader", name="Bias", exact=True).bounding_box()
    assert bias["x"] + bias["width"] <= 390
