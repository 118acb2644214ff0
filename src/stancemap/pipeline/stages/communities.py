"""Stage: group authors into communities."""

from pathlib import Path

from stancemap.io.store import File
from stancemap.pipeline.stage import Stage, StageContext
from stancemap.pipeline.stages.outlets import OUTLET_DATA_FILES
from stancemap.pipeline.stages.positions import SCALE_DATA_FILES, connect_authors
from stancemap.progress import logger

SETTINGS = ("seed", "outlets", "communities", "ideology.confidence")


def run_stage(context: StageContext) -> None:
    """Write each author's community."""
    from stancemap.communities.detection import find_communities
    from stancemap.outlets.registry import OutletRegistry

    config, output_store = context.config, context.output_store
    with connect_authors(context, positions=File.POSITIONS) as db:
        grouping = find_communities(db, config)

    registry = OutletRegistry(config.outlets)
    table = Path(config.outlets.table).name if config.outlets.table else "built-in"
    info = grouping.info
    info |= {"outlet_table": table, "outlet_poles": registry.poles}
    if registry.excluded_count:
        info["notes"].append(
            f"{registry.excluded_count:,} domains in {table} are platforms or other sites that "
            "are not news, and were left out (outlets.include keeps one)."
        )
    for note in info["notes"]:
        logger.info(note)
    grouping.membership.to_parquet(output_store.prepare_path(File.MEMBERSHIP), index=False)
    if grouping.fold_membership is not None:
        path = output_store.prepare_path(File.FOLD_MEMBERSHIP)
        grouping.fold_membership.to_parquet(path, index=False)
    output_store.write_json(File.COMMUNITIES_INFO, info)


STAGE = Stage(
    "communities",
    run_stage,
    writes=(File.MEMBERSHIP, File.FOLD_MEMBERSHIP, File.COMMUNITIES_INFO),
    reads=(File.POSTS, File.LINKS, File.POSITIONS),
    settings=SETTINGS,
    data_files=(*OUTLET_DATA_FILES, *SCALE_DATA_FILES),
    version=3,
)
