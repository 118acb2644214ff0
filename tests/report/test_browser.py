"""The report's controls, in Chromium."""

import io
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import report_fixtures

from stancemap.report.formatting import format_percent, format_signed
from stancemap.report.page import render_page

PHONE = (375, "dark")
MARKUP = [
    "</script><script>window.injected = 1</script>",
    '"><img src=//example.invalid/x onerror="window.injected = 1">',
    "=1+1 <!-- {{ 7 * 7 }} & #, <script>",
    "constructor",
]


def format_cell(value):
    return format_signed(value).replace("+", "").replace("0.", ".")


def get_cell_selector(findings, cell):
    label = findings.community_labels[cell["community"]]
    return f"#map td button[title^='{label} on {cell['target']}:']"


def get_observed_cell(findings):
    cells = findings.primary_cells.query("support == 'observed'")
    return cells.loc[(cells["stance"] - cells["relative"]).abs().idxmax()]


@pytest.mark.parametrize("device", [(1280, "light"), PHONE])
def test_the_map_shows_the_values_of_each_method_and_measure(open_report, findings, html, device):
    report = open_report(html, *device)
    assert report.page.locator(".chart svg").count() == report.page.locator(".chart").count() == 16
    assert report.page.evaluate("document.documentElement.scrollWidth") <= device[0]
    communities = findings.sort_by_side(findings.community_labels)
    assert report.get_texts("#map thead span") == [
        findings.community_labels[c] for c in communities
    ]
    assert report.page.locator("#map thead span").first.is_visible()
    order = pd.MultiIndex.from_product([findings.targets, communities])
    for method in reversed(findings.methods):
        report.select_option("method", method)
        cells = findings.get_cells(method).set_index(["target", "community"]).loc[order]
        for measure in ("relative", "stance"):
            report.click(f"[value={measure}]")
            assert report.get_texts("#map td button") == list(map(format_cell, cells[measure]))
        for support, count in cells["support"].value_counts().items():
            assert report.page.locator(f"#map td .{support}").count() == count


def test_a_cell_has_one_figure_in_the_text_the_map_and_the_chart(open_report, findings, html):
    report, cell = open_report(html), get_observed_cell(findings)
    report.click(get_cell_selector(findings, cell))
    assert f"stance {format_signed(cell['stance'])} (" in report.get_text("#cell")
    assert f"{format_percent(cell['favor_share'])} for" in report.get_text("#cell")
    report.click("[value=relative]")
    assert f"relative {format_signed(cell['relative'])} (" in report.get_text("#cell")
    assert "stance" not in report.get_text("#cell")
    assert report.get_text("#map td [aria-pressed=true]") == format_cell(cell["relative"])
    ranked = findings.primary_cells.query("target == @cell.target and stance > @cell.stance")
    for _ in range(len(ranked) + 1):
        report.page.press("#ranking", "ArrowDown")
    assert f"relative {format_signed(cell['relative'])}" in report.get_text("#tooltip")
    report.click("#map td .borrowed")
    assert "Fewer than five of its authors" in report.get_text("#cell")
    report.click("#map td .none")
    assert "no estimate, as fewer than five" in report.get_text("#cell")


def test_the_panel_lists_the_significant_comparisons(open_report, findings, html):
    report = open_report(html)
    for target in findings.targets[:3]:
        report.click(f"#map tbody th button[title='{target}']")
        pairs = findings.comparisons[findings.comparisons["target"] == target]
        assert report.get_text("#differences p").startswith(
            f"{pairs['significant'].sum()} of {len(pairs)} tested pairs"
        )
        listed_pairs = {
            (int(label.split()[0]), int(other))
            for label, text in zip(
                report.get_texts("#differences b"),
                report.get_texts("#differences span"),
                strict=True,
            )
            for other in re.findall(r"\d+", text.partition("below")[0])
        }
        expected = pairs.query("significant")[["community", "other_community"]]
        assert listed_pairs == set(expected.itertuples(index=False, name=None)) != set()


def test_a_reload_and_a_link_restore_the_selection(open_report, findings, html):
    report, cell = open_report(html), get_observed_cell(findings)
    report.select_option("method", "posts")
    report.click(get_cell_selector(findings, cell))
    report.click("[value=relative]")
    report.click("#theme")
    expected_text, url = report.get_text("#detail"), report.page.url
    report.page.goto("about:blank")
    report.page.goto(url)
    report.wait_until_rendered()
    assert report.get_text("#detail") == expected_text
    assert report.page.is_checked("[value=relative]")
    assert report.page.input_value("[name=method]") == "posts"
    assert report.page.evaluate("getComputedStyle(document.body).color") == "rgb(232, 235, 238)"
    assert 0 < report.get_bounds("#stances")["y"] < 100
    report.click("nav a[href='#summary']")
    report.click(".community-list a")
    report.page.wait_for_url(re.compile("section=stances.*measure=relative"))
    assert report.get_text("#detail h3") == report.get_text(".community-list a")


def test_each_select_shows_its_own_rows(open_report, findings, html):
    report, target = open_report(html), findings.targets[2]
    for name in ("reasons", "trend"):
        report.select_option(name, target)
    report.select_option("period", "2020-01-13")
    report.select_option("polarization", "affective")
    flows = findings.flows.dropna().query("period == '2020-01-13'")
    for selector, expected_rows, column in (
        ("[data-chart=emotions]", findings.emotions.query("target == @target"), "share"),
        ("#arguments", findings.arguments.query("target == @target"), "share"),
        ("[data-chart=trends]", findings.trends.query("target == @target"), "stance"),
        ("[data-chart=flows]", flows, "authors"),
        ("[data-chart=polarization]", findings.polarization.query("measure == 'affective'"), "low"),
    ):
        rows = pd.read_csv(io.BytesIO(report.download_figure(selector, "csv")))
        assert sorted(rows[column]) == pytest.approx(sorted(expected_rows[column]), abs=1e-4)
        assert not rows.columns.str.startswith("_").any()
    assert "new jobs" in report.get_text("#arguments td")
    assert "tolls" in report.get_text("#arguments td:last-child")


def test_a_phrase_has_its_counts_and_a_target_without_phrases_has_a_note(open_report):
    findings = report_fixtures.make_findings(2, 2, ["posts"], period_count=0)
    first, second = findings.targets
    arguments = findings.arguments[findings.arguments["target"] == first]
    report = open_report(
        render_page(replace(findings, arguments=arguments.assign(position_authors=21)))
    )
    assert "new jobs 7 of 21" in report.get_text("#arguments td")
    assert report.page.locator("#no-arguments").is_hidden()
    report.select_option("reasons", second)
    assert report.page.locator("#no-arguments").is_visible()
    assert report.page.locator("#arguments").is_hidden()


def test_a_phone_shows_whole_gaps_and_legends(open_report, html):
    report = open_report(html, *PHONE)
    assert report.page.locator("#gaps-table .scrollable").evaluate(
        "element => element.scrollWidth <= element.clientWidth"
    )
    overflows = report.page.locator(".role-legend-label text").evaluate_all("""labels => labels.map(
        (label) => [label.getBoundingClientRect(), label.closest("svg").getBoundingClientRect()]
    ).map(([label, chart]) => Math.max(label.right - chart.right, chart.left - label.left))""")
    assert len(overflows) > 6
    assert max(overflows) <= 1


def test_the_intervals_of_the_two_sides_do_not_overlap(open_report, findings, html):
    rules = open_report(html).page.locator("[data-chart=overall] .mark-rule.role-mark line")
    tops = rules.evaluate_all("lines => lines.map((line) => line.getBoundingClientRect().top)")
    assert len(tops) == 2 * len(findings.targets)
    assert np.diff(sorted(tops)).min() >= 4


def test_charts_and_tables_download_in_the_light_palette(open_report, findings, html):
    report = open_report(html, *PHONE)
    assert report.page.locator("figure:not(:has(.downloads [value=csv]))").count() == 0
    assert (
        report.page.locator("figure:has(.chart):not(:has([value=svg], [value=png]))").count() == 0
    )
    for selector in ("#map", "#ranking", "[data-chart=network]"):
        svg = report.download_figure(selector, "svg").decode()
        text = " ".join(ElementTree.fromstring(svg).itertext())
        assert "Synthetic data" in text
        assert findings.community_labels[1] in text
        assert 'fill="#1b2128"' in svg
        assert "var(" not in svg
    assert report.download_figure("#map", "png").startswith(b"\x89PNG")
    cells = pd.read_csv(io.BytesIO(report.download_figure("#map", "csv")))
    columns = ["community", "target", "stance", "low", "high", "mentions", "favor_share"]
    pd.testing.assert_frame_equal(
        *(t[columns].set_index(columns[:2]).sort_index() for t in (cells, findings.primary_cells))
    )
    gaps = pd.read_csv(io.BytesIO(report.download_figure("[data-name=gaps]", "csv")))
    assert list(gaps["difference"]) == pytest.approx(list(findings.gaps["difference"]))


@pytest.mark.parametrize(
    ("device", "media"), [((1280, "light"), "screen"), (PHONE, "screen"), (PHONE, "print")]
)
def test_text_has_a_contrast_of_4_5(open_report, html, contrast_script, device, media):
    report = open_report(html, *device)
    report.click("#map td .observed")
    report.page.press("#ranking", "ArrowDown")
    # The ends of the color scale, which the fixture's stances do not reach.
    report.page.evaluate("""document.querySelectorAll("#map tr:last-child td button").forEach(
        (cell, index) => cell.matches(".none")
            || (cell.style.background = `var(--${index % 2 ? "favor" : "against"}_fill)`))""")
    report.page.emulate_media(media=media)
    ratios = pd.DataFrame(report.page.evaluate(contrast_script))
    assert len(ratios) > 800
    assert ratios[ratios["ratio"] < 4.5].to_dict("records") == []
    background = report.page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (background == "rgb(255, 255, 255)") == (media == "print" or device != PHONE)
    assert report.page.locator("#map td button").first.is_visible()


def test_a_tap_shows_values_on_a_phone(open_report, findings, html):
    report, cell = open_report(html, *PHONE), get_observed_cell(findings)
    report.page.tap(get_cell_selector(findings, cell))
    preview = report.get_bounds("#cell-preview")
    assert 0 < preview["y"] <= 800 - preview["height"]
    assert f"stance {format_signed(cell['stance'])}" in report.get_text("#cell-preview")
    report.wait_until_rendered()
    report.page.locator("#ranking").scroll_into_view_if_needed()
    point = report.get_bounds("#ranking .mark-symbol path")
    report.page.touchscreen.tap(point["x"] - 12, point["y"] + point["height"] / 2)
    first_cell = (
        findings.primary_cells.query("target == @cell.target").dropna(subset="stance").iloc[0]
    )
    assert f"stance {format_signed(first_cell['stance'])}" in report.get_text("#tooltip")
    tooltip = report.get_bounds("#tooltip")
    assert 0 <= tooltip["x"] <= PHONE[0] - tooltip["width"]


def test_the_keyboard_reaches_every_cell(open_report, findings, html):
    report = open_report(html)
    assert "arrow keys" in report.get_text("#keyboard-hint")
    report.page.focus("[name=method]")
    for key in ("Tab", "ArrowDown", "ArrowRight", "ArrowRight", "Enter"):
        report.page.keyboard.press(key)
    community = findings.sort_by_side(findings.community_labels)[2]
    assert report.get_text("#detail h3") == findings.targets[1]
    assert report.get_text("#cell b") == findings.community_labels[community]
    report.page.keyboard.press("Tab")
    assert report.page.locator("#map :focus").count() == 0


def test_markup_stays_text(open_report):
    findings = report_fixtures.make_findings(4, targets=MARKUP, period_count=2)
    findings = replace(
        findings,
        communities=findings.communities.assign(name=MARKUP, description=MARKUP[1]),
        arguments=findings.arguments.assign(phrase=MARKUP[1]),
    )
    texts = [{"text": text, "sentence": f"{text}!", "stance": 0.5, "copies": 1} for text in MARKUP]
    evidence = [
        {"method": None, "community": community, "target": target, "total": 4, "texts": texts}
        for community in findings.community_labels
        for target in MARKUP
    ]
    examples = findings.arguments[["community", "target", "position", "phrase"]].drop_duplicates()
    report = open_report(render_page(findings, evidence, examples.assign(text=MARKUP[0])))
    assert set(report.get_texts("#arguments details p")) == {MARKUP[0]}
    assert set(report.get_texts("#map tbody th")) == set(MARKUP)
    report.click("#map td button")
    assert report.get_texts("#evidence .passage") == MARKUP
    report.click("#summary-gaps li a")
    report.page.wait_for_url(re.compile("section=stances"))
    assert report.get_text("#detail h3") == findings.targets[0]
    report.click("#map thead button")
    report.page.locator("#ranking .mark-symbol path").first.hover()
    assert report.get_text("#tooltip b") in MARKUP
    cells = pd.read_csv(io.BytesIO(report.download_figure("#map", "csv")))
    assert set(cells["target"]) == {*MARKUP, f"'{MARKUP[2]}"} - {MARKUP[2]}
    assert report.page.locator("img").count() == 0
    assert report.page.evaluate("window.injected") is None


def test_a_large_map_keeps_its_headings_and_can_be_paged_and_searched(open_report):
    html = render_page(report_fixtures.make_findings(200, 200, ["combined"], period_count=2))
    assert len(html.encode()) < 5e6
    report = open_report(html)
    report.page.locator("#detail .scrollable").evaluate("panel => panel.scrollTop = 500")
    report.click("#map tbody tr:nth-child(90) td .observed")
    assert 0 < report.get_bounds("#map thead")["y"] < 60
    assert 0 < report.get_bounds("#detail h3")["y"] < report.get_bounds("#cell")["y"] < 200
    for container in ("#detail .scrollable", "#communities .scrollable"):
        report.page.locator(
            f"{container} + .overflow-hint", has_text="Scroll down"
        ).first.wait_for()
    report.page.locator("#communities .scrollable").first.evaluate("list => list.scrollTop = 1e6")
    report.page.wait_for_selector("#communities > figure .overflow-hint:empty", state="attached")
    assert report.get_bounds("#communities thead")["y"] == pytest.approx(
        report.get_bounds("#communities .scrollable")["y"], abs=1
    )
    report.page.fill("#search", "target 137")
    report.page.select_option("#community-page", index=9)
    assert report.get_texts("#map tbody th") == ["Synthetic target 137"]
    numbers = [int(text.split()[0]) for text in report.get_texts("#map thead span")]
    assert sorted(numbers) == list(range(181, 201))


def test_a_section_with_no_data_is_absent(open_report):
    findings = report_fixtures.make_findings(1, 1, ["posts"], period_count=0)
    no_values = dict.fromkeys(["stance", "relative", "low", "high", "mentioning_authors"], np.nan)
    minimal = type(findings)(
        config=findings.config,
        communities=findings.communities.assign(liberal_share=np.nan, stability=np.nan),
        network=findings.network.assign(reposts=0, weight=1.0),
        stances=findings.stances.assign(support="none", **no_values),
        ingest_info=findings.ingest_info | {"first_time": None, "synthetic": False},
        communities_info=findings.communities_info
        | {"source": "all", "modularity": None, "agreement": None},
        ideology_info=findings.ideology_info | {"poles": [], "notes": ["No divide was found."]},
        survey_info={"title": "", "date": "", "notes": ["No survey was chosen."]},
        versions=findings.versions,
    )
    report = open_report(render_page(minimal))
    assert report.get_texts("nav a") == ["Summary", "Who", "Stances", "Methods"]
    assert report.page.locator("section").count() == 3
    assert report.page.locator(".chart:visible").count() == 0
    text = report.get_text("body")
    for expected in ("No survey was chosen", "No estimate for 1 community", "has no sides"):
        assert expected in text
    assert not re.search(r"\bnan\b|\bNone\b|\bnull\b|undefined|Synthetic data|reposts whom", text)
