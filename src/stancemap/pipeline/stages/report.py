"""The report stage: writes report.html and the repost network as GEXF."""

from typing import TYPE_CHECKING, Any

from stancemap.io.store import File, Store
from stancemap.pipeline.stage import Stage, StageContext

if TYPE_CHECKING:
    from stancemap.config import Config
    from stancemap.report.findings import Findings

TABLES = {
    "communities": File.COMMUNITIES,
    "ideology": File.IDEOLOGY,
    "flows": File.FLOWS,
    "network": File.NETWORK,
    "stances": File.STANCES,
    "overall": File.OVERALL,
    "comparisons": File.COMPARISONS,
    "polarization": File.POLARIZATION,
    "emotions": File.EMOTIONS,
    "arguments": File.ARGUMENTS,
    "poll": File.POLL,
    "changes": File.CHANGES,
    "departures": File.DEPARTURES,
    "trends": File.TRENDS,
    "labels": File.LABELS,
    "label_targets": File.LABEL_TARGETS,
    "label_confusion": File.LABEL_CONFUSION,
    "evaluation": File.EVALUATION,
    "correlations": File.CORRELATIONS,
    "survey": File.SURVEY,
}
SUMMARIES = {
    "ingest_info": File.INGEST_INFO,
    "communities_info": File.COMMUNITIES_INFO,
    "ideology_info": File.IDEOLOGY_INFO,
    "targets_info": File.TARGETS,
    "estimate_info": File.ESTIMATE_INFO,
    "survey_info": File.SURVEY_INFO,
}
_TEXT_COLUMNS = (
    *("target", "name", "prompt", "unit", "side", "phrase"),
    *("question_id", "option"),
    *("top_outlets", "top_words", "top_stances", "description"),
)


def load_findings(store: Store, config: Config) -> Findings:
    """Read the shareable tables and the stage summaries that `store` has."""
    from stancemap.estimation.comparisons import compare_stored_stances
    from stancemap.io.tables import read_csv
    from stancemap.report.findings import Findings

    fields: dict[str, Any] = {
        name: read_csv(store.get_path(file), _TEXT_COLUMNS)
        for name, file in TABLES.items()
        if store.has_path(file)
    }
    fields |= {
        name: store.read_json(file) for name, file in SUMMARIES.items() if store.has_path(file)
    }
    if "comparisons" not in fields:
        fields["comparisons"] = compare_stored_stances(fields["stances"])
    return Findings(config=config, versions=_read_versions(store), **fields)


def _read_versions(store: Store) -> dict[str, str]:
    """Return the package versions and model revisions that produced the stored results."""
    from stancemap.config.root import get_public_name
    from stancemap.pipeline.manifest import Manifest

    stages = Manifest.load(store).stages
    versions = dict(stages["estimate"].packages)
    for name in ("train", "generate", "score"):
        for model, revision in stages[name].models.items() if name in stages else ():
            if revision:
                versions[get_public_name(model).partition("@")[0]] = f"at revision {revision[:8]}"
    return versions


def write_private_report(store: Store, config: Config) -> None:
    """Write `File.PRIVATE_REPORT`, which also lists the scored texts of each cell."""
    import pandas as pd

    from stancemap.report.evidence import sample_evidence
    from stancemap.report.page import render_page

    scored_files = (
        store.list_parquet_files(f"{File.SCORED}/{name}.parquet")
        for name in ("mentions", "responses")
    )
    examples_path = store.get_path(File.ARGUMENT_EXAMPLES)
    examples = pd.read_parquet(examples_path) if examples_path.exists() else None
    html = render_page(load_findings(store, config), sample_evidence(*scored_files), examples)
    store.write_text(File.PRIVATE_REPORT, html)


def write_report(context: StageContext) -> None:
    """Write `File.REPORT` and `File.GEXF`."""
    from stancemap.report.gexf import render_gexf
    from stancemap.report.page import render_page

    findings = load_findings(context.store, context.config)
    context.output_store.write_text(File.REPORT, render_page(findings))
    context.output_store.write_text(File.GEXF, render_gexf(findings))


STAGE = Stage(
    "report",
    write_report,
    writes=(File.REPORT, File.GEXF),
    reads=(*TABLES.values(), *SUMMARIES.values()),
    # The methods paragraph prints settings that may change while the results do not.
    extra=lambda config: config.dump_public_settings() | {"device": None},
    version=3,
)
