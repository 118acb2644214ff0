import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
import report_fixtures

from stancemap.errors import StancemapError
from stancemap.report.figures import Figures
from stancemap.report.gexf import render_gexf
from stancemap.report.page import render_page

SPECIAL_CHARACTERS = "R&D <b>\x0b'\""


@pytest.fixture(scope="module")
def findings():
    return report_fixtures.make_findings(
        4, targets=[SPECIAL_CHARACTERS, *"abcdefghijklmno"], period_count=3
    )


def test_every_chart_saves_in_every_format_labelled_synthetic(findings, tmp_path):
    figures = Figures(findings)
    figures.save(tmp_path)
    assert len(figures.names) == 21
    for name in figures.names:
        assert (tmp_path / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert "Synthetic data" in "".join(
            ElementTree.parse(tmp_path / f"{name}.svg").getroot().itertext()
        )


def test_the_notebook_svg_lists_communities_in_rank_order(findings):
    chart = Figures(findings, method="posts", target=SPECIAL_CHARACTERS.lower())["target"]
    texts = list(ElementTree.fromstring(chart._repr_svg_()).itertext())
    cells = (
        findings.get_cells("posts").query("target == @SPECIAL_CHARACTERS").dropna(subset="stance")
    )
    ranked = cells.sort_values("stance", ascending=False)["community"].map(
        findings.community_labels
    )
    assert [text for text in texts if text in findings.community_labels.values()] == list(ranked)
    assert "R&D <b> '\"" in texts


def test_an_invalid_choice_raises_and_lists_the_valid_ones(findings, tmp_path):
    with pytest.raises(StancemapError, match="It has: combined, posts"):
        Figures(findings, method="shared")
    with pytest.raises(StancemapError, match="heatmap"):
        Figures(findings)["pie"]
    with pytest.raises(StancemapError, match="svg, pdf, png"):
        Figures(findings)["sides"].save(tmp_path / "sides.gif")


def test_gexf_has_each_community_and_each_observed_edge(findings):
    network = findings.network.assign(
        reposts=findings.network["reposts"] * (findings.network.source != 4)
    )
    findings = replace(
        findings, network=network, communities=findings.communities.assign(name=SPECIAL_CHARACTERS)
    )
    graph = ElementTree.fromstring(render_gexf(findings))
    assert [n.get("label") for n in graph.findall(".//{*}node")][1] == "2 · R&D <b> '\""
    edges = [
        [float(edge.get(name)) for name in ("source", "target", "weight")]
        for edge in graph.findall(".//{*}edge")
    ]
    assert edges == network.query("reposts > 0").drop(columns="reposts").to_numpy().tolist()


def test_charts_render_from_sparse_tables(findings):
    is_self_loop = findings.network["source"] == findings.network["target"]
    sparse = replace(
        findings,
        network=findings.network[is_self_loop],
        stances=findings.stances.query("method == 'posts'").assign(method="shared"),
        trends=findings.trends.head(1),
        flows=findings.flows.query("source == target").head(1),
        ideology=findings.ideology.head(1).assign(high=2),
        overall=findings.overall.assign(favor_share=float("nan")).head(2),
        **{
            name: getattr(findings, name).head(0) for name in ("comparisons", "changes", "emotions")
        },
    )
    figures = Figures(sparse)
    assert not {"network", "shares", "overall", "emotions"} & set(figures.names)
    for name in ("trends", "flows", "ideology"):
        svg = figures[name].render("svg").decode()
        assert "Harbour Times" in svg
        assert not re.findall(".{0,60}NaN", svg), name
    assert "No difference was tested" in render_page(sparse)
