"""Recognition of statements, and conversion of English yes/no questions to statements."""

import re

from stancemap.errors import InputError
from stancemap.languages.question_words import get_question_words, split_words
from stancemap.languages.spelling import fold_text

MAX_STATEMENT_LENGTH = 300
MIN_STATEMENT_WORDS = 3

OPINION_FRAME = r"(?:do|would) you (?:think|say|believe|feel|agree(?: or disagree)?)(?: that)?"
_OPINION_QUESTION = re.compile(rf"{OPINION_FRAME},? (?!with )(.+)", re.IGNORECASE)
_SUPPORT_QUESTION = re.compile(
    r"(?:do|would) you (?:support|favou?r|approve of|agree with|trust|like)"
    r"(?: or (?:oppose|disapprove of))? (.+)",
    re.IGNORECASE,
)
_OPPOSITION_QUESTION = re.compile(r"(?:(?:do|would) you oppose|are you against) (.+)", re.I)
_SENTENCE_END = re.compile(r"(?:[?？。]|(?<![.\w])(?:[a-zß-ÿ]{2,}|\w{5,}|\d+)%?\.)$")
_COPULAS = {"is", "are", "was", "were"}
_AUXILIARIES = {"should", "must", "can", "could", "will", "would", "do", "does", "did"}
_QUESTION_OPENERS = {
    spelling for verb in (*_COPULAS, "should", "does") for spelling in (verb, verb.title())
}
"""They mark a question that has no question mark."""
_PRONOUNS = {"there", "it", "we", "they", "he", "she"}
_NOUN_MARKERS = {"a", "an", "the", "of", "to", "for", "in", "on", "with", "and", "or"}


def is_statement(text: str) -> bool:
    """Return whether `text` is a sentence or a question, as opposed to a name."""
    words = text.split()
    # A full stop after a short capitalized word ends an abbreviation: "Acme Corp."
    if len(words) > 1 and _SENTENCE_END.search(text):
        return True
    if len(words) < MIN_STATEMENT_WORDS:
        return False
    question_words = get_question_words()
    if not question_words.modals.isdisjoint(split_words(text)):
        return True
    return words[0] in _QUESTION_OPENERS or any(
        word.islower()
        and previous.lower() not in _NOUN_MARKERS
        and following != "of"
        and (
            fold_text(word) in question_words.finite_verbs
            or (previous.endswith("s") and word in question_words.base_verbs)
        )
        for previous, word, following in zip(words, words[1:], words[2:], strict=False)
    )


def validate_statement(text: str) -> None:
    """Raise `InputError` if `text` is a question that yes or no does not answer."""
    if text.endswith("?") and get_question_words().interrogatives & set(split_words(text)[:1]):
        raise InputError(
            f"{text!r} is not a yes/no question. Write a statement or the name of a target, or "
            "list the question's options in a file for `stancemap poll`."
        )


def convert_question(text: str) -> str:
    """Return the statement that the answer yes affirms, or `text` if no rule converts it."""
    question = text.removesuffix("?").strip()
    if match := _OPINION_QUESTION.fullmatch(question):
        return format_sentence(match[1])
    if match := _SUPPORT_QUESTION.fullmatch(question):
        return match[1]
    if match := _OPPOSITION_QUESTION.fullmatch(question):
        return format_sentence(f"{match[1]} should be rejected")
    verb, *words = question.split() or [""]
    is_question = text.endswith("?") or verb in _QUESTION_OPENERS
    if is_question and (index := _find_predicate(verb.lower(), words)):
        return format_sentence(" ".join([*words[:index], verb.lower(), *words[index:]]))
    return text


def format_sentence(clause: str) -> str:
    """Capitalize `clause` and end it with a full stop."""
    clause = " ".join(clause.split()).strip(" ,:?.")
    return f"{clause[:1].upper()}{clause[1:]}."


def _find_predicate(verb: str, words: list[str]) -> int | None:
    """Return the index in `words` after the subject of the inverted `verb`, if it is evident."""
    if verb not in _COPULAS | _AUXILIARIES or len(words) < 2:
        return None
    if words[0].lower() in _PRONOUNS:
        return 1
    question_words = get_question_words()
    openers = question_words.predicate_openers if verb in _COPULAS else question_words.base_verbs
    indices = [
        index
        for index in range(1, len(words))
        if words[index] in openers and words[index - 1].lower() not in _NOUN_MARKERS
    ]
    # Many base verbs are also nouns ("gun control", "tax cut"), but "be" never is.
    if "be" in words[1:] and words[words.index("be") - 1] != "to":
        return words.index("be") - (words[words.index("be") - 1] in ("not", "never", "always"))
    return indices[0] if indices else 1 if len(words) == 2 else None
