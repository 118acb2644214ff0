"""Charts of the communities: mix of sides, ideology scale and self-reposts."""

import numpy as np
import pandas as pd

from stancemap.report.chart import (
    ROW_HEIGHT,
    SIGNED_AXIS,
    SIGNED_FORMAT,
    Spec,
    make_color_channel,
    make_color_reference,
    make_inline_data,
    make_label_channel,
    make_label_mark,
    make_quantitative_channel,
    make_tooltip,
)
from stancemap.report.findings import Findings

MAX_COMMUNITIES = 20
"""Charts with a row or a panel per community show this many of the largest."""
NO_CLEAR_SIDE = "no clear side"


def select_largest_communities(findings: Findings) -> list[int]:
    """Return the `MAX_COMMUNITIES` largest communities, sorted by side."""
    return findings.sort_by_side(list(findings.community_labels)[:MAX_COMMUNITIES])


def select_community_rows(findings: Findings, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the labeled `rows` of `select_largest_communities`, in that order."""
    communities = pd.DataFrame({"community": select_largest_communities(findings)})
    return findings.add_labels(communities.merge(rows))


def build_sides_chart(findings: Findings) -> Spec:
    """Build a bar per community for its value in `Findings.side_shares`."""
    title = f"Share of posts with a side that are {findings.poles[0]}, not {findings.poles[1]}"
    labels = pd.Series(findings.community_labels)
    return _build_share_bars(labels, findings.side_shares, title, ("first_side", "second_side"))


def build_self_reposts_chart(findings: Findings) -> Spec:
    """Build a bar per community for the share of its reposts that are of its own authors."""
    labels = pd.Series(findings.community_labels).loc[select_largest_communities(findings)]
    shares = findings.self_reposts.reindex(labels.index)
    return _build_share_bars(labels, shares, "Share of self-reposts", ("muted", "border"))


def _build_share_bars(
    labels: pd.Series[str], shares: pd.Series[float], title: str, colors: tuple[str, str]
) -> Spec:
    """Build bars that have `colors[0]` up to the share and `colors[1]` from there to 1."""
    x = make_quantitative_channel(
        "share", title, stack=None, scale={"domain": [0, 1]}, axis={"format": "%", "grid": False}
    )
    foreground, background = (
        {"type": "bar", "height": 12, "color": make_color_reference(name)} for name in colors
    )
    text = make_quantitative_channel("share", format=".0%")
    return {
        "data": make_inline_data(pd.DataFrame({"label": labels, "share": shares}).dropna()),
        "width": 300,
        "height": {"step": ROW_HEIGHT},
        "encoding": {"y": make_label_channel()},
        "layer": [
            {"mark": background, "encoding": {"x": {"datum": 1}}},
            {
                "mark": foreground,
                "encoding": {"x": x, "tooltip": make_tooltip("label", share=".0%")},
            },
            {"mark": make_label_mark("right", 38), "encoding": {"x": {"datum": 1}, "text": text}},
        ],
    }


def build_ideology_chart(findings: Findings) -> Spec:
    """Build a symmetric histogram of the ideology scale for each community."""
    bins = select_community_rows(findings, findings.ideology)
    first_side, second_side = findings.poles
    density = bins["share"] / (bins["high"] - bins["low"])
    bins = bins.assign(
        side=np.select(
            [
                bins["community"].map(findings.side_shares).isna(),
                bins["high"] <= 0,
                bins["low"] >= 0,
            ],
            [NO_CLEAR_SIDE, first_side, second_side],
            NO_CLEAR_SIDE,
        ),
        _density=density / density.groupby(bins["community"]).transform("max"),
    )
    colors = {first_side: "first_side", second_side: "second_side"}
    if (bins["side"] == NO_CLEAR_SIDE).any():
        colors[NO_CLEAR_SIDE] = "gray_fill"
    return {
        "data": make_inline_data(bins),
        "width": 420,
        "height": {"step": 28},
        "mark": {"type": "bar"},
        "encoding": {
            "y": make_label_channel(),
            "x": make_quantitative_channel("low", "Position on the scale", axis=SIGNED_AXIS),
            "x2": {"field": "high"},
            "size": make_quantitative_channel(
                "_density", legend=None, scale={"domain": [0, 1], "range": [1, 24]}
            ),
            "fill": make_color_channel("side", colors),
            "tooltip": make_tooltip(
                "label", low=SIGNED_FORMAT, high=SIGNED_FORMAT, authors=",", share=".0%"
            ),
        },
    }
