import pandas as pd
import pytest

from stancemap.config.statements import Statements
from stancemap.errors import ModelError
from stancemap.languages.word_lists import get_word_lists
from stancemap.mentions import index_cache, retrieval
from stancemap.mentions.passages import MAX_CHARACTERS
from stancemap.pipeline.statements import write_statement_mentions

FILLER = "The bakery on the corner opens at seven and sells bread until noon. "
TEXTS = {
    "literal": "It is time to raise the minimum wage for everybody here.",
    "paraphrase": "Nobody can live on wages this low, so workers need a higher hourly pay floor.",
    "long": FILLER * 12 + "A higher minimum wage would close my shop. " + FILLER * 12,
    "quoted": 'My neighbor said: "The minimum wage should go up right now." I like his garden.',
    "unrelated": "The football season starts on Sunday with a home game.",
}


@pytest.fixture
def retrieve(tmp_path):
    def retrieve_mentions(statements, texts=TEXTS, author_id=None, **settings):
        posts = pd.DataFrame({"post_id": list(texts), "text": list(texts.values())})
        posts = posts.assign(author_id=author_id or posts["post_id"], kind="post", language="en")
        posts.assign(time=pd.Timestamp(0)).to_parquet(tmp_path / "posts.parquet")
        write_statement_mentions(
            [tmp_path / "posts.parquet"],
            {text: [text] for text in statements},
            Statements(**settings),
            tmp_path / "cache",
            tmp_path / "mentions.parquet",
            updates_cache=True,
        )
        return pd.read_parquet(tmp_path / "mentions.parquet")

    return retrieve_mentions


def test_statement_and_its_opposite_retrieve_the_same_own_words(retrieve):
    statements = ["The minimum wage should be raised", "The minimum wage should not be raised"]
    mentions = retrieve([*statements, "Whaling should be banned"])
    assert mentions.groupby("target")["post_id"].agg(set).to_dict() == {
        statement: {"literal", "paraphrase", "long"} for statement in statements
    }
    passage = mentions.query("post_id == 'long'")["sentence"].iloc[0]
    assert "close my shop" in passage
    assert len(passage) <= MAX_CHARACTERS


def test_result_is_independent_of_batches_and_other_statements(retrieve, monkeypatch):
    statement = "The minimum wage should be raised"
    texts = {str(index): f"The minimum wage matters{' a lot' * index}" for index in range(1, 9)}
    expected = retrieve([statement], texts, author_id="author")
    assert expected["post_id"].tolist() == ["1", "2", "3"]
    monkeypatch.setattr(retrieval, "_BATCH_SIZE", 2)
    mentions = retrieve([statement, "Whaling should be banned"], texts, author_id="author")
    pd.testing.assert_frame_equal(mentions, expected)


def test_posts_are_indexed_once_unless_the_cache_is_damaged(retrieve, tmp_path, monkeypatch):
    tokenize_texts, text_counts = index_cache.tokenize_texts, []

    def record_call(texts, embedder):
        text_counts.append(len(texts))
        return tokenize_texts(texts, embedder)

    monkeypatch.setattr(index_cache, "tokenize_texts", record_call)
    statements = ["The minimum wage should be raised"]
    expected = retrieve(statements)
    pd.testing.assert_frame_equal(retrieve(statements), expected)
    assert text_counts == [5]

    paths = list((tmp_path / "cache").rglob("*.npz"))
    paths[0].write_bytes(paths[0].read_bytes()[:200])
    pd.testing.assert_frame_equal(retrieve(statements), expected)
    assert retrieve(statements, {"other": TEXTS["literal"]})["post_id"].tolist() == ["other"]
    assert text_counts == [5, 5, 1]
    assert not any(path.exists() for path in paths)


def test_passages_cover_a_long_post():
    words = [f"word{index}" + "." * (index % 70 == 69) for index in range(400)]
    passages = retrieval.split_passages(" ".join(words), get_word_lists())
    assert set(words) <= set(" ".join(passages).split())
    assert len(passages) < 25


def test_transformer_is_rejected_as_embeddings(retrieve, tiny_sentiment):
    with pytest.raises(ModelError, match="Model2Vec"):
        retrieve(["Whaling should be banned"], model=tiny_sentiment)
