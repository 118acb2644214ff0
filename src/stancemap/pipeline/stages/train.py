"""Stage `train`: fine-tunes a language model per community, or for `shared` per side."""

import hashlib
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from stancemap.config import methods
from stancemap.errors import InputError, SettingsError
from stancemap.generative.phase import TrainingPhase
from stancemap.io.store import File, Store
from stancemap.pipeline.stage import (
    ShardContext,
    ShardResult,
    Stage,
    StageContext,
    StudySize,
    WorkEstimate,
)
from stancemap.progress import logger
from stancemap.scoring.backends.devices import require_torch, select_device

if TYPE_CHECKING:
    import pandas as pd

    from stancemap.config import Config
    from stancemap.generative.mixing import RowIndices
    from stancemap.generative.training import Trainer

WEIGHTS_FILE = "weights.safetensors"
SUMMARY_FILE = f"{File.MODELS}/training.json"
ESTIMATED_TOKENS_PER_SECOND = 500
MIN_HELD_OUT_POSTS = 20
TOKENS_PER_POST = 40

PhaseResults = dict[tuple[str, int | str | None], list[ShardResult]]
"""The result of each training phase, by method and by community or side."""


@dataclass(frozen=True)
class TrainingShard:
    """One training phase of a community's model."""

    phase: TrainingPhase
    corpus_path: Path
    pools: pd.DataFrame
    community: int
    network: pd.DataFrame | None = None
    """The message-passing network; None trains on the community's own posts."""
    initial_weights_path: Path | None = None


@dataclass(frozen=True)
class SideShard:
    """The training of a side's model for `shared`, on consecutive rows of the corpus."""

    phase: TrainingPhase
    corpus_path: Path
    side: str | None
    first_row: int
    row_count: int


def get_model_file(method: str, owner: int | str | None) -> str:
    """Return the relative path of the tensors of a community, or for `shared` of a side."""
    if method == methods.SHARED:  # a side's name may be no valid file name
        owner = hashlib.sha256(repr(owner).encode()).hexdigest()[:16]
    return f"{File.MODELS}/{method}/{owner}.safetensors"


def train_phase(shard: TrainingShard, context: ShardContext) -> dict[str, float | None]:
    from stancemap.generative import corpus
    from stancemap.generative.mixing import CorpusMixer
    from stancemap.generative.training import Trainer
    from stancemap.generative.weights import read_tensors

    phase, community = shard.phase, shard.community
    rounds = 0 if shard.network is None else phase.index
    rows = CorpusMixer(shard.pools, shard.network, phase.seed).sample_corpus(
        community, rounds, corpus.compute_post_limit(phase.token_budget)
    )
    held_out_rows = corpus.sample_held_out_rows(
        shard.corpus_path, "community", community, _count_held_out_posts(phase)
    )
    weights = read_tensors(shard.initial_weights_path) if shard.initial_weights_path else None
    trainer = Trainer(phase, select_device(context.device), weights)
    label = f"Training community {community}, phase {phase.index + 1} of {phase.phase_count}"
    return _fit_model(trainer, shard.corpus_path, rows, held_out_rows, label, context)


def train_side(shard: SideShard, context: ShardContext) -> dict[str, float | None]:
    import numpy as np

    from stancemap.generative import corpus
    from stancemap.generative.training import Trainer

    rows = np.arange(shard.first_row, shard.first_row + shard.row_count)
    held_out_rows = corpus.sample_held_out_rows(
        shard.corpus_path, "side", shard.side, _count_held_out_posts(shard.phase)
    )
    communities = np.unique(corpus.read_communities(shard.corpus_path, rows)).tolist()
    trainer = Trainer(shard.phase, select_device(context.device), communities=communities)
    label = f"Training the shared model, side {shard.side or 'none'}"
    return _fit_model(trainer, shard.corpus_path, rows, held_out_rows, label, context)


def _count_held_out_posts(phase: TrainingPhase) -> int:
    """Return the limit on held-out posts, which is 0 (unlimited) if the token budget is."""
    post_count = round(phase.token_budget * phase.train.held_out / TOKENS_PER_POST)
    return max(MIN_HELD_OUT_POSTS, post_count) if phase.token_budget else 0


def _fit_model(
    trainer: Trainer,
    corpus_path: Path,
    rows: RowIndices,
    held_out_rows: RowIndices,
    label: str,
    context: ShardContext,
) -> dict[str, float | None]:
    from stancemap.generative import corpus
    from stancemap.generative.packing import TokenizedCorpus
    from stancemap.generative.weights import load_tokenizer, save_tensors

    tokenizer = load_tokenizer(trainer.phase.train.model)
    training_corpus, held_out_corpus = (
        TokenizedCorpus(
            tokenizer,
            corpus.read_rows(corpus_path, indices),
            corpus.read_communities(corpus_path, indices),
        )
        for indices in (rows, held_out_rows)
    )
    checkpoint_path = context.checkpoint_directory / "state.safetensors"
    result = trainer.fit(training_corpus, held_out_corpus, checkpoint_path, label)
    save_tensors(result.weights, context.output_directory / WEIGHTS_FILE)
    return {"tokens": result.tokens, "held_out_loss": result.held_out_loss}


def run_stage(context: StageContext) -> None:
    selected_methods = _get_selected_methods(context.config)
    phase_results = _train_community_models(
        context, [method for method in selected_methods if method != methods.SHARED]
    )
    if methods.SHARED in selected_methods:
        phase_results |= _train_side_models(context)
    summary = []
    for (method, owner), results in phase_results.items():
        context.output_store.link_path(
            results[-1].output_directory / WEIGHTS_FILE, get_model_file(method, owner)
        )
        tokens = sum(phase.value["tokens"] for phase in results)
        owner_key = "side" if method == methods.SHARED else "community"
        summary.append({"method": method, owner_key: owner, **results[-1].value, "tokens": tokens})
    context.output_store.write_json(SUMMARY_FILE, summary)


def _train_community_models(context: StageContext, selected_methods: list[str]) -> PhaseResults:
    from stancemap.generative import corpus, mixing
    from stancemap.io.tables import read_csv

    if not selected_methods:
        return {}
    train, seed = context.config.train, context.config.seed
    corpus_path = context.scratch_directory / "pools.parquet"
    posts, authors = (
        context.store.list_parquet_files(File.POSTS),
        context.store.list_parquet_files(File.AUTHORS),
    )
    all_communities = set(corpus.compute_pool_sizes(authors)["community"].tolist())
    tokens = -(-train.tokens // max(1, len(all_communities)))
    limit = corpus.compute_post_limit(tokens)
    pools = corpus.write_pools(posts, authors, corpus_path, limit, train.held_out, seed)
    _require_text(len(pools))
    communities = sorted(set(pools["community"].tolist()))
    if communities_without_text := sorted(all_communities - set(communities)):
        community_list = ", ".join(map(str, communities_without_text))
        logger.info(f"No model is trained for communities without text: {community_list}.")
    networks: dict[str, pd.DataFrame | None] = {
        methods.FINETUNED_PLAIN: None,
        methods.FINETUNED_MP: read_csv(context.store.get_path(File.NETWORK)),
        methods.FINETUNED_RANDOM_MP: mixing.create_random_network(communities, seed),
    }

    # The first phase precedes message passing, so the three methods share it.
    phase = TrainingPhase(train, tokens, seed, phase_count=train.rounds + 1)
    first_results = context.map_shards(
        train_phase, [TrainingShard(phase, corpus_path, pools, c) for c in communities], gpu=True
    )
    phase_results = {
        (method, community): [shard_result]
        for method in selected_methods
        for community, shard_result in zip(communities, first_results, strict=True)
    }
    for phase_index in range(1, phase.phase_count):
        phase = replace(phase, index=phase_index)
        shards = [
            TrainingShard(
                phase,
                corpus_path,
                pools,
                community,
                networks[method],
                previous_results[-1].output_directory / WEIGHTS_FILE,
            )
            for (method, community), previous_results in phase_results.items()
        ]
        for previous_results, shard_result in zip(
            phase_results.values(), context.map_shards(train_phase, shards, gpu=True), strict=True
        ):
            previous_results.append(shard_result)
    return {**phase_results}


def _train_side_models(context: StageContext) -> PhaseResults:
    """Train a model per side. On a laptop's budget, one model hardly learns a side's prefix."""
    from stancemap.generative.corpus import write_shared_corpus

    train, seed = context.config.train, context.config.seed
    corpus_path = context.scratch_directory / "shared.parquet"
    posts, authors, mentions = map(
        context.store.list_parquet_files, (File.POSTS, File.AUTHORS, File.MENTIONS)
    )
    sides = write_shared_corpus(posts, authors, mentions, corpus_path, train, seed)
    _require_text(len(sides))
    tokens_per_character = train.tokens / sides["characters"].sum()
    shards = [
        SideShard(
            TrainingPhase(train, math.ceil(tokens_per_character * row["characters"]), seed),
            corpus_path,
            row["side"] if isinstance(row["side"], str) else None,
            row["first"],
            row["rows"],
        )
        for row in sides.to_dict("records")
    ]
    results = context.map_shards(train_side, shards, gpu=True)
    return {
        (methods.SHARED, shard.side): [result]
        for shard, result in zip(shards, results, strict=True)
    }


def _require_text(text_count: int) -> None:
    if not text_count:
        raise InputError("No community has any text to train a language model on.")


def export_community_model(
    store: Store, config: Config, community: int, output_directory: Path, method: str | None
) -> None:
    """Write the model of `community` to `output_directory` in transformers' format."""
    trained_methods = [name for name in _get_selected_methods(config) if name != methods.SHARED]
    if not trained_methods:
        raise SettingsError(
            f"The study has no model per community. Run it with --method {methods.FINETUNED_MP}."
        )
    method = method or (
        methods.FINETUNED_MP if methods.FINETUNED_MP in trained_methods else trained_methods[0]
    )
    if method not in trained_methods:
        raise SettingsError(
            f"The study has models per community for {', '.join(trained_methods)} only."
        )
    if not store.has_path(get_model_file(method, community)):
        raise SettingsError(
            f"The study has no model of community {community}. See {File.COMMUNITIES}."
        )
    require_torch("Exporting a model")
    from stancemap.generative.weights import export_model

    export_model(
        config.train.model, store.get_path(get_model_file(method, community)), output_directory
    )


def _get_selected_methods(config: Config) -> list[str]:
    return [method for method in methods.TRAINED if method in config.methods]


def _estimate_cost(config: Config, size: StudySize) -> list[WorkEstimate]:
    train, selected_methods = config.train, _get_selected_methods(config)
    tokens = min(train.tokens or float("inf"), size.tokens * train.epochs)
    finetuned_count = len(set(selected_methods) & set(methods.FINETUNED))
    budget_multiple = (
        (1 + finetuned_count * train.rounds) / (1 + train.rounds) if finetuned_count else 0
    )

    def measure_rate() -> float:
        from stancemap.generative.throughput import measure_training_rate

        return measure_training_rate(train, config.device)

    return [
        WorkEstimate(
            tokens * (budget_multiple + (methods.SHARED in selected_methods)),
            ESTIMATED_TOKENS_PER_SECOND,
            measure_rate,
        )
    ]


STAGE = Stage(
    "train",
    run_stage,
    writes=(File.MODELS,),
    reads=(File.POSTS, File.AUTHORS, File.NETWORK),
    settings=("seed", "train"),
    # Only `shared` reads the mentions, which are a function of the posts and the targets.
    extra=lambda config: [
        _get_selected_methods(config),
        methods.SHARED in config.methods and config.targets,
    ],
    is_enabled=lambda config: bool(_get_selected_methods(config)),
    models=lambda config: [config.train.model],
    check_dependencies=lambda config: require_torch(
        f"The method {_get_selected_methods(config)[0]}"
    ),
    cost=_estimate_cost,
    version=4,
)
