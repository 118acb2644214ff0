"""Stage: the stance of a sample of mentions, and of every generated response."""

import time
from typing import TYPE_CHECKING

from stancemap.config.estimate import compute_default_budget
from stancemap.config.methods import GENERATIVE
from stancemap.io.store import File
from stancemap.pipeline.stage import Stage, StageContext, StudySize, WorkEstimate
from stancemap.pipeline.stages.evaluate import validate_survey
from stancemap.pipeline.stages.generate import estimate_response_count
from stancemap.pipeline.statements import list_statement_names

if TYPE_CHECKING:
    from stancemap.config import Config

SCORER_FILES = ("scoring/adapters/*/*",)
MENTIONS_PER_POST = 0.3
ROUGH_TEXTS_PER_SECOND = 30


def uses_mentions(config: Config) -> bool:
    """Return whether any result rests on scored mentions."""
    return bool(set(config.methods) - set(GENERATIVE) or config.estimate.by)


def list_scorer_models(config: Config) -> list[str]:
    """Return the scorer's main model. That for other languages is fetched once it is needed."""
    from stancemap.scoring import registry

    base_model = registry.get_base_model(registry.list_variants(config.score)[0])
    return [base_model] if base_model else []


def score_texts(context: StageContext) -> None:
    import pandas as pd

    from stancemap.estimation.relevance import drop_irrelevant_mentions
    from stancemap.pipeline import samples, scoring
    from stancemap.pipeline.estimation import draw_study_sample

    config, store = context.config, context.store
    validate_survey(config, store.read_json(File.IDEOLOGY_INFO)["poles"])
    periods = {samples.OVERALL_SAMPLE: None, samples.PERIOD_SAMPLE: config.estimate.by}
    samples_by_name = {
        name: draw_study_sample(
            store,
            config,
            store.list_parquet_files(File.MENTIONS),
            budget=config.score.mentions if uses_mentions(config) else 0,
            by=by,
            scratch_directory=context.scratch_directory,
        )
        for name, by in periods.items()
        if by or name == samples.OVERALL_SAMPLE
    }
    responses = [pd.read_parquet(path) for path in store.list_parquet_files(File.RESPONSES)]
    tables = [sample.mentions for sample in samples_by_name.values()] + responses

    scoring.add_scores_in_shards(tables, context)

    for name, sample in samples_by_name.items():
        relevant_sample = drop_irrelevant_mentions(sample, list_statement_names(config.targets))
        samples.write_sample(context.output_store, name, relevant_sample)
    if responses:
        pd.concat(responses).to_parquet(
            context.output_store.prepare_path(samples.SCORED_RESPONSES_PATH), index=False
        )


def estimate_cost(config: Config, size: StudySize) -> list[WorkEstimate]:
    def measure_rate() -> float:
        from stancemap.scoring.registry import create_scorer

        scorer, count = create_scorer(config.score, config.device), 16
        text = "They said on Tuesday that the plan would help families here, and so it has. " * 2
        while True:
            start = time.perf_counter()
            scorer.predict([text] * count, ["the plan"] * count)
            if (seconds := time.perf_counter() - start) > 1:
                return count / seconds
            count *= 4

    sample_count = uses_mentions(config) + bool(config.estimate.by)
    passage_count = size.posts * MENTIONS_PER_POST
    budget = config.score.mentions or compute_default_budget(passage_count)
    texts = sample_count * min(budget, passage_count)
    texts += len(set(config.methods) & set(GENERATIVE)) * estimate_response_count(
        config, size.communities
    )
    return [WorkEstimate(texts, ROUGH_TEXTS_PER_SECOND, measure_rate)]


STAGE = Stage(
    "score",
    score_texts,
    writes=(File.SCORED,),
    reads=(File.MENTIONS, File.AUTHORS, File.HELD_OUT, File.RESPONSES),
    settings=("seed", "score", "estimate.by"),
    extra=uses_mentions,
    data_files=SCORER_FILES,
    models=list_scorer_models,
    cost=estimate_cost,
    version=2,
)
