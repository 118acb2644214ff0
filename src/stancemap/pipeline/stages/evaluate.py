"""The evaluate stage: rank correlations between the estimates and a survey."""

from stancemap.config import Config
from stancemap.io.store import File
from stancemap.pipeline.stage import Stage, StageContext
from stancemap.progress import logger


def validate_survey(config: Config, poles: list[str] | None = None) -> None:
    """Raise `InputError` if the survey file is invalid. `poles` are the sides, once known."""
    if config.survey.file:
        from stancemap.evaluation.applicability import validate_survey_file

        validate_survey_file(config.survey, poles, [target.name for target in config.targets])


def run_stage(context: StageContext) -> None:
    """Write the rank correlations, or the reason why the survey does not apply."""
    from stancemap.evaluation.applicability import check_default_survey
    from stancemap.evaluation.check import evaluate_scores
    from stancemap.evaluation.rankings import SUMMARY_COLUMNS, summarize_correlations
    from stancemap.evaluation.surveys import SurveyNotApplicableError
    from stancemap.io.tables import read_csv, write_csv

    scores = read_csv(context.store.get_path(File.SCORES))
    communities = read_csv(context.store.get_path(File.COMMUNITIES)).sort_values("community")
    poles = context.store.read_json(File.IDEOLOGY_INFO)["poles"]
    try:
        check_default_survey(
            context.config.survey, context.store.list_parquet_files(File.POSTS), scores
        )
        result = evaluate_scores(scores, communities, context.config.survey, poles)
    except SurveyNotApplicableError as reason:
        if context.config.survey.file or context.config.survey.name != "none":
            logger.info(f"No survey check. {reason}")
        context.output_store.write_text(File.EVALUATION, ",".join(SUMMARY_COLUMNS) + "\n")
        context.output_store.write_json(
            File.SURVEY_INFO, {"title": "", "date": "", "notes": [str(reason)]}
        )
        return
    for note in result.notes:
        logger.info(note)
    write_csv(
        summarize_correlations(result.correlations),
        context.output_store.prepare_path(File.EVALUATION),
    )
    write_csv(result.correlations.round(6), context.output_store.prepare_path(File.CORRELATIONS))
    write_csv(result.truth, context.output_store.prepare_path(File.SURVEY))
    ratings = result.ratings
    context.output_store.write_json(
        File.SURVEY_INFO,
        {
            "title": ratings.title,
            "date": ratings.date,
            "by_side": ratings.by_side,
            "notes": result.notes,
        },
    )


STAGE = Stage(
    "evaluate",
    run_stage,
    writes=(File.EVALUATION, File.CORRELATIONS, File.SURVEY, File.SURVEY_INFO),
    reads=(File.SCORES, File.COMMUNITIES, File.IDEOLOGY_INFO, File.POSTS),
    settings=("survey",),
    data_files=("data/anes2020.csv",),
    check_dependencies=validate_survey,
    version=3,
)
