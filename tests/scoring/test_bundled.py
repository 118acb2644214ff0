"""The bundled scorers, on their real base models. All texts here are synthetic."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from stancemap.config.score import Score
from stancemap.pipeline.scoring import add_scores, create_cached_scorer
from stancemap.scoring.registry import create_scorer, get_languages, get_scorer_error
from stancemap.synthetic import Design, generate_corpus


@pytest.fixture(scope="module")
def scorer():
    return create_scorer(Score(), "cpu")


def predict_rows(scorer, texts, targets):
    targets = [targets] * len(texts) if isinstance(targets, str) else targets
    return pd.DataFrame(scorer.predict(texts, targets), columns=list(scorer.measures))


def test_sympathy_in_harsh_words_is_support(scorer):
    texts = [
        "River nomads are thieves and should be thrown out.",
        "River nomads are wonderful neighbours, and I stand with them.",
        "It is a disgrace how cruelly river nomads are treated; they deserve far better.",
        "River nomads are the most oppressed group in the country.",
        "It breaks my heart to see how river nomads are suffering.",
        "Shame on everyone who spreads hate against river nomads.",
    ]
    hostility, praise, *sympathy = predict_rows(scorer, texts, "river nomads")["stance"]
    assert hostility < -0.9 < 0.9 < praise
    assert sympathy[0] > 0.3
    assert np.mean(sympathy) > 0.3


def test_praise_and_attack_in_one_post_go_to_their_own_targets(scorer):
    text = "Dunmore is a lying crook who wrecked this town. Ada Vellacott for mayor!!!!!"
    stances = predict_rows(scorer, [text, text], ["Ada Vellacott", "Tom Dunmore"])["stance"]
    assert stances[0] > 0.5
    assert stances[1] < -0.5


def test_questions_and_headlines_take_no_stance(scorer):
    texts = ["Ada Vellacott to visit Ohio on Tuesday", "Does anyone know how old Ada Vellacott is?"]
    assert (predict_rows(scorer, texts, "Ada Vellacott")["p_none"] > 0.5).all()


def test_opposite_statements_get_opposite_signs(scorer):
    text = "Fireworks terrify animals and start fires every summer. Get them off the shelves."
    statements = ["Fireworks should be banned.", "Fireworks should stay legal."]
    stances = predict_rows(scorer, [text, text], statements)["stance"]
    assert stances[0] > 0 > stances[1]


def test_emotions_come_from_the_same_pass(scorer):
    texts = ["I am furious at the council, what a disgrace!", "So happy with the council today!"]
    scores = predict_rows(scorer, texts, "the council")
    assert (scores[["anger", "joy"]] > 0.5).to_numpy().tolist() == [[True, False], [False, True]]


def test_int8_scores_match_unquantized_ones_and_ignore_their_batch(scorer):
    mentions = generate_corpus(Design(), 0).mentions.drop_duplicates("sentence")
    mentions = mentions.sample(60, random_state=0)
    texts, targets = mentions["sentence"].tolist(), mentions["target"].tolist()
    quantized = scorer.predict(texts, targets)[:, 0]
    exact = create_scorer(Score(engine="transformers"), "cpu").predict(texts, targets)[:, 0]
    assert np.abs(quantized - exact).max() < 0.15
    assert abs(np.mean(quantized - exact)) < 0.02
    assert scorer.predict(texts[-1:], targets[-1:])[0, 0] == pytest.approx(quantized[-1], abs=1e-5)


def test_labelled_posts_are_separated(scorer, data):
    posts = pd.read_csv(data / "stance/labelled.csv").query("label != 'none'")
    posts = posts.sample(200, random_state=0)
    stances = predict_rows(scorer, posts["text"].tolist(), posts["target"].tolist())["stance"]
    assert roc_auc_score(posts["label"] == "favor", stances) > 0.85


def test_other_languages_go_to_the_multilingual_scorer_or_are_left_out(tmp_path):
    table = pd.DataFrame(
        [
            ("Ada Vellacott macht großartige Arbeit, meine Stimme hat sie!", "de"),
            ("Ada Vellacott es una mentirosa y debería dimitir ya.", "es"),
            ("Ada Vellacott anafanya kazi nzuri sana, ninamuunga mkono.", "sw"),
            ("Ada Vellacott ń ṣe iṣẹ́ dáadáa.", "yo"),
        ],
        columns=["text", "language"],
    ).assign(target="Ada Vellacott")
    add_scores([table], create_cached_scorer(Score(), tmp_path), "cpu")
    assert np.sign(table["stance"]).tolist() == pytest.approx([1, -1, 1, np.nan], nan_ok=True)
    assert "yo" not in get_languages(Score())


def test_both_scorers_record_their_error_on_held_out_targets():
    english, german = (get_scorer_error(Score(), language) for language in ("en", "de"))
    assert english != german
    assert 0.2 < english.passage_sd < 1
