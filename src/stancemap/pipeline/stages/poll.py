"""Stage: answer the multiple-choice questions of `statements.questions`."""

from pathlib import Path

from stancemap.config import Config
from stancemap.config.poll import PASSAGES_PER_COMMUNITY
from stancemap.io.store import File
from stancemap.pipeline.stage import Stage, StageContext
from stancemap.pipeline.stages import mentions, score
from stancemap.pipeline.statements import list_embedding_models


def validate_questions(config: Config) -> None:
    """Raise `InputError` if the file of questions is invalid."""
    from stancemap.targets.questions import read_questions

    read_questions(Path(config.statements.questions or ""))


def run_stage(context: StageContext) -> None:
    """Write each community's answer shares."""
    from stancemap.io.tables import write_csv
    from stancemap.pipeline.poll import estimate_answers

    config = context.config
    source = Path(config.statements.questions or "")
    answers = estimate_answers(
        context.store, config, source, PASSAGES_PER_COMMUNITY, updates_cache=True
    )
    write_csv(answers, context.output_store.prepare_path(File.POLL))


STAGE = Stage(
    "poll",
    run_stage,
    writes=(File.POLL,),
    reads=(File.POSTS, File.AUTHORS, File.HELD_OUT, File.COMMUNITIES),
    settings=("seed", "statements", "score"),
    data_files=(*mentions.STAGE.data_files, *score.STAGE.data_files),
    is_enabled=lambda config: config.statements.questions is not None,
    models=lambda config: [*score.STAGE.models(config), *list_embedding_models(config)],
    check_dependencies=validate_questions,
)
