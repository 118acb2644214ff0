"""A complete run: validation, the forecast, then the stages."""

from collections.abc import Sequence
from pathlib import Path

from stancemap.config import Config
from stancemap.config.allowed_endpoints import require_allowed_endpoint
from stancemap.errors import SettingsError
from stancemap.io.store import File, Store
from stancemap.pipeline import downloads, forecast, order, runner
from stancemap.pipeline.access import lock_study, validate_output_directory
from stancemap.pipeline.executors import slurm
from stancemap.pipeline.failures import translate_system_errors
from stancemap.pipeline.manifest import Manifest
from stancemap.pipeline.stage import Stage
from stancemap.pipeline.state import StudyState
from stancemap.progress import logger
from stancemap.scoring.backends.devices import select_device
from stancemap.scoring.backends.models import fetch_model


def launch_run(posts: Sequence[str], store: Store, config: Config, until: str | None) -> list[str]:
    """Bring the study in `store` up to date, and return the names of the executed stages."""
    stages = order.select_stages_until(order.load_stages(), until)
    if config.executor == "slurm":
        slurm.check_availability()
    with translate_system_errors():
        validate_output_directory(store)
        state = _load_state(posts, store, config)
        if not store.has_path(File.MARKER):  # an invalid model name must not create the directory
            _check_models(config, stages)
        with lock_study(store):
            state.manifest = Manifest.load(store)
            pending_stages = _select_pending_stages(state, stages)
            _check_models(config, pending_stages)
            if message := forecast.forecast_if_long(state, pending_stages):
                logger.info(message)
            return runner.run_stages(state, stages)


def forecast_run(posts: Sequence[str], store: Store, config: Config, until: str | None) -> str:
    """Return a message with the expected duration of a run, without modifying the study."""
    stages = order.select_stages_until(order.load_stages(), until)
    with translate_system_errors():
        state = _load_state(posts, store, config)
        pending_stages = _select_pending_stages(state, stages)
        _check_dependencies(config, pending_stages)
        return forecast.forecast_duration(state, pending_stages)


def _load_state(posts: Sequence[str], store: Store, config: Config) -> StudyState:
    """Find the input files, and reject an invalid label file or any that is also an output."""
    state = StudyState(store, config, order.load_stages())
    state.find_sources(posts)
    setting_paths = [Path(value) for value, exists in config.list_paths() if exists(Path(value))]
    root = store.root.resolve()
    outputs = {root / name for stage in state.stages for name in stage.writes}
    for path in (*setting_paths, *state.sources):
        resolved_path = path.resolve()
        if outputs & {resolved_path, *resolved_path.parents}:
            raise SettingsError(
                f"{path} cannot be an input, because the run writes an output at that path. "
                "Move it out of the study's results/ and work/ directories, and pass the new path."
            )
    if config.estimate.labels:
        from stancemap.pipeline.labels import validate_label_file

        validate_label_file(store, config)
    return state


def _check_dependencies(config: Config, stages: Sequence[Stage]) -> None:
    endpoints = {"score": config.score.endpoint, "generate": config.generate.endpoint}
    for stage in stages:
        if stage.is_enabled(config):
            stage.check_dependencies(config)
            if endpoint := endpoints.get(stage.name):
                require_allowed_endpoint(endpoint, stage.name)


def _check_models(config: Config, stages: Sequence[Stage]) -> None:
    """Validate the device and fetch the models now: a cluster's compute nodes may be offline."""
    _check_dependencies(config, stages)
    for name in downloads.list_required_models(config, stages):
        if config.executor == "local" and config.device not in ("auto", "cpu"):
            select_device(config.device)
        fetch_model(name)
    if any(stage.name == "score" for stage in stages):
        from stancemap.scoring.registry import validate_scorer

        validate_scorer(config.score, config.device if config.executor == "local" else "cpu")


def _select_pending_stages(state: StudyState, stages: Sequence[Stage]) -> list[Stage]:
    statuses = state.get_statuses()
    return [s for s in stages if statuses[s.name].is_pending and s.is_enabled(state.config)]
