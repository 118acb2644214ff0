"""`top_stances` reports planted differences, and neither noise nor selection effects."""

import numpy as np
import pandas as pd

from stancemap.communities.terms import list_top_stances
from stancemap.io.database import connect_database


def list_stances(positions, membership, **fold_tables):
    tables = {"positions": positions, "membership": membership, **fold_tables}
    with connect_database() as db:
        for name, table in tables.items():
            db.register(name, table)
        return list_top_stances(db, has_fold_membership=bool(fold_tables))


def generate_noise(seed):
    """Return random stances of 20 communities of 15 authors on 20 targets, and the membership."""
    membership = pd.DataFrame({"author_id": range(300), "community": np.arange(300) % 20})
    positions = membership[["author_id"]].merge(
        pd.DataFrame({"target": [f"t{index}" for index in range(20)]}), how="cross"
    )
    stances = np.random.default_rng(seed).uniform(-1, 1, len(positions))
    return positions.assign(stance=stances), membership


def test_noise_is_rarely_reported():
    assert sum(bool(list_stances(*generate_noise(seed))) for seed in range(20)) <= 1


def test_planted_difference_is_reported():
    positions, membership = generate_noise(0)
    positions.loc[(positions["author_id"] % 20 == 3) & (positions["target"] == "t7"), "stance"] = -1
    assert list_stances(positions, membership) == {3: ["against t7"]}


def test_passage_is_not_evidence_for_the_community_that_it_selected():
    posts = pd.DataFrame({"post_id": range(800), "fold": np.arange(800) % 2})
    posts["author_id"] = posts["post_id"] // 2
    stances = np.random.default_rng(0).uniform(-1, 1, len(posts))
    positions = posts.drop(columns="fold").assign(target="t", stance=stances)
    means = positions.groupby("author_id")["stance"].mean()
    membership = (means > 0).astype(int).reset_index(name="community")
    fold_membership = posts[["author_id", "fold"]].assign(community=(stances > 0).astype(int))
    assert list_stances(positions, membership) == {0: ["against t"], 1: ["for t"]}
    assert not list_stances(
        positions, membership, folded_posts=posts, fold_membership=fold_membership
    )
