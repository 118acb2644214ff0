"""A study's labels: sampling, import and export, validation and correction."""

from pathlib import Path

import pandas as pd

from stancemap.config import Config
from stancemap.errors import InputError, SettingsError, StudyError
from stancemap.estimation.sampling import Sample
from stancemap.io.store import File, Store
from stancemap.io.tables import write_csv
from stancemap.labeling import sampling
from stancemap.labeling.correction import Correction
from stancemap.labeling.files import format_label_export, read_label_file
from stancemap.labeling.labels import (
    LABEL_KEY,
    MIN_LABELS,
    RANDOM,
    UNNAMED_CODER,
    aggregate_coders,
    normalize_coder,
)
from stancemap.labeling.store import LabelStore
from stancemap.labeling.training import read_training_ids
from stancemap.labeling.validation import LabelledSample, Validation, validate_scorer
from stancemap.pipeline import samples, scoring
from stancemap.pipeline.passages import connect_passages
from stancemap.progress import logger

EXCLUSION_REASONS = {
    "skipped": "skipped by every coder",
    "picked": "not from the random sample",
    "unmatched": "not among this study's mentions",
    "in_training": "used to train the scorer",
}


def get_label_store(store: Store) -> LabelStore:
    """Return the label store of a study. Its file is created by the first label."""
    return LabelStore(store.get_path(File.LABEL_STORE))


def read_study_labels(store: Store, config: Config) -> pd.DataFrame:
    """Return the label table of the store and of `estimate.labels`; the file takes precedence."""
    labels = get_label_store(store).read_labels()
    if config.estimate.labels:
        labels = pd.concat([labels, read_label_file(Path(config.estimate.labels))])
    # A picked row without a label records that the coder removed it.
    labels = labels[labels["label"].notna() | (labels["selection"] == RANDOM)]
    return labels.drop_duplicates(LABEL_KEY, keep="last", ignore_index=True)


def validate_label_file(store: Store, config: Config) -> None:
    """Raise InputError, before any stage runs, if `estimate.labels` cannot be used."""
    labels = read_study_labels(store, config).dropna(subset="label")
    if config.targets:  # Automatic targets are unknown before the run.
        # The target is "" in a file that has only ids and labels.
        labels = labels[labels["target"].isin(["", *(target.name for target in config.targets)])]
    label_count = labels.loc[labels["selection"] == RANDOM, "passage_id"].nunique()
    if label_count < MIN_LABELS:
        raise InputError(
            f"{config.estimate.labels} labels {label_count} of the randomly sampled passages on "
            f"this study's targets; a correction needs {MIN_LABELS}. Fill in the label column of "
            "a file from `stancemap labels` and keep its id column, or remove the setting "
            "estimate.labels."
        )


def sample_passages(store: Store, config: Config, size: int) -> pd.DataFrame:
    """Return the first `size` passages of the random sample, with an empty `label` column."""
    with connect_passages(store, config) as db:
        sampling.create_sampling_frame(db)
        passages = sampling.draw_passages(db, size)
    if passages.empty:
        raise StudyError("There is nothing to label: no post mentions a target of the study.")
    return passages


def import_labels(store: Store, config: Config, path: Path, coder: str | None) -> int:
    """Implement `Study.import_labels`."""
    labels = read_label_file(path)
    if labels.empty:
        raise InputError(f"{path.name} has no labels: its label column is empty.")
    labels["coder"] = labels["coder"].replace(UNNAMED_CODER, normalize_coder(coder or ""))
    if (labels["coder"] == UNNAMED_CODER).any():
        raise InputError(
            f"{path.name} has labels with no coder. Pass --coder NAME, or fill in a coder column."
        )
    with connect_passages(store, config) as db:
        db.register("labels", labels)
        texts = db.execute("""
            SELECT passage_id, any_value(target) AS target, any_value(sentence) AS sentence,
                   min(text) AS text
            FROM passages SEMI JOIN labels USING (passage_id) GROUP BY passage_id
        """).df()
    labels = labels.set_index("passage_id")
    labels.update(texts.set_index("passage_id"))
    get_label_store(store).add_labels(labels.reset_index())
    if unmatched_count := (~labels.index.isin(texts["passage_id"])).sum():
        logger.info(f"{unmatched_count:,} of the labels are {EXCLUSION_REASONS['unmatched']}.")
    return len(labels)


def export_labels(store: Store, config: Config) -> pd.DataFrame:
    """Implement `Study.export_labels`."""
    return format_label_export(read_study_labels(store, config))


def load_labelled_sample(
    store: Store, config: Config, scorer: scoring.CachedScorer, scored_sample: Sample | None = None
) -> LabelledSample | None:
    """Match the study's labels to its mentions and score them; None if it has no labels.

    `scored_sample` defaults to the study's scored sample.
    """
    saved_labels = read_study_labels(store, config)
    if saved_labels.empty:
        return None
    author_scores = sampling.aggregate_author_scores(scored_sample or samples.read_sample(store))
    training_ids = read_training_ids(config.score)
    non_skipped = saved_labels.dropna(subset="label")
    sampled = non_skipped[non_skipped["selection"] == RANDOM]
    with connect_passages(store, config) as db:
        sampling.create_sampling_frame(db)
        matched = sampling.match_labels(db, sampled)
        labels = matched[~matched[["passage_id", "saved_id"]].isin(training_ids).any(axis=1)]
        passages = aggregate_coders(labels)
        passages["weight"] = sampling.compute_design_weights(db, passages)
    scoring.add_scores([passages], scorer, config.device)
    # Each table is a subset of the one before it, in the order of `EXCLUSION_REASONS`.
    counts = [table["passage_id"].nunique() for table in (saved_labels, non_skipped, sampled)]
    counts += [table["saved_id"].nunique() for table in (matched, labels)]
    excluded_counts = {
        reason: counts[index] - counts[index + 1] for index, reason in enumerate(EXCLUSION_REASONS)
    }
    return LabelledSample(labels, passages, author_scores, excluded_counts)


def fit_correction(sample: LabelledSample | None) -> Correction | None:
    """Return the correction by a labelled sample, or None if it has too few labels."""
    if sample is None or not sample.supports_correction:
        return None
    return Correction(sample.passages, sample.author_scores)


def validate_study_scorer(
    store: Store, config: Config, margin: float, scorer: scoring.CachedScorer
) -> Validation:
    """Implement `Study.validate_scorer`."""
    if not margin > 0:
        raise SettingsError(f"margin must be greater than 0, got {margin}.")
    sample = load_labelled_sample(store, config, scorer)
    if sample is None:
        raise StudyError("The study has no labels. Add some with `stancemap serve`.")
    return validate_scorer(sample, margin)


def write_validation(sample: LabelledSample, output_store: Store) -> None:
    """Write the validation tables, and log which labels were used."""
    validation = validate_scorer(sample)
    write_csv(validation.summary, output_store.prepare_path(File.LABELS))
    write_csv(validation.targets, output_store.prepare_path(File.LABEL_TARGETS))
    write_csv(validation.confusion, output_store.prepare_path(File.LABEL_CONFUSION))
    for reason, count in sample.excluded_counts.items():
        if count:
            logger.info(f"Left out {count:,} labelled passages: {EXCLUSION_REASONS[reason]}.")
    if sample.supports_correction:
        logger.info(f"Corrected the stances from mentions with {len(sample.passages):,} labels.")
    else:
        logger.warning(
            f"The stances are not corrected: a correction needs scored mentions and {MIN_LABELS} "
            f"labels from the random sample; {len(sample.passages)} are usable."
        )
