"""Stage: place authors on the scale, give them a side, and describe each community."""

from pathlib import Path

from stancemap.io.store import File
from stancemap.pipeline.stage import Stage, StageContext
from stancemap.pipeline.stages.positions import SCALE_DATA_FILES, connect_authors
from stancemap.progress import logger


def run_stage(context: StageContext) -> None:
    """Write the tables of authors, communities and held-out groups."""
    from stancemap.communities import profiles
    from stancemap.communities.held_out import write_held_out_groups
    from stancemap.ideology.inference import infer_sides
    from stancemap.ideology.sides import build_empty_sides, read_sides
    from stancemap.ideology.term_counts import create_sample_table
    from stancemap.io.tables import write_csv
    from stancemap.languages.detection import detect_main_languages
    from stancemap.languages.word_lists import get_stop_words

    config, store, output_store = context.config, context.store, context.output_store
    grouping_info = store.read_json(File.COMMUNITIES_INFO)
    stop_words = get_stop_words(
        ["en", *detect_main_languages(store.list_parquet_files(File.POSTS))]
    )
    files = {"positions": File.POSITIONS, "membership": File.MEMBERSHIP}
    if has_fold_membership := store.has_path(File.FOLD_MEMBERSHIP):
        files["fold_membership"] = File.FOLD_MEMBERSHIP
    with connect_authors(context, **files) as db:
        create_sample_table(db, config.seed)
        if config.ideology.file:
            sides = read_sides(db, Path(config.ideology.file), config.outlets.poles)
        elif config.ideology.source == "none":
            sides = build_empty_sides(db, "The study was run without sides (ideology.source).")
        else:
            first, second = grouping_info["outlet_poles"]
            sides = infer_sides(db, config.ideology, (first, second), config.seed)
        authors = profiles.build_author_table(db, sides)
        communities = profiles.build_community_table(
            db,
            authors,
            sides,
            grouping_info,
            stop_words,
            mapped_columns=config.posts.columns,
            has_fold_membership=has_fold_membership,
        )
        held_out_path = output_store.prepare_path(File.HELD_OUT)
        write_held_out_groups(db, sides, has_fold_membership, held_out_path)

    for note in sides.notes:
        logger.info(note)
    authors.to_parquet(output_store.prepare_path(File.AUTHORS), index=False)
    write_csv(communities, output_store.prepare_path(File.COMMUNITIES))
    write_csv(profiles.build_distribution_table(authors), output_store.prepare_path(File.IDEOLOGY))
    output_store.write_json(File.IDEOLOGY_INFO, sides.build_summary())


STAGE = Stage(
    "ideology",
    run_stage,
    writes=(File.AUTHORS, File.HELD_OUT, File.IDEOLOGY_INFO, File.COMMUNITIES, File.IDEOLOGY),
    reads=(
        *(File.POSTS, File.LINKS, File.POSITIONS),
        *(File.MEMBERSHIP, File.FOLD_MEMBERSHIP, File.COMMUNITIES_INFO),
    ),
    settings=("seed", "ideology", "outlets.poles", "posts.columns"),
    data_files=(*SCALE_DATA_FILES, "data/languages/*"),
    version=3,
)
