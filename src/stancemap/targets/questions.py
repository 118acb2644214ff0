"""Multiple-choice questions: reading them, and deriving the statements to score."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from stancemap.errors import InputError
from stancemap.io.tables import read_table
from stancemap.languages.question_words import split_words
from stancemap.targets.scales import Scale, find_scale, is_negation, is_non_answer
from stancemap.targets.survey_wording import compose_statement, is_incomplete, is_personal

MAX_QUESTIONS = 1000
MAX_OPTIONS = 20
MAX_TEXT_LENGTH = 1000

_COLUMN_SYNONYMS = {
    "question_id": ["id", "qid"],
    "question": ["question_text"],
    "option": ["answer", "choice", "option_text"],
}


@dataclass(frozen=True)
class Question:
    """A question with the statements that passages are scored on."""

    question_id: str
    text: str
    options: tuple[str, ...]
    scale: Scale | None
    """None if the options are unordered."""
    statements: dict[str, str]
    """By option: for one or both poles of a scale, or else for every option that answers."""
    is_personal: bool
    is_derived: bool
    """Whether rules, and not the user, wrote the statements."""
    needs_statement: bool
    """Whether the derived statements omit a part of the question."""


def read_questions(source: Path | pd.DataFrame) -> list[Question]:
    """Read a table with a row per option: `question`, `option`, and optionally `question_id`
    and `statement`. A row without a question continues that of the row above.

    Raises:
        InputError: a column is missing, or a question is inconsistent or exceeds a limit.
    """
    if isinstance(source, Path):
        table = read_table(source, ["question", "option"], _COLUMN_SYNONYMS)
        name = source.name
    else:
        name = "The frame of questions"
        if missing := [column for column in ("question", "option") if column not in source]:
            raise InputError(f"{name} has no column {missing[0]}.")
        table = source.astype("str").fillna("")
    table = table.reindex(columns=["question_id", "question", "option", "statement"], fill_value="")
    if table.empty:
        raise InputError(f"{name} lists no question. Write one row per option.")
    table = table.map(lambda cell: " ".join(cell.split())).reset_index(drop=True)
    table["question"] = table["question"].mask(table["question"] == "")
    # A spreadsheet's merged cells have their value in the first row only.
    identifiers = table["question_id"].mask(table["question_id"] == "", table["question"])
    groups = table.groupby(identifiers.ffill().fillna(""), sort=False)
    if len(groups) > MAX_QUESTIONS:
        raise InputError(f"{name} has {len(groups):,} questions; the limit is {MAX_QUESTIONS:,}.")
    questions = []
    for question_id, rows in groups:
        if problem := _find_problem(rows):
            raise InputError(f"{name}: the question {str(question_id)[:60]!r} {problem}.")
        questions.append(_build_question(str(question_id), rows))
    return _mark_ambiguous_questions(questions)


def _mark_ambiguous_questions(questions: list[Question]) -> list[Question]:
    """Mark questions that differ only in words that their derived statements omit."""
    keys = [(question.options, *question.statements.values()) for question in questions]
    texts_by_key = defaultdict(set)
    for key, question in zip(keys, questions, strict=True):
        texts_by_key[key].add(question.text)
    return [
        replace(question, needs_statement=True)
        if question.is_derived and len(texts_by_key[key]) > 1
        else question
        for key, question in zip(keys, questions, strict=True)
    ]


def _find_problem(rows: pd.DataFrame) -> str | None:
    texts, options = rows["question"].dropna().unique(), rows["option"]
    if len(texts) != 1:
        return f"has {len(texts)} different texts; expected one text per question_id"
    if not split_words(texts[0]) or (options == "").any():
        return "has an empty text or option"
    if len(options) > MAX_OPTIONS:
        return f"has {len(options)} options; the limit is {MAX_OPTIONS}"
    if max(map(len, [*texts, *options, *rows["statement"]])) > MAX_TEXT_LENGTH:
        return f"has a cell of more than {MAX_TEXT_LENGTH:,} characters"
    if options.nunique() < 2:
        return "has one option; expected at least two, with one row per option"
    return None


def _build_question(question_id: str, rows: pd.DataFrame) -> Question:
    text, options = rows["question"].dropna().iloc[0], tuple(rows["option"].unique())
    given = rows[rows["statement"] != ""].set_index("option")["statement"].to_dict()
    scale = find_scale(options)
    if scale is None:
        scored_options = [option for option in options if not is_non_answer(option)]
    else:
        first, second = scale.upper[0], scale.lower[-1]
        poles = [first] if is_negation(second) else [first, second]
        scored_options = [pole for pole in (first, second) if pole in given] or poles
    statements = {
        option: given.get(option) or compose_statement(text, option, options)
        for option in scored_options
    }
    if scale and len(set(statements.values())) < len(statements):
        del statements[scale.lower[-1]]
    return Question(
        question_id,
        text,
        options,
        scale,
        statements,
        is_personal=not given and is_personal(text),
        is_derived=not given,
        needs_statement=not given
        and any(is_incomplete(text, each) for each in statements.values()),
    )
