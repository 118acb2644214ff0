"""The tables that the page prints: their rows, column titles and formats."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from stancemap.report.charts import flows, network
from stancemap.report.findings import Findings
from stancemap.report.formatting import (
    format_decimal,
    format_integer,
    format_interval,
    format_percent,
    format_period,
    format_q_value,
    format_signed,
    format_text,
)

MAX_ROWS = 200
LABEL_NAMES = {"favor": "for", "none": "neutral", "against": "against"}
_VALIDATION_MEASURES = {
    "macro_f1": "Macro-F1 over for, neutral and against",
    "agreement": "Share with the same label",
    "kappa": "Cohen's kappa",
    "correlation": "Correlation",
    "mean_difference": "Mean difference, score minus label",
    "auc": "AUC, for versus against",
    "alpha": "Krippendorff's alpha, between coders",
}


@dataclass(frozen=True)
class Column:
    """A printed column. `format_cell` receives the values of `fields` in one row."""

    title: str
    fields: Sequence[str]
    format_cell: Callable[..., str] = format_text
    is_numeric: bool = False


@dataclass(frozen=True)
class Table:
    """A printed table. `source` is the result file that holds all of `rows`."""

    name: str
    source: str
    rows: pd.DataFrame
    candidate_columns: Sequence[Column]

    @property
    def columns(self) -> list[Column]:
        """The `candidate_columns` whose first field has at least one value."""
        fields = self.rows.dropna(axis=1, how="all").columns
        return [column for column in self.candidate_columns if column.fields[0] in fields]

    @property
    def printed_rows(self) -> pd.DataFrame:
        """The fields of `columns` in the first `MAX_ROWS` rows."""
        fields = dict.fromkeys(field for column in self.columns for field in column.fields)
        return self.rows.head(MAX_ROWS)[list(fields)]

    def format_rows(self) -> list[list[str]]:
        """Return the text of each printed cell."""
        columns = self.columns
        return [
            [column.format_cell(*(row[field] for field in column.fields)) for column in columns]
            for row in self.printed_rows.to_dict("records")
        ]


def _define_numeric_column(title: str, field: str, format_cell: Callable[..., str]) -> Column:
    return Column(title, [field], format_cell, is_numeric=True)


_TARGET = Column("Target", ["target"])
_COMMUNITY = Column("Community", ["label"])
_INTERVAL = Column("95% interval", ["low", "high"], format_interval, is_numeric=True)
_UNSIGNED_INTERVAL = replace(
    _INTERVAL, format_cell=partial(format_interval, format_bound=format_decimal)
)
_Q_VALUE = _define_numeric_column("q", "q", format_q_value)


def build_tables(findings: Findings) -> dict[str, Table]:
    """Return the tables that have at least one row, by name."""
    definitions = (
        _define_corpus_tables,
        _define_test_tables,
        _define_poll_tables,
        _define_validation_tables,
    )
    tables = (table for define_tables in definitions for table in define_tables(findings))
    return {table.name: table for table in tables if not table.rows.empty}


def _define_corpus_tables(findings: Findings) -> Iterator[Table]:
    columns = [
        Column("Reposter", ["reposter"]),
        Column("Reposted", ["reposted"]),
        _define_numeric_column("Reposts", "reposts", format_integer),
        _define_numeric_column("Share of its reposts", "weight", format_percent),
    ]
    yield Table("reposts", "network.csv", network.select_edges(findings), columns)
    columns = [
        _TARGET,
        Column("Origin", ["origin"]),
        _define_numeric_column("Authors", "mentioning_authors", format_integer),
        _define_numeric_column("Mentions", "mentions", format_integer),
        _define_numeric_column("Stance", "stance", format_signed),
        _INTERVAL,
        _define_numeric_column("Against", "against_share", format_percent),
        _define_numeric_column("Neutral", "neutral_share", format_percent),
        _define_numeric_column("For", "favor_share", format_percent),
    ]
    source = "stances.csv" if findings.overall.empty else "overall.csv"
    rows = findings.target_totals
    if findings.targets_info:
        is_discovered = rows["target"].isin(findings.discovered_targets)
        rows = rows.assign(origin=is_discovered.map({True: "discovered", False: "built in"}))
    yield Table("targets", source, rows, columns)
    rows = flows.select_flows(findings)
    if not rows.empty:
        columns = [
            _define_period_column(findings, "Moved in", "next_period"),
            Column("From", ["source_label"]),
            Column("To", ["target_label"]),
            _define_numeric_column("Authors", "authors", format_integer),
        ]
        yield Table("moves", "flows.csv", rows.query("source != target"), columns)
    ingest_info = findings.ingest_info
    dropped = sorted(ingest_info["dropped"].items(), key=lambda item: -item[1])
    counts = {
        "Read": ingest_info["read"],
        **{f"Dropped: {reason.replace('_', ' ')}": count for reason, count in dropped if count},
        "Kept": ingest_info["kept"],
        "In a reported community": findings.communities["posts"].sum(),
    }
    rows = pd.DataFrame(counts.items(), columns=["posts", "count"])
    columns = [
        Column("Posts", ["posts"]),
        _define_numeric_column("Count", "count", format_integer),
        _define_numeric_column("Share", "share", format_percent),
    ]
    yield Table("posts", "", rows.assign(share=rows["count"] / ingest_info["read"]), columns)


def _define_period_column(findings: Findings, title: str, field: str) -> Column:
    return Column(title, [field], partial(format_period, unit=findings.config.estimate.by))


def _define_test_tables(findings: Findings) -> Iterator[Table]:
    if not findings.gaps.empty:
        rows = findings.add_labels(findings.gaps)
        rows["other_label"] = rows["other_community"].map(findings.community_labels)
        columns = [
            _TARGET,
            _define_numeric_column("Gap", "difference", format_decimal),
            _UNSIGNED_INTERVAL,
            _define_numeric_column("Stance", "stance", format_signed),
            Column("More favorable", ["label"]),
            _define_numeric_column("Stance", "other_stance", format_signed),
            Column("Less favorable", ["other_label"]),
        ]
        yield Table("gaps", "comparisons.csv", rows, columns)
    if not findings.significant_departures.empty:
        rows = findings.add_labels(findings.significant_departures)
        columns = [
            _TARGET,
            _COMMUNITY,
            _define_numeric_column("Predicted", "expected", format_signed),
            _define_numeric_column("Own authors", "stance", format_signed),
            _define_numeric_column("Difference", "difference", format_signed),
            _Q_VALUE,
            _define_numeric_column("Stability", "stability", format_decimal),
        ]
        rows = rows.merge(findings.communities[["community", "stability"]])
        yield Table("departures", "departures.csv", rows, columns)
    if not findings.significant_changes.empty:
        columns = [
            _TARGET,
            _COMMUNITY,
            _define_period_column(findings, "From", "previous_period"),
            _define_period_column(findings, "To", "period"),
            _define_numeric_column("Before", "previous_stance", format_signed),
            _define_numeric_column("After", "stance", format_signed),
            _define_numeric_column("Change", "difference", format_signed),
            _INTERVAL,
        ]
        rows = findings.add_labels(findings.significant_changes)
        yield Table("changes", "changes.csv", rows, columns)


def _define_poll_tables(findings: Findings) -> Iterator[Table]:
    if not findings.poll_answers.empty:
        columns = [
            Column("Question", ["question"]),
            _COMMUNITY,
            Column("Answer", ["option"]),
            _define_numeric_column("Share", "share", format_percent),
            replace(_INTERVAL, format_cell=partial(format_interval, format_bound=format_percent)),
            _define_numeric_column("Authors", "scored_authors", format_integer),
        ]
        yield Table("poll", "poll.csv", findings.add_labels(findings.poll_answers), columns)


def _define_validation_tables(findings: Findings) -> Iterator[Table]:
    values = findings.validation
    rows = pd.DataFrame(
        {"measure": title, "value": values[measure]}
        | {end: values.get(f"{measure}_{end}") for end in ("low", "high")}
        for measure, title in _VALIDATION_MEASURES.items()
        if measure in values
    )
    columns = [
        Column("Measure", ["measure"]),
        _define_numeric_column("Value", "value", format_decimal),
        _UNSIGNED_INTERVAL,
    ]
    yield Table("validation", "labels.csv", rows, columns)
    columns = [
        _TARGET,
        _define_numeric_column("Labels", "labels", format_integer),
        _define_numeric_column("Macro-F1", "macro_f1", format_decimal),
        *(
            _define_numeric_column(f"F1 {name}", f"f1_{label}", format_decimal)
            for label, name in LABEL_NAMES.items()
        ),
        _define_numeric_column("Scorer's stance", "scorer_stance", format_signed),
        _define_numeric_column("With labels", "stance", format_signed),
        _INTERVAL,
        _define_numeric_column("Margin goal", "margin", format_decimal),
        _define_numeric_column("More labels needed", "more_labels", format_integer),
    ]
    yield Table("validation-by-target", "label_targets.csv", findings.label_targets, columns)
    if not findings.label_confusion.empty:
        counts = findings.label_confusion[findings.label_confusion["target"].isna()]
        matrix = counts.set_index(["label", "predicted"])["count"].unstack(fill_value=0)
        matrix = matrix.reindex(index=list(LABEL_NAMES), columns=list(LABEL_NAMES), fill_value=0)
        columns = [
            Column("Label", ["label"], LABEL_NAMES.__getitem__),
            *(
                _define_numeric_column(f"Scored {name}", label, format_integer)
                for label, name in LABEL_NAMES.items()
            ),
        ]
        yield Table("confusion", "label_confusion.csv", matrix.reset_index(), columns)
