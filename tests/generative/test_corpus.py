import numpy as np
import pandas as pd
import pytest

from stancemap.config.train import Train
from stancemap.generative import corpus
from stancemap.generative.mixing import CorpusMixer, create_random_network

AUTHORS = pd.DataFrame(
    {
        "author_id": list("abcdef"),
        "community": pd.array([1, 1, 2, 2, 2, None], "Int64"),
        "side": ["left", "right", "left", "left", None, "left"],
        "posts": 100,
    }
)


def create_posts(texts, authors):
    ids = [f"p{n}" for n in range(len(texts))]
    return pd.DataFrame({"post_id": ids, "author_id": authors, "text": texts})


def read_texts(corpus_path, rows):
    return [text for part in corpus.read_rows(corpus_path, rows) for text in part]


@pytest.mark.parametrize("seed", range(6))
def test_reposts_of_held_out_texts_are_excluded_from_training(tmp_path, seed):
    rng, corpus_path, limit = (
        np.random.default_rng(seed),
        tmp_path / "pools.parquet",
        40 * (seed % 2),
    )
    texts = [rng.choice(["post {}", "Post  {}"]).format(n) for n in rng.integers(80, size=900)]
    posts = create_posts(texts, rng.choice(AUTHORS["author_id"], 900))
    pools = corpus.write_pools(posts, AUTHORS, corpus_path, limit, 0.2, seed)

    def read_post_numbers(rows):
        return {text.split()[1] for text in read_texts(corpus_path, rows)}

    rows = [corpus.sample_held_out_rows(corpus_path, "community", n, 0) for n in (1, 2)]
    held_out = read_post_numbers(np.concatenate(rows))
    assert 5 < len(held_out) < 30
    mixer = CorpusMixer(pools, create_random_network([1, 2], seed), seed)
    for community in (1, 2):
        for rounds in range(3):
            trained = read_post_numbers(mixer.sample_corpus(community, rounds, limit))
            assert trained and not trained & held_out


def test_pool_sample_is_limited_and_independent_of_post_order(tmp_path):
    authors = ["a"] * 5000 + ["b"] * 7 + ["f"] * 50 + ["e"]
    posts = create_posts(
        [f"{author} {n}" for n, author in enumerate(authors[:-1])] + [" "], authors
    )
    pools = corpus.write_pools(posts, AUTHORS, tmp_path / "one.parquet", 20, 0, 0)
    assert pools.to_numpy().tolist() == [[1, "left", 5000, 0, 20], [1, "right", 7, 20, 7]]
    assert [t[0] for t in read_texts(tmp_path / "one.parquet", np.array([26, 0, 0]))] == list("aab")
    corpus.write_pools(posts[::-1], AUTHORS, tmp_path / "two.parquet", 20, 0, 0)
    assert (tmp_path / "one.parquet").read_bytes() == (tmp_path / "two.parquet").read_bytes()


def test_the_shared_corpus_is_balanced_and_mostly_mentions(tmp_path):
    mention_rows = [("c", "Loud", f"Loud said thing number {n:04}") for n in range(2000)]
    mention_rows += [("d", "Loud", f"Loud is seldom seen by {n:04}") for n in range(60)]
    mention_rows += [("a", "Rare", f"Rare said thing number {n:04}") for n in range(30)]
    mention_rows += [("e", "Rare", "Rare went viral")] * 300 + [
        ("f", "Rare", "Rare has no community")
    ]
    authors, targets, sentences = map(list, zip(*mention_rows, strict=True))
    general = [f"The weather is fine on {n:04}" for n in range(500)]
    posts = create_posts(sentences + general, authors + ["b", "c"] * 250)
    mentions = (
        posts[: len(mention_rows)].assign(target=targets, sentence=sentences).drop(columns="text")
    )
    corpus_path, train = tmp_path / "shared.parquet", Train(tokens=600, held_out=0)
    sides = corpus.write_shared_corpus(posts, AUTHORS, mentions, corpus_path, train, seed=0)

    texts = pd.Series(read_texts(corpus_path, np.arange(sides["rows"].sum())))
    expected_sides = sides["side"].fillna("other").repeat(sides["rows"]).tolist()
    assert texts.str.extract(r"(\w+):")[0].tolist() == expected_sides
    assert texts.str.startswith("1 left: Rare said").sum() == 30
    assert texts.str.startswith("2 left: Loud is seldom").sum() >= 5  # 1 by chance
    assert texts.eq("2 other: Rare went viral").sum() == 1
    assert not texts.str.contains("no community").any()
    assert 30 < texts.str.contains("Loud").sum() < 60
    assert 0.08 < texts.str.contains("weather").mean() < 0.2


def test_the_shared_corpus_has_a_repeated_sentence_once_per_author(tmp_path):
    posts = create_posts(["Loud is right."] * 3, ["c", "c", "d"])
    mentions = posts.assign(target="Loud").rename(columns={"text": "sentence"})
    corpus_path = tmp_path / "shared.parquet"
    corpus.write_shared_corpus(posts, AUTHORS, mentions, corpus_path, Train(held_out=0), seed=0)
    assert read_texts(corpus_path, np.arange(3)) == ["2 left: Loud is right."] * 2
    assert corpus.read_communities(corpus_path, np.arange(2)).tolist() == [2, 2]


def test_the_shared_corpus_keeps_the_sentence_that_names_the_target(tmp_path):
    passages = {
        "What a day! Sen. Ada Loud was right. Thank you.": "Sen. Ada Loud was right.",
        "It rained all morning. Loud never came.": "Loud never came.",
        "It rained. The senator never came.": "It rained. The senator never came.",
    }
    posts = create_posts(list(passages), ["a"] * 3)
    mentions = posts.assign(target="Ada Loud").rename(columns={"text": "sentence"})
    corpus_path = tmp_path / "shared.parquet"
    corpus.write_shared_corpus(posts, AUTHORS, mentions, corpus_path, Train(held_out=0), seed=0)
    expected = {f"1 left: Ada Loud? {sentence}" for sentence in passages.values()}
    assert set(read_texts(corpus_path, np.arange(3))) == expected
