"""Stage: select the targets of a study whose settings name none."""

from stancemap.io.store import File
from stancemap.pipeline.stage import Stage, StageContext
from stancemap.pipeline.stages.mentions import WORD_LIST_FILES
from stancemap.progress import logger

DISCOVERED_TARGET_COUNT = 15


def select_targets(context: StageContext) -> None:
    """Write the built-in targets that enough authors mention, and the discovered ones.

    The scorer takes no part: selection on measured disagreement would inflate the polarization
    that the study then reports.
    """
    from stancemap.languages.detection import detect_main_languages
    from stancemap.mentions.presence import select_mentioned_targets
    from stancemap.targets.discovery.corpus import discover_candidates
    from stancemap.targets.discovery.sample import sample_posts
    from stancemap.targets.registry import load_builtin_targets

    post_files = context.store.list_parquet_files(File.POSTS)
    languages = detect_main_languages(post_files)
    sample = sample_posts(post_files, context.scratch_directory)
    candidates = discover_candidates(
        sample, post_files, languages, DISCOVERED_TARGET_COUNT, context.scratch_directory
    )
    discovered = [candidate.target for candidate in candidates]
    builtin = select_mentioned_targets(
        post_files, load_builtin_targets(), next(iter(languages), None)
    )
    if builtin or discovered:
        names = ", ".join(target.name for target in discovered)
        logger.info(
            f"Selected {len(builtin)} built-in targets that the posts mention, and discovered "
            f"{len(discovered)}{': ' * bool(names)}{names}. To choose others, pass --targets."
        )
    else:
        logger.warning("No target was found in the posts. Name yours with --targets.")
        builtin = list(load_builtin_targets())
    groups = {"builtin": builtin, "discovered": discovered}
    context.output_store.write_json(
        File.TARGETS,
        {origin: [t.model_dump(mode="json") for t in group] for origin, group in groups.items()},
    )


STAGE = Stage(
    "targets",
    select_targets,
    writes=(File.TARGETS,),
    reads=(File.POSTS,),
    is_enabled=lambda config: config.has_automatic_targets,
    data_files=WORD_LIST_FILES,
    version=2,
)
