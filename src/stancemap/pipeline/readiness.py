"""Where a run will get its communities and sides, decided by the code that the run uses."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa

from stancemap.communities import selection
from stancemap.config import Config
from stancemap.ideology.authors import create_authors_table
from stancemap.ideology.inference import has_enough_links
from stancemap.ideology.link_axis import load_link_leans
from stancemap.ingest.clean import SCHEMA
from stancemap.io.database import Database, connect_database
from stancemap.outlets.links import write_links
from stancemap.outlets.registry import OutletRegistry

_COVERAGE_SOURCES = ("outlets", "forum", "reposts", "replies")


def describe_sources(posts: pd.DataFrame, config: Config, is_sample: bool) -> Iterator[str]:
    """Describe the sources of communities and sides that a run on `posts` will try first."""
    with tempfile.TemporaryDirectory() as directory, connect_database(Path(directory)) as db:
        links_path = Path(directory, "links.parquet")
        db.register("posts", pa.Table.from_pandas(posts, SCHEMA, preserve_index=False))
        write_links(db, OutletRegistry(config.outlets), config.outlets.min_authors, links_path)
        db.read_parquet(str(links_path)).create("links")
        author_count = create_authors_table(db)
        coverage = ", ".join(
            f"{name} {selection.count_covered_authors(db, name) / author_count:.0%}"
            for name in _COVERAGE_SOURCES
        )
        source = selection.list_candidate_sources(db, config.communities)[0]
        yield f"Communities: from {source} (communities.source). Authors covered: {coverage}."
        yield _describe_sides(db, config)
        if budget := selection.get_passage_budget(db, config):
            yield f"    Placing authors by stance scores up to {budget:,} more passages."
    if is_sample:
        yield "    The whole dump has more links and reposts per author than this sample."


def _describe_sides(db: Database, config: Config) -> str:
    settings, leans = config.ideology, load_link_leans(db)
    if settings.file:
        return "Sides: from ideology.file."
    if settings.source == "none":
        return "Sides: none (ideology.source)."
    if has_enough_links(leans, settings) or settings.method == "seeds" or settings.passages == 0:
        source = "links"
    else:
        source = "stances, if they divide the authors"
    share = (leans.counts >= settings.min_links).mean()
    return (
        f"Sides: from {source}. {share:.0%} of authors have {settings.min_links} or more links to "
        "rated outlets."
    )
