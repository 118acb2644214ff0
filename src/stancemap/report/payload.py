"""The JSON document that the page's scripts read, with its tables packed by column."""

import json
from typing import Any

import pandas as pd

from stancemap.config.methods import GENERATIVE
from stancemap.report.chart import Spec
from stancemap.report.charts import communities, emotions, flows, stances, trends
from stancemap.report.figures import Figures
from stancemap.report.findings import Findings
from stancemap.report.formatting import format_count
from stancemap.report.methods.stances import METHOD_DESCRIPTIONS

MAX_TREND_ROWS = 40_000
MAX_DETAIL_ROWS = 6000
"""Row limit of the emotions and of the arguments. The page omits the targets beyond a limit."""
MAX_LISTED_COMMUNITIES = 19
_STATIC_CHARTS = (
    *("ideology", "network", "self-reposts", "mentions", "shares", "overall", "departures"),
    *("survey", "survey-by-target", "changes-by-target", "changes-by-community"),
)
_CELL_KEYS = ["target", "community"]


def select_chart_tables(findings: Findings) -> dict[str, pd.DataFrame]:
    """Return the non-empty tables that the page filters by a control, by name."""
    trend_rows, flow_rows = trends.select_trends(findings), flows.select_flows(findings)
    if not trend_rows.empty:
        priority = [trends.get_default_trend_target(findings, trend_rows), *findings.targets]
        trend_rows = _limit_targets(trend_rows, priority, MAX_TREND_ROWS)
    arguments = findings.arguments
    if not arguments.empty:
        arguments = communities.select_community_rows(findings, arguments)
    tables = {
        "trends": trend_rows,
        "flows": flow_rows if flow_rows.empty else flows.compute_flow_layout(flow_rows),
        "emotions": _limit_targets(emotions.select_emotions(findings), findings.targets),
        "arguments": _limit_targets(arguments, findings.targets),
    }
    return {name: rows for name, rows in tables.items() if not rows.empty}


def _limit_targets(
    rows: pd.DataFrame, priority: list[str], max_rows: int = MAX_DETAIL_ROWS
) -> pd.DataFrame:
    """Keep the `rows` of the first targets in `priority` that fit in `max_rows`; at least one."""
    if rows.empty:
        return rows
    row_counts = rows["target"].value_counts().reindex(list(dict.fromkeys(priority))).dropna()
    is_kept = row_counts.cumsum() <= max(max_rows, row_counts.iloc[0])
    return rows[rows["target"].isin(row_counts.index[is_kept])]


def build_payload(findings: Findings, chart_tables: dict[str, pd.DataFrame]) -> dict[str, Any]:
    """Return the communities, targets, cells, `chart_tables` and chart specifications."""
    side_mixes = findings.communities.set_index("community")[["liberal_share", "sided_share"]][
        findings.side_shares.notna()
    ].dropna()
    return {
        "isSynthetic": findings.is_synthetic,
        "communities": [
            {
                "id": number,
                "label": label,
                "share": side_mixes["liberal_share"].get(number),
                "sidedShare": side_mixes["sided_share"].get(number),
            }
            for number, label in findings.community_labels.items()
        ],
        "targets": findings.targets,
        "methods": [
            {
                "name": method,
                "description": METHOD_DESCRIPTIONS[method],
                "isGenerative": method in GENERATIVE,
                "cells": pack_table(findings.get_cells(method).round({"own_weight": 2})),
            }
            for method in findings.methods
        ],
        "tests": pack_table(_summarize_tests(findings)),
        "pairCounts": pack_table(_count_pairs(findings)),
        "tables": {name: pack_table(rows) for name, rows in chart_tables.items()},
        "charts": _build_chart_specs(findings, chart_tables),
    }


def _build_chart_specs(
    findings: Findings, chart_tables: dict[str, pd.DataFrame]
) -> dict[str, Spec]:
    figures = Figures(findings)
    specs = {
        name: figures[name].spec
        for name in figures.names
        if name in _STATIC_CHARTS or name.startswith("polarization-")
    }
    specs |= {name: figures.build_template(name) for name in chart_tables if name in figures.names}
    for measure in stances.AXIS_TITLES:
        measure_figures = Figures(findings, measure=measure)
        specs[f"ranking-{measure}"] = measure_figures.build_template("target")
        specs[f"heatmap-{measure}"] = measure_figures.build_template("heatmap")
    return specs


def _summarize_tests(findings: Findings) -> pd.DataFrame:
    """Return, per tested cell, `own_stance`, `higher_than`, `lower_than` and `departs`."""
    columns = []
    if not findings.comparisons.empty:
        pairs = findings.comparisons
        own_stances = [
            pairs.groupby(["target", f"{prefix}community"])[f"{prefix}stance"].first()
            for prefix in ("", "other_")
        ]
        own_stance = pd.concat(stance.rename_axis(_CELL_KEYS) for stance in own_stances)
        columns.append(own_stance[~own_stance.index.duplicated()].rename("own_stance"))
        for name, own, other in (
            ("higher_than", "community", "other_community"),
            ("lower_than", "other_community", "community"),
        ):
            others = findings.significant_comparisons.groupby(["target", own])[other]
            columns.append(others.agg(_format_communities).rename_axis(_CELL_KEYS).rename(name))
    if not findings.significant_departures.empty:
        cells = findings.significant_departures.set_index(_CELL_KEYS)
        columns.append(pd.Series(1, index=cells.index, name="departs"))
    return pd.concat(columns, axis=1).reset_index() if columns else pd.DataFrame()


def _format_communities(numbers: pd.Series[int]) -> str:
    if len(numbers) > MAX_LISTED_COMMUNITIES:
        return format_count(len(numbers), "community", "communities")
    noun = "community" if len(numbers) == 1 else "communities"
    return f"{noun} {', '.join(map(str, sorted(numbers)))}"


def _count_pairs(findings: Findings) -> pd.DataFrame:
    if findings.comparisons.empty:
        return findings.comparisons
    is_significant = findings.comparisons.groupby("target")["significant"]
    return is_significant.agg(significant="sum", tested="size").reset_index()


def pack_table(rows: pd.DataFrame) -> dict[str, Any]:
    """Encode `rows` for `unpackTable` in the page, omitting the columns that have no value.

    A numeric column becomes integer `values` with a `divisor`, exact to four decimals. Any other
    column becomes a `dictionary` of its distinct values, and `values` that index it (-1: missing).
    """
    columns = {}
    for name, column in rows.dropna(axis=1, how="all").items():
        if pd.api.types.is_any_real_numeric_dtype(column):
            scaled = (column.astype(float) * 10_000).round()
            unit = next(n for n in (10_000, 100, 1) if (scaled.dropna() % n == 0).all())
            values = json.loads((scaled / unit).astype("Int64").to_json(orient="records"))
            columns[name] = {"values": values, "divisor": 10_000 // unit}
        else:
            codes, dictionary = pd.factorize(column)
            columns[name] = {"values": codes.tolist(), "dictionary": dictionary.tolist()}
    return {"rowCount": len(rows), "columns": columns}
