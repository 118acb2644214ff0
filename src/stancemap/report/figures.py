"""The registry of a study's charts, by name."""

import textwrap
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from stancemap.errors import SettingsError
from stancemap.evaluation.ratings import normalize_name
from stancemap.report.chart import FORMATS, Chart, Spec, apply_theme, strip_control_characters
from stancemap.report.charts import (
    communities,
    emotions,
    flows,
    network,
    stances,
    survey,
    targets,
    trends,
)
from stancemap.report.findings import Findings
from stancemap.report.formatting import format_period

_MAX_SUBTITLE_LENGTH = 90
_INTERVAL_NOTE = "95% intervals; hollow points are borrowed"


@dataclass(frozen=True)
class _Figure:
    name: str
    title: str
    build_spec: Callable[[], Spec]
    note: str = ""
    method: str = ""
    selection: str = ""
    """The target, community or period that the chart shows; appended to `title`."""


class Figures:
    """The charts that a study has data for.

    `target` and `community` select the rankings, the emotions and the trend. They default to the
    target with the widest gap (for the trend, the largest change) and the largest community.
    """

    def __init__(
        self,
        findings: Findings,
        *,
        method: str | None = None,
        measure: str = "stance",
        target: str | None = None,
        community: int | None = None,
    ) -> None:
        self._findings = findings
        self._method = _resolve_choice("method", method, findings.methods)
        self._measure = _resolve_choice("measure", measure, stances.AXIS_TITLES)
        self._target = (
            None if target is None else _resolve_choice("target", target, findings.targets)
        )
        numbers = list(map(str, findings.community_labels))
        self._community = int(_resolve_choice("community", community, numbers))
        figures = (
            *self._define_community_figures(),
            *self._define_target_figures(),
            *self._define_stance_figures(),
            *self._define_time_figures(),
            *self._define_survey_figures(),
        )
        self._figures = {figure.name: figure for figure in figures}

    @property
    def names(self) -> list[str]:
        """The names of the available charts."""
        return list(self._figures)

    def __getitem__(self, name: str) -> Chart:
        """Return the chart `name`. Raise `SettingsError` if it is not in `names`."""
        figure = self._figures[_resolve_choice("chart", name, self._figures)]
        title = ": ".join(filter(None, [figure.title, figure.selection]))
        return Chart(self._build_spec(figure, title))

    def __repr__(self) -> str:
        return f"<Charts: {', '.join(self.names)}>"

    def save(self, output_directory: str | Path) -> None:
        """Write every chart to `output_directory` in each of `FORMATS`."""
        for name in self.names:
            chart = self[name]
            for file_format in FORMATS:
                chart.save(Path(output_directory, f"{name}.{file_format}"))

    def build_template(self, name: str) -> Spec:
        """Return the specification of `name` without its rows and its selection, for the page."""
        figure = self._figures[name]
        return self._build_spec(figure, figure.title) | {"data": {"values": []}}

    def _build_spec(self, figure: _Figure, title: str) -> Spec:
        lines = [
            figure.method and f"Method {figure.method}",
            *textwrap.wrap(figure.note, _MAX_SUBTITLE_LENGTH),
            self._findings.is_synthetic and "Synthetic data",
        ]
        heading = {"text": strip_control_characters(title), "subtitle": list(filter(None, lines))}
        return apply_theme(figure.build_spec() | {"title": heading}, self._findings.poles)

    def _define_community_figures(self) -> Iterator[_Figure]:
        findings = self._findings
        is_truncated = len(findings.community_labels) > communities.MAX_COMMUNITIES
        scope = f"The {communities.MAX_COMMUNITIES} largest communities" if is_truncated else ""
        if findings.poles:
            if findings.side_shares.notna().any():
                build = partial(communities.build_sides_chart, findings)
                yield _Figure("sides", "Mix of sides", build)
            if not findings.ideology.empty:
                build = partial(communities.build_ideology_chart, findings)
                yield _Figure("ideology", "Authors' positions between the sides", build, scope)
        if not network.select_drawn_edges(findings).empty:
            build = partial(network.build_network_chart, findings)
            note = f"Up to {network.MAX_ARROWS} arrows, pointing to the reposted. {scope}"
            yield _Figure("network", "Who reposts whom", build, note.strip(". "))
        if not findings.self_reposts.empty:
            build = partial(communities.build_self_reposts_chart, findings)
            yield _Figure("self-reposts", "Reposts that stay inside", build, scope)

    def _define_target_figures(self) -> Iterator[_Figure]:
        findings = self._findings
        mentioned = targets.select_mentioned_targets(findings)
        if not mentioned.empty:
            build = partial(targets.build_mentions_chart, findings)
            yield _Figure("mentions", "The most discussed targets", build)
        if "favor_share" in mentioned and mentioned["favor_share"].notna().any():
            build = partial(targets.build_shares_chart, mentioned)
            yield _Figure("shares", "For, neutral and against, over all authors", build)
        if not targets.select_side_stances(findings).empty:
            build = partial(targets.build_overall_chart, findings)
            yield _Figure("overall", "Where the sides stand", build, "95% intervals")
        polarization = targets.select_polarization(findings)
        for measure in dict.fromkeys(polarization.get("measure", ())):
            title, definition = targets.POLARIZATION_MEASURES[measure]
            yield _Figure(
                f"polarization-{measure.replace('_', '-')}",
                "Polarization",
                partial(
                    targets.build_polarization_chart, _filter_rows(polarization, measure=measure)
                ),
                f"{definition} 95% intervals",
                selection=title,
            )

    def _define_stance_figures(self) -> Iterator[_Figure]:
        findings, method, measure = self._findings, self._method, self._measure
        cells = findings.get_cells(method)
        build = partial(stances.build_heatmap, findings, cells, measure)
        yield _Figure("heatmap", "Stances of communities", build, method=method)
        target = self._target or findings.targets[0]
        rows = findings.add_labels(_filter_rows(cells, target=target))
        build = partial(stances.build_ranking_chart, rows, measure)
        yield _Figure("target", "", build, _INTERVAL_NOTE, method, target)
        rows = _filter_rows(cells, community=self._community)
        build = partial(stances.build_ranking_chart, rows.assign(label=rows["target"]), measure)
        title = f"Community {findings.community_labels[self._community]}"
        yield _Figure("community", title, build, _INTERVAL_NOTE, method)
        if not findings.significant_departures.empty:
            yield _Figure(
                "departures",
                "Where communities depart from their mix of sides",
                partial(stances.build_departures_chart, findings),
                "The largest that are significant at a 5% false discovery rate",
            )
        rows = emotions.select_emotions(findings)
        available = set(rows.get("target", ()))
        candidates = [self._target] if self._target else findings.targets
        if target := next((name for name in candidates if name in available), ""):
            build = partial(emotions.build_emotions_chart, _filter_rows(rows, target=target))
            yield _Figure("emotions", "Emotions", build, "Share of mentioning authors", "", target)

    def _define_time_figures(self) -> Iterator[_Figure]:
        findings, unit = self._findings, self._findings.config.estimate.by
        rows = trends.select_trends(findings)
        if not rows.empty and self._target in {None, *rows["target"].unique()}:
            target = self._target or trends.get_default_trend_target(findings, rows)
            yield _Figure(
                "trends",
                f"Stance by {unit}",
                partial(trends.build_trends_chart, findings, _filter_rows(rows, target=target)),
                "95% intervals; thick lines are significant changes; diamonds are partial periods",
                findings.primary_trends["method"].iloc[0],
                target,
            )
        rows = flows.select_flows(findings)
        if not rows.empty:
            period = flows.get_default_flow_period(rows)
            rows = flows.compute_flow_layout(_filter_rows(rows, period=period))
            yield _Figure(
                "flows",
                f"Authors' moves from one {unit} to the next",
                partial(flows.build_flows_chart, rows),
                "Gray bands stay in their community",
                selection=format_period(period, unit),
            )

    def _define_survey_figures(self) -> Iterator[_Figure]:
        findings, method = self._findings, self._method
        if not findings.survey.empty:
            build = partial(survey.build_scatter_chart, findings, method)
            note = "A point per community and target"
            yield _Figure("survey", "Estimates against the survey", build, note, method)
        if not survey.select_target_correlations(findings, method).empty:
            build = partial(survey.build_correlations_chart, findings, method)
            title, note = "Agreement with the survey", "Ranking communities on each target"
            yield _Figure("survey-by-target", title, build, note, method)
        if comparison := survey.find_method_comparison(findings):
            before, after, component = comparison
            for name, ranking, note in (
                ("changes-by-target", "communities", "Ranking communities on each target"),
                ("changes-by-community", "targets", "Ranking targets in each community"),
            ):
                build = partial(survey.build_changes_chart, findings, ranking, before, after)
                yield _Figure(name, f"Largest changes from {component}", build, note)


def _filter_rows(rows: pd.DataFrame, **expected_values: object) -> pd.DataFrame:
    """Return the `rows` in which each named column has its expected value."""
    return rows[rows[list(expected_values)].eq(pd.Series(expected_values)).all(axis=1)]


def _resolve_choice(parameter: str, requested: object, choices: Collection[str]) -> str:
    """Return the member of `choices` that matches `requested`, or the first one for None."""
    if requested in choices:
        return str(requested)
    for choice in choices:
        if requested is None or normalize_name(str(requested)) == normalize_name(choice):
            return choice
    available = ", ".join(list(choices)[:30])
    raise SettingsError(f"This study has no {parameter} {requested!r}. It has: {available}.")
