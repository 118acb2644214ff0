"""Estimates of a dump's post count and reading time, from a sample."""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from stancemap.config.posts import Posts
from stancemap.ingest.preview import read_sample

SAMPLE_ROWS = 100_000


def estimate_extent(paths: Sequence[Path], settings: Posts) -> tuple[float, float]:
    """Estimate the number of posts in `paths` before filtering, and the seconds to read them."""
    with tempfile.TemporaryDirectory() as directory:
        start = time.perf_counter()
        sample = read_sample(paths, settings, SAMPLE_ROWS, Path(directory))
        seconds = time.perf_counter() - start
    post_count = sum(file.usable_count for file in sample.statistics)
    return post_count * sample.scale, seconds * sample.scale
