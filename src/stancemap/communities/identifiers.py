"""Detection of terms that could identify an account."""

import re
from collections.abc import Iterable

import pandas as pd

from stancemap.config.disclosure import MIN_AUTHORS
from stancemap.io.database import Database

MIN_EMBEDDED_LENGTH = 6
"""A handle of at least this length is also matched inside longer words and domains."""
MIN_STEM_LENGTH = 4


def find_identifying_terms(db: Database, terms: Iterable[str], *, match_stems: bool) -> set[str]:
    """Return the `terms` that equal or contain the id or handle of an author or a cited account.

    With `match_stems`, also return those that match a part of an author's handle or of a personal
    site's name, unless `MIN_AUTHORS` handles or sites share that part.
    """
    rows = [
        (term, candidate, candidate == _normalize_term(term))
        for term in set(terms)
        for candidate in _list_handle_candidates(term.lower())
    ]
    if not rows:
        return set()
    db.register("candidates", pd.DataFrame(rows, columns=["term", "candidate", "is_whole_term"]))
    db.execute(
        r"""
        CREATE OR REPLACE TEMP MACRO strip_handle(handle) AS
            regexp_replace(handle, '^@|\.bsky\.social$|\b@.*', '', 'g')
        """
    )
    query = """
        WITH accounts AS (
            SELECT author_id AS account FROM authors
            UNION ALL SELECT DISTINCT handle FROM posts
            UNION ALL SELECT DISTINCT source_handle FROM posts
        )
        SELECT term FROM candidates SEMI JOIN accounts
        ON candidate = translate(strip_handle(lower(account)), '_-', '')
    """
    if match_stems:
        query = f"({query}) UNION ({_STEM_QUERY})"
    return {term for (term,) in db.sql(query).fetchall()}


_STEM_QUERY = rf"""
    WITH handles AS (
        SELECT DISTINCT strip_handle(coalesce(handle, author_id)) AS handle FROM posts
    ), stems AS (
        SELECT handle, lower(regexp_replace(handle, '\PL', '', 'g')) AS stem, true AS is_whole_name
        FROM handles UNION ALL
        SELECT handle, lower(part), false
        FROM handles, unnest(regexp_extract_all(handle, '\p{{Lu}}?\p{{Ll}}+|\p{{Lu}}+')) parts(part)
    ), sites AS (
        SELECT DISTINCT replace(split_part(outlet, '.', 1), '-', '') AS site
        FROM links WHERE NOT is_publication
    ), matches AS (
        SELECT term, candidate, handle AS owner FROM candidates JOIN stems ON candidate = stem
        WHERE is_whole_term OR is_whole_name
        UNION ALL
        SELECT term, candidate, site FROM (FROM candidates WHERE is_whole_term) JOIN sites
        ON starts_with(site, candidate) OR ends_with(site, candidate)
    )
    SELECT term FROM matches WHERE length(candidate) >= {MIN_STEM_LENGTH}
    GROUP BY term, candidate HAVING count(DISTINCT owner) < {MIN_AUTHORS}
"""


def _normalize_term(term: str) -> str:
    return re.sub(r"^u[_/]|^[#@]|[_-]", "", term.lower())[:100]


def _list_handle_candidates(term: str) -> set[str]:
    """Return the substrings of `term` that could be a handle without underscores and hyphens."""
    joined = _normalize_term(term)
    parts = {joined, *re.split(r"[\W_]+", term), *re.split(r"\W+", joined)}
    for start in range(len(joined)):
        ends = range(start + MIN_EMBEDDED_LENGTH, len(joined) + 1)
        parts.update(joined[start:end] for end in ends)
    # Short numbers are ids in many corpora, but identify nobody as part of a label.
    return {part for part in parts if not part.isdigit() or len(part) >= MIN_EMBEDDED_LENGTH}
