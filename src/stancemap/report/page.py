"""Rendering of the report as one self-contained HTML file."""

from functools import cache, partial
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from stancemap.config.methods import GENERATIVE
from stancemap.evaluation.rankings import (
    DEFAULT_TOP_COUNT,
    compute_correlations,
    summarize_correlations,
)
from stancemap.report import formatting
from stancemap.report.chart import get_palette, make_inline_data
from stancemap.report.charts import communities, flows, survey, targets, trends
from stancemap.report.findings import Findings
from stancemap.report.methods.authors import describe_grouping
from stancemap.report.methods.paragraph import build_methods_paragraph
from stancemap.report.methods.stances import describe_interval_scope
from stancemap.report.payload import build_payload, pack_table, select_chart_tables
from stancemap.report.tables import build_tables

TARGET_KINDS = {"person": "people", "group": "groups", "issue": "issues"}
MIN_DISTINCTIVE_RELATIVE = 0.2
"""Minimum absolute `relative` for a stance to be listed in its community's description."""


def render_page(
    findings: Findings,
    evidence: list[dict[str, Any]] | None = None,
    argument_examples: pd.DataFrame | None = None,
) -> str:
    """Return the report's HTML.

    With `evidence` it is the private report, which quotes those texts and `argument_examples`.
    """
    chart_tables = select_chart_tables(findings)
    payload = build_payload(findings, chart_tables)
    payload["evidence"] = evidence
    if evidence is not None and argument_examples is not None and "arguments" in chart_tables:
        keys = chart_tables["arguments"][["community", "target", "position", "phrase"]]
        payload["tables"]["examples"] = pack_table(keys.merge(argument_examples))
    paragraph, references = build_methods_paragraph(findings)
    cells = findings.primary_cells
    template = _create_environment().get_template("page.html")
    return template.render(
        findings=findings,
        payload=payload,
        charts=payload["charts"],
        tables=build_tables(findings),
        chart_tables=chart_tables,
        controls=_build_controls(findings, chart_tables),
        is_private=evidence is not None,
        is_generative=findings.methods[0] in GENERATIVE,
        vega_bundle=_load_vega_bundle(),
        palette=get_palette(findings.poles),
        support_shares=cells["support"].value_counts(normalize=True),
        median_margin=((cells["high"] - cells["low"]) / 2).median(),
        distinctive_cells=_select_distinctive_cells(cells),
        grouping=describe_grouping(findings),
        interval_scope=describe_interval_scope(findings),
        date_range=formatting.format_date_range(findings.ingest_info),
        survey_check=None if findings.evaluation.empty else _build_survey_context(findings),
        paragraph=paragraph,
        references=references,
    )


def _select_distinctive_cells(cells: pd.DataFrame) -> dict[Any, pd.DataFrame]:
    """Return each community's three observed cells with the largest absolute `relative`."""
    observed = cells[cells["support"] == "observed"]
    observed = observed[observed["relative"].abs() >= MIN_DISTINCTIVE_RELATIVE]
    ranked = observed.sort_values("relative", key=abs, ascending=False, kind="stable")
    return {community: rows.head(3) for community, rows in ranked.groupby("community")}


def _build_controls(findings: Findings, chart_tables: dict[str, pd.DataFrame]) -> dict[str, Any]:
    """Return the `options` (value to text) and the `default` of each select element."""

    def list_targets(*table_names: str) -> dict[str, str]:
        tables = [chart_tables[name] for name in table_names if name in chart_tables]
        available = {target for table in tables for target in table["target"].unique()}
        return {target: target for target in findings.targets if target in available}

    measures = dict.fromkeys(targets.select_polarization(findings).get("measure", ()))
    controls: dict[str, Any] = {
        "reasons": {"options": list_targets("arguments", "emotions")},
        "polarization": {
            "options": {name: targets.POLARIZATION_MEASURES[name][0] for name in measures}
        },
    }
    if "trends" in chart_tables:
        default = trends.get_default_trend_target(findings, chart_tables["trends"])
        controls["trend"] = {"options": list_targets("trends"), "default": default}
    if "flows" in chart_tables:
        format_period = partial(formatting.format_period, unit=findings.config.estimate.by)
        controls["period"] = {
            "options": {p: format_period(p) for p in chart_tables["flows"]["period"].unique()},
            "default": flows.get_default_flow_period(chart_tables["flows"]),
        }
    return controls


def _build_survey_context(findings: Findings) -> dict[str, Any]:
    """Return the values that the survey section prints."""
    primary_method, table = findings.methods[0], findings.evaluation
    pooled = survey.select_pooled_rows(table)
    order = {method: index for index, method in enumerate(findings.methods)}
    runs = table.assign(order=table["method"].map(order)).groupby(["order", "method", "prompt"])
    return {
        "means": pooled[pooled["method"] == primary_method].set_index("ranking")["spearman"],
        "by_target": survey.select_target_correlations(findings, primary_method),
        "runs": [
            {"method": method, "prompt": prompt} | rows.set_index("ranking").to_dict("index")
            for (_, method, prompt), rows in runs
        ],
        "has_prompts": table["prompt"].nunique() > 1,
        "by_kind": _correlate_within_kinds(findings),
        "top_count": min(DEFAULT_TOP_COUNT, len(findings.community_labels)),
        "scatter_count": len(survey.select_scatter_communities(findings)),
        "comparison": survey.find_method_comparison(findings),
    }


def _correlate_within_kinds(findings: Findings) -> dict[str, float | None]:
    """Return the target ranking's correlation within each kind of target, if there are several."""
    kind_by_target = {t.name: TARGET_KINDS.get(t.kind) for t in findings.config.targets}
    kinds = findings.survey["target"].map(kind_by_target)
    largest = list(findings.community_labels)[:DEFAULT_TOP_COUNT]
    cells = findings.primary_cells[findings.primary_cells["community"].isin(largest)]
    correlation_by_kind = {}
    for kind, ratings in findings.survey.groupby(kinds):
        if kinds.nunique() > 1 and ratings["target"].nunique() > 2:
            summary = summarize_correlations(compute_correlations(cells, ratings, largest))
            correlation_by_kind[str(kind)] = summary.set_index("ranking")["spearman"].get("targets")
    return correlation_by_kind


@cache
def _load_vega_bundle() -> str:
    """Return Vega, Vega-Lite and Vega-Embed as one script, escaped for a script element."""
    import vl_convert

    bundle = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
    return bundle.replace("</script", "<\\/script")


@cache
def _create_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("stancemap.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters |= {
        name: function for name, function in vars(formatting).items() if name.startswith("format_")
    }
    environment.filters["to_records"] = lambda frame: frame.to_dict("records")
    environment.filters["to_json_records"] = lambda frame: make_inline_data(frame)["values"]
    environment.tests["present"] = pd.notna
    environment.globals |= {
        "MAX_COMMUNITIES": communities.MAX_COMMUNITIES,
        "MAX_TARGETS": targets.MAX_TARGETS,
        "MAX_FLOWS": flows.MAX_FLOWS,
        "MAX_CORRELATIONS": survey.MAX_CORRELATIONS,
        "POLARIZATION_MEASURES": targets.POLARIZATION_MEASURES,
    }
    return environment
