"""The alluvial diagram of authors moving between communities from one period to the next."""

import pandas as pd

from stancemap.report.chart import (
    Spec,
    make_color_reference,
    make_inline_data,
    make_label_mark,
    make_pixel_channel,
    make_tooltip,
)
from stancemap.report.findings import Findings, shorten_names

MAX_FLOWS = 40
"""Maximum number of flows drawn for one pair of periods."""
_FLOW_HEIGHT = 300
"""Total thickness in pixels of the flows of one pair of periods."""
_NODE_GAP = 14
_ENDS = ("source", "target")


def select_flows(findings: Findings) -> pd.DataFrame:
    """Return the labeled flows of authors who are in a community in both periods, largest first."""
    if findings.flows.empty:
        return findings.flows
    flows = findings.flows.dropna(subset=[*_ENDS, "authors"])
    flows = flows.astype(dict.fromkeys([*_ENDS, "authors"], int))
    names = pd.concat(flows.set_index(end)[f"{end}_name"] for end in _ENDS)
    labels = shorten_names(names[~names.index.duplicated()]) | findings.community_labels
    return (
        flows[["period", "next_period", *_ENDS, "authors"]]
        .assign(**{f"{end}_label": flows[end].map(labels) for end in _ENDS})
        .sort_values("authors", ascending=False, kind="stable")
    )


def compute_flow_layout(flows: pd.DataFrame) -> pd.DataFrame:
    """Keep the `MAX_FLOWS` first `flows` per period, and add their positions in pixels."""
    rows = flows.groupby("period").head(MAX_FLOWS).sort_values(["period", *_ENDS])
    totals = rows.groupby("period")["authors"].transform("sum")
    rows["_thickness"] = _FLOW_HEIGHT * rows["authors"] / totals
    for end, other_end in (_ENDS, _ENDS[::-1]):
        periods = rows.sort_values([end, other_end]).groupby("period")
        gaps = (periods[end].rank(method="dense") - 1) * _NODE_GAP
        rows[f"_{end}_y"] = periods["_thickness"].cumsum() - rows["_thickness"] + gaps
    return rows


def get_default_flow_period(flows: pd.DataFrame) -> str:
    """Return the `period` after which the most authors changed community."""
    movers = flows["authors"].where(flows["source"] != flows["target"], 0)
    return str(movers.groupby(flows["period"]).sum().idxmax())


def build_flows_chart(rows: pd.DataFrame) -> Spec:
    """Build the diagram from `rows` of `compute_flow_layout`, which share one `period`."""
    x = make_pixel_channel("_x", [0, 1])
    y = {"field": "_top", "type": "quantitative", "axis": None}
    y_scale = {"scale": {"reverse": True, "nice": False}}
    is_stable = "datum.source === datum.target"
    colors = {
        "domain": [True, False],
        "range": list(map(make_color_reference, ("gray_fill", "favor"))),
    }
    layers: list[Spec] = [
        {
            "transform": [
                {"calculate": "sequence(21)", "as": "_step"},
                {"flatten": ["_step"]},
                {"calculate": "datum._step / 20", "as": "_x"},
                {
                    "calculate": "lerp([datum._source_y, datum._target_y], "
                    "(1 - cos(PI * datum._x)) / 2)",
                    "as": "_top",
                },
                {"calculate": "datum._top + datum._thickness", "as": "_bottom"},
                {"calculate": is_stable, "as": "_is_stable"},
            ],
            "mark": {"type": "area", "opacity": 0.45, "orient": "vertical"},
            "encoding": {"x": x, "y": y | y_scale, "y2": {"field": "_bottom"}}
            | {"detail": [{"field": end} for end in _ENDS]}
            | {"fill": {"field": "_is_stable", "scale": colors, "legend": None}},
        },
        {
            # Transparent points give each flow one tooltip anchor for taps and the keyboard.
            "transform": [
                {
                    "calculate": "lerp([datum._source_y, datum._target_y], 0.15) "
                    "+ datum._thickness / 2",
                    "as": "_top",
                },
                {"calculate": "datum.target_label", "as": "_to"},
            ],
            "mark": {"type": "point", "opacity": 0},
            "encoding": {"x": {"datum": 0.25}, "y": y}
            | {"tooltip": make_tooltip("source_label", _to=None, authors=",")},
        },
    ]
    for position, end, align, offset in ((0, "source", "right", -8), (1, "target", "left", 8)):
        aggregates = [
            {"op": "min", "field": f"_{end}_y", "as": "_top"},
            {"op": "sum", "field": "_thickness", "as": "_height"},
        ]
        transform = [
            {"aggregate": aggregates, "groupby": [f"{end}_label"]},
            {"calculate": "datum._top + datum._height", "as": "_bottom"},
            {"calculate": "datum._top + datum._height / 2", "as": "_middle"},
        ]
        layers += [
            {
                "transform": transform,
                "mark": {"type": "rule", "strokeWidth": 6, "color": make_color_reference("text")},
                "encoding": {"x": {"datum": position}, "y": y, "y2": {"field": "_bottom"}},
            },
            {
                "transform": transform,
                "mark": make_label_mark(align, offset, "0.7 * max_label_width"),
                "encoding": {"x": {"datum": position}, "y": y | {"field": "_middle"}}
                | {"text": {"field": f"{end}_label"}},
            },
        ]
    return {
        "data": make_inline_data(rows),
        "width": 320,
        "height": min(480, 60 * len(rows)),
        "layer": layers,
    }
