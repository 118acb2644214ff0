"""Rule-based conversion of an English survey question and one option to a statement.

A question in another language matches no rule, and its option is appended to it.
"""

import re
from collections.abc import Sequence

from stancemap.languages.question_words import get_question_words, split_words
from stancemap.targets.statements import (
    OPINION_FRAME,
    convert_question,
    format_sentence,
    is_statement,
)

_FILLER = re.compile(
    r",? if (?:at all|any|anything|ever)\b,?|,? personally\b,?|^(?:in general|overall)\b,?"
    r"|^as (?:far as )?you (?:may )?know,|,? or (?:is|are|does|do|has) (?:it|they)\b.*",
    re.I,
)
_SENTENCE_BREAK = re.compile(r"(?<!\b[A-Z]\.)(?<=[?:.]) +(?=[A-Z])")
_INTRODUCTION = re.compile(
    r"(?:.*\bthinking(?: again)? about|when it comes to) ([^,]+), (.+)", re.I
)
_SUPPORT_OPTION = re.compile(r"(?:\w+ )?(?:support|favou?r) (.+)", re.I)
_TEMPLATES = {
    r"(?:do you have an? [\w ]+|your(?: overall)?) (?:opinion|view) of (.+?)(?: is)?$": "{0}",
    r"\bhow (?:confident|sure) are you that (.+)": "{0}.",
    r"\bhow (?:much|big|serious) (?:of )?an? \w+ (is|are) (.+)": "{1} {0} {answer}.",
    r"\bwould you give to (.+)": "{0} should be given {answer}.",
    r"\bhow much [\w ]+ do you have (in .+)": "I have {answer} {0}.",
    r"\bhow \w+ are you ((?:about|with) .+)": "I am {answer} {0}.",
    r"\bhow \w+ (?:is it|do you think it is)(?: to you)? ((?:for|that|to) .+)": (
        "It is {answer} {0}."
    ),
}
"""Patterns of whole questions, each with its statement. `{0}` is the pattern's first group."""
_OPINION = re.compile(rf".*\b(?:{OPINION_FRAME}|(?:if|whether) you think)\b,?(.*)", re.I)
_WH_PHRASE = re.compile(r"how(?: much| well| often)? (?:do|does|did|is|are|has|have) (.+)", re.I)
_OPINION_PHRASE = re.compile(
    r"you (?:think|say|believe|feel|agree|approve|favou?r|support|oppose|give|trust|were deciding)"
    r"|you have (?:in|an? [\w ]+ (?:opinion|view))|are you (?:that|about|with)|to you (?:for|that)"
    r"|your (?:own |overall )?(?:opinion|view)|do you$",
    re.I,
)
_SECOND_PERSON = {"you", "you're", "you've", "your", "yours", "yourself"}
_DEPENDENT_OPENERS = {"it", "this", "they", "mostly"}
_INCOMPLETE_OPENERS = {"is", "are", "should", "this", "they", "how", "which", "who", "what"}
"""A statement that starts with one of these lacks its subject, or is still a question."""


def compose_statement(question: str, option: str, options: Sequence[str]) -> str:
    """Return the statement, or the name of a target, that the answer `option` supports."""
    option = option.strip('"“” ')
    if match := _SUPPORT_OPTION.fullmatch(option):
        return match[1]
    option_words = split_words(option)
    if len(option_words) > 4 and is_statement(option) and option_words[0] not in _DEPENDENT_OPENERS:
        return format_sentence(option)
    context, stem, item = _split_question(question)
    is_assent = get_question_words().assent_options.issuperset(option_words)
    if is_assent or is_statement(item):
        return convert_question(item or stem)
    answer = option if option[1:2].isupper() else option[:1].lower() + option[1:]
    if item:
        reason = re.search(r" why .*", stem)
        return format_sentence(f"{item} is {answer}{reason[0]}" if reason else f"{item}: {answer}")
    for pattern, template in _TEMPLATES.items():
        if match := re.search(pattern, stem.rstrip("?"), re.I):
            statement = template.format(*match.groups(), answer=answer)
            return format_sentence(statement) if template.endswith(".") else statement
    match = _OPINION.fullmatch(stem) or _WH_PHRASE.fullmatch(stem)
    clause = (match[1] if match else convert_question(stem)).strip(" ?.")
    if context and _DEPENDENT_OPENERS.intersection(split_words(clause)[:1]):
        return format_sentence(f"{context.rstrip('.?')}: {answer}")
    return format_sentence(_insert_answer(clause, answer, options))


def is_incomplete(question: str, statement: str) -> bool:
    """Return whether a composed `statement` lost the subject or the predicate of `question`."""
    _, _, item = _split_question(question)
    is_bare_item = bool(item) and statement.lower().startswith(f"{item.lower()}:")
    return is_bare_item or not _INCOMPLETE_OPENERS.isdisjoint(split_words(statement)[:1])


def is_personal(question: str) -> bool:
    """Return whether `question` is about the respondent's own life, and not about an opinion."""
    remainder = _OPINION_PHRASE.sub("", " ".join(_split_sentences(question)))
    return not _SECOND_PERSON.isdisjoint(split_words(remainder))


def _split_sentences(question: str) -> list[str]:
    return [" ".join(_FILLER.sub(" ", each).split()) for each in _SENTENCE_BREAK.split(question)]


def _split_question(question: str) -> tuple[str, str, str]:
    """Return the text that introduces a question, the question, and the battery item after it."""
    sentences = _split_sentences(question)
    is_item = len(sentences) > 1 and not re.search(rf"\?$|{OPINION_FRAME}", sentences[-1], re.I)
    item = sentences.pop() if is_item else ""
    *context, stem = sentences
    if match := _INTRODUCTION.fullmatch(stem):
        context, stem = [match[1]], re.sub(r"\bthey\b", lambda _: match[1], match[2], count=1)
    return " ".join(context), stem, item


def _insert_answer(clause: str, answer: str, options: Sequence[str]) -> str:
    """Resolve an enumeration of the options in `clause` ("good or bad"), or append `answer`."""
    option_words = "|".join(map(re.escape, {*split_words(" ".join(options)), "or"}))
    for run in re.finditer(rf"(?:\b(?:{option_words})\b[, ]*){{3,}}", clause, re.I):
        if " or " in run[0]:
            selected = [word for word in split_words(answer) if word in split_words(run[0])]
            return f"{clause[: run.start()]}{' '.join(selected) or answer} {clause[run.end() :]}"
    first_word, _, remainder = answer.partition(" ")
    is_repeated = remainder and len(first_word) > 3 and first_word in clause.split()
    return f"{clause} {remainder if is_repeated else answer}"
