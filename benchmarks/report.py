"""Size of the report, and the time Chromium takes to draw it, on synthetic results.

python benchmarks/report.py [--size COMMUNITIESxTARGETS]...
"""

import argparse
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from measure import print_table
from playwright.sync_api import sync_playwright

from stancemap.report.page import render_page

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import report_fixtures

WAIT_FOR_RENDER_SCRIPT = """async () => {
    while (document.querySelector("[aria-busy=true]")) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.now() / 1000;
}"""
SWITCH_MEASURE_SCRIPT = """() => {
    const start = performance.now() / 1000;
    document.querySelector("[value=relative]").click();
    return start;
}"""


def measure_page(browser, path):
    """Return the seconds to render all charts, of main-thread CPU, and to switch the measure."""
    tab = browser.new_page(viewport={"width": 1280, "height": 800})
    devtools = tab.context.new_cdp_session(tab)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
    tab.goto(path.as_uri())
    render_seconds = tab.evaluate(WAIT_FOR_RENDER_SCRIPT)
    metrics = {m["name"]: m["value"] for m in devtools.send("Performance.getMetrics")["metrics"]}
    start = tab.evaluate(SWITCH_MEASURE_SCRIPT)
    switch_seconds = tab.evaluate(WAIT_FOR_RENDER_SCRIPT) - start
    tab.context.close()
    return render_seconds, metrics["TaskDuration"], switch_seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", action="append", help="default: 20x30 and 200x200")
    rows = []
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        path = Path(directory, "report.html")
        for size in parser.parse_args().size or ["20x30", "200x200"]:
            communities, targets = map(int, size.split("x"))
            path.write_text(
                render_page(report_fixtures.make_findings(communities, targets)), encoding="utf-8"
            )
            measurements = [measure_page(browser, path) for _ in range(3)]
            render_seconds, cpu_seconds, switch_seconds = map(
                statistics.median, zip(*measurements, strict=True)
            )
            rows.append(
                {
                    "Communities × targets": f"{communities} × {targets}",
                    "MB": f"{path.stat().st_size / 1e6:.1f}",
                    "All charts drawn, s": f"{render_seconds:.2f}",
                    "Main thread CPU, s": f"{cpu_seconds:.2f}",
                    "Switching the map, s": f"{switch_seconds:.2f}",
                }
            )
    print_table(rows, "The report, with two methods and six weeks of trends (median of 3)")


if __name__ == "__main__":
    main()
