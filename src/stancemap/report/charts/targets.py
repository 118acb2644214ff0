"""Charts with a row per target: mentions, shares, the sides' stances and polarization."""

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
    make_point_mark,
    make_quantitative_channel,
    make_signed_channel,
    make_tooltip,
)
from stancemap.report.charts.stances import AXIS_TITLES
from stancemap.report.findings import SHARE_COLUMNS, Findings

MAX_TARGETS = 20
"""Charts with a row per target show at most this many."""
POLARIZATION_MEASURES = {  # measure: (title, definition)
    "between_sides": (
        "Between the sides",
        "The gap between the two sides' stances, from 0 to 2.",
    ),
    "between_communities": (
        "Between communities",
        "The standard deviation of the communities' stances, from 0 to 1.",
    ),
    "within_communities": (
        "Within communities",
        "The standard deviation of authors' stances inside a community, from 0 to 1.",
    ),
    "affective": (
        "Own figures against the other side's",
        "How much more favorable a side is to a public figure of its own than to the other side's. "
        "A figure belongs to the side that is clearly more favorable to it.",
    ),
}


def select_mentioned_targets(findings: Findings) -> pd.DataFrame:
    """Return the `target_totals` of the `MAX_TARGETS` targets with the most authors."""
    return findings.target_totals.query("mentioning_authors > 0").head(MAX_TARGETS)


def build_mentions_chart(findings: Findings) -> Spec:
    """Build a bar per target for the number of authors who mention it."""
    rows = select_mentioned_targets(findings)[["target", "mentioning_authors", "mentions"]]
    x = make_quantitative_channel("mentioning_authors", "Authors who mention it")
    scale = {"domainMax": 1.2 * float(rows["mentioning_authors"].max())}  # Space for the labels.
    return {
        "data": make_inline_data(rows),
        "width": 340,
        "height": {"step": ROW_HEIGHT},
        "encoding": {
            "y": make_label_channel("target"),
            "x": x | {"axis": {"tickMinStep": 1}, "stack": None, "scale": scale},
        },
        "layer": [
            {
                "mark": {"type": "bar", "height": 13, "color": make_color_reference("gray_fill")},
                "encoding": {
                    "tooltip": make_tooltip("target", mentioning_authors=",", mentions=",")
                },
            },
            {"mark": make_label_mark("left", 5), "encoding": {"text": x | {"format": ","}}},
        ],
    }


def build_shares_chart(rows: pd.DataFrame) -> Spec:
    """Build a stacked bar of the `SHARE_COLUMNS` of `rows` for each target."""
    colors = {"against": "against_fill", "neutral": "border", "for": "favor_fill"}
    x = make_quantitative_channel(
        "_start",
        "Share of mentioning authors",
        scale={"domain": [0, 1]},
        axis={"format": "%", "values": [0, 0.25, 0.5, 0.75, 1]},
    )
    return {
        "data": make_inline_data(rows[["target", *SHARE_COLUMNS]].dropna()),
        "width": 340,
        "height": {"step": ROW_HEIGHT},
        "transform": [
            # Vega's stack transform fails on a label such as "constructor", so stack explicitly.
            {"calculate": "[0, 1, 2]", "as": "_index"},
            {"flatten": ["_index"]},
            {"calculate": "[0, datum.against_share, 1 - datum.favor_share, 1]", "as": "_bounds"},
            {"calculate": "datum._bounds[datum._index]", "as": "_start"},
            {"calculate": "datum._bounds[datum._index + 1]", "as": "_end"},
            {"calculate": f"{list(colors)}[datum._index]", "as": "_position"},
        ],
        "mark": {"type": "bar", "height": 13},
        "encoding": {
            "y": make_label_channel("target"),
            "x": x,
            "x2": {"field": "_end"},
            "fill": make_color_channel("_position", colors) | {"legend": {"orient": "bottom"}},
            "tooltip": make_tooltip("target", **dict.fromkeys(SHARE_COLUMNS, ".0%")),
        },
    }


def select_side_stances(findings: Findings) -> pd.DataFrame:
    """Return each side's estimate on the targets that divide the sides most, in that order."""
    if findings.overall.empty or not findings.poles:
        return pd.DataFrame()
    rows = findings.overall[findings.overall["side"].isin(findings.poles)].dropna(subset="stance")
    stances = rows.groupby("target")["stance"]
    gaps = (stances.max() - stances.min())[stances.count() == len(findings.poles)]
    targets = gaps.nlargest(MAX_TARGETS).index.to_frame(index=False)
    return targets.merge(rows)[["target", "side", "stance", "low", "high", "scored_authors"]]


def build_overall_chart(findings: Findings) -> Spec:
    """Build both sides' stances, with intervals, for each target."""
    x = make_signed_channel("stance", AXIS_TITLES["stance"])
    colors = dict(zip(findings.poles, ("first_side", "second_side"), strict=True))
    formats = dict.fromkeys(["stance", "low", "high"], SIGNED_FORMAT)
    color = make_color_channel("side", colors)
    # Without an offset, one side's interval hides the other's where they overlap.
    offset_scale = {"domain": color["scale"]["domain"], "padding": 1.5}
    return {
        "data": make_inline_data(select_side_stances(findings)),
        "width": 340,
        "height": {"step": ROW_HEIGHT + 4, "for": "position"},
        "encoding": {
            "y": make_label_channel("target"),
            "yOffset": {"field": "side", "type": "nominal", "scale": offset_scale},
            "color": color,
        },
        "layer": [
            {
                "mark": {"type": "rule", "strokeWidth": 2},
                "encoding": {"x": x | {"field": "low"}, "x2": {"field": "high"}},
            },
            {
                "mark": {"type": "point", "filled": True, "size": 50, "opacity": 1},
                "encoding": {
                    "x": x,
                    "tooltip": make_tooltip("target", side=None, **formats, scored_authors=","),
                },
            },
        ],
    }


def select_polarization(findings: Findings) -> pd.DataFrame:
    """Return the `MAX_TARGETS` highest rows of each measure, in the order of the measures."""
    if findings.polarization.empty:
        return findings.polarization
    rows = findings.polarization.dropna(subset="value").sort_values("value", ascending=False)
    measures = pd.DataFrame({"measure": list(POLARIZATION_MEASURES)})
    rows = measures.merge(rows.groupby("measure").head(MAX_TARGETS))
    suffixes = rows["side"].map(lambda side: f" ({side})" if pd.notna(side) else "").astype(str)
    return rows.assign(_label=rows["target"] + suffixes)


def build_polarization_chart(rows: pd.DataFrame) -> Spec:
    """Build a point with its interval for each of `rows`, which share one `measure`."""
    x = make_quantitative_channel(
        "value", "Polarization", axis=SIGNED_AXIS | {"format": ".2~f"}, scale={"zero": True}
    )
    return {
        "data": make_inline_data(rows),
        "width": 340,
        "height": {"step": ROW_HEIGHT},
        "encoding": {"y": make_label_channel("_label")},
        "layer": [
            {
                "mark": {"type": "rule", "strokeWidth": 2, "color": make_color_reference("muted")},
                "encoding": {"x": x | {"field": "low"}, "x2": {"field": "high"}},
            },
            {
                "mark": make_point_mark("text", 56),
                "encoding": {
                    "x": x,
                    "tooltip": make_tooltip("_label", value=".2f", low=".2f", high=".2f"),
                },
            },
        ],
    }
