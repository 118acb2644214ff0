"""Assembly of the methods paragraph and its references."""

from stancemap.report.findings import Findings
from stancemap.report.methods import authors, checks, stances
from stancemap.report.methods.references import REFERENCES

_PARTS = (
    authors.describe_corpus,
    authors.describe_communities,
    authors.describe_sides,
    stances.describe_targets,
    stances.describe_scoring,
    stances.describe_estimation,
    stances.describe_reasons,
    stances.describe_language_models,
    checks.describe_tests,
    checks.describe_validation,
)


def build_methods_paragraph(findings: Findings) -> tuple[str, list[str]]:
    """Return the paragraph, and the sorted references that it cites."""
    text = " ".join(sentence for describe in _PARTS for sentence in describe(findings))
    return text, sorted(work for citation, work in REFERENCES.items() if citation in text)
