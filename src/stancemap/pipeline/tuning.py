"""`train-scorer`: from label files to a scorer directory, with accuracy on held-out labels."""

import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from stancemap.config import Config
from stancemap.config.score import Score
from stancemap.errors import InputError, ModelError, SettingsError
from stancemap.io.atomic import write_atomically
from stancemap.labeling.training import read_training_ids, read_training_labels
from stancemap.languages.detection import detect_languages
from stancemap.progress import logger
from stancemap.scoring import registry
from stancemap.scoring.adapter import TRAINING_IDS_FILE, write_adapter
from stancemap.scoring.backends.devices import require_torch
from stancemap.scoring.metrics import compute_metrics

MIN_LABEL_COUNT = 50
HELD_OUT_MODULUS = 5


def train_scorer(
    label_paths: Sequence[Path], output_directory: Path, config: Config
) -> pd.DataFrame:
    """Tune `config.score.model` on four fifths of the labels, and write it to `output_directory`.

    Returns:
        A row of metrics on the other fifth before tuning, if the base is a scorer, and after.

    Raises:
        SettingsError: `output_directory` is not empty.
        InputError: the labels are invalid, too few, or all of one class.
    """
    require_torch("train-scorer")
    if config.score.endpoint:
        raise SettingsError("train-scorer cannot tune a chat endpoint. Unset score.endpoint.")
    if output_directory.is_file() or any(output_directory.glob("*")):
        raise SettingsError(f"{output_directory} is not empty. Pass a new directory as --out.")
    examples = read_training_labels(label_paths)
    if len(examples) < MIN_LABEL_COUNT or examples["label"].nunique() < 2:
        raise InputError(
            f"Training needs at least {MIN_LABEL_COUNT} labelled passages in two or more classes; "
            f"got {len(examples)} in {examples['label'].nunique()}."
        )
    main_language = pd.Series(detect_languages(examples["text"].tolist())).fillna("").mode()[0]
    variants = registry.list_variants(config.score)
    base = registry.select_variant(config.score, main_language) or variants[-1]
    # The split depends on the text alone, so it is the same for every target and in later tunings.
    base_ids = read_training_ids(base)
    text_hashes = examples["text"].map(lambda text: zlib.crc32(text.encode()))
    is_held_out = (text_hashes % HELD_OUT_MODULUS == 0) & ~examples["id"].isin(base_ids)
    training_rows, held_out_rows = examples[~is_held_out], examples[is_held_out]
    if held_out_rows.empty or training_rows.empty:
        raise InputError("The labels have too few distinct texts to hold any out for validation.")

    def evaluate_scorer(name: str, settings: Score) -> dict[str, object]:
        scorer = registry.create_scorer(settings, config.device)
        scores = scorer.predict(held_out_rows["text"].tolist(), held_out_rows["target"].tolist())
        metrics = compute_metrics(scores, held_out_rows["label"])
        return {"scorer": name, "held_out_labels": len(held_out_rows), **metrics}

    rows = []
    with suppress(ModelError):  # a bare encoder gives no scores before tuning
        rows.append(evaluate_scorer("before", base))
    logger.info(f"Training on {len(training_rows):,} labels; {len(held_out_rows):,} are held out.")
    from stancemap.scoring.training.tuning import tune_adapter

    adapter_config, tensors = tune_adapter(base, training_rows, config.device, config.seed)
    with write_atomically(output_directory) as temporary_directory:
        write_adapter(temporary_directory, adapter_config, tensors)
        training_ids = sorted(base_ids | set(training_rows["id"]))
        (temporary_directory / TRAINING_IDS_FILE).write_text("\n".join(training_ids) + "\n")
    rows.append(evaluate_scorer("after", Score(model=str(output_directory))))
    return pd.DataFrame(rows).round(3)
