"""Executing the stages that are out of date, and committing their outputs."""

import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from stancemap.config import toml
from stancemap.io.store import File, Store
from stancemap.pipeline import downloads
from stancemap.pipeline.executors.shards import CachingShardMapper
from stancemap.pipeline.manifest import StageRecord, get_package_versions
from stancemap.pipeline.migrations import FORMAT
from stancemap.pipeline.outputs import OutputWriter
from stancemap.pipeline.stage import Stage, StageContext
from stancemap.pipeline.state import StudyState
from stancemap.progress import logger


def run_stages(state: StudyState, stages: Sequence[Stage]) -> list[str]:
    """Execute those of `stages` that are pending, and return their names."""
    executed_stages, writer = [], OutputWriter(state)
    _save_digest_cache(state)
    for stage in stages:
        status = state.get_status(stage)
        if not status.is_pending:
            _restore_public_outputs(writer, stage)
            continue
        fingerprint, start_time = state.compute_fingerprint(stage), time.monotonic()
        if fingerprint:
            logger.info(f"Running {stage.name}" + (f": {status.reason}." if status.reason else "."))
            _execute_stage(state, stage)
            executed_stages.append(stage.name)

        # The study is unmodified up to here, so a stage that raises leaves it intact.
        state.manifest.stages.pop(stage.name, None)
        _publish_results(state, writer)
        _commit_stage(state, writer, stage, fingerprint, start_time)
        state.load_automatic_targets()
        _publish_results(state, writer)
    _publish_results(state, writer)
    return executed_stages


def rerun_stage(state: StudyState, stage: Stage) -> None:
    """Execute the final stage on the stored outputs, without checking the raw posts."""
    writer, manifest = OutputWriter(state), state.manifest
    fingerprint, start_time = state.compute_fingerprint(stage), time.monotonic()
    _execute_stage(state, stage)
    _commit_stage(state, writer, stage, fingerprint, start_time)
    manifest.current = list(dict.fromkeys([*manifest.current, stage.name]))
    manifest.save(state.store)
    _save_digest_cache(state)


def _get_staging_store(state: StudyState, name: str) -> Store:
    return Store(state.store.get_path(File.STAGING) / name)


def _execute_stage(state: StudyState, stage: Stage) -> None:
    """Call `stage.run`, which writes its outputs to the stage's staging directory."""
    scratch_directory = _get_staging_store(state, f"{stage.name}-scratch").root
    scratch_directory.mkdir(parents=True)
    mapper = CachingShardMapper(stage, state.config, state.store, state.hasher)
    output_store = _get_staging_store(state, stage.name)
    stage.run(
        StageContext(
            state.config, state.posts, state.store, output_store, scratch_directory, mapper
        )
    )
    mapper.prune_unused_shards()
    shutil.rmtree(scratch_directory)


def _commit_stage(
    state: StudyState,
    writer: OutputWriter,
    stage: Stage,
    fingerprint: dict[str, str | None],
    start_time: float,
) -> None:
    """Move the staged outputs into the study, and add the stage's record to `state.manifest`."""
    staging_store = _get_staging_store(state, stage.name)
    outputs = {name: writer.install_output(name, staging_store) for name in stage.writes}
    undeclared = [path for path in staging_store.root.rglob("*") if path.is_file()]
    assert not undeclared, f"{stage.name} wrote {undeclared[0]}, which is not in Stage.writes"
    models = stage.models(state.config) if fingerprint else ()
    state.manifest.stages[stage.name] = StageRecord(
        fingerprint=fingerprint,
        outputs=outputs,
        seconds=round(time.monotonic() - start_time, 1),
        finished_at=time.time(),
        packages=get_package_versions(),
        models={name: downloads.get_model_revision(name, state.hasher) for name in models},
    )


def _publish_results(state: StudyState, writer: OutputWriter) -> None:
    """Make the files outside work/ consistent with `state.config`, and save the manifest."""
    statuses = state.get_statuses()
    current_stages = [stage for stage in state.stages if not statuses[stage.name].is_pending]
    for stage in state.stages:
        if stage not in current_stages:
            for name in _list_public_outputs(stage):
                writer.withdraw_output(name)
    _record_settings(state, writer)
    for stage in current_stages:
        _restore_public_outputs(writer, stage)
    state.manifest.current = [stage.name for stage in current_stages]
    state.manifest.save(state.store)
    _save_digest_cache(state)


def _record_settings(state: StudyState, writer: OutputWriter) -> None:
    """Write study.toml, and copy the input files that the settings name into the study."""
    store, manifest, hasher = state.store, state.manifest, state.hasher
    staging_store = _get_staging_store(state, "settings")
    text, settings_path = toml.format_settings(state.config), store.get_path(File.SETTINGS)
    if not settings_path.is_file() or settings_path.read_bytes() != text.encode():
        staging_store.write_text(File.SETTINGS, text)
        writer.install_output(File.SETTINGS, staging_store)
    manifest.format, manifest.posts = FORMAT, state.posts
    manifest.settings, manifest.copies = state.config.dump_settings(), {}
    manifest.has_automatic_targets = state.config.has_automatic_targets
    manifest.settings_digest = hasher.hash_path(settings_path)
    for value, exists in state.config.list_paths():
        if exists is Path.is_file and (source := Path(value)).is_file():
            digest = hasher.hash_path(source)
            manifest.copies[value] = name = f"{File.INPUTS}/{digest}/{source.name}"
            if hasher.hash_path(store.get_path(name)) != digest:
                shutil.copyfile(source, staging_store.prepare_path(name))
                writer.install_output(name, staging_store)


def _restore_public_outputs(writer: OutputWriter, stage: Stage) -> None:
    for name in _list_public_outputs(stage):
        writer.restore_output(name)


def _list_public_outputs(stage: Stage) -> list[str]:
    return [name for name in stage.writes if Path(name).parts[0] != "work"]


def _save_digest_cache(state: StudyState) -> None:
    state.store.write_json(File.DIGESTS, state.hasher.used_digests)
