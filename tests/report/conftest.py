from pathlib import Path

import pytest
import report_fixtures

from stancemap.report.page import render_page


@pytest.fixture(scope="package")
def findings():
    return report_fixtures.make_findings()


@pytest.fixture(scope="package")
def html(findings):
    return render_page(findings)


@pytest.fixture(scope="package")
def contrast_script():
    """A JavaScript function that returns the contrast ratio of each visible text."""
    return Path(__file__).with_name("contrast.js").read_text(encoding="utf-8")


class ReportPage:
    """An open report. `problems` records each console message, exception and network request."""

    def __init__(self, page, url):
        self.page, self.problems = page, []
        page.on("console", lambda message: self.problems.append(message.text))
        page.on("pageerror", lambda error: self.problems.append(str(error)))
        page.on("request", lambda r: r.url.startswith(url) or self.problems.append(r.url))
        page.set_default_timeout(120_000)
        page.goto(url)
        self.wait_until_rendered()

    def wait_until_rendered(self):
        self.page.locator("[aria-busy=true]").first.wait_for(state="detached")

    def reset_state(self):
        self.page.evaluate("""() => new Promise((resolve) => {
            addEventListener("hashchange", resolve, { once: true });
            location.hash = "target=&community=&theme=&measure=stance&method=combined";
        })""")
        self.wait_until_rendered()

    def click(self, selector):
        self.page.locator(selector).first.click()
        self.wait_until_rendered()

    def select_option(self, name, value):
        self.page.select_option(f"select[name={name}]", value=value)
        self.wait_until_rendered()

    def get_texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def get_text(self, selector):
        return " ".join(self.page.locator(selector).first.inner_text().split())

    def get_bounds(self, selector):
        return self.page.locator(selector).first.bounding_box()

    def download_figure(self, selector, file_format):
        """Return the bytes that the figure around `selector` offers in `file_format`."""
        with self.page.expect_download() as download:
            self.click(f"figure:has({selector}) .downloads [value={file_format}]")
        assert download.value.suggested_filename.endswith(f".{file_format}")
        return Path(download.value.path()).read_bytes()


@pytest.fixture(scope="module")
def _load_report(browser, tmp_path_factory):
    """Cache open pages by their arguments, because rendering all the charts takes seconds."""
    directory, report_pages = tmp_path_factory.mktemp("pages"), {}

    def load_report(html, width, scheme):
        key = html, width, scheme
        if key not in report_pages:
            path = directory / f"page{len(report_pages)}.html"
            path.write_text(html, encoding="utf-8")
            viewport = {"width": width, "height": 800}
            page = browser.new_page(viewport=viewport, color_scheme=scheme, has_touch=width < 700)
            report_pages[key] = ReportPage(page, path.as_uri())
        return report_pages[key]

    yield load_report
    for report_page in report_pages.values():
        report_page.page.context.close()


@pytest.fixture
def open_report(_load_report):
    """Open a report's HTML. The test fails if the page logs, throws or fetches anything."""
    report_pages = []

    def open_page(html, width=1280, scheme="light"):
        report_pages.append(_load_report(html, width, scheme))
        return report_pages[-1]

    yield open_page
    problems = [problem for report_page in report_pages for problem in report_page.problems]
    for report_page in report_pages:
        report_page.problems.clear()
        report_page.page.emulate_media(media="null")
        report_page.reset_state()
    assert problems == []
