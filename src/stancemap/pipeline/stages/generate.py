"""Stage `generate`: samples responses from the language models."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from stancemap.config import methods
from stancemap.io.store import File, Store
from stancemap.pipeline.migrations import find_stored_file
from stancemap.pipeline.stage import ShardContext, Stage, StageContext, StudySize, WorkEstimate
from stancemap.pipeline.stages.train import get_model_file
from stancemap.scoring.backends.devices import require_torch, select_device

if TYPE_CHECKING:
    import pandas as pd

    from stancemap.config import Config
    from stancemap.config.target import Target
    from stancemap.generative.probing import Probe

RESPONSES_FILE = "responses.parquet"
SAMPLES_PER_CHECKPOINT = {"endpoint": 200, "cpu": 1500, "mps": 1500, "cuda": 20_000}
ESTIMATED_RESPONSES_PER_SECOND = 25


@dataclass(frozen=True)
class ProbeShard:
    """A probe and the local model that samples it; `model` is None for the endpoint."""

    probe: Probe
    model: str | None
    weights_path: Path | None = None


def probe_model(shard: ProbeShard, context: ShardContext) -> None:
    from stancemap.generative.probing import CompletionFunction, write_responses

    complete: CompletionFunction
    if shard.model is None:
        from stancemap.generative.endpoint import EndpointSampler

        device_type, complete = "endpoint", EndpointSampler(shard.probe.settings)
    else:
        from stancemap.generative.sampling import LocalSampler

        device = select_device(context.device)
        device_type = device.type
        complete = LocalSampler(
            shard.model,
            shard.weights_path,
            shard.probe.settings,
            device,
            shard.probe.condition.community,
        )
    chunk_size = SAMPLES_PER_CHECKPOINT[device_type]
    write_responses(
        shard.probe,
        complete,
        context.output_directory / RESPONSES_FILE,
        context.checkpoint_directory,
        chunk_size,
    )


def plan_shards(
    store: Store, config: Config, method: str, targets: Sequence[Target]
) -> list[ProbeShard]:
    """Return the shards of `method`. Each of `targets` gets the study's per-target budget."""
    from stancemap.generative import mixing, probing
    from stancemap.generative.corpus import compute_pool_sizes
    from stancemap.io.tables import read_csv

    targets = [target for target in targets if target.kind != "statement"]  # prompts take a name
    if not targets:
        return []
    settings, target_count = config.generate, len(config.targets)
    sizes = compute_pool_sizes(store.list_parquet_files(File.AUTHORS))
    model: str | None = config.train.model
    if method == methods.PRETRAINED and settings.endpoint:
        model = None
    else:  # the endpoint settings must not change the fingerprints of local shards
        settings = settings.model_copy(update={"endpoint": None, "endpoint_model": None})

    def create_shard(condition: probing.PromptCondition, file: str = "") -> ProbeShard:
        probe = probing.Probe(method, condition, tuple(targets), settings, config.seed)
        return ProbeShard(probe, model, store.get_path(file) if file else None)

    if method == methods.SHARED:
        weights = mixing.compute_mixing_weights(
            sizes, read_csv(store.get_path(File.NETWORK)), config.train.rounds
        )
        return [
            create_shard(condition, file)
            for condition in probing.create_pool_conditions(weights, settings, target_count)
            if store.has_path(
                file := find_stored_file(store, get_model_file(method, condition.side))
            )
        ]
    if method == methods.PRETRAINED:
        poles = store.read_json(File.IDEOLOGY_INFO)["poles"]
        conditions = probing.create_community_conditions(sizes, settings, target_count, poles)
        return [create_shard(condition) for condition in conditions]
    return [
        create_shard(condition, file)
        for condition in probing.create_community_conditions(sizes, settings, target_count)
        if store.has_path(file := get_model_file(method, condition.community))
    ]


def run_stage(context: StageContext) -> None:
    for method in _get_selected_methods(context.config):
        shards = plan_shards(context.store, context.config, method, context.config.targets)
        shard_results = context.map_shards(
            probe_model, shards, gpu=method in _get_local_methods(context.config)
        )
        for index, shard_result in enumerate(shard_results):
            context.output_store.link_path(
                shard_result.output_directory / RESPONSES_FILE,
                f"{File.RESPONSES}/{method}-{index:04d}.parquet",
            )
    if _get_local_methods(context.config):
        from stancemap.generative.sampling import release_base_model

        release_base_model()


def generate_responses(store: Store, config: Config, targets: Sequence[Target]) -> pd.DataFrame:
    """Sample responses for `targets` from the stored models, with `RESPONSE_SCHEMA`."""
    import tempfile

    import pyarrow as pa
    import pyarrow.parquet as pq

    from stancemap.generative.probing import RESPONSE_SCHEMA

    _check_dependencies(config)
    tables = [RESPONSE_SCHEMA.empty_table()]
    for method in _get_selected_methods(config):
        for shard in plan_shards(store, config, method, targets):
            with tempfile.TemporaryDirectory() as temporary_directory:
                probe_model(
                    shard,
                    ShardContext(
                        Path(temporary_directory), Path(temporary_directory), config.device
                    ),
                )
                tables.append(pq.read_table(Path(temporary_directory, RESPONSES_FILE)))
    frame: pd.DataFrame = pa.concat_tables(tables).to_pandas()
    return frame


def _get_selected_methods(config: Config) -> list[str]:
    return [method for method in methods.GENERATIVE if method in config.methods]


def _get_local_methods(config: Config) -> list[str]:
    return [
        m
        for m in _get_selected_methods(config)
        if m != methods.PRETRAINED or not config.generate.endpoint
    ]


def _check_dependencies(config: Config) -> None:
    if local_methods := _get_local_methods(config):
        require_torch(f"The method {local_methods[0]}")


def estimate_response_count(config: Config, community_count: int) -> int:
    """Return the approximate number of responses that each method keeps."""
    settings, targets = config.generate, len(config.targets)
    return settings.count_responses_per_target(targets, community_count) * targets * settings.seeds


def _estimate_cost(config: Config, size: StudySize) -> list[WorkEstimate]:
    def measure_rate() -> float:
        from stancemap.generative.throughput import measure_sampling_rate

        return measure_sampling_rate(config.train.model, config.generate, config.device)

    sample_count = (
        len(_get_local_methods(config))
        * estimate_response_count(config, size.communities)
        / config.generate.keep
    )
    return (
        [WorkEstimate(sample_count, ESTIMATED_RESPONSES_PER_SECOND, measure_rate)]
        if sample_count
        else []
    )


STAGE = Stage(
    "generate",
    run_stage,
    writes=(File.RESPONSES,),
    reads=(File.MODELS, File.AUTHORS, File.NETWORK, File.IDEOLOGY_INFO),
    settings=("seed", "generate", "targets", "train.model", "train.rounds"),
    extra=_get_selected_methods,
    is_enabled=lambda config: bool(_get_selected_methods(config)),
    models=lambda config: [config.train.model] if _get_local_methods(config) else [],
    check_dependencies=_check_dependencies,
    cost=_estimate_cost,
    version=2,
)
