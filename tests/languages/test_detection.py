import pandas as pd
import pytest

from stancemap.languages.detection import LanguageDetector, detect_main_languages, normalize_code
from stancemap.languages.word_lists import get_all_word_lists, get_stop_words, get_word_lists

ENGLISH_CORPUS = LanguageDetector({"en": 0.98, "es": 0.02})


@pytest.mark.parametrize(
    "text", ["Trump sucks", "Biden 2020", "Go Kamala!", "Vote Harris Walz", "#dumptrump", "🇺🇸", ""]
)
@pytest.mark.parametrize("declared_code", [None, "und", "qme", "et", "in"])
def test_short_post_gets_the_corpus_language(text, declared_code):
    assert ENGLISH_CORPUS.detect_language(text, declared_code) == "en"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Trump es un idiota", "es"),
        ("Joe Biden ni kiongozi bora sana, tunampenda", "sw"),
        ("Biden hat die Wahl verdient gewonnen", "de"),
        ("Байден опять выступил", "ru"),
        ("我觉得拜登很好", "zh"),
    ],
)
def test_evidence_overrides_the_prior(text, expected):
    assert ENGLISH_CORPUS.detect_language(text) == expected


def test_declared_code_is_kept_if_it_is_the_main_language_or_unknown_to_the_model():
    assert LanguageDetector({"sw": 1.0}).detect_language("Joe Biden", "sw") == "sw"
    assert ENGLISH_CORPUS.detect_language("Joe Biden", "sd") == "sd"


def test_codes_are_normalized():
    codes = ["iw", "en", "de", "und", "zxx", "qht", "", None]
    assert list(map(normalize_code, codes)) == ["he", "en", "de", *[None] * 5]


def test_main_languages_are_detected_without_declared_codes(tmp_path):
    texts = ["Wir brauchen endlich bezahlbare Wohnungen"] * 8 + ["Merkel!", "We need more homes"]
    posts = pd.DataFrame({"post_id": range(10), "text": texts, "language": None}, dtype="str")
    posts.to_parquet(tmp_path / "posts.parquet")
    assert detect_main_languages([tmp_path / "posts.parquet"]) == ["de", "en"]


def test_stop_words_are_per_language():
    assert {"für", "the"} <= get_stop_words(["de", "en"])
    assert "für" not in get_stop_words(["en"])
    assert "bill" not in get_stop_words(["en"])
    assert get_stop_words(["zz"]) == set()


def test_language_without_a_data_file_has_stop_words_and_english_lists():
    assert "jest" in get_word_lists("pl").stop_words
    assert get_word_lists("pl").titles == get_word_lists().titles < get_all_word_lists().titles
