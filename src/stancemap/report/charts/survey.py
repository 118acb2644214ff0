"""Charts of the comparison with a survey."""

import pandas as pd

from stancemap.report.chart import (
    ROW_HEIGHT,
    SIGNED_FORMAT,
    Spec,
    make_color_reference,
    make_inline_data,
    make_label_channel,
    make_quantitative_channel,
    make_signed_channel,
    make_tooltip,
)
from stancemap.report.charts.stances import AXIS_TITLES, build_dumbbell_chart
from stancemap.report.findings import Findings

MAX_POINTS = 1200
"""The scatter plot shows the largest communities whose cells fit in this many points."""
MAX_CORRELATIONS = 40
_COMPARISONS = {
    ("finetuned", "finetuned-mp"): "message passing",
    ("posts", "combined"): "borrowing",
}
_MAX_ROWS = {"communities": 10, "targets": 5}


def select_scatter_communities(findings: Findings) -> list[int]:
    """Return the communities that the scatter plot shows."""
    community_count = max(1, MAX_POINTS // findings.survey["target"].nunique())
    return list(findings.community_labels)[:community_count]


def build_scatter_chart(findings: Findings, method: str) -> Spec:
    """Build a point per cell: the estimate of `method` against the survey's rating."""
    rows = findings.get_cells(method).merge(findings.survey).dropna(subset="stance")
    rows = findings.add_labels(rows[rows["community"].isin(select_scatter_communities(findings))])
    rows = rows.rename(columns={"truth": "rating"})
    text_color = make_color_reference("text")
    fills = {"domain": ["observed", "borrowed"], "range": [text_color, "transparent"]}
    return {
        "data": make_inline_data(rows[["label", "target", "rating", "stance", "support"]]),
        "width": 420,
        "height": 320,
        "mark": {"type": "point", "size": 30, "strokeWidth": 1.1, "opacity": 0.65}
        | {"stroke": text_color},
        "encoding": {
            "x": make_quantitative_channel("rating", "Rating in the survey", scale={"zero": False}),
            "y": make_signed_channel("stance", AXIS_TITLES["stance"]),
            "fill": {"field": "support", "title": None, "scale": fills},
            "tooltip": [
                *make_tooltip("label", target=None),
                make_quantitative_channel("rating", "rating", format=".3~r"),
                make_quantitative_channel("stance", "stance", format=SIGNED_FORMAT),
            ],
        },
    }


def select_pooled_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Return each method's rows for the pooled prompts, or else for its last prompt."""
    return table[table["prompt"] == table.groupby("method")["prompt"].transform("max")]


def select_correlations(findings: Findings, ranking: str) -> pd.DataFrame:
    """Return the Spearman correlations of `ranking`, averaged over seeds, as units by methods."""
    units = select_pooled_rows(findings.correlations)
    return (
        units[units["ranking"] == ranking].groupby(["unit", "method"])["spearman"].mean().unstack()
    )


def select_target_correlations(findings: Findings, method: str) -> pd.DataFrame:
    """Return `target, spearman` for `method`, lowest first."""
    if findings.correlations.empty:
        return pd.DataFrame()
    correlations = select_correlations(findings, "communities").reindex(columns=[method])[method]
    return correlations.dropna().sort_values().rename_axis("target").reset_index(name="spearman")


def build_correlations_chart(findings: Findings, method: str) -> Spec:
    """Build a bar per target for the correlation of the communities' ranking with the survey's."""
    rows = select_target_correlations(findings, method).head(MAX_CORRELATIONS)
    is_negative = "datum.spearman < 0"
    x = make_signed_channel("spearman", "Spearman correlation")
    return {
        "data": make_inline_data(rows),
        "width": 340,
        "height": {"step": ROW_HEIGHT - 4},
        "encoding": {"y": make_label_channel("target")},
        "layer": [
            {
                "mark": {"type": "bar", "height": 10}
                | {"color": {"expr": f"{is_negative} ? against : gray_fill"}},
                "encoding": {
                    "x": x | {"stack": None},
                    "tooltip": make_tooltip("target", spearman=".2f"),
                },
            },
            {
                "mark": {"type": "text", "fontSize": 11, "color": make_color_reference("text")}
                | {"align": {"expr": f"{is_negative} ? 'left' : 'right'"}}
                | {"dx": {"expr": f"{is_negative} ? 5 : -5"}},
                "encoding": {"x": {"datum": 0}, "text": x | {"format": ".2f"}},
            },
        ],
    }


def find_method_comparison(findings: Findings) -> tuple[str, str, str] | None:
    """Return two evaluated methods that differ in one component, and that component's name."""
    evaluated = set(findings.correlations.get("method", ()))
    matches = ((*pair, name) for pair, name in _COMPARISONS.items() if set(pair) <= evaluated)
    return next(matches, None)


def build_changes_chart(findings: Findings, ranking: str, before: str, after: str) -> Spec:
    """Build the units of `ranking` whose correlation differs most between two methods."""
    rows = select_correlations(findings, ranking).reindex(columns=[before, after]).dropna()
    rows = rows.assign(change=rows[after] - rows[before])
    rows = rows.sort_values("change", key=abs, ascending=False, kind="stable")
    rows = rows.head(_MAX_ROWS[ranking]).reset_index()
    labels = {str(number): label for number, label in findings.community_labels.items()}
    rows["_label"] = (rows["unit"].map(labels) if ranking == "targets" else rows["unit"]).astype(
        str
    )
    return build_dumbbell_chart(rows, "Spearman correlation", {before: before, after: after})
