"""Each community's distinctive outlets, words and stances."""

from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.special import stdtr

from stancemap.communities.clustering import build_indicator_matrix
from stancemap.communities.identifiers import find_identifying_terms
from stancemap.config.disclosure import MIN_AUTHORS
from stancemap.ideology.term_counts import count_sampled_posts, count_words
from stancemap.io.database import Database

MAX_DISPLAYED_TERMS = 5
MAX_CANDIDATE_TERMS = 40
SAMPLED_POSTS = 100_000
MIN_SAMPLED_AUTHORS = 40
MIN_Z_SCORE = 2.0
MIN_STANCE_MAGNITUDE = 0.15
MIN_STANCE_VARIANCE = 1e-4
FAMILYWISE_ERROR_RATE = 0.05

TermsByCommunity = dict[int, list[str]]


def list_top_outlets(db: Database) -> TermsByCommunity:
    """Return the publications that each community's members share more than other authors do."""
    outlets = db.sql(
        """
        WITH sizes AS (SELECT community, count(*) AS size FROM membership GROUP BY ALL)
        SELECT community, outlet, name AS term, public, size, count(*) AS users,
            count_if(own > 0)::BIGINT AS original_users,
            (sum(count(*)) OVER (PARTITION BY outlet))::BIGINT AS total_users,
            sum(links)::BIGINT AS links, public OR sum(rated) > 0 AS is_listed
        FROM links JOIN membership USING (author_id) JOIN sizes USING (community)
        WHERE is_publication GROUP BY community, outlet, name, public, size
        ORDER BY community, outlet
        """
    ).df()
    user_counts = outlets["users"].where(outlets["public"], outlets["original_users"])
    outlets = outlets[user_counts >= MIN_AUTHORS]
    scores = _compute_distinctiveness(
        outlets["users"], outlets["total_users"], outlets["size"], len(db.table("membership"))
    )
    # An unlisted site may not be news, so it ranks lower. Outlets that are not distinctive follow
    # in order of link count.
    scores = np.where(outlets["is_listed"], scores, scores / 2)
    scores = np.where(scores >= MIN_Z_SCORE, scores, -1 / outlets["links"])
    outlets = _select_top_terms(outlets.assign(score=scores), MAX_CANDIDATE_TERMS)
    unlisted = outlets[~outlets["public"]]
    hidden = find_identifying_terms(db, [*unlisted["outlet"], *unlisted["term"]], match_stems=True)
    is_hidden = ~outlets["public"] & outlets[["outlet", "term"]].isin(hidden).any(axis=1)
    return _group_terms(outlets[~is_hidden])


def list_top_words(db: Database, stop_words: Collection[str]) -> TermsByCommunity:
    """Return the words and hashtags that each community's members use more than others do."""
    members = db.sql(
        "SELECT author, community FROM membership JOIN authors USING (author_id) "
        "ORDER BY hash(author_id), author"
    ).df()
    members["posts"] = count_sampled_posts(db)[members["author"]]
    post_counts = members.groupby("community")["posts"]
    is_affordable = post_counts.cumsum() <= SAMPLED_POSTS / members["community"].nunique()
    members = members[is_affordable | (post_counts.cumcount() < MIN_SAMPLED_AUTHORS)]
    term_counts = count_words(db, members["author"].to_numpy(), skip_reposts=True)
    words = term_counts.words
    is_word = pc.match_substring_regex(words, r"^#?\pL[\pL\pM\pN-]{2,23}$")
    is_stop_word = pc.is_in(words, pa.array(sorted(stop_words), words.type))
    columns = np.flatnonzero(pc.and_not(is_word, is_stop_word))

    by_community = build_indicator_matrix(members["community"].to_numpy()).T.tocsr()
    is_used = (term_counts.counts[:, columns] > 0).astype(float)
    users = (by_community @ is_used).tocoo()
    # Sizes are counts of distinct words, so that long posts do not make every word distinctive.
    sizes = by_community @ np.diff(is_used.indptr)
    total_users = np.bincount(users.col, users.data)[users.col]
    table = pd.DataFrame(
        {
            "community": users.row,
            "term": words.take(columns[users.col]).to_pandas(),
            "score": _compute_distinctiveness(
                users.data, total_users, sizes[users.row], sizes.sum()
            ),
        }
    )
    table = table[(users.data >= MIN_AUTHORS) & (table["score"] >= MIN_Z_SCORE)]
    table = _select_top_terms(table, MAX_CANDIDATE_TERMS)
    hidden = find_identifying_terms(db, table["term"], match_stems=True)
    return _group_terms(table[~table["term"].isin(hidden)])


def list_top_stances(db: Database, has_fold_membership: bool) -> TermsByCommunity:
    """Return phrases such as "against X", for stances in `positions` that set a community apart.

    Each community is compared with all other members by a t-test over authors, with a Bonferroni
    correction over communities and targets. With `has_fold_membership`, a passage counts for the
    community that its author's other fold implies, as the passage itself selected the community.
    """
    passages = "(SELECT *, 0 AS fold FROM positions) JOIN membership USING (author_id)"
    if has_fold_membership:
        passages = """
            positions JOIN folded_posts USING (author_id, post_id)
            JOIN (SELECT author_id, 1 - fold AS fold, community FROM fold_membership)
            USING (author_id, fold)
        """
    # Each fold is a row: merging only the folds that agree would bias the means.
    cells = db.sql(
        f"""
        WITH by_author AS (
            SELECT community, target, author_id, round(avg(stance), 6) AS stance
            FROM {passages} WHERE isfinite(stance) GROUP BY community, target, author_id, fold
        ), by_target AS (
            SELECT target, count(DISTINCT author_id) AS total_count, count(*) AS row_count,
                sum(stance) AS total, var_samp(stance) AS total_variance
            FROM by_author GROUP BY ALL
        )
        SELECT community, target, count(DISTINCT author_id) AS own_count,
            total_count - own_count AS other_count, avg(stance) AS mean,
            (total - sum(stance)) / (row_count - count(*)) AS other_mean,
            greatest(var_samp(stance), total_variance, {MIN_STANCE_VARIANCE}) AS variance
        FROM by_author JOIN by_target USING (target)
        GROUP BY community, target, total_count, row_count, total, total_variance
        HAVING least(own_count, other_count) >= {MIN_AUTHORS}
        """
    ).df()
    errors = np.sqrt(cells["variance"] * (1 / cells["own_count"] + 1 / cells["other_count"]))
    scores = np.sign(cells["mean"]) * (cells["mean"] - cells["other_mean"]) / errors
    degrees_of_freedom = np.minimum(cells["own_count"], cells["other_count"]) - 1
    p_values = 2 * stdtr(degrees_of_freedom, -scores)
    is_distinctive = p_values * len(cells) <= FAMILYWISE_ERROR_RATE
    terms = (cells["mean"] > 0).map({True: "for ", False: "against "}).astype("str")
    cells = cells.assign(term=terms + cells["target"].astype("str"), score=scores.round(6))
    return _group_terms(cells[is_distinctive & (cells["mean"].abs() >= MIN_STANCE_MAGNITUDE)])


def _compute_distinctiveness(
    users: Iterable[float], total_users: Iterable[float], sizes: Iterable[float], total_size: float
) -> NDArray[np.float64]:
    """Return the signed Poisson deviance residual of `users` against its share of `total_users`."""
    observed = np.asarray(users, dtype=float)
    expected = np.asarray(total_users, dtype=float) * np.asarray(sizes, dtype=float) / total_size
    deviance = 2 * (observed * np.log(observed / expected) - observed + expected)
    return np.asarray(np.sign(observed - expected) * np.sqrt(np.maximum(deviance, 0)))


def _select_top_terms(terms: pd.DataFrame, count: int) -> pd.DataFrame:
    ranked = terms.sort_values(["score", "term"], ascending=[False, True])
    return ranked.groupby("community").head(count)


def _group_terms(terms: pd.DataFrame) -> TermsByCommunity:
    top_terms = _select_top_terms(terms, MAX_DISPLAYED_TERMS)
    return dict(top_terms.groupby("community")["term"].agg(list))
