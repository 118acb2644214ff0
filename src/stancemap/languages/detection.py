"""Language identification of posts, with the corpus's language distribution as the prior.

Posts are short and full of names, so a classifier alone assigns many English posts to other
languages, and so do the platforms' own codes. The posterior here combines py3langid's likelihood,
the code in the dump and the prior.
"""

import math
import re
import string
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import stopwordsiso

from stancemap.io.database import Database, connect_database
from stancemap.languages.word_lists import DEFAULT_LANGUAGE, GIVEN_NAMES

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

SAMPLE_SIZE = 1000
MIN_MAIN_LANGUAGE_SHARE = 0.02
MIN_PRIOR = 0.001
"""The prior probability of a language that the sample lacks."""
DECLARED_LOG_ODDS = 3.0
"""The evidence, in nats, that the dump's code gives for its language."""
TEMPERATURE = 0.7
"""Log-likelihoods are divided by this times the square root of the letters' length in bytes."""

_PILOT_SIZE = 50
_EM_ITERATIONS = 3
_MAX_CHARACTERS = 400
_MIN_RELIABLE_BYTES = 16
_MIN_STOP_WORDS = 3
_MIN_STOP_WORD_SHARE = 0.2
_NON_LINGUISTIC = re.compile(r"[@#]\w+|https?://\S+")
_WORD = re.compile(r"[^\W\d_]+")
# py3langid's labels for varieties of a language, and withdrawn codes that format 1 studies have.
_CODE_SYNONYMS = {"ary": "ar", "arz": "ar", "nn": "no", "sdh": "ku", "uzs": "uz", "wuu": "zh"}
_CODE_SYNONYMS |= {"yue": "zh", "in": "id", "iw": "he", "nb": "no"}


def normalize_code(code: str | None) -> str | None:
    """Return the ISO 639-1 form of `code`, or None for an undetermined one such as `und`."""
    code = _CODE_SYNONYMS.get(code or "", code)
    return code if code and len(code) == 2 and code not in ("un", "xx", "na") else None


class LanguageDetector:
    """Assigns a language to each post of one corpus."""

    def __init__(self, language_shares: Mapping[str, float]) -> None:
        """`language_shares` is the prior, as `estimate_language_shares` returns it."""
        self._shares = language_shares
        self.main_language = max(language_shares, key=language_shares.__getitem__, default=None)

    def detect_language(self, text: str, declared_code: str | None = None) -> str | None:
        """Return the most probable ISO 639-1 code, given `text` and the dump's `declared_code`."""
        declared = normalize_code(declared_code)
        if declared and declared == self.main_language:
            return declared
        text = _strip_non_linguistic(text)
        if not declared and _has_stop_words(text, self.main_language):
            return self.main_language
        log_likelihoods = _compute_log_likelihoods(text)
        if declared and declared not in log_likelihoods:
            return declared
        return self.select_language(log_likelihoods, declared)

    def select_language(self, log_likelihoods: Mapping[str, float], declared: str | None) -> str:
        """Return the language with the highest posterior probability."""
        return max(
            log_likelihoods,
            key=lambda code: (
                log_likelihoods[code]
                + math.log(self._shares.get(code, 0) + MIN_PRIOR)
                + DECLARED_LOG_ODDS * (code == declared)
            ),
        )


def estimate_language_shares(post_files: Sequence[Path]) -> dict[str, float]:
    """Estimate each language's share of the posts from a sample, in descending order."""
    with connect_database(posts=post_files) as database:
        return estimate_posts_language_shares(database)


def estimate_posts_language_shares(database: Database) -> dict[str, float]:
    """Like `estimate_language_shares`, for the table `posts` of `database`."""
    rows = database.execute(
        """SELECT text, language FROM posts WHERE text <> ''
        ORDER BY hash(post_id), text LIMIT ?""",
        [SAMPLE_SIZE],
    ).fetchall()
    return _estimate_shares(rows)


def detect_languages(
    texts: Sequence[str], declared_codes: Sequence[str | None] | None = None
) -> list[str | None]:
    """Return the language of each text, with the language mix of all of them as the prior."""
    rows = list(zip(texts, declared_codes or [None] * len(texts), strict=True))
    detector = LanguageDetector(_estimate_shares(rows[:: len(rows) // SAMPLE_SIZE + 1]))
    return [detector.detect_language(text, code) for text, code in rows]


def _estimate_shares(rows: Sequence[tuple[str, str | None]]) -> dict[str, float]:
    """Estimate language shares from rows of a text and its declared code."""
    declared_codes = [normalize_code(code) for _, code in rows]
    declared_counts = Counter(filter(None, declared_codes))
    if declared_counts.total() > len(rows) / 2:
        return _normalize_counts(declared_counts)
    texts = [
        _strip_non_linguistic(text)
        for (text, _), code in zip(rows, declared_codes, strict=True)
        if not code
    ]
    texts = [text for text in texts if _WORD.search(text)]
    # A pilot sample identifies the language whose posts can take the fast path.
    pilot_counts = _count_languages([_compute_log_likelihoods(t) for t in texts[:_PILOT_SIZE]])
    main_language = max(pilot_counts, key=pilot_counts.__getitem__, default=DEFAULT_LANGUAGE)
    likelihoods = [
        {main_language: 0.0}
        if _has_stop_words(text, main_language)
        else _compute_log_likelihoods(text)
        for text in texts
    ]
    counts = _count_languages(likelihoods) + declared_counts
    return _normalize_counts(counts) or {DEFAULT_LANGUAGE: 1.0}


def _count_languages(likelihoods: Sequence[Mapping[str, float]]) -> Counter[str]:
    """Run hard expectation-maximisation, from a prior that weakly favours the default language."""
    shares, counts = {DEFAULT_LANGUAGE: 10 * MIN_PRIOR}, Counter[str]()
    for _ in range(_EM_ITERATIONS):
        detector = LanguageDetector(shares)
        counts = Counter(detector.select_language(each, None) for each in likelihoods)
        shares = _normalize_counts(counts)
    return counts


def detect_main_languages(post_files: Sequence[Path]) -> list[str]:
    """Return the codes of languages with at least 2% of the posts, most frequent first."""
    return select_main_languages(estimate_language_shares(post_files))


def select_main_languages(shares: Mapping[str, float]) -> list[str]:
    """Return the codes in `shares` that reach `MIN_MAIN_LANGUAGE_SHARE`."""
    return [code for code, share in shares.items() if share >= MIN_MAIN_LANGUAGE_SHARE]


def _normalize_counts(counts: Counter[str]) -> dict[str, float]:
    return {code: count / counts.total() for code, count in counts.most_common()}


def _strip_non_linguistic(text: str) -> str:
    """Lower-case `text` and remove handles, hashtags, links and personal names."""
    tokens = _NON_LINGUISTIC.sub("", text)[:_MAX_CHARACTERS].lower().split()
    is_given_name = [_get_letters(token) in GIVEN_NAMES and len(token) > 3 for token in tokens]
    follows_given_name = [False, *is_given_name]
    return " ".join(
        token
        for index, token in enumerate(tokens)
        if not (is_given_name[index] or follows_given_name[index])
    )


def _get_letters(token: str) -> str:
    return token.strip(string.punctuation)


def _has_stop_words(text: str, language: str | None) -> bool:
    """Fast path: return whether `text` has enough stop words that are unique to `language`."""
    words = set(_WORD.findall(text))
    match_count = len(words & _get_unique_stop_words(language))
    return match_count >= max(_MIN_STOP_WORDS, _MIN_STOP_WORD_SHARE * len(words))


@cache
def _get_unique_stop_words(language: str | None) -> set[str]:
    if not language:
        return set()
    other_languages = stopwordsiso.langs() - {language}
    return stopwordsiso.stopwords(language) - stopwordsiso.stopwords(other_languages)


def _compute_log_likelihoods(text: str) -> dict[str, float]:
    """Return a tempered log-likelihood per ISO 639-1 code; all are equal if `text` has no word."""
    byte_count = len("".join(_WORD.findall(text)).encode())
    weight = min(1, byte_count / _MIN_RELIABLE_BYTES) / (TEMPERATURE * math.sqrt(byte_count or 1))
    ranking = _load_identifier().rank(text)
    best_score = ranking[0][1]
    return {
        _CODE_SYNONYMS.get(label, label): (score - best_score) * weight
        for label, score in reversed(ranking)
    }


@cache
def _load_identifier() -> LanguageIdentifier:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages([label for label in identifier.labels if normalize_code(label)])
    return identifier
