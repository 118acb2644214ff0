"""Stage: count each author's links to each news outlet."""

from stancemap.io.store import File
from stancemap.pipeline.stage import Stage, StageContext

OUTLET_DATA_FILES = ("data/outlets*.csv",)


def run_stage(context: StageContext) -> None:
    """Write the table of links."""
    from stancemap.io.database import connect_database
    from stancemap.outlets.links import write_links
    from stancemap.outlets.registry import OutletRegistry

    settings, posts = context.config.outlets, context.store.list_parquet_files(File.POSTS)
    output_path = context.output_store.prepare_path(File.LINKS)
    with connect_database(context.scratch_directory, posts=posts) as db:
        write_links(db, OutletRegistry(settings), settings.min_authors, output_path)


STAGE = Stage(
    "outlets",
    run_stage,
    writes=(File.LINKS,),
    reads=(File.POSTS,),
    settings=("outlets",),
    data_files=OUTLET_DATA_FILES,
)
