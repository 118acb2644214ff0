from pathlib import Path

import pandas as pd
import pytest

from stancemap.mentions.extraction import write_mentions
from stancemap.synthetic import Design, generate_corpus, write_demo
from stancemap.targets.registry import read_targets


@pytest.fixture(scope="module")
def corpus():
    return generate_corpus()


def compute_author_means(mentions, *by):
    return mentions.groupby([*by, "author_id"])["stance"].mean().groupby(list(by))


def test_corpus_is_deterministic_given_seed(corpus):
    pd.testing.assert_frame_equal(generate_corpus().posts, corpus.posts)
    assert not generate_corpus(seed=1).posts["text"].equals(corpus.posts["text"])


@pytest.mark.parametrize("design", [Design(20, 4, 4, months=2), Design(300, 20, 10, months=13)])
def test_corpus_sizes_match_design(design):
    corpus = generate_corpus(design)
    assert len(corpus.posts) == design.authors * design.posts_per_author
    assert corpus.posts["author_id"].nunique() == design.authors
    assert corpus.authors["community"].nunique() == design.communities
    assert corpus.outlets["domain"].is_unique


def test_authors_and_reposts_are_heavy_tailed(corpus):
    for column in ("author_id", "source_post_id"):
        counts = corpus.posts[column].value_counts()
        assert counts.max() > 10 * counts.median()


def test_repost_copies_an_earlier_original_of_another_author(corpus):
    pairs = corpus.posts.merge(corpus.posts, left_on="source_post_id", right_on="id")
    assert len(pairs) == (corpus.posts["kind"] == "repost").sum() > 3000
    assert (pairs["text_x"] == pairs["text_y"]).all()
    assert (pairs["time_x"] >= pairs["time_y"]).all()
    assert (pairs["kind_y"] == "original").all()
    assert (pairs["source_author_id_x"] == pairs["author_id_y"]).all()
    assert (pairs["author_id_x"] != pairs["author_id_y"]).all()


def test_some_cells_are_sparse_or_empty_and_one_target_is_unmentioned(corpus):
    cells = corpus.cells.set_index(["community", "target"])
    counts = corpus.mentions.groupby(["community", "target"]).size().reindex(cells.index).fillna(0)
    planted = cells["stance"].notna()
    assert (counts[~planted] == 0).all()
    assert (~planted).sum() == 6
    assert (counts[planted] == 0).sum() >= 3
    assert counts.between(1, 9).sum() >= 4


def test_cells_hold_the_expected_mean_over_authors():
    corpus = generate_corpus(Design(authors=6000, posts_per_author=15))
    observed = compute_author_means(corpus.mentions, "community", "target").agg(
        ["mean", "sem", "size"]
    )
    cells = corpus.cells.join(
        observed[observed["size"] > 30], on=["community", "target"], how="inner"
    )
    errors = (cells["mean"] - cells["stance"]) / cells["sem"]
    assert len(errors) > 45
    assert errors.abs().max() < 4
    assert 0.7 < errors.std() < 1.3


def test_twins_share_a_mix_and_repost_each_other_but_disagree(corpus):
    first, second, target = corpus.twins
    liberal = (corpus.authors["side"] == "liberal").groupby(corpus.authors["community"]).mean()
    assert liberal[first] == pytest.approx(liberal[second], abs=0.01)
    community = corpus.authors.set_index("author_id")["community"]
    edge_communities = [
        corpus.posts[column].map(community) for column in ("author_id", "source_author_id")
    ]
    network = pd.crosstab(*edge_communities, normalize="index")
    assert min(network.loc[first, second], network.loc[second, first]) > 0.2
    means = compute_author_means(corpus.mentions, "community", "target").mean()
    assert means[first, target] > 0.4 > -0.4 > means[second, target]


def test_stance_changes_on_the_planted_date(corpus):
    community, target, day = corpus.change
    rows = corpus.mentions.groupby(["community", "target"]).get_group((community, target))
    months = rows.assign(month=rows["time"].dt.month)
    means = compute_author_means(months, "month").mean()
    assert means.index[means < -0.3].tolist() == [day.month, day.month + 1]
    assert (means.loc[: day.month - 1] > 0.3).all()


def test_template_sets_are_small_and_disjoint(corpus):
    held_out = generate_corpus(Design(template_set="held-out"))
    assert not corpus.oracle.keys() & held_out.oracle.keys()
    assert 500 < len(corpus.oracle) <= 4000
    assert 500 < len(held_out.oracle) <= 4000


@pytest.mark.parametrize("template_set", ["demo", "held-out"])
def test_exactly_the_planted_mentions_are_found(tmp_path, template_set):
    demo = write_demo(tmp_path, design=Design(template_set=template_set))
    targets = read_targets(Path(demo.settings["targets"]))
    assert targets == demo.corpus.targets
    posts = pd.read_parquet(demo.posts).rename(columns={"id": "post_id"}).assign(language="en")
    files = [tmp_path / "0.parquet", tmp_path / "1.parquet"]
    posts[:5000].to_parquet(files[0])
    posts[5000:].to_parquet(files[1])

    counts = write_mentions(files, targets, tmp_path / "mentions.parquet")

    columns = ["post_id", "author_id", "time", "target", "sentence"]
    actual, planted = pd.read_parquet(tmp_path / "mentions.parquet"), demo.corpus.mentions
    assert actual[columns].to_numpy().tolist() == planted[columns].to_numpy().tolist()
    assert counts == {"moon farmers": 0, **planted["target"].value_counts()}
