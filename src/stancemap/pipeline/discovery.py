"""`stancemap discover`: candidate targets, ranked with the study's scorer."""

import tempfile
from pathlib import Path

import pandas as pd

from stancemap.config import Config
from stancemap.errors import SettingsError
from stancemap.io.store import File, Store
from stancemap.languages.detection import estimate_language_shares, select_main_languages
from stancemap.mentions.extraction import write_mentions
from stancemap.pipeline import scoring
from stancemap.targets.discovery import ranking
from stancemap.targets.discovery.corpus import discover_candidates
from stancemap.targets.discovery.sample import sample_posts
from stancemap.targets.registry import load_builtin_targets

EXTRA_CANDIDATES = 5
"""Scored beyond the requested count, so that disagreement can change the selection too."""


def discover_targets(store: Store, config: Config, count: int) -> pd.DataFrame:
    """Return the top `count` discovered and built-in targets, without modifying the study."""
    if count < 1:
        raise SettingsError(f"The number of targets must be at least 1, not {count}.")
    post_files = store.list_parquet_files(File.POSTS)
    language_shares = estimate_language_shares(post_files)
    with tempfile.TemporaryDirectory() as temporary_directory:
        scratch_directory = Path(temporary_directory)
        sample = sample_posts(post_files, scratch_directory)
        candidates = discover_candidates(
            sample,
            post_files,
            select_main_languages(language_shares),
            count + EXTRA_CANDIDATES,
            scratch_directory,
        )
        targets = [*load_builtin_targets(), *(candidate.target for candidate in candidates)]
        sample_path, mentions_path = scratch_directory / "posts", scratch_directory / "mentions"
        sample.to_parquet(sample_path)
        write_mentions([sample_path], targets, mentions_path, language_shares=language_shares)
        mentions = pd.read_parquet(mentions_path)
        weights = {candidate.target.name: candidate.weight for candidate in candidates}
        reach_table = ranking.rank_by_reach(mentions, weights).head(count + EXTRA_CANDIDATES)
        passages = ranking.sample_passages(mentions, reach_table["target"].tolist())
    scoring.add_scores([passages], scoring.create_study_scorer(store, config.score), config.device)
    return ranking.rank_by_disagreement(reach_table, passages, targets).head(count)
