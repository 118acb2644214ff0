"""Answer shares of multiple-choice questions, from passages scored on their statements."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from stancemap.estimation.direct import estimate_measures
from stancemap.estimation.error_model import LinearErrorModel
from stancemap.estimation.relevance import (
    NO_RELEVANT_POSTS,
    drop_irrelevant_mentions,
    get_none_probability,
)
from stancemap.estimation.sampling import Sample
from stancemap.estimation.statistics import Z_95, Array
from stancemap.targets.questions import Question
from stancemap.targets.scales import Scale

ANSWER_COLUMNS = [
    *("question_id", "question", "option", "community", "share", "low", "high"),
    *("scored_authors", "reason", "statement"),
]
_PASSAGE_KEYS = ["target", "post_id"]


def list_scoring_pairs(mentions: pd.DataFrame, questions: Sequence[Question]) -> pd.DataFrame:
    """Return a row per mention and statement of its question, with the statement as `target`.

    The `target` of `mentions` is a question's id.
    """
    statements = pd.DataFrame(
        [(q.question_id, *each) for q in questions for each in q.statements.items()],
        columns=["question_id", "option", "target"],
    )
    passages = mentions[[*_PASSAGE_KEYS, "sentence", "language"]]
    return passages.rename(columns={"target": "question_id"}).astype("str").merge(statements)


def estimate_answer_shares(
    sample: Sample,
    scored_pairs: pd.DataFrame,
    questions: Sequence[Question],
    communities: Sequence[int],
    scorer_error: LinearErrorModel,
) -> pd.DataFrame:
    """Return `ANSWER_COLUMNS`, with a row per question, community and option.

    A share is the mean over a community's authors, from at least five of its own. Elsewhere it
    is missing, and `reason` says why. `scored_pairs` is `list_scoring_pairs` with scores.
    """
    pairs = scored_pairs.assign(p_none=get_none_probability(scored_pairs))
    rows_by_id = dict(list(pairs.groupby("question_id")))
    passage_shares = [
        _compute_passage_shares(question, rows_by_id[question.question_id])
        for question in questions
        if question.question_id in rows_by_id
    ]
    relevant_sample = sample
    if passage_shares:
        scores = pd.concat(passage_shares, ignore_index=True)
        scored_sample = replace(sample, mentions=sample.mentions.merge(scores, on=_PASSAGE_KEYS))
        relevant_sample = drop_irrelevant_mentions(scored_sample, set(scores["target"]))

    table = pd.DataFrame(
        [
            (q.question_id, q.text, option, community, q.statements.get(option), f"option_{index}")
            for q in questions
            for community in communities
            for index, option in enumerate(q.options)
        ],
        columns=["question_id", "question", "option", "community", "statement", "measure"],
    )
    estimates = estimate_measures(relevant_sample, list(table["measure"].unique()))
    table = table.merge(
        estimates.rename(columns={"target": "question_id", "value": "share"}), how="left"
    )
    table = _widen_intervals(table, questions, scorer_error)
    reasons = np.select(
        [
            table["question_id"].isin([q.question_id for q in questions if q.is_personal]),
            table["question_id"].isin([q.question_id for q in questions if q.needs_statement]),
            _has_rows(table, relevant_sample.population_counts),
            _has_rows(table, sample.excluded_counts),
        ],
        ["personal_question", "needs_statement", "too_few_authors", "unsupported_language"],
        NO_RELEVANT_POSTS,
    )
    table["reason"] = pd.Series(reasons, dtype="str").where(table["share"].isna())
    return table.astype({"scored_authors": "Int64", "statement": "str"})[ANSWER_COLUMNS].round(4)


def _compute_passage_shares(question: Question, pairs: pd.DataFrame) -> pd.DataFrame:
    """Return each passage's distribution over the options, and its lowest `p_none`."""
    stance, none = (
        pairs.pivot_table(name, "post_id", "option", dropna=False) for name in ("stance", "p_none")
    )
    weights = pd.DataFrame(0.0, stance.index, list(question.options))
    if scale := question.scale:
        # Agreement with the second pole is disagreement with the first.
        position = stance.mul(np.where(stance.columns == scale.upper[0], 1, -1)).mean(axis=1)
        neutral = none.mean(axis=1)
        for options, probability in (
            (scale.upper, (1 - neutral + position) / 2),
            (scale.middle, neutral),
            (scale.lower, (1 - neutral - position) / 2),
        ):
            for option in options:
                weights[option] += probability.clip(lower=0) / len(options)
    else:
        # Disagreement with one option supports all the others equally.
        against = (1 - none - stance).clip(lower=0) / 2
        other_against = against.rsub(against.sum(axis=1), axis=0) / max(against.shape[1] - 1, 1)
        weights[stance.columns] = (against + stance).clip(lower=0) + other_against
    shares = weights.div(weights.sum(axis=1), axis=0)
    shares.columns = pd.Index([f"option_{index}" for index in range(len(question.options))])
    shares = shares.assign(target=question.question_id, p_none=none.min(axis=1), stance=np.nan)
    return shares.reset_index()


def _widen_intervals(
    table: pd.DataFrame, questions: Sequence[Question], scorer_error: LinearErrorModel
) -> pd.DataFrame:
    """Add the scorer's systematic error, and the unknown split of each half of a scale."""
    part_sizes = pd.DataFrame(
        [
            (q.question_id, option, _count_siblings(q.scale, option))
            for q in questions
            for option in q.options
        ],
        columns=["question_id", "option", "part_size"],
    )
    size: Array = table.merge(part_sizes, how="left")["part_size"].to_numpy(float)
    share = table["share"]
    # A share is (1 + stance) / 2, divided among `size` options.
    stance = (2 * share * size - 1).clip(-1, 1)
    variance = scorer_error.compute_variance(stance.to_frame("stance")) / (2 * size) ** 2
    # The split is uniformly distributed: Dirichlet(1, ..., 1).
    variance = Z_95**2 * (variance * (share > 0) + share**2 * (size - 1) / (size + 1))
    return table.assign(
        low=(share - np.sqrt((share - table["low"]) ** 2 + variance)).clip(lower=0),
        high=(share + np.sqrt((table["high"] - share) ** 2 + variance)).clip(upper=1),
    )


def _count_siblings(scale: Scale | None, option: str) -> int:
    """Return the size of the part of `scale` that contains `option`, or 1."""
    parts = (scale.upper, scale.lower, scale.middle) if scale else ()
    return next((len(part) for part in parts if option in part), 1)


def _has_rows(table: pd.DataFrame, counts: pd.DataFrame) -> list[bool]:
    cells = set(counts[["target", "community"]].dropna().itertuples(index=False, name=None))
    return [cell in cells for cell in zip(table["question_id"], table["community"], strict=True)]
