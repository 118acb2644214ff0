"""Answering multiple-choice questions from a study's posts and communities."""

import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd

from stancemap.config import Config
from stancemap.config.disclosure import MIN_AUTHORS
from stancemap.errors import SettingsError
from stancemap.estimation import poll
from stancemap.io.store import File, Store
from stancemap.io.tables import read_csv
from stancemap.pipeline import estimation, scoring, statements
from stancemap.progress import logger
from stancemap.targets.questions import read_questions


def estimate_answers(
    store: Store,
    config: Config,
    source: Path | pd.DataFrame,
    per_community: int,
    *,
    updates_cache: bool = False,
) -> pd.DataFrame:
    """Return the rows of poll.csv. Only with `updates_cache` does it write to the study."""
    if per_community < MIN_AUTHORS:
        raise SettingsError(f"per_community must be at least {MIN_AUTHORS}, not {per_community}.")
    questions = read_questions(source)
    statements.validate_statement_scorer(config)
    search_texts = {
        question.question_id: list(question.statements.values())
        for question in questions
        if question.statements and not question.is_personal and not question.needs_statement
    }
    with tempfile.TemporaryDirectory() as scratch_name:
        scratch_directory = Path(scratch_name)
        mentions_path = scratch_directory / "mentions.parquet"
        post_files = store.list_parquet_files(File.POSTS)
        counts = statements.write_statement_mentions(
            post_files,
            search_texts,
            config.statements,
            store.get_path(File.EMBEDDING_CACHE),
            mentions_path,
            updates_cache=updates_cache,
        )
        sample = estimation.draw_study_sample(
            store,
            config,
            [mentions_path],
            budget=sum(counts.values()),
            max_stratum_size=per_community,
            scratch_directory=scratch_directory,
        )
        # The remainder stratum serves corpus-wide estimates, which a poll does not report.
        cells = sample.mentions.groupby(["target", "community"])["author_id"]
        sample = replace(
            sample, mentions=sample.mentions[cells.transform("nunique") >= MIN_AUTHORS]
        )
        pairs = poll.list_scoring_pairs(sample.mentions, questions)
        scorer = scoring.create_study_scorer(store, config.score, updates_cache)
        scoring.add_scores([pairs], scorer, config.device)

    communities = read_csv(store.get_path(File.COMMUNITIES))["community"].tolist()
    error_model = estimation.build_error_model(config, sample)
    answers = poll.estimate_answer_shares(sample, pairs, questions, communities, error_model)
    answered_count = answers.dropna(subset="share")["question_id"].nunique()
    logger.info(
        f"Answered {answered_count:,} of {len(questions):,} questions for at least one community."
    )
    return answers
