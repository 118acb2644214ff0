"""The chart of one target's stance per period."""

import math

import pandas as pd

from stancemap.report.chart import (
    SIGNED_AXIS,
    SIGNED_FORMAT,
    Spec,
    make_color_reference,
    make_inline_data,
    make_point_mark,
    make_signed_channel,
    make_tooltip,
)
from stancemap.report.charts.communities import MAX_COMMUNITIES
from stancemap.report.findings import Findings

_PADDING_MS = 86_400_000
"""Added at both ends of the time axis, whose domain would be empty for a single period."""
_KEYS = ["target", "community", "period"]


def select_trends(findings: Findings) -> pd.DataFrame:
    """Return the trends of the largest communities, with the layout fields of the chart.

    `_segment` numbers the runs of consecutive, fully covered periods of a cell. `_previous_*` is
    the start of a significant change that ends in the row.
    """
    trends = findings.primary_trends
    if trends.empty:
        return trends
    rows = trends[trends["community"].isin(list(findings.community_labels)[:MAX_COMMUNITIES])]
    rows = rows.reindex(columns=[*_KEYS, "stance", "low", "high", "support", "partial"])
    rows = rows.assign(partial=rows["partial"].eq(True)).sort_values(_KEYS)
    cell_keys = [rows["target"], rows["community"]]
    max_step_days = 31 if findings.config.estimate.by == "month" else 7
    days = (pd.to_datetime(rows["period"]) - pd.Timestamp(0)).dt.days
    follows_gap = days.groupby(cell_keys).diff() > max_step_days
    follows_partial = rows["partial"].groupby(cell_keys).shift(fill_value=False)
    rows["_segment"] = (follows_gap | follows_partial | rows["partial"]).groupby(cell_keys).cumsum()
    if not findings.significant_changes.empty:
        changes = findings.significant_changes[[*_KEYS, "previous_period", "previous_stance"]]
        changes = changes.set_index(_KEYS).add_prefix("_")
        rows = rows.join(changes, on=_KEYS)
    return findings.add_labels(rows)


def get_default_trend_target(findings: Findings, rows: pd.DataFrame) -> str:
    """Return the target in `rows` with the largest significant change, or else the most rows."""
    row_counts = rows["target"].value_counts()
    changed = [t for t in findings.significant_changes.get("target", ()) if t in row_counts]
    return str([*changed, *row_counts.index][0])


def build_trends_chart(findings: Findings, rows: pd.DataFrame) -> Spec:
    """Build a panel per community from `rows` of `select_trends`, which share one `target`."""
    periods = sorted(findings.primary_trends["period"].unique())
    timestamps = [pd.Timestamp(period).value // 10**6 for period in periods]
    axis = {
        "format": "%b %Y" if findings.config.estimate.by == "month" else "%e %b %y",
        "values": timestamps[:: math.ceil(len(periods) / 3)],
        "grid": False,
        "labelFlush": 30,
        "labelPadding": 6,
    }
    scale = {"type": "utc", "domain": [timestamps[0] - _PADDING_MS, timestamps[-1] + _PADDING_MS]}
    x: Spec = {"field": "_time", "type": "temporal", "title": None, "scale": scale, "axis": axis}
    y = make_signed_channel("stance", None) | {"axis": SIGNED_AXIS | {"values": [-1, 0, 1]}}
    interval = {"x": x, "y": y | {"field": "low"}, "y2": {"field": "high"}}
    segment = {"detail": {"field": "_segment"}}
    muted, text_color = make_color_reference("muted"), make_color_reference("text")
    header = {"labelAnchor": "start", "labelColor": text_color, "labelFontSize": 12}
    point = make_point_mark(
        "text", 24 if len(periods) < 20 else 8, "datum.support === 'borrowed' || datum.partial"
    )
    formats = dict.fromkeys(["stance", "low", "high"], SIGNED_FORMAT)
    return {
        "data": make_inline_data(rows),
        "transform": [
            {"calculate": "utcParse(datum.period, '%Y-%m-%d')", "as": "_time"},
            {"calculate": "datum.partial ? 'partly covered' : datum.support", "as": "_basis"},
        ],
        "facet": {"field": "label", "title": None, "sort": {"field": "community", "op": "min"}}
        | {"header": header | {"labelLimit": {"expr": "child_width"}, "labelPadding": 8}},
        "columns": 3,
        "spacing": 22,
        "resolve": {"axis": {"x": "independent"}},
        "spec": {
            "width": 210,
            "height": 100,
            "layer": [
                {
                    "mark": {"type": "area", "color": muted, "opacity": 0.18},
                    "encoding": interval | segment,
                },
                {"mark": {"type": "rule", "color": muted, "opacity": 0.5}, "encoding": interval},
                {
                    "mark": {"type": "line", "color": text_color, "strokeWidth": 1.2},
                    "encoding": {"x": x, "y": y} | segment,
                },
                {
                    "transform": [
                        {"filter": "isValid(datum._previous_period)"},
                        {
                            "calculate": "utcParse(datum._previous_period, '%Y-%m-%d')",
                            "as": "_start",
                        },
                    ],
                    "mark": {"type": "rule", "strokeWidth": 4}
                    | {
                        "color": {"expr": "datum.stance > datum._previous_stance ? favor : against"}
                    },
                    "encoding": {"x": x | {"scale": {"type": "utc"}}, "y": y}
                    | {"x2": {"field": "_start"}, "y2": {"field": "_previous_stance"}},
                },
                {
                    "mark": point | {"shape": {"expr": "datum.partial ? 'diamond' : 'circle'"}},
                    "encoding": {"x": x, "y": y}
                    | {"tooltip": make_tooltip("label", period=None, **formats, _basis=None)},
                },
            ],
        },
    }
