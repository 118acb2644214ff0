"""The tables of authors, of communities and of the scale's distribution."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from stancemap.communities.identifiers import find_identifying_terms
from stancemap.communities.naming import describe_communities, describe_position
from stancemap.config.disclosure import MIN_AUTHORS
from stancemap.ideology.sides import Sides
from stancemap.io.database import Database

COMMUNITY_COLUMNS = [
    *("community", "name", "authors", "posts", "liberal_share", "top_outlets", "top_words"),
    *("stability", "sided_share", "share_side", "ideology_mean", "ideology_sd", "top_stances"),
    "description",
]
BIN_WIDTH = 0.25
_HANDLE = re.compile(r"@|^u[_/]", re.IGNORECASE)


def build_author_table(db: Database, sides: Sides) -> pd.DataFrame:
    """Return each author's community, side, post count and position, in order of `author_id`."""
    table: pd.DataFrame = db.sql(
        "SELECT author_id, community, posts FROM authors LEFT JOIN membership USING (author_id) "
        "ORDER BY author"
    ).df()
    table.insert(2, "side", sides.get_names())
    scores = np.full((len(table), 2), np.nan) if sides.scores is None else sides.scores
    table[["ideology_score", "ideology_error"]] = scores.round(4)
    return table.astype({"author_id": "str", "community": "Int32"})


def build_community_table(
    db: Database,
    authors: pd.DataFrame,
    sides: Sides,
    grouping_info: Mapping[str, Any],
    stop_words: Collection[str],
    *,
    mapped_columns: Collection[str],
    has_fold_membership: bool,
) -> pd.DataFrame:
    """Return communities.csv.

    `grouping_info` is the content of communities.json, and `mapped_columns` the keys of
    `posts.columns`. `has_fold_membership` tells whether `db` has the table `fold_membership`.
    """
    is_first, has_side = authors["side"].isin(sides.poles[:1]), authors["side"].notna()
    groups = authors.assign(
        first_authors=is_first,
        second_authors=has_side & ~is_first,
        first_posts=authors["posts"] * is_first,
        sided_posts=authors["posts"] * has_side,
    ).groupby("community")
    table = groups[["posts", "first_authors", "second_authors", "first_posts", "sided_posts"]].sum()
    table["authors"] = groups.size()
    is_publishable = table["first_authors"] + table["second_authors"] >= MIN_AUTHORS
    table["liberal_share"] = (table["first_posts"] / table["sided_posts"]).where(is_publishable)
    table["sided_share"] = (table["sided_posts"] / table["posts"]).where(is_publishable, 0.0)
    table["share_side"] = sides.poles[0] if sides.poles else None
    scores = groups["ideology_score"]
    table["ideology_mean"] = scores.mean().where(scores.count() >= MIN_AUTHORS).round(4)
    table["ideology_sd"] = scores.std().where(scores.count() >= MIN_AUTHORS).round(4)
    table["stability"] = table.index.astype(str).map(grouping_info["stability"]).astype(float)

    # Authors with a side may write few of the posts, or be a few prolific accounts.
    sided_author_share = (table["first_authors"] + table["second_authors"]) / table["authors"]
    side_counts = table[["first_authors", "second_authors"]].assign(
        sided_share=np.minimum(sided_author_share, table["sided_share"])
    )
    positions = {
        community: describe_position(first_count, second_count, sided_share, sides.poles)
        for community, first_count, second_count, sided_share in side_counts.itertuples(name=None)
    }
    labels = _select_publishable_labels(db, grouping_info, mapped_columns)
    descriptions = describe_communities(db, positions, labels, stop_words, has_fold_membership)
    return descriptions.join(table, on="community")[COMMUNITY_COLUMNS]


def _select_publishable_labels(
    db: Database, grouping_info: Mapping[str, Any], mapped_columns: Collection[str]
) -> dict[int, str]:
    """Return the source's names by community, without those that name an account.

    A party's name is often also its handle. So labels that the user chose (`communities.file`, a
    column in `mapped_columns`), languages and countries are checked only if written as a handle.
    """
    labels = {int(community): label for community, label in grouping_info["labels"].items()}
    is_trusted = grouping_info["source"] in {"file", "language", "country", *mapped_columns}
    checked = [label for label in labels.values() if not is_trusted or _HANDLE.search(label)]
    hidden = find_identifying_terms(db, checked, match_stems=False)
    return {community: label for community, label in labels.items() if label not in hidden}


def build_distribution_table(authors: pd.DataFrame) -> pd.DataFrame:
    """Return each community's histogram of `ideology_score`, with `MIN_AUTHORS` or more per bin."""
    rows: list[dict[str, Any]] = []
    members = authors.dropna(subset=["community", "ideology_score"])
    for community, scores in members.groupby("community")["ideology_score"]:
        bin_indices, counts = np.unique(np.floor(scores / BIN_WIDTH), return_counts=True)
        start, remaining_count = 0, len(scores)
        for end in range(1, len(counts) + 1):
            author_count = int(counts[start:end].sum())
            if author_count >= MIN_AUTHORS and not 0 < remaining_count - author_count < MIN_AUTHORS:
                rows.append(
                    {
                        "community": community,
                        "low": bin_indices[start] * BIN_WIDTH,
                        "high": (bin_indices[end - 1] + 1) * BIN_WIDTH,
                        "authors": author_count,
                        "share": round(author_count / len(scores), 4),
                    }
                )
                start, remaining_count = end, remaining_count - author_count
    return pd.DataFrame(rows, columns=["community", "low", "high", "authors", "share"])
