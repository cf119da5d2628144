import shutil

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


@pytest.mark.parametrize("name", ["everything", "direction"])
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

    figure = page.locator("#section-2 figure")
    assert set(figure.locator("option").all_text_contents()) == {tag, "=1+1", "007"}
    figure.locator("select").select_option(label="=1+1")
    playwright.expect(figure.locator("figcaption")).to_contain_text("“=1+1”")
    x, y = figure.locator(".plot").evaluate("plot => [plot.data.at(-1).x, plot.data.at(-1).y]")
    assert y == list(forecast.query("series == '=1+1'")["forecast"])
    assert x == ["2024-08-28T00:00:00.000", "2024-08-29T00:00:00.000"]
