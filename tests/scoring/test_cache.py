"""The score cache, and the `score` command."""

import io

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from stancemap.cli import app
from stancemap.config.score import Score
from stancemap.io.store import File, Store
from stancemap.pipeline.scoring import add_scores, create_cached_scorer, create_study_scorer
from stancemap.scoring import registry
from stancemap.scoring.entailment import EntailmentScorer

TEXTS = ["the tax is fine", "no", "people oppose that tax", "no"]


@pytest.fixture
def scored_texts(monkeypatch):
    """Every text that reaches the model."""
    texts, predict = [], EntailmentScorer.predict

    def record_texts(self, batch, targets):
        texts.extend(batch)
        return predict(self, batch, targets)

    monkeypatch.setattr(EntailmentScorer, "predict", record_texts)
    return texts


def score_texts(cache_directory, texts=TEXTS, language=None, **settings):
    table = pd.DataFrame({"text": texts, "target": "the tax", "language": language})
    add_scores([table], create_cached_scorer(Score(**settings), cache_directory), "cpu")
    return table


def test_a_pair_is_scored_once(tiny_deberta, tmp_path, scored_texts):
    first = score_texts(tmp_path, model=tiny_deberta)
    second = score_texts(tmp_path, [*TEXTS, "yes"], model=tiny_deberta, mentions=5)
    assert sorted(scored_texts) == sorted({*TEXTS, "yes"})
    pd.testing.assert_frame_equal(second.head(len(TEXTS)), first)


def test_a_study_scorer_reads_the_cache_without_writing(tiny_deberta, tmp_path, scored_texts):
    store = Store(tmp_path)
    score_texts(store.get_path(File.SCORE_CACHE), model=tiny_deberta)
    paths = set(tmp_path.rglob("*"))
    table = pd.DataFrame({"text": [*TEXTS, "yes"], "target": "the tax"})
    add_scores([table], create_study_scorer(store, Score(model=tiny_deberta)), "cpu")
    assert table["stance"].notna().all()
    assert scored_texts[len(set(TEXTS)) :] == ["yes"]
    assert set(tmp_path.rglob("*")) == paths


@pytest.mark.parametrize("change", [{"opposes": "Not {}."}, {"engine": "transformers"}])
def test_key_covers_the_settings(tiny_deberta, tmp_path, scored_texts, change):
    score_texts(tmp_path, model=tiny_deberta)
    score_texts(tmp_path, model=tiny_deberta, **change)
    assert len(scored_texts) == 2 * len(set(TEXTS))


def test_key_covers_the_backend(tiny_deberta, tmp_path, scored_texts, monkeypatch):
    score_texts(tmp_path, model=tiny_deberta)
    monkeypatch.setattr(registry, "identify_backend", lambda *_: "torch-cuda-bfloat16")
    score_texts(tmp_path, model=tiny_deberta)
    assert len(scored_texts) == 2 * len(set(TEXTS))


def test_damaged_batch_is_scored_again(tiny_deberta, tmp_path, scored_texts):
    expected = score_texts(tmp_path, model=tiny_deberta)
    (path,) = tmp_path.rglob("*.scores")
    path.write_bytes(path.read_bytes()[:-3] + b"bad")
    pd.testing.assert_frame_equal(score_texts(tmp_path, model=tiny_deberta), expected)
    assert len(scored_texts) == 2 * len(set(TEXTS))


def test_text_in_an_unread_language_gets_no_score(tiny_deberta, tmp_path):
    languages = ["en", "de", None, "en"]
    table = score_texts(tmp_path, language=languages, model=tiny_deberta, languages=["en"])
    assert table["stance"].isna().tolist() == [False, True, False, False]


def test_score_command_keeps_rows_and_columns(tiny_entailment, tmp_path):
    path = tmp_path / "texts.csv"
    path.write_text("Post ID;text;target\n007;the tax is fine;the tax\n008;;the tax\n")
    result = CliRunner().invoke(app, ["score", str(path), "--scorer", tiny_entailment])
    table = pd.read_csv(io.StringIO(result.stdout), dtype={"Post ID": str})
    assert list(table) == ["Post ID", "text", "target", "stance", "p_favor", "p_against", "p_none"]
    assert table["Post ID"].tolist() == ["007", "008"]
    expected = registry.create_scorer(Score(model=tiny_entailment)).predict(TEXTS[:1], ["the tax"])
    assert table["stance"].tolist() == pytest.approx(
        [expected[0, 0], np.nan], abs=1e-4, nan_ok=True
    )
