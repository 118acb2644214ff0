"""The estimate stage: scored mentions and responses to the tables of stances."""

from stancemap.config.methods import COMBINED, GENERATIVE, SHARED
from stancemap.io.store import File
from stancemap.pipeline.stage import Stage, StageContext
from stancemap.pipeline.stages.score import SCORER_FILES, uses_mentions
from stancemap.pipeline.statements import list_statement_names
from stancemap.progress import logger


def run_stage(context: StageContext) -> None:
    """Estimate and write the result tables."""
    from stancemap.estimation.relevance import explain_missing_statements
    from stancemap.estimation.trends import compute_period_coverage
    from stancemap.io.tables import write_csv
    from stancemap.pipeline import arguments, estimation, labels, samples
    from stancemap.pipeline.scoring import create_study_scorer

    config, store, output_store = context.config, context.store, context.output_store
    sample = samples.read_sample(store)
    scorer = create_study_scorer(store, config.score, updates_cache=True)
    labelled_sample = labels.load_labelled_sample(store, config, scorer, sample)
    if labelled_sample is not None:
        labels.write_validation(labelled_sample, output_store)
    estimator = estimation.build_estimator(
        store, config, sample, samples.read_responses(store), labels.fit_correction(labelled_sample)
    )
    targets = [target.name for target in config.targets]
    results = estimator.estimate_tables(sample, targets, config.methods)
    by_prompt = config.generate.seeds > 1
    tables = {
        File.STANCES: explain_missing_statements(
            results.stances, list_statement_names(config.targets)
        ),
        File.SCORES: estimator.tabulate_scores(results.stances, config.seed, by_prompt),
    }
    if uses_mentions(config):
        tables[File.DEPARTURES] = results.departures
        tables[File.COMPARISONS] = results.comparisons
        tables[File.OVERALL] = results.overall
        tables[File.POLARIZATION] = results.polarization
        arguments.write_arguments(store, config, sample.mentions, output_store)
    if not results.emotions.empty:
        tables[File.EMOTIONS] = results.emotions

    if config.estimate.by:
        coverage = compute_period_coverage(store.list_parquet_files(File.POSTS), config.estimate.by)
        if coverage.empty:
            logger.info("No post has a date, so there are no trends.")
        else:
            tables[File.TRENDS], tables[File.CHANGES] = estimator.estimate_trends(
                samples.read_sample(store, samples.PERIOD_SAMPLE),
                coverage,
                [name for name in config.methods if name not in GENERATIVE] or [COMBINED],
            )
    for name, table in tables.items():
        write_csv(table, output_store.prepare_path(name))
    output_store.write_json(File.ESTIMATE_INFO, estimation.summarize_estimation(sample, estimator))


STAGE = Stage(
    "estimate",
    run_stage,
    writes=(
        *(File.STANCES, File.SCORES, File.DEPARTURES, File.COMPARISONS, File.OVERALL),
        *(File.POLARIZATION, File.EMOTIONS, File.TRENDS, File.CHANGES, File.ESTIMATE_INFO),
        *(File.LABELS, File.LABEL_TARGETS, File.LABEL_CONFUSION),
        *(File.ARGUMENTS, File.ARGUMENT_EXAMPLES),
    ),
    reads=(File.SCORED, File.AUTHORS, File.NETWORK, File.POSTS, File.MENTIONS, File.LABEL_STORE),
    settings=("seed", "methods", "estimate"),
    extra=lambda config: [
        [[target.name, target.kind] for target in config.targets],
        SHARED in config.methods and config.train.rounds,
    ],
    data_files=SCORER_FILES,
    version=3,
)
