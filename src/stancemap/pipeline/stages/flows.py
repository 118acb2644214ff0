"""Stage: find communities in each period of `estimate.by`, and count authors' moves."""

from stancemap.io.store import File
from stancemap.pipeline.stage import Stage, StageContext
from stancemap.pipeline.stages import communities
from stancemap.progress import logger


def run_stage(context: StageContext) -> None:
    """Write the table of flows."""
    import pandas as pd

    from stancemap.communities.flows import count_flows, match_periods
    from stancemap.communities.periods import iterate_period_groups
    from stancemap.io.tables import read_csv, write_csv

    config, store = context.config, context.store
    grouping_info = store.read_json(File.COMMUNITIES_INFO)
    period_groups = iterate_period_groups(
        store.list_parquet_files(File.POSTS),
        store.list_parquet_files(File.POSITIONS),
        grouping_info["source"],
        config,
        context.scratch_directory,
    )
    membership = pd.read_parquet(store.get_path(File.MEMBERSHIP)).set_index("author_id")
    community_by_name = {name: int(number) for number, name in grouping_info["labels"].items()}
    names = read_csv(store.get_path(File.COMMUNITIES)).set_index("community")["name"]
    memberships = match_periods(period_groups, membership["community"], community_by_name)
    flows = count_flows(memberships, dict(names))
    if flows.empty:
        logger.info(
            f"Fewer than two {config.estimate.by}s have communities, so there are no flows."
        )
    write_csv(flows, context.output_store.prepare_path(File.FLOWS))


STAGE = Stage(
    "flows",
    run_stage,
    writes=(File.FLOWS,),
    reads=(File.POSTS, File.POSITIONS, File.MEMBERSHIP, File.COMMUNITIES_INFO, File.COMMUNITIES),
    settings=(*communities.SETTINGS, "estimate.by"),
    data_files=communities.STAGE.data_files,
    is_enabled=lambda config: config.estimate.by is not None,
    version=2,
)
