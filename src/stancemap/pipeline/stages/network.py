"""Stage: count reposts between communities."""

from stancemap.io.store import File
from stancemap.pipeline.stage import Stage, StageContext
from stancemap.progress import logger


def run_stage(context: StageContext) -> None:
    """Write the repost network."""
    from stancemap.communities.network import build_repost_network
    from stancemap.io.database import connect_database
    from stancemap.io.tables import write_csv

    with connect_database(
        context.scratch_directory,
        posts=context.store.list_parquet_files(File.POSTS),
        membership=context.store.list_parquet_files(File.MEMBERSHIP),
    ) as db:
        network = build_repost_network(db)
    if isolated_count := int((network["reposts"] == 0).sum()):
        logger.info(
            f"{isolated_count} of {network['source'].nunique()} communities repost no member of "
            "any community, so each of them draws on its own posts alone."
        )
    write_csv(network, context.output_store.prepare_path(File.NETWORK))


STAGE = Stage("network", run_stage, writes=(File.NETWORK,), reads=(File.POSTS, File.MEMBERSHIP))
