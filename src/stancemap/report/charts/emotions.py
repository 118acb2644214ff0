"""The chart of emotions per community, for one target."""

import pandas as pd

from stancemap.report.chart import (
    Spec,
    make_color_reference,
    make_inline_data,
    make_label_channel,
    make_quantitative_channel,
    make_tooltip,
)
from stancemap.report.charts.communities import select_community_rows
from stancemap.report.findings import Findings


def select_emotions(findings: Findings) -> pd.DataFrame:
    """Return the labeled rows of `emotions` for the largest communities."""
    if findings.emotions.empty:
        return findings.emotions
    return select_community_rows(findings, findings.emotions.dropna(subset="share"))


def build_emotions_chart(rows: pd.DataFrame) -> Spec:
    """Build a grid of communities by emotions from `rows`, which share one `target`."""
    text_color = make_color_reference("text")
    axis = {"orient": "top", "labelPadding": 6}
    opacity = make_quantitative_channel(
        "share", legend=None, scale={"domain": [0, 1], "range": [0.04, 1]}
    )
    return {
        "data": make_inline_data(rows),
        "width": 360,
        "height": {"step": 26},
        "encoding": {
            "y": make_label_channel(),
            "x": {"field": "emotion", "title": None, "sort": None}
            | {"axis": axis | {"labelColor": text_color}},
        },
        "layer": [
            {
                "mark": {"type": "rect", "fill": make_color_reference("gray_fill")}
                | {"stroke": make_color_reference("surface"), "strokeWidth": 2},
                "encoding": {
                    "fillOpacity": opacity,
                    "tooltip": make_tooltip(
                        "label", emotion=None, share=".0%", low=".0%", high=".0%"
                    ),
                },
            },
            {
                "mark": {"type": "text", "fontSize": 11, "color": text_color},
                "encoding": {"text": make_quantitative_channel("share", format=".0%")},
            },
        ],
    }
