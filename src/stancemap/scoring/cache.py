"""Scores stored by scorer, text and target, so that no pair is scored twice.

Each batch of scores is a file named by its own digest. Any number of processes can add to the
directory, also over a network file system, and a damaged file is detected and ignored.
"""

import hashlib
import io
from collections.abc import Callable, Sequence
from itertools import batched
from pathlib import Path

import numpy as np
import pandas as pd

from stancemap.io.atomic import write_atomically
from stancemap.progress import logger, show_progress
from stancemap.scoring.protocol import Scorer

Pair = tuple[str, str]
"""A text and a target."""

MIN_BATCH_SIZE = 512
MAX_BATCH_COUNT = 200
DECIMALS = 4


def score_with_cache(
    pairs: Sequence[Pair],
    cache_directory: Path,
    load_scorer: Callable[[], Scorer],
    updates_cache: bool = True,
) -> pd.DataFrame:
    """Return one row of measures per pair, calling `load_scorer` only if some pair is not cached.

    `cache_directory` must be specific to the scorer, its settings, backend and precision. New
    scores are written to it only with `updates_cache`.
    """
    keys = [_hash_bytes("\0".join(pair).encode()) for pair in pairs]
    pending = dict(zip(keys, pairs, strict=True))
    tables = _read_batches(cache_directory)
    for table in tables:
        for key in table.index.tolist():
            pending.pop(key, None)
    if pending:
        logger.info(f"Scoring {len(pending):,} texts.")
        scorer = load_scorer()
        batch_size = max(MIN_BATCH_SIZE, len(pending) // MAX_BATCH_COUNT)
        with show_progress("Scoring", len(pending)) as advance:
            for batch_keys in batched(sorted(pending), batch_size, strict=False):
                texts, targets = zip(*map(pending.__getitem__, batch_keys), strict=True)
                scores = scorer.predict(texts, targets).round(DECIMALS)
                tables.append(pd.DataFrame(scores, list(batch_keys), list(scorer.measures)))
                if updates_cache:
                    _write_batch(cache_directory, tables[-1])
                advance(len(batch_keys))
    cached = pd.concat(tables)
    return cached[~cached.index.duplicated()].loc[keys].reset_index(drop=True)


def _read_batches(directory: Path) -> list[pd.DataFrame]:
    tables = []
    for path in sorted(directory.glob("*.scores")):
        content = path.read_bytes()
        if _hash_bytes(content) == path.stem:
            arrays = np.load(io.BytesIO(content))
            tables.append(pd.DataFrame(arrays["scores"], arrays["keys"], arrays["measures"]))
    return tables


def _write_batch(directory: Path, table: pd.DataFrame) -> None:
    buffer = io.BytesIO()
    np.savez_compressed(
        buffer, scores=table.to_numpy(), keys=list(table.index), measures=list(table.columns)
    )
    with write_atomically(directory / f"{_hash_bytes(buffer.getvalue())}.scores") as path:
        path.write_bytes(buffer.getvalue())


def _hash_bytes(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=16).hexdigest()
