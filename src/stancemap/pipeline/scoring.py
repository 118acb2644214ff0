"""Scoring of tables of texts with a cached scorer, directly or in shards."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from stancemap.config.score import Score
from stancemap.io.store import File, Store
from stancemap.pipeline.downloads import get_model_revision
from stancemap.pipeline.fingerprint import ContentHasher
from stancemap.pipeline.stage import ShardContext, StageContext
from stancemap.scoring import registry
from stancemap.scoring.backends.models import fetch_model
from stancemap.scoring.cache import score_with_cache
from stancemap.scoring.protocol import STANCE_MEASURES
from stancemap.targets.statements import convert_question

KEY_COLUMNS = ["text", "target", "language"]
SHARD_SIZE = 100_000
SHARD_FILE = "scores.parquet"


@dataclass(frozen=True)
class CachedScorer:
    """The scorer of `settings`. A model is loaded only if some text is not in the cache."""

    settings: Score
    cache_directory: str
    """A string, not a `Path`, so that its content is no part of a shard's fingerprint."""
    updates_cache: bool = True

    def score(self, keys: pd.DataFrame, device: str) -> pd.DataFrame:
        """Return the measures for rows of `KEY_COLUMNS`; NaN where no scorer reads the language."""
        variants = {
            language: registry.select_variant(self.settings, language)
            for language in keys["language"].unique()
        }
        tables = [pd.DataFrame(columns=list(STANCE_MEASURES), dtype=float)]
        for variant in registry.list_variants(self.settings):
            rows = keys[keys["language"].isin([k for k, v in variants.items() if v == variant])]
            if len(rows):
                scores = score_with_cache(
                    list(zip(rows["text"].tolist(), rows["target"].tolist(), strict=True)),
                    Path(self.cache_directory, _compute_cache_key(variant, device)),
                    partial(registry.create_scorer, variant, device),
                    self.updates_cache,
                )
                tables.append(scores.set_axis(rows.index))
        return pd.concat(tables).reindex(keys.index)


def create_cached_scorer(settings: Score, cache_directory: Path) -> CachedScorer:
    """Create the scorer of `settings`, which keeps its scores under `cache_directory`."""
    return CachedScorer(settings, str(cache_directory))


def create_study_scorer(store: Store, settings: Score, updates_cache: bool = False) -> CachedScorer:
    """Create a scorer that reuses the study's cached scores, and by default writes none."""
    return CachedScorer(settings, str(store.get_path(File.SCORE_CACHE)), updates_cache)


def add_scores(tables: Sequence[pd.DataFrame], scorer: CachedScorer, device: str) -> None:
    """Add a column per measure to each table, in place.

    A table has `sentence` or else `text`, `target`, and optionally `language`.
    """
    keys = _collect_keys(tables)
    _assign_scores(tables, keys.join(scorer.score(keys, device)))


def add_scores_in_shards(tables: Sequence[pd.DataFrame], context: StageContext) -> None:
    """Like `add_scores`, within a stage: on its executor, and with the study's cache."""
    config, keys = context.config, _collect_keys(tables)
    scorer = create_study_scorer(context.store, config.score, updates_cache=True)
    # Downloads happen here, because a cluster's compute nodes may be offline.
    variants = [registry.select_variant(config.score, code) for code in keys["language"].unique()]
    versions = sorted({_compute_version(variant) for variant in variants if variant})
    shards = [
        (scorer, keys.iloc[start : start + SHARD_SIZE], [config.device, *versions])
        for start in range(0, len(keys), SHARD_SIZE)
    ]
    results = context.map_shards(score_shard, shards, gpu=True)
    scores = [pd.read_parquet(result.output_directory / SHARD_FILE) for result in results]
    _assign_scores(tables, pd.concat(scores or [keys.join(scorer.score(keys, config.device))]))


def score_shard(shard: tuple[CachedScorer, pd.DataFrame, list[str]], context: ShardContext) -> None:
    """Score one shard. The cache is its checkpoint; the third item only identifies the shard."""
    scorer, keys, _ = shard
    keys.join(scorer.score(keys, context.device)).to_parquet(context.output_directory / SHARD_FILE)


def _get_keys(table: pd.DataFrame) -> pd.DataFrame:
    keys = table.reindex(columns=["sentence" if "sentence" in table else "text", *KEY_COLUMNS[1:]])
    keys = keys.set_axis(KEY_COLUMNS, axis=1).astype("str").fillna("")
    # The scorer reads a yes/no question as the statement that the answer yes affirms.
    wordings = {target: convert_question(target) for target in keys["target"].unique()}
    return keys.assign(target=keys["target"].map(wordings).astype("str"))


def _collect_keys(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    keys = pd.concat(map(_get_keys, tables)).drop_duplicates()
    return keys.sort_values(KEY_COLUMNS, ignore_index=True)


def _assign_scores(tables: Sequence[pd.DataFrame], scores: pd.DataFrame) -> None:
    for table in tables:
        matched = _get_keys(table).merge(scores, how="left", on=KEY_COLUMNS)
        for measure in scores.columns.drop(KEY_COLUMNS):
            table[measure] = matched[measure].to_numpy(np.float64)


def _compute_version(variant: Score) -> str:
    """Return a digest of a variant's weights and settings, downloading the weights if necessary."""
    hasher, base_model = ContentHasher(), registry.get_base_model(variant)
    revisions = []
    if base_model:
        fetch_model(base_model)
        revisions = [get_model_revision(name, hasher) for name in (variant.model, base_model)]
    settings = variant.model_dump(exclude={"model", "mentions", "languages"}, exclude_none=True)
    return hasher.hash_value([revisions, settings])


def _compute_cache_key(variant: Score, device: str) -> str:
    return f"{_compute_version(variant)}-{registry.identify_backend(variant, device)}"
