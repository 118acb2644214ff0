"""Estimating the duration of a run from a few seconds of measurement."""

from collections.abc import Sequence

from stancemap.config import Config
from stancemap.io.store import File
from stancemap.pipeline.executors import local
from stancemap.pipeline.stage import Stage, StudySize
from stancemap.pipeline.state import StudyState
from stancemap.targets.registry import load_builtin_targets

MIN_ANNOUNCED_SECONDS = 3600
MIN_MEASURED_SECONDS = 1800
MIN_BYTES_PER_POST = 20
TOKENS_PER_POST = 40
POSTS_PER_SECOND = 200_000
"""Assumed throughput of a stage that scans all posts. Such stages rarely dominate the total."""


def forecast_if_long(state: StudyState, stages: Sequence[Stage]) -> str | None:
    """Return the forecast if it exceeds `MIN_ANNOUNCED_SECONDS`.

    Nothing is measured if the estimate from default rates is below `MIN_MEASURED_SECONDS`.
    """
    max_post_count = sum(path.stat().st_size for path in state.sources) / MIN_BYTES_PER_POST
    size = _estimate_size(state, max_post_count)
    rough_seconds = sum(
        _estimate_scan_seconds(stage, size)
        + sum(c.units / c.default_rate for c in stage.cost(_get_config(state), size))
        for stage in stages
    )
    if rough_seconds < MIN_MEASURED_SECONDS:
        return None
    seconds = _measure_stage_seconds(state, stages)
    return (
        _format_forecast(state, seconds) if sum(seconds.values()) > MIN_ANNOUNCED_SECONDS else None
    )


def forecast_duration(state: StudyState, stages: Sequence[Stage]) -> str:
    """Measure `stages` on this machine, and return the forecast."""
    if not stages:
        return "Nothing has changed, so there is nothing to run."
    return _format_forecast(state, _measure_stage_seconds(state, stages))


def format_duration(seconds: float) -> str:
    """Format `seconds`, rounded to the precision of a forecast."""
    for unit, length in (("day", 86400), ("hour", 3600)):
        if seconds >= 2 * length:
            return f"about {round(2 * seconds / length) / 2:g} {unit}s"
    minutes = round(seconds / 60)
    return f"about {minutes} minute{'s' * (minutes > 1)}" if seconds >= 60 else "under a minute"


def _get_config(state: StudyState) -> Config:
    """Return the settings, with the built-in targets in place of any that are not yet selected."""
    config = state.config
    return config if config.targets else config.fill_targets(load_builtin_targets())


def _estimate_size(state: StudyState, posts: float) -> StudySize:
    """Return the counts of completed stages, or else `posts` and `communities.top`."""
    statuses, communities = state.get_statuses(), state.config.communities.top
    if not statuses["ingest"].is_pending:
        posts = state.store.read_json(File.INGEST_INFO)["kept"]
    if not statuses["communities"].is_pending:
        communities = state.store.read_json(File.COMMUNITIES_INFO)["communities"]
    return StudySize(posts, posts * TOKENS_PER_POST, communities)


def _estimate_scan_seconds(stage: Stage, size: StudySize) -> float:
    return size.posts / POSTS_PER_SECOND if File.POSTS in (*stage.reads, *stage.writes) else 0


def _measure_stage_seconds(state: StudyState, stages: Sequence[Stage]) -> dict[str, float]:
    from stancemap.ingest.extent import estimate_extent

    config, posts, read_seconds = _get_config(state), 0.0, 0.0
    if config.executor == "slurm":  # the login node need not have the jobs' device
        config = config.model_copy(update={"device": "auto"})
    if any(stage.sources for stage in stages):
        posts, read_seconds = estimate_extent(state.sources, config.posts)
    size = _estimate_size(state, posts)
    seconds = {}
    for stage in stages:
        model_seconds = sum(
            cost.units / cost.measure_rate() for cost in stage.cost(config, size) if cost.units
        )
        if model_seconds:
            model_seconds /= len(local.list_devices(config.device))
        seconds[stage.name] = (
            model_seconds
            + _estimate_scan_seconds(stage, size)
            + (read_seconds if stage.sources else 0)
        )
    return seconds


def _format_forecast(state: StudyState, seconds: dict[str, float]) -> str:
    parts = [f"{name}: {format_duration(time)}" for name, time in seconds.items() if time >= 60]
    message = f"This run should take {format_duration(sum(seconds.values()))} on this machine"
    message += f" ({'; '.join(parts)})." if len(parts) > 1 else "."
    if state.config.executor == "slurm":
        message += " On the cluster it depends on the nodes, and on how many jobs run at once."
    return message
