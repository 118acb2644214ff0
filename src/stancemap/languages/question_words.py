"""The word lists for parsing statements and survey questions, from `data/questions.toml`."""

import re
import tomllib
from dataclasses import dataclass, fields
from functools import cache
from importlib.resources import files

from stancemap.languages.spelling import fold_text

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?")


@dataclass(frozen=True)
class QuestionWords:
    """Folded words and phrases. Each field is an optional key of each language's table."""

    modals: frozenset[str]
    """Verbs that mark a sentence in any letter case."""
    finite_verbs: frozenset[str]
    """Verbs that mark a sentence in lower case only, because titles contain them too."""
    base_verbs: frozenset[str]
    """Words that begin the predicate of a question that starts with an auxiliary verb."""
    predicate_openers: frozenset[str]
    """The same for a question that starts with a form of "be"."""
    interrogatives: frozenset[str]
    """The first words of questions that yes or no does not answer."""
    stance_words: frozenset[str]
    """Words that express a position and not a topic. Retrieval ignores them."""
    negative: frozenset[str]
    """Words that put an answer option on the negative half of a scale."""
    negations: frozenset[str]
    """Those that do so by denying the positive half."""
    assent_options: frozenset[str]
    """The words of options that only affirm the question, such as "strongly agree"."""
    weak: frozenset[str]
    """Words that put an answer option near the middle of a scale."""
    strong: frozenset[str]
    """Other words of degree, by which a scale differs from a list of alternatives."""
    midpoints: frozenset[str]
    non_answers: frozenset[str]
    """Phrases of options that decline to answer."""


@cache
def get_question_words() -> QuestionWords:
    """Return the union of the lists of all languages."""
    tables = tomllib.loads((files("stancemap") / "data" / "questions.toml").read_text("utf-8"))

    def collect_entries(key: str) -> frozenset[str]:
        lists = [table.get(key, []) for table in tables.values()]
        entries = [each.split() if isinstance(each, str) else each for each in lists]
        return frozenset(fold_text(entry) for each in entries for entry in each)

    return QuestionWords(*(collect_entries(field.name) for field in fields(QuestionWords)))


def split_words(text: str) -> list[str]:
    """Return the folded words of `text`."""
    return _WORD.findall(fold_text(text))
