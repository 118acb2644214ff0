"""The repost network as an arc diagram, in which each end of each arrow has its own port."""

import numpy as np
import pandas as pd

from stancemap.report.chart import (
    ROW_HEIGHT,
    Spec,
    make_color_reference,
    make_inline_data,
    make_label_mark,
    make_pixel_channel,
    make_quantitative_channel,
    make_tooltip,
)
from stancemap.report.charts.communities import select_largest_communities
from stancemap.report.findings import Findings

MAX_ARROWS = 15
PORT_HEIGHT = 11
_NODE_GAP = 6


def select_edges(findings: Findings) -> pd.DataFrame:
    """Return the labeled edges between different communities, by decreasing `reposts`."""
    edges = findings.network.query("source != target and reposts > 0")
    return edges.assign(
        reposter=edges["source"].map(findings.community_labels),
        reposted=edges["target"].map(findings.community_labels),
    ).sort_values(["reposts", "weight"], ascending=False, kind="stable")


def select_drawn_edges(findings: Findings) -> pd.DataFrame:
    """Return the first `MAX_ARROWS` rows of `select_edges` between the largest communities."""
    communities, edges = select_largest_communities(findings), select_edges(findings)
    edges = edges[edges["source"].isin(communities) & edges["target"].isin(communities)]
    return edges.head(MAX_ARROWS).reset_index(drop=True)


def build_network_chart(findings: Findings) -> Spec:
    """Build a column of the largest communities, joined by `select_drawn_edges`."""
    nodes, edges = _compute_layout(
        select_largest_communities(findings), select_drawn_edges(findings)
    )
    nodes = findings.add_labels(nodes.merge(findings.communities))
    height = int(nodes["bottom"].max())
    y = make_pixel_channel("top", [height, 0])
    x = make_pixel_channel("_x", [0, 1])
    node_data = make_inline_data(nodes[["label", "authors", "top", "middle", "bottom"]])
    width = make_quantitative_channel(
        "reposts", legend=None, scale={"type": "sqrt", "zero": True, "range": [0.5, 5]}
    )
    tooltip = make_tooltip("reposter", reposted=None, reposts=",", _share_of_its_reposts=".0%")
    muted = make_color_reference("muted")
    return {
        "data": make_inline_data(edges),
        "width": 300,
        "height": height,
        "transform": [{"calculate": "datum.weight", "as": "_share_of_its_reposts"}],
        "layer": [
            {
                # Each arc is half an ellipse whose width is proportional to its vertical span.
                "transform": [
                    {"calculate": "sequence(41)", "as": "_step"},
                    {"flatten": ["_step"]},
                    {
                        "calculate": "0.05 + datum._width * sin(PI * datum._step / 40)",
                        "as": "_x",
                    },
                    {
                        "calculate": "lerp([datum._source_y, datum._target_y], "
                        "(1 - cos(PI * datum._step / 40)) / 2)",
                        "as": "_y",
                    },
                ],
                "mark": {"type": "line", "color": muted, "opacity": 0.75},
                "encoding": {
                    "x": x,
                    "y": y | {"field": "_y"},
                    "detail": {"field": "_source_y"},
                    "order": make_quantitative_channel("_step"),
                    "strokeWidth": width,
                },
            },
            {
                "mark": {"type": "point", "shape": "triangle-left", "filled": True, "size": 130}
                | {"opacity": 1, "color": make_color_reference("text")},
                "encoding": {
                    "x": {"datum": 0.06},
                    "y": y | {"field": "_target_y"},
                    "tooltip": tooltip,
                },
            },
            {
                "data": node_data,
                "mark": {"type": "rect", "fill": make_color_reference("gray_fill")},
                "encoding": {
                    "x": {"datum": 0},
                    "x2": {"datum": 0.04},
                    "y": y,
                    "y2": {"field": "bottom"},
                    "tooltip": make_tooltip("label", authors=","),
                },
            },
            {
                "data": node_data,
                "mark": make_label_mark("right", -8),
                "encoding": {
                    "x": {"datum": 0},
                    "y": y | {"field": "middle"},
                    "text": {"field": "label"},
                },
            },
        ],
    }


def _compute_layout(
    communities: list[int], edges: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the vertical extent of each node, and `edges` with their port positions, in pixels."""
    rank = pd.Series(range(len(communities)), index=communities)
    ports = pd.concat(
        pd.DataFrame({"edge": edges.index, "end": end, "community": edges[end]}).assign(
            offset=edges[other_end].map(rank) - edges[end].map(rank)
        )
        for end, other_end in (("source", "target"), ("target", "source"))
    )
    # Upward arcs take a node's upper ports and short arcs its outer ones, so its arcs are nested.
    ports = ports.assign(
        is_downward=ports["offset"] > 0, tie_breaker=ports["edge"] * np.sign(ports["offset"])
    ).sort_values(["is_downward", "offset", "tie_breaker"], ascending=[True, False, False])
    port_counts = ports["community"].value_counts().reindex(communities, fill_value=0)
    heights = (port_counts * PORT_HEIGHT).clip(lower=ROW_HEIGHT - _NODE_GAP)
    bottom = (heights + _NODE_GAP).cumsum() - _NODE_GAP
    middle = bottom - heights / 2
    first_port = middle - (port_counts - 1) * PORT_HEIGHT / 2
    ports["y"] = (
        ports["community"].map(first_port) + ports.groupby("community").cumcount() * PORT_HEIGHT
    )
    source_y, target_y = (
        ports[ports["end"] == end].set_index("edge")["y"] for end in ("source", "target")
    )
    span = (source_y - target_y).abs()
    nodes = pd.DataFrame({"top": bottom - heights, "middle": middle, "bottom": bottom})
    return nodes.rename_axis("community").reset_index(), edges.assign(
        _source_y=source_y, _target_y=target_y, _width=0.08 + 0.84 * span / span.max()
    )
