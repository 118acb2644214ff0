"""Detection of communities within each week or month."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from stancemap.communities.detection import number_groups
from stancemap.communities.source import load_source
from stancemap.config import Config
from stancemap.errors import InputError
from stancemap.ideology.authors import create_authors_table
from stancemap.io.database import Table, connect_database
from stancemap.outlets.links import write_links
from stancemap.outlets.registry import OutletRegistry


def iterate_period_groups(
    posts: Table, positions: Table, source_name: str, config: Config, scratch_directory: Path
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each period's first day and groups (`author_id`, `label`), in chronological order.

    The source and size limits are those of the whole study. Periods with no group are skipped.
    """
    period_directory, links_path = scratch_directory / "periods", scratch_directory / "links"
    with connect_database(scratch_directory, posts=posts) as db:
        db.sql(
            f"""
            SELECT *, strftime(date_trunc('{config.estimate.by}', time), '%Y-%m-%d') AS period
            FROM posts WHERE time IS NOT NULL
            """
        ).write_parquet(str(period_directory), partition_by=["period"])
    source, registry = load_source(source_name), OutletRegistry(config.outlets)
    for directory in sorted(period_directory.glob("period=*")):
        period_posts = sorted(directory.iterdir())
        with connect_database(scratch_directory, posts=period_posts) as db:
            write_links(db, registry, config.outlets.min_authors, links_path)
        with connect_database(
            scratch_directory, posts=period_posts, links=[links_path], positions=positions
        ) as db:
            if create_authors_table(db) < config.communities.min_size:
                continue
            try:
                groups = source.partition_authors(db, config).groups
            except InputError:  # no author in `communities.file` posted in this period
                continue
        if kept_labels := number_groups(groups, config.communities):
            yield directory.name.removeprefix("period="), groups[groups["label"].isin(kept_labels)]
