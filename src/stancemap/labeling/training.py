"""Labels as training data for a scorer."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from stancemap.config.score import Score
from stancemap.errors import InputError
from stancemap.io.store import File
from stancemap.labeling.files import read_label_file
from stancemap.labeling.labels import CLASS_NAMES, aggregate_coders
from stancemap.labeling.store import LabelStore
from stancemap.scoring.adapter import TRAINING_IDS_FILE
from stancemap.scoring.registry import list_variants


def read_training_labels(paths: Sequence[Path]) -> pd.DataFrame:
    """Read label files and study directories as one row per passage, random or picked.

    Returns:
        The columns `id`, `text` (as scored), `target` and `label` (the coders' majority class:
        favor, against or none).

    Raises:
        InputError: if a path has no labels, or a label has no text or no target.
    """
    tables = []
    for path in paths:
        if path.is_dir():
            labels = LabelStore(path / File.LABEL_STORE).read_labels().dropna(subset="label")
        else:
            labels = read_label_file(path)
        if labels.empty:
            raise InputError(
                f"{path} has no labels. Expected a filled-in label file, or a study that was "
                "labelled with `stancemap serve`."
            )
        if (labels[["sentence", "target"]] == "").any(axis=None):
            raise InputError(f"{path} has labels with no text or target; training needs both.")
        tables.append(labels)
    passages = aggregate_coders(pd.concat(tables))
    return pd.DataFrame(
        {
            "id": passages["passage_id"],
            "text": passages["sentence"],
            "target": passages["target"],
            "label": passages["label_class"].map(CLASS_NAMES),
        }
    )


def read_training_ids(settings: Score) -> set[str]:
    """Return the passage ids that a scorer directory was trained on; empty for other scorers."""
    paths = [Path(variant.model, TRAINING_IDS_FILE) for variant in list_variants(settings)]
    texts = [path.read_text(encoding="utf-8") for path in paths if path.is_file()]
    return {passage_id for text in texts for passage_id in text.split()}
