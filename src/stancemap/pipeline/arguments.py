"""Extraction of a study's arguments from its mentions and its scored sample."""

import pandas as pd

from stancemap.config import Config
from stancemap.estimation.arguments import extract_arguments, select_passages
from stancemap.io.database import connect_database
from stancemap.io.store import File, Store
from stancemap.io.tables import write_csv
from stancemap.pipeline.statements import list_statement_names


def write_arguments(
    store: Store, config: Config, scored_mentions: pd.DataFrame, output_store: Store
) -> None:
    """Write `File.ARGUMENTS` and the private `File.ARGUMENT_EXAMPLES` to `output_store`."""
    passages = select_passages(
        scored_mentions,
        store.list_parquet_files(File.MENTIONS),
        list_statement_names(config.targets),
    )
    with connect_database(posts=store.list_parquet_files(File.POSTS)) as database:
        rows = database.execute("""
            SELECT DISTINCT lower(handle) FROM posts WHERE handle IS NOT NULL
        """).fetchall()
    arguments, examples = extract_arguments(passages, config.targets, {row[0] for row in rows})
    write_csv(arguments, output_store.prepare_path(File.ARGUMENTS))
    examples.to_parquet(output_store.prepare_path(File.ARGUMENT_EXAMPLES), index=False)
