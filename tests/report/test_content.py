"""What the report selects and says, without a browser."""

import html as html_module
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import report_fixtures
from hypothesis import given, settings
from hypothesis import strategies as st

from stancemap.config.target import Target
from stancemap.report.charts import communities, flows, network, trends
from stancemap.report.findings import shorten_names
from stancemap.report.formatting import format_decimal
from stancemap.report.methods.paragraph import build_methods_paragraph
from stancemap.report.page import render_page
from stancemap.report.payload import pack_table


def extract_text(html, start_id, end_tag):
    """Return the text from the element `start_id` to the next closing `end_tag`."""
    fragment = html.partition(f'id="{start_id}"')[2].partition(f"</{end_tag}>")[0]
    return " ".join(html_module.unescape(re.sub("<[^>]*>", "", fragment)).split())


def test_the_sections_follow_the_order_of_the_navigation(html):
    expected = ["communities", "topics", "stances", "divisions", "reasons", "changes", "checks"]
    assert re.findall('<section id="(.*?)"', html) == [*expected, "methods"]
    assert re.findall('href="#(.*?)"', html.partition("</nav>")[0])[1:] == [*expected, "methods"]


def test_the_summary_names_every_community_and_the_lowest_correlation(findings, html):
    summary = extract_text(html, "summary", "header")
    for label in findings.community_labels.values():
        assert label in summary
    lowest = findings.correlations.query("method == 'combined' and ranking == 'communities'")
    lowest = lowest.loc[lowest["spearman"].idxmin()]
    assert f"lowest: {format_decimal(lowest['spearman'])} on {lowest['unit']}" in summary
    assert "macro-F1 of 0.77" in summary
    assert "0.83 (Krippendorff's alpha)" in summary
    assert "77 mentions are in a language" in extract_text(html, "notes", "ul")


def test_only_significant_gaps_and_fully_covered_changes_are_headlined(findings):
    first, second, third = findings.targets[:3]
    comparisons = pd.DataFrame(
        [
            (first, 1, 2, 0.9, 0.05, True),  # Wider than the next pair, but noisier.
            (first, 3, 4, 0.5, 0.4, True),
            (second, 5, 6, 0.7, 0.2, True),
            (third, 1, 2, 1.5, -0.1, False),
        ],
        columns=["target", "community", "other_community", "difference", "low", "significant"],
    ).assign(stance=0.5, other_stance=0.0, high=2.0)
    changes = findings.changes.assign(significant=findings.changes["partial"])
    assert changes["significant"].any()
    html = render_page(replace(findings, comparisons=comparisons, changes=changes))
    gaps = re.findall(
        r"(Synthetic target \d) gap (\S+) \S+ (\d)", extract_text(html, "summary-gaps", "ol")
    )
    assert gaps == [(second, "0.70", "5"), (first, "0.50", "3")]
    assert "No stance clearly changed" in extract_text(html, "summary-changes", "article")
    assert "week of 10 February 2020" in extract_text(html, "partial-periods", "p")


def test_the_summary_states_its_denominators(findings):
    counts = {"authors": 1000, "authors_without_community": 460}
    comparisons = findings.comparisons[findings.comparisons["target"].isin(findings.targets[:2])]
    html = render_page(
        replace(
            findings, communities_info=findings.communities_info | counts, comparisons=comparisons
        )
    )
    summary = extract_text(html, "summary", "header")
    assert "The other 460 (46%) are in none" in summary
    assert "on 2 of the 2 targets with enough authors to compare" in summary

    summary = findings.communities_info | {"authors_without_community": 0}
    html = render_page(replace(findings, communities_info=summary, comparisons=pd.DataFrame()))
    assert not re.search("in none|no reported community", extract_text(html, "summary", "main"))
    assert "What they talk about" in extract_text(html, "summary-gaps", "h2")


def test_the_summary_warns_of_borrowing_languages_and_statements(findings, html):
    warnings = ("mostly restates", "40% of the scored mentions are not in English", "wrong sign")
    assert not re.search("|".join(warnings), extract_text(html, "summary-trust", "article"))
    statement = Target(name="Ferries should be free", kind="statement")
    findings = replace(
        findings,
        config=findings.config.model_copy(update={"targets": (statement,)}),
        stances=findings.stances.assign(support="borrowed"),
        estimate_info=findings.estimate_info | {"non_english_share": 0.4},
    )
    text = extract_text(render_page(findings), "summary-trust", "article")
    for expected in (*warnings, statement.name):
        assert expected in text
    score = findings.config.score.model_copy(update={"model": "my-scorer"})
    config = findings.config.model_copy(update={"score": score})
    assert not replace(findings, config=config).has_weak_language_support


def test_a_mix_of_sides_says_when_it_rests_on_few_posts(html):
    table = extract_text(html, "communities", "table")
    assert re.findall(r"only (\S+) of posts have a side", table) == ["8%"]
    assert "of posts that have a side" not in table


def test_charts_give_no_side_to_a_community_with_a_low_sided_share(findings):
    label = findings.community_labels[2]
    bars = communities.build_sides_chart(findings)["data"]["values"]
    assert {row["label"] for row in bars} == {*findings.community_labels.values()} - {label}
    bins = communities.build_ideology_chart(findings)["data"]["values"]
    assert {row["side"] for row in bins if row["label"] == label} == {"no clear side"}
    order = findings.sort_by_side(findings.community_labels)
    assert order.index(2) == (findings.side_shares > 0.5).sum()


def test_no_claim_is_made_without_sides_or_without_two_covered_periods(findings):
    html = render_page(
        replace(
            findings,
            communities=findings.communities.assign(liberal_share=np.nan),
            changes=findings.changes.assign(partial=True),
            survey_info=findings.survey_info | {"by_side": False},
        )
    )
    assert "cannot be said" in extract_text(html, "summary-changes", "article")
    assert "depart" not in extract_text(html, "summary", "main")


def test_discovered_targets_are_named_and_marked(findings):
    discovered, *builtin = ({"name": target} for target in findings.targets)
    html = render_page(
        replace(findings, targets_info={"discovered": [discovered], "builtin": builtin})
    )
    assert f"themselves: {discovered['name']}. The 7 others" in extract_text(html, "topics", "div")
    table = extract_text(html, "targets-table", "table")
    assert re.findall(r"(Synthetic target \d)discovered", table) == [discovered["name"]]
    assert "We discovered 1 target " in extract_text(html, "paragraph", "p")


def test_descriptive_sides_get_no_party_names_or_colors(findings):
    poles = ["for ferries", "against ferries"]
    renamed = dict(zip(report_fixtures.POLES, poles, strict=True))
    html = render_page(
        replace(
            findings,
            ideology_info=findings.ideology_info | {"poles": poles, "anchored": False},
            overall=findings.overall.replace(renamed),
            polarization=findings.polarization.replace(renamed),
        )
    )
    page = html.partition('<script type="module">')[0].replace("liberal_share", "")
    assert "named after what sets them apart" in extract_text(html, "summary", "header")
    assert not re.search("liberal|conservative|#2166ac|#c43d30", page)


def test_the_methods_paragraph_reports_what_was_computed(findings):
    text, references = build_methods_paragraph(findings)
    counts = findings.primary_cells["support"].value_counts()
    assert f"{counts['observed']} observed, {counts['borrowed']} mainly borrowed" in text
    assert "macro-F1 of 0.77 (95% interval 0.72 to 0.81)" in text
    for expected in ("shrinks", "prediction-powered", "Krippendorff's alpha was 0.83"):
        assert expected in text
    cited = set(re.findall(r"(\w+)(?: et al\.| and \w+)? (?:19|20)\d\d(?=[).;,])", text))
    assert cited - {"January", "March", "May"} == {work.split(",")[0] for work in references}

    labels = findings.labels.set_index("measure")
    labels.loc["corrected"] = 0
    text, _ = build_methods_paragraph(replace(findings, labels=labels.reset_index()))
    assert "macro-F1" in text
    assert "corrected" not in text


def test_no_two_arrows_share_a_port():
    findings = report_fixtures.make_findings(20, 2, period_count=0)
    hub_network = findings.network.assign(reposts=lambda t: t["reposts"] + 9000 * (t["target"] < 3))
    spec = network.build_network_chart(replace(findings, network=hub_network))
    edges, nodes = (pd.DataFrame(part["data"]["values"]) for part in (spec, spec["layer"][-1]))
    ports = np.sort(edges[["_source_y", "_target_y"]].to_numpy().ravel())
    assert len(edges) == network.MAX_ARROWS
    assert np.diff(ports).min() >= network.PORT_HEIGHT
    for label_field, y_field in (("reposter", "_source_y"), ("reposted", "_target_y")):
        ends = edges.merge(nodes, left_on=label_field, right_on="label")
        assert ends[y_field].between(ends["top"], ends["bottom"]).sum() == len(edges)


def test_flows_are_stacked_without_overlap_in_proportion_to_their_authors(findings):
    layout = flows.compute_flow_layout(flows.select_flows(findings))
    assert layout["authors"].sum() == findings.flows.dropna()["authors"].sum()
    for _, rows in layout.groupby("period"):
        assert np.ptp(rows["_thickness"] / rows["authors"]) < 1e-9
        for field in ("_source_y", "_target_y"):
            stack = rows.sort_values(field)
            assert (stack[field].diff() - stack["_thickness"].shift()).min() > -1e-9


def test_a_trend_line_breaks_at_missing_and_partial_periods(findings):
    periods = pd.date_range("2020-01-06", periods=8, freq="7D").strftime("%F").delete(2)
    rows = pd.DataFrame({"period": periods, "partial": periods == periods[4]})
    rows = rows.assign(method="combined", target="x", community=1, stance=0.1)
    segments = trends.select_trends(replace(findings, trends=rows))["_segment"]
    assert list(segments) == [0, 0, 1, 1, 2, 3, 3]


@pytest.mark.parametrize(
    "label_by_name",
    [
        {
            "Mostly liberal · Harbour Times, ferries": "1 · Harbour Times",
            "Mostly liberal · Harbour Gazette, ferries": "2 · Harbour Gazette",
            "Mixed · Valley Courier, levees, tolls": "3 · Valley Courier",
        },
        {
            "Liberal · for Ann Ferry, against Bo Toll": "1 · Liberal",
            "Conservative · for Bo Toll, against Ann Ferry": "2 · Conservative",
        },
        {
            "Harbour Gazette, The Ledger · ferries": "1 · Harbour Gazette",
            "r/a, b": "2 · r/a, b",
            None: "3",
        },
    ],
)
def test_a_long_name_is_shortened_to_its_distinctive_part(label_by_name):
    names = pd.Series(dict(enumerate(label_by_name, 1)))
    assert list(shorten_names(names).values()) == list(label_by_name.values())


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.none() | st.floats(-1e7, 1e7) | st.integers(0, 99), min_size=1).filter(any))
def test_packed_numbers_are_exact_to_four_decimals(values):
    expected = pd.Series(values, dtype=float)
    column = pack_table(expected.to_frame("x"))["columns"]["x"]
    actual = pd.Series(column["values"], dtype=float) / column["divisor"]
    assert list(actual) == pytest.approx(list(expected), abs=5.1e-5, nan_ok=True)


def test_a_study_with_every_method_and_a_year_of_weeks_is_under_5_mb():
    methods = ["combined", "posts", "shared", "finetuned", "finetuned-mp", "pretrained"]
    findings = report_fixtures.make_findings(20, 30, methods, period_count=52)
    assert len(render_page(findings).encode()) < 5e6
