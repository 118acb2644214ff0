"""Charts of the estimates per cell: the heatmap, a ranking and the departures."""

import pandas as pd

from stancemap.report.chart import (
    ROW_HEIGHT,
    SIGNED_AXIS,
    SIGNED_FORMAT,
    Spec,
    make_color_reference,
    make_inline_data,
    make_label_channel,
    make_point_mark,
    make_quantitative_channel,
    make_signed_channel,
    make_tooltip,
)
from stancemap.report.findings import Findings

CELL_SIZE = 30
MAX_DEPARTURES = 12
AXIS_TITLES = {
    "stance": "Stance (−1 against, +1 for)",
    "relative": "Stance minus the target's mean",
}
_ESTIMATE_COLUMNS = ["community", "target", "stance", "relative", "low", "high", "support"]


def build_heatmap(findings: Findings, cells: pd.DataFrame, measure: str) -> Spec:
    """Build a grid of `measure` for `cells`, in which the shape of a cell encodes its support."""
    communities = findings.sort_by_side(findings.community_labels)
    grid = pd.MultiIndex.from_product(
        [findings.targets, communities], names=["target", "community"]
    )
    rows = findings.add_labels(grid.to_frame(index=False).merge(cells[_ESTIMATE_COLUMNS]))
    shapes = {"domain": ["observed", "borrowed", "none"], "range": ["square", "circle", "stroke"]}
    legend = {"title": None, "symbolSize": 150, "symbolStrokeWidth": 1, "symbolOpacity": 1} | {
        "symbolFillColor": make_color_reference("border"),
        "symbolStrokeColor": make_color_reference("muted"),
    }
    colors = [make_color_reference(f"{name}_fill") for name in ("against", "neutral", "favor")]
    scale = {"domain": [-1, 0, 1], "range": colors, "interpolate": "lab", "clamp": True}
    text_color = make_color_reference("text")
    return {
        "data": make_inline_data(rows),
        "width": {"step": CELL_SIZE},
        "height": {"step": CELL_SIZE},
        "encoding": {
            "y": make_label_channel("target"),
            "x": {"field": "label", "title": None, "sort": None}
            | {"axis": {"orient": "top", "labelAngle": -50, "labelColor": text_color}},
        },
        "layer": [
            {
                "mark": {"type": "point", "filled": True, "size": (CELL_SIZE - 2) ** 2}
                | {"opacity": {"expr": f"isValid(datum.{measure}) ? 1 : 0"}, "invalid": "show"},
                "encoding": {
                    "shape": {"field": "support", "scale": shapes, "legend": legend},
                    "fill": make_quantitative_channel(
                        measure, AXIS_TITLES[measure], scale=scale, legend={"gradientOpacity": 1}
                    ),
                },
            },
            {
                "mark": {"type": "text", "fontSize": 9.5, "color": text_color},
                "encoding": {
                    "text": {
                        "value": {
                            "expr": f"isValid(datum.{measure}) ? "
                            f"replace(format(datum.{measure}, '.2f'), '0.', '.') : '–'"
                        }
                    }
                },
            },
        ],
    }


def build_ranking_chart(rows: pd.DataFrame, measure: str) -> Spec:
    """Build a point with its interval for each `label` in `rows`, by decreasing `measure`."""
    shift = f"datum.{measure} - datum.stance"
    color = "datum._low > 0 ? favor : datum._high < 0 ? against : muted"
    x = make_quantitative_channel(
        measure, AXIS_TITLES[measure], axis=SIGNED_AXIS | {"orient": "top"}
    )
    formats = dict.fromkeys([measure, "_low", "_high"], SIGNED_FORMAT)
    return {
        "data": make_inline_data(rows[["label", *_ESTIMATE_COLUMNS]]),
        "width": 380,
        "height": {"step": ROW_HEIGHT},
        "transform": [
            {"filter": "isValid(datum.stance)"},
            *(
                {
                    "calculate": f"isValid(datum.{end}) ? datum.{end} + {shift} : null",
                    "as": f"_{end}",
                }
                for end in ("low", "high")
            ),
        ],
        "encoding": {
            "y": make_label_channel(sort={"field": measure, "op": "max", "order": "descending"})
        },
        "layer": [
            {
                "mark": {"type": "rule", "strokeWidth": 2, "color": {"expr": color}},
                "transform": [{"filter": "isValid(datum._low)"}],
                "encoding": {"x": x | {"field": "_low"}, "x2": {"field": "_high"}},
            },
            {
                "mark": make_point_mark(color, 64, "datum.support === 'borrowed'"),
                "encoding": {
                    "x": x | {"scale": {"domain": {"unionWith": [-1, 1]}, "nice": False}},
                    "tooltip": make_tooltip("label", **formats, support=None),
                },
            },
        ],
    }


def build_dumbbell_chart(rows: pd.DataFrame, axis_title: str, titles: dict[str, str]) -> Spec:
    """Build a line per `_label` in `rows` between two fields; `titles` maps each to its title."""
    (start, start_title), (end, end_title) = titles.items()
    color = f"datum['{end}'] > datum['{start}'] ? favor : against"
    x = make_signed_channel(start, None) | {
        "title": [axis_title, f"◊ {start_title}    ● {end_title}"]
    }
    tooltip = make_tooltip("_label") + [
        make_quantitative_channel(field, title, format=SIGNED_FORMAT)
        for field, title in titles.items()
    ]
    return {
        "data": make_inline_data(rows),
        "width": 420,
        "height": {"step": 36 if rows["_label"].str.contains("\n").any() else 24},
        "encoding": {"y": make_label_channel("_label")},
        "layer": [
            {
                "mark": {"type": "rule", "strokeWidth": 2.5, "color": {"expr": color}},
                "encoding": {"x": x, "x2": {"field": end}},
            },
            {
                "mark": make_point_mark("muted", 90, "true") | {"shape": "diamond"},
                "encoding": {"x": x},
            },
            {
                "mark": make_point_mark(color, 90),
                "encoding": {"x": x | {"field": end}, "tooltip": tooltip},
            },
        ],
    }


def build_departures_chart(findings: Findings) -> Spec:
    """Build the largest significant differences between `stance` and `expected`."""
    rows = findings.add_labels(findings.significant_departures.head(MAX_DEPARTURES))
    rows = rows.assign(_label=rows["target"] + "\n" + rows["label"])
    titles = {"expected": "predicted", "stance": "its own authors"}
    return build_dumbbell_chart(rows, AXIS_TITLES["stance"], titles)
