"""The report in Firefox."""

import shutil
from xml.etree import ElementTree

import pandas as pd
import pytest
from firefox_client import ARROW_DOWN_KEY, launch_firefox, wait_until

from stancemap.report.formatting import format_signed


@pytest.fixture
def firefox(tmp_path):
    """The Firefox on PATH, headless and in dark mode, which downloads to `tmp_path`."""
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if not executable:
        pytest.skip("no Firefox on PATH")
    preferences = {
        "layout.css.prefers-color-scheme.content-override": 0,
        "browser.download.folderList": 2,
        "browser.download.dir": str(tmp_path),
        "browser.download.alwaysOpenPanel": False,
    }
    with launch_firefox(executable, tmp_path / "profile", preferences) as tab:
        yield tab


def test_charts_selection_contrast_and_downloads(
    firefox, findings, html, contrast_script, tmp_path
):
    def count_elements(selector):
        return firefox.evaluate_script(f"document.querySelectorAll('{selector}').length")

    def wait_until_rendered():
        wait_until(lambda: not count_elements("[aria-busy=true]"))

    def click_element(selector):
        firefox.click_element(selector)
        wait_until_rendered()

    def get_text(selector):
        return firefox.evaluate_on_element(selector, "innerText")

    (tmp_path / "report.html").write_text(html, encoding="utf-8")
    firefox.open_url((tmp_path / "report.html").as_uri())
    wait_until_rendered()
    assert count_elements(".chart svg") == count_elements(".chart") > 10
    click_element("#map td .observed")
    click_element("[value=relative]")
    community = int(get_text("#cell b").split()[0])
    cell = findings.primary_cells.set_index(["target", "community"]).loc[
        findings.targets[0], community
    ]
    last_label = "[...document.querySelectorAll('#ranking .role-axis-label text')].at(-1)"
    for expected_color in ("rgb(232, 235, 238)", "rgb(27, 33, 40)"):
        firefox.reload_page()
        wait_until_rendered()
        assert f"relative {format_signed(cell['relative'])}" in get_text("#cell")
        assert firefox.evaluate_script(f"getComputedStyle({last_label}).fill") == expected_color
        firefox.press_key("#ranking", ARROW_DOWN_KEY)
        assert "relative" in get_text("#tooltip")
        ratios = pd.DataFrame(firefox.evaluate_script(f"({contrast_script})()"))
        assert len(ratios) > 800
        assert ratios[ratios["ratio"] < 4.5].to_dict("records") == []
        click_element("#theme")
    paths = {}
    for file_format in ("csv", "svg", "png"):
        click_element(f"figure:has(#map) [value={file_format}]")
        path = paths[file_format] = tmp_path / f"synthetic-map-combined-relative.{file_format}"
        wait_until(lambda path=path: path.exists() and path.stat().st_size)
    assert len(pd.read_csv(paths["csv"])) == len(findings.primary_cells)
    assert findings.targets[0] in ElementTree.parse(paths["svg"]).getroot().itertext()
    assert paths["png"].read_bytes().startswith(b"\x89PNG")
    assert firefox.errors == []
