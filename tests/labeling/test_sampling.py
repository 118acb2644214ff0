import numpy as np
import pandas as pd
import pytest
from label_fixtures import Scenario, generate_mentions

from stancemap.io.database import connect_database
from stancemap.labeling import sampling
from stancemap.labeling.labels import compute_passage_id


@pytest.fixture(scope="module")
def mentions():
    return generate_mentions(Scenario(target_count=3, authors_per_cell=20), seed=0)


def draw_passages(mentions, size):
    with connect_database(population=mentions) as db:
        sampling.create_sampling_frame(db)
        return sampling.draw_passages(db, size)


def test_sample_is_balanced_over_targets_and_extends_a_smaller_one(mentions):
    sample = draw_passages(mentions, 60)
    assert list(sample) == ["id", "target", "sentence", "label"]
    assert sample["target"].value_counts().tolist() == [20, 20, 20]
    expected_ids = map(compute_passage_id, sample["target"], sample["sentence"], strict=True)
    assert sample["id"].tolist() == list(expected_ids)
    pd.testing.assert_frame_equal(draw_passages(mentions, 25), sample.head(25))


def test_sample_is_independent_of_communities_row_order_and_other_targets(mentions):
    expected_ids = draw_passages(mentions, 60).query("target == 'target 1'")["id"]
    changed = mentions.query("target == 'target 1'").iloc[::-1].assign(community=1)
    assert draw_passages(changed, 20)["id"].tolist() == expected_ids.tolist()


def test_weighted_sample_represents_authors_and_not_posts_or_passages():
    # Of 100 authors, 10 write 30 posts each, 40 repost one post and 50 write one post each.
    authors = np.concatenate([np.repeat(np.arange(10), 30), np.arange(10, 100)])
    posts = pd.DataFrame({"author_id": authors, "post_id": np.arange(len(authors))})
    posts["group"] = np.select([authors < 10, authors < 50], ["prolific", "repost"], "single")
    posts["sentence"] = posts["post_id"].astype(str).where(posts["group"] != "repost", "popular")
    targets = pd.DataFrame({"target": np.arange(100).astype(str), "community": 1, "side": "a"})
    with connect_database(population=posts.merge(targets, how="cross")) as db:
        sampling.create_sampling_frame(db)
        sample = db.execute("FROM sampling_frame WHERE draw_order <= 2000").df()
        weights = sampling.compute_design_weights(db, sample)
    totals = weights.groupby(sample["post_id"].map(posts["group"])).sum() / len(targets)
    assert totals.to_dict() == pytest.approx({"prolific": 10, "repost": 40, "single": 50}, abs=1.5)


def test_weights_undo_an_unequal_allocation_to_sides(mentions):
    with connect_database(population=mentions.query("target == 'target 0'")) as db:
        sampling.create_sampling_frame(db)
        frame = db.table("sampling_frame").df()
        rank = frame.groupby("side").cumcount()
        sample = frame[rank < frame["side"].map({"left": 5, "right": 25})]
        totals = sampling.compute_design_weights(db, sample).groupby(sample["side"]).sum()
    author_counts = mentions.groupby("side")["author_id"].nunique()
    assert totals.to_dict() == pytest.approx(author_counts.to_dict())


def test_label_matches_by_post_text_when_the_scored_text_changes(mentions):
    labels = draw_passages(mentions, 10).rename(columns={"id": "passage_id"})
    labels = labels.assign(text=labels["sentence"], label=1.0, coder="ana", selection="random")
    labels.loc[0, "text"] = "a post that is not in the study"
    with connect_database(population=mentions.assign(sentence=mentions["sentence"] + ".")) as db:
        sampling.create_sampling_frame(db)
        matched = sampling.match_labels(db, labels)
    assert matched["saved_id"].tolist() == labels["passage_id"][1:].tolist()
    assert matched["sentence"].tolist() == (labels["sentence"][1:] + ".").tolist()


def test_label_without_post_text_matches_when_only_names_and_handles_change(mentions):
    mentions = mentions.assign(sentence="@user the words of " + mentions["sentence"])
    labels = draw_passages(mentions, 10).rename(columns={"id": "passage_id"})
    labels = labels.assign(text="", label=1.0, coder="ana", selection="random")
    labels.loc[0, "sentence"] += " not"
    sentences = mentions["target"] + "," + mentions["sentence"].str.removeprefix("@user")
    with connect_database(population=mentions.assign(sentence=sentences)) as db:
        sampling.create_sampling_frame(db)
        matched = sampling.match_labels(db, labels)
    assert matched["saved_id"].tolist() == labels["passage_id"][1:].tolist()
