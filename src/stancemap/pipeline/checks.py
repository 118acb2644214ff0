"""Comparison of a study's scorer with a second scorer."""

import pandas as pd

from stancemap.config import Config
from stancemap.config.score import Score
from stancemap.io.store import Store
from stancemap.labeling.metrics import compute_agreement
from stancemap.pipeline import samples, scoring


def compare_scorers(store: Store, config: Config, model: str, per_cell: int) -> pd.DataFrame:
    """Return the agreement of `model` with the study's scorer, for mentions and for each method.

    It rests on `per_cell` random texts per community and target.
    """
    mentions = samples.read_sample(store).mentions
    tables = [mentions.assign(method="mentions", text=mentions["sentence"])]
    tables += [
        pd.read_parquet(path) for path in store.list_parquet_files(samples.SCORED_RESPONSES_PATH)
    ]
    texts = pd.concat(tables, ignore_index=True).sample(frac=1, random_state=config.seed)
    texts = texts.groupby(["method", "community", "target"]).head(per_cell)
    texts = texts.filter(["method", "text", "target", "language"]).assign(first=texts["stance"])
    scorer = scoring.create_study_scorer(store, Score.model_validate({"model": model}))
    scoring.add_scores([texts], scorer, config.device)
    return pd.DataFrame(
        {"source": source, **compute_agreement(group["first"], group["stance"])}
        for source, group in texts.groupby("method")
    ).round(4)
