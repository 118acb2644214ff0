"""Sampling and estimation on a study's files, for the stages and for `ask`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import pandas as pd

from stancemap.config import Config
from stancemap.config.methods import SHARED
from stancemap.estimation import responses
from stancemap.estimation.disclosure import sum_excluded_mentions, suppress_small_units
from stancemap.estimation.error_model import Correction, LinearErrorModel
from stancemap.estimation.estimator import EstimationResults, Estimator
from stancemap.estimation.sampling import (
    MAX_MENTIONS_PER_STRATUM,
    Sample,
    concatenate_samples,
    draw_sample,
)
from stancemap.generative import mixing
from stancemap.io.database import connect_database
from stancemap.io.store import File, Store
from stancemap.io.tables import read_csv
from stancemap.pipeline import labels, samples
from stancemap.pipeline.scoring import create_study_scorer
from stancemap.progress import logger
from stancemap.scoring.registry import get_languages, get_scorer_error

MIN_LANGUAGE_SHARE = 0.1
"""Share of a sample from which a language's scorer determines the error model."""


def draw_study_sample(
    store: Store,
    config: Config,
    mention_files: Sequence[Path],
    *,
    scratch_directory: Path,
    budget: int | None,
    by: Literal["week", "month"] | None = None,
    max_stratum_size: int = MAX_MENTIONS_PER_STRATUM,
) -> Sample:
    """Sample `mention_files` by the study's communities. `budget=None` scales with the corpus.

    Logs a warning with the counts of mentions in languages that the scorer does not support.
    """
    sample = draw_sample(
        mention_files,
        store.list_parquet_files(File.AUTHORS),
        budget=budget,
        seed=config.seed,
        by=by,
        languages=get_languages(config.score),
        held_out=store.list_parquet_files(File.HELD_OUT),
        max_stratum_size=max_stratum_size,
        scratch_directory=scratch_directory,
    )
    counts = sample.excluded_counts.groupby("language")["mentions"].sum()
    if not counts.empty and by is None:
        largest_counts = ", ".join(
            f"{code}: {count:,}" for code, count in counts.nlargest(8).items()
        )
        logger.warning(
            f"Excluded {counts.sum():,} mentions because the scorer does not read their language "
            f"({largest_counts}). Set score.model to a scorer that does to include them."
        )
    return sample


def build_estimator(
    store: Store,
    config: Config,
    sample: Sample,
    scored_responses: Sequence[pd.DataFrame] = (),
    correction: Correction | None = None,
) -> Estimator:
    """Create the estimator for a study's communities and network, and the scorer of `sample`."""
    with connect_database(authors=store.list_parquet_files(File.AUTHORS)) as database:
        members = database.execute("""
            SELECT community, side, count(*) AS authors, sum(posts)::BIGINT AS posts
            FROM authors WHERE community IS NOT NULL GROUP BY ALL ORDER BY ALL
        """).df()
    network = read_csv(store.get_path(File.NETWORK), text=())
    response_sums = {}
    if scored_responses:
        for method, table in pd.concat(scored_responses, ignore_index=True).groupby("method"):
            response_sums[str(method)] = responses.aggregate_responses(table)
    if SHARED in response_sums:
        weights = mixing.compute_mixing_weights(members, network, config.train.rounds)
        shrunk_sums = responses.shrink_to_sides(response_sums[SHARED])
        response_sums[SHARED] = responses.apply_message_passing(shrunk_sums, weights)
    return Estimator(
        members,
        network,
        response_sums,
        language_model=config.estimate.language_model,
        scorer_error=build_error_model(config, sample),
        correction=correction,
        person_targets={target.name for target in config.targets if target.kind == "person"},
    )


def build_error_model(config: Config, sample: Sample) -> LinearErrorModel:
    """Return the largest measured errors among the scorers of the sample's main languages."""
    languages = sample.mentions.reindex(columns=["language"])["language"].astype("str").fillna("")
    shares = languages.value_counts(normalize=True)
    main_languages = list(shares.index[shares >= MIN_LANGUAGE_SHARE]) or [*shares.index, ""]
    errors = [get_scorer_error(config.score, language or None) for language in main_languages]
    components = [(e.offset_sd, e.slope_sd, e.passage_sd) for e in errors if e is not None]
    return LinearErrorModel(*map(max, zip(*components, strict=True)))


def estimate_targets(
    store: Store,
    config: Config,
    scored_sample: Sample,
    target_names: Sequence[str],
    scored_responses: Sequence[pd.DataFrame] = (),
) -> EstimationResults:
    """Estimate all tables for a scored sample of any targets, without modifying the study.

    The study's other targets take part in the fit of the hyperparameters and in the q values.
    """
    stored_sample = samples.read_sample(store).drop_targets(target_names)
    sample = concatenate_samples(stored_sample, scored_sample)
    labelled_sample = None
    if store.has_path(File.LABELS):
        scorer = create_study_scorer(store, config.score)
        labelled_sample = labels.load_labelled_sample(store, config, scorer, sample)
    estimator = build_estimator(
        store,
        config,
        sample,
        [*samples.read_responses(store), *scored_responses],
        labels.fit_correction(labelled_sample),
    )
    all_names = dict.fromkeys([*(target.name for target in config.targets), *target_names])
    results = estimator.estimate_tables(sample, list(all_names), config.methods)
    return results.select_targets(target_names)


def summarize_estimation(sample: Sample, estimator: Estimator) -> dict[str, object]:
    """Return the content of `File.ESTIMATE_INFO`, counting only publishable groups."""
    mentions, counts = suppress_small_units(sample.mentions, sample.population_counts)
    languages = mentions["language"].dropna() if "language" in mentions else pd.Series()
    return {
        "scored_passages": len(mentions[["target", "sentence"]].drop_duplicates()),
        "mentions": int(counts["mentions"].sum()),
        "excluded_mentions": sum_excluded_mentions(sample.excluded_counts, "language").to_dict(),
        "non_english_share": round(int((languages != "en").sum()) / max(len(mentions), 1), 2),
        "includes_scorer_error": estimator.scorer_error != LinearErrorModel(),
    }
