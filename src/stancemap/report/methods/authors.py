"""Sentences on the corpus, the communities and the sides."""

from collections.abc import Iterator

from stancemap.report.findings import Findings
from stancemap.report.formatting import (
    format_count,
    format_date_range,
    format_decimal,
    format_list,
)

_GROUPINGS = {
    "outlets": "the news outlets that they link to",
    "reposts": "whom they repost",
    "replies": "whom they reply to",
    "stances": "the positions that they take",
    "forum": "the forum that they post in",
    "country": "their country",
    "language": "their language",
    "file": "a table of our own",
    "all": "",
}
_ALGORITHMS = {"louvain": "Louvain (Blondel et al. 2008)", "leiden": "Leiden (Traag et al. 2019)"}
_POST_FILTERS = {
    "since": "made on or after {}",
    "before": "made before {}",
    "min_followers": "by authors with at least {} followers",
    "languages": "in the languages {}",
    "countries": "from the countries {}",
    "location": "whose author's location matched a pattern where no country was given",
}


def describe_grouping(findings: Findings) -> str:
    """Return the phrase that completes "grouped by"; empty if all authors form one community."""
    source: str = findings.communities_info["source"]
    return _GROUPINGS.get(source, source)


def describe_corpus(findings: Findings) -> Iterator[str]:
    """Yield the size and dates of the corpus, and its filters."""
    settings = findings.config.dump_public_settings()
    date_range = format_date_range(findings.ingest_info)
    noun = "synthetic post" if findings.is_synthetic else "post"
    yield (
        f"We analysed {format_count(findings.ingest_info['kept'], noun)} by "
        f"{format_count(findings.communities_info['authors'], 'author')}"
        f"{f' ({date_range})' if date_range else ''} with "
        f"stancemap {findings.versions['stancemap']}, which builds on He et al. 2024."
    )
    filters = [
        template.format(", ".join(value) if isinstance(value, list) else value)
        for name, template in _POST_FILTERS.items()
        if (value := settings["posts"].get(name))
    ]
    if filters:
        yield f"We kept posts {format_list(filters)}."


def describe_communities(findings: Findings) -> Iterator[str]:
    """Yield how authors were grouped."""
    settings = findings.config.dump_public_settings()
    summary, grouping = findings.communities_info, describe_grouping(findings)
    if not grouping:
        yield "All authors were treated as one community."
        return
    details = []
    if summary.get("modularity") is not None:
        details += [
            *(["log-weighted edges"] if summary.get("weighting") == "log" else []),
            f"resolution {summary['resolution']:g}",
            f"modularity {summary['modularity']:.2f}",
        ]
    if summary.get("agreement") is not None:
        details += [
            f"mean adjusted Rand index {summary['agreement']:.2f} over {summary['runs']} runs"
        ]
    algorithm = _ALGORITHMS.get(summary.get("algorithm", ""), summary.get("algorithm"))
    procedure = f", using {algorithm}, with {format_list(details)}" if details else ""
    community_count = len(findings.community_labels)
    kept = "largest community" if community_count == 1 else f"{community_count} largest communities"
    yield (
        f"Authors were grouped by {grouping}{procedure}. We kept the {kept} of at least "
        f"{format_count(settings['communities']['min_size'], 'author')}, with "
        f"{format_count(findings.communities['authors'].sum(), 'author')} in all."
    )
    if not findings.flows.empty:
        yield (
            f"To count moves, each {findings.config.estimate.by}'s authors were grouped afresh, "
            "and groups were matched across periods by name or by their overlap."
        )


def describe_sides(findings: Findings) -> Iterator[str]:
    """Yield how authors were assigned to sides."""
    settings = findings.config.dump_public_settings()
    summary = findings.ideology_info
    sides = f"Authors' sides ({' or '.join(findings.poles)})"
    table = settings["outlets"].get("table") or "the built-in, model-labelled table"
    if not findings.poles:
        yield "Authors were not assigned to sides."
    elif summary["source"] == "file":
        yield f"{sides} came from a table of our own."
    elif summary.get("method") == "scale":
        measure, *predictors = summary["evidence"]
        indicators = (
            f"the lean of the outlets that they link to (from {table})"
            if measure == "links"
            else "their stances in a sample of passages"
        )
        prior = (
            f", with a prior predicted from their {format_list(predictors)}" if predictors else ""
        )
        yield (
            f"{sides} came from a one-dimensional ideal-point model (cf. Barberá 2015) of "
            f"{indicators}{prior} (marginal reliability {format_decimal(summary['reliability'])})"
            f". A side required a posterior probability of {summary['confidence']:g}."
        )
    elif summary.get("method") == "links":
        yield f"{sides} came from the mean lean of the outlets that they link to (from {table})."
    else:
        yield (
            f"{sides} were estimated from the lean of the outlets that they link to (from {table}) "
            "and from their text, after Rao et al. 2021."
        )
    is_grouped_by_stance = findings.communities_info["source"] == "stances"
    groups = ["community"] * is_grouped_by_stance + ["side"] * (summary.get("method") == "scale")
    if groups:
        yield (
            "Each author's posts were split in two, and each half counted for the "
            f"{format_list(groups)} that the other half implies, so that no post's stance is "
            "evidence about a group that it selected."
        )
