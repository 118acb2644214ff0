"""The declaration of a stage, and the contexts that the runner passes to it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from stancemap.io.store import Store

if TYPE_CHECKING:
    from stancemap.config import Config

PACKAGE_DIRECTORY = Path(__file__).parents[1]


@dataclass(frozen=True)
class ShardContext:
    """The directories and the device of one shard's task."""

    output_directory: Path
    """Initially empty. It is kept only if the task returns."""
    checkpoint_directory: Path
    """Persists across interruptions, and is deleted after the task returns."""
    device: str
    """The value of the `device` setting, or the GPU that the executor assigned."""


@dataclass(frozen=True)
class ShardResult:
    """The output directory and the JSON return value of a completed task."""

    output_directory: Path
    value: Any


class ShardMapper(Protocol):
    def __call__[S](
        self,
        task: Callable[[S, ShardContext], object],
        shards: Sequence[S],
        *,
        gpu: bool = False,
        workers: int = 1,
    ) -> list[ShardResult]:
        """Run the module-level function `task` on each shard that has no cached result.

        The cache key is the shard's content, so a shard must contain every input of the task.
        With `gpu`, each GPU gets one process; otherwise there are `workers` local processes.
        """


@dataclass(frozen=True)
class StageContext:
    """The inputs and output locations of one execution of a stage."""

    config: Config
    posts: tuple[str, ...]
    """The files, directories and globs that the user passed."""
    store: Store
    """The study, for reading only."""
    output_store: Store
    """An empty staging directory. Its files are moved into the study if the stage returns."""
    scratch_directory: Path
    """A temporary directory on the study's file system."""
    map_shards: ShardMapper


@dataclass(frozen=True)
class StudySize:
    """The size of a study, measured by completed stages or else estimated."""

    posts: float
    tokens: float
    communities: int


@dataclass(frozen=True)
class WorkEstimate:
    """An amount of work in any unit, with its throughput in units per second."""

    units: float
    default_rate: float
    """Throughput on a small CPU. It only determines whether `measure_rate` is called."""
    measure_rate: Callable[[], float]
    """Measures the throughput on this machine, in a few seconds."""


@dataclass(frozen=True)
class Stage:
    """A pipeline step. It runs again when any declared dependency changes."""

    name: str
    run: Callable[[StageContext], None]
    writes: tuple[str, ...]
    """Output files and directories. An output that an execution omits is removed."""
    reads: tuple[str, ...] = ()
    """Outputs of earlier stages, fingerprinted by content. They may be absent."""
    settings: tuple[str, ...] = ()
    """Whole sections, such as `train`, or single settings, such as `estimate.by`."""
    data_files: tuple[str, ...] = ()
    """Bundled files that it reads, as globs relative to the package: `data/outlets*.csv`."""
    extra: Callable[[Config], object] = lambda config: None
    """Any other value that the outputs depend on, such as a subset of `methods`."""
    sources: Callable[[Sequence[str], Path], Sequence[Path]] | None = None
    """Lists its raw input files, from `StageContext.posts` and the study directory to exclude."""
    is_enabled: Callable[[Config], bool] = lambda config: True
    models: Callable[[Config], Iterable[str]] = lambda config: ()
    """The names or directories of the models that it loads."""
    check_dependencies: Callable[[Config], None] = lambda config: None
    """Raises before the run starts, if an extra is not installed or an input file is invalid."""
    cost: Callable[[Config, StudySize], Iterable[WorkEstimate]] = lambda config, size: ()
    version: int = 1
    """Incremented when a release changes the stage's outputs."""

    def list_data_files(self) -> list[Path]:
        """Return the bundled files that match `data_files`."""
        return [
            path for pattern in self.data_files for path in sorted(PACKAGE_DIRECTORY.glob(pattern))
        ]
