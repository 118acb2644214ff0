"""Estimating stances on new targets from a finished study, without modifying it."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from stancemap.config import Config
from stancemap.config.disclosure import MIN_AUTHORS
from stancemap.config.methods import GENERATIVE
from stancemap.config.target import Target
from stancemap.errors import SettingsError
from stancemap.estimation import relevance
from stancemap.estimation.cells import STANCE_COLUMNS
from stancemap.estimation.sampling import Sample
from stancemap.io.store import File, Store
from stancemap.io.tables import read_csv
from stancemap.mentions.extraction import write_mentions
from stancemap.pipeline import estimation, scoring, statements
from stancemap.pipeline.manifest import Manifest
from stancemap.pipeline.stages import generate
from stancemap.pipeline.stages.score import uses_mentions
from stancemap.progress import logger
from stancemap.targets.statements import MIN_STATEMENT_WORDS

BUDGET_FRACTION_PER_TARGET = 1 / 20
"""The fraction of `score.mentions` for each new target: about a frequent target's share."""
MIN_MENTIONS_PER_TARGET = 600


def estimate_targets(store: Store, targets: Sequence[Target]) -> pd.DataFrame:
    """Return rows with the columns of stances.csv; the stored rows for a study's own target."""
    if not targets:
        raise SettingsError("Name at least one target to ask about.")
    config = Manifest.load_existing(store).get_config(store)
    study_target_names = {target.name.casefold(): target.name for target in config.targets}
    new_targets = [target for target in targets if target.name.casefold() not in study_target_names]
    tables = [read_csv(store.get_path(File.STANCES))]
    if new_targets:
        tables.append(_estimate_new_targets(store, config, new_targets))
    table = pd.concat(tables, ignore_index=True)
    names = pd.DataFrame(
        {"target": [study_target_names.get(t.name.casefold(), t.name) for t in targets]}
    )
    return names.merge(table).reindex(columns=STANCE_COLUMNS)


def _estimate_new_targets(store: Store, config: Config, targets: list[Target]) -> pd.DataFrame:
    target_budget = max(
        MIN_MENTIONS_PER_TARGET, round((config.score.mentions or 0) * BUDGET_FRACTION_PER_TARGET)
    )
    with tempfile.TemporaryDirectory() as scratch_directory:
        mention_files = _write_mention_files(store, config, targets, Path(scratch_directory))
        sample = estimation.draw_study_sample(
            store,
            config,
            mention_files,
            budget=target_budget * len(targets) if uses_mentions(config) else 0,
            scratch_directory=Path(scratch_directory),
        )
    mentioned_targets = [
        target for target in targets if target.name in set(sample.population_counts["target"])
    ]
    responses = []
    if mentioned_targets and set(config.methods) & set(GENERATIVE):
        responses.append(generate.generate_responses(store, config, mentioned_targets))
    scorer = scoring.create_study_scorer(store, config.score)
    scoring.add_scores([sample.mentions, *responses], scorer, config.device)

    names = [target.name for target in targets]
    statement_names = statements.list_statement_names(targets)
    relevant_sample = relevance.drop_irrelevant_mentions(sample, statement_names)
    stances = estimation.estimate_targets(store, config, relevant_sample, names, responses).stances
    for name in statement_names:
        if stances.loc[stances["target"] == name, "stance"].isna().all():
            logger.warning(f"No evidence on {name!r}: {_explain_absence(sample, name)}.")
    return relevance.explain_missing_statements(stances, statement_names)


def _write_mention_files(
    store: Store, config: Config, targets: list[Target], output_directory: Path
) -> list[Path]:
    post_files = store.list_parquet_files(File.POSTS)
    if search_texts := statements.get_search_texts(targets):
        statements.validate_statement_scorer(config)
        statements.write_statement_mentions(
            post_files,
            search_texts,
            config.statements,
            store.get_path(File.EMBEDDING_CACHE),
            output_directory / "statements.parquet",
        )
    if named_targets := [target for target in targets if target.kind != "statement"]:
        counts = write_mentions(post_files, named_targets, output_directory / "names.parquet")
        for name, count in counts.items():
            if not count and len(name.split()) >= MIN_STATEMENT_WORDS:
                logger.warning(
                    f"No post contains {name!r}. If it is a statement, end it with a full stop."
                )
    return sorted(output_directory.glob("*.parquet"))


def _explain_absence(retrieved_sample: Sample, statement: str) -> str:
    if statement in set(retrieved_sample.population_counts["target"]):
        return f"fewer than {MIN_AUTHORS} authors take a position on it in the most similar posts"
    if statement in set(retrieved_sample.excluded_counts["target"]):
        return "the posts about it are in a language that the scorer does not read"
    return "no post is about it"
