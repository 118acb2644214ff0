"""The Python API: run a study, or open one."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stancemap.config import Config
from stancemap.config.poll import PASSAGES_PER_COMMUNITY
from stancemap.config.target import Target
from stancemap.errors import StancemapError, StudyError
from stancemap.io.store import File, Store
from stancemap.pipeline import launch, order, runner
from stancemap.pipeline.access import read_study, update_study
from stancemap.pipeline.failures import translate_system_errors
from stancemap.pipeline.manifest import RERUN_ADVICE, Manifest
from stancemap.pipeline.migrations import FORMAT
from stancemap.pipeline.outputs import OutputWriter
from stancemap.pipeline.settings import resolve_config
from stancemap.pipeline.stages import report
from stancemap.pipeline.state import StageStatus, StudyState

if TYPE_CHECKING:
    import pandas as pd

    from stancemap.labeling.validation import Validation
    from stancemap.report.figures import Figures

PathLike = str | os.PathLike[str]


def run(
    posts: PathLike | Iterable[PathLike] | pd.DataFrame,
    out: PathLike,
    *,
    config: PathLike | None = None,
    preset: str | None = None,
    methods: str | Iterable[str] | None = None,
    targets: PathLike | Iterable[str | Target] | None = None,
    survey: PathLike | None = None,
    until: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Study:
    """Run a study, executing only the stages whose inputs changed since the last run.

    Args:
        posts: Files, directories or globs, or a pandas or Polars frame.
        out: The study directory. It is created if necessary.
        config: A TOML settings file.
        preset: `quick`, `full` or `paper`.
        methods: The estimation methods.
        targets: A targets file, a list of names, `auto` or `anes2020`.
        survey: A built-in survey name, a survey file, or `none`.
        until: The last stage to execute.
        settings: Overrides with dotted keys, such as `{"train.tokens": 100_000}`.

    Raises:
        SettingsError: A setting is unknown or invalid.
        StudyBusyError: Another process is writing to `out`.
        StancemapError: Any other failure that the user can fix.
    """
    options = {"preset": preset, "methods": methods, "targets": targets, "survey": survey}
    overrides = {key: value for key, value in options.items() if value is not None}
    resolved_config = resolve_config(
        overrides | dict(settings or {}), Path(config) if config else None
    )
    store = Store(_make_absolute(out))
    with _materialize_posts(posts) as paths:
        ran = launch.launch_run(paths, store, resolved_config, until)
    return Study(store, ran)


class Study:
    """A study directory. Each table is read from disk on every access.

    Only `report` and `import_labels` write to the directory. Only `report` takes the study lock.
    """

    def __init__(self, store: Store, ran: Iterable[str] = ()) -> None:
        self.store = store
        self.ran = tuple(ran)
        """The names of the stages that `run` executed."""

    @classmethod
    def open(cls, study_directory: PathLike) -> Study:
        """Open an existing study. The raw posts and write access are not required."""
        store = Store(_make_absolute(study_directory))
        Manifest.load_existing(store)
        return cls(store)

    def __repr__(self) -> str:
        return f"Study.open({str(self.store.root)!r})"

    @property
    def config(self) -> Config:
        """The settings of the last run."""
        return Manifest.load_existing(self.store).get_config(self.store)

    @property
    def communities(self) -> pd.DataFrame:
        """Each community's name, size, side composition and outlets."""
        return self._read_table(File.COMMUNITIES)

    @property
    def ideology(self) -> pd.DataFrame:
        """The histogram of each community's authors on the ideology scale."""
        return self._read_table(File.IDEOLOGY)

    @property
    def flows(self) -> pd.DataFrame:
        """Counts of authors who move between communities, if `estimate.by` is set."""
        return self._read_table(File.FLOWS)

    @property
    def poll(self) -> pd.DataFrame:
        """Each community's answer shares, if `statements.questions` is set."""
        return self._read_table(File.POLL)

    @property
    def network(self) -> pd.DataFrame:
        """Repost weights between communities."""
        return self._read_table(File.NETWORK)

    @property
    def stances(self) -> pd.DataFrame:
        """Each community's stance on each target, with its interval."""
        return self._read_table(File.STANCES)

    @property
    def scores(self) -> pd.DataFrame:
        """The stances by method, prompt and seed."""
        return self._read_table(File.SCORES)

    @property
    def trends(self) -> pd.DataFrame:
        """The stances by week or month, if `estimate.by` is set."""
        return self._read_table(File.TRENDS)

    @property
    def departures(self) -> pd.DataFrame:
        """The difference between each stance and the prediction from side composition."""
        return self._read_table(File.DEPARTURES)

    @property
    def comparisons(self) -> pd.DataFrame:
        """Tests of the difference between each pair of communities on each target."""
        return self._read_table(File.COMPARISONS)

    @property
    def overall(self) -> pd.DataFrame:
        """The stance on each target of all authors and of each side."""
        return self._read_table(File.OVERALL)

    @property
    def polarization(self) -> pd.DataFrame:
        """Polarization per target: between sides, between and within communities, affective."""
        return self._read_table(File.POLARIZATION)

    @property
    def changes(self) -> pd.DataFrame:
        """Tests of change between consecutive periods, if `estimate.by` is set."""
        return self._read_table(File.CHANGES)

    @property
    def emotions(self) -> pd.DataFrame:
        """The share of each emotion per community and target, if the scorer outputs emotions."""
        return self._read_table(File.EMOTIONS)

    @property
    def arguments(self) -> pd.DataFrame:
        """The key phrases of each community's authors for and against each target."""
        return self._read_table(File.ARGUMENTS)

    @property
    def evaluation(self) -> pd.DataFrame:
        """Rank correlations with the survey."""
        return self._read_table(File.EVALUATION)

    def status(self) -> dict[str, StageStatus]:
        """Return each stage's status, given the current content of the input files."""
        manifest = Manifest.load_existing(self.store)
        with translate_system_errors():
            state = StudyState(
                self.store, manifest.get_config(self.store, originals=True), order.load_stages()
            )
            with suppress(StancemapError):  # the raw posts may have been moved
                state.find_sources(manifest.posts)
            disabled_stages = [
                stage.name for stage in state.stages if not stage.is_enabled(state.config)
            ]
            return state.get_statuses() | dict.fromkeys(disabled_stages, StageStatus("not needed"))

    def ask(self, *targets: str) -> pd.DataFrame:
        """Return each community's stance on names, statements or yes/no questions."""
        from stancemap.pipeline.ask import estimate_targets
        from stancemap.targets.registry import resolve_target_names

        with read_study(self.store, "estimate"):
            return estimate_targets(self.store, resolve_target_names(targets))

    def discover_targets(self, top: int = 25) -> pd.DataFrame:
        """Propose the `top` targets that the posts argue about, without modifying the study.

        The frame has the columns of a targets file, plus `authors` and `disagreement`.
        """
        from stancemap.pipeline.discovery import discover_targets

        with read_study(self.store, "ingest"):
            return discover_targets(self.store, self.config, top)

    def estimate_answers(
        self, questions: PathLike | pd.DataFrame, *, per_community: int = PASSAGES_PER_COMMUNITY
    ) -> pd.DataFrame:
        """Return each community's answer shares, from up to `per_community` passages a question.

        `questions` has a row per option, with the columns question_id, question and option.
        """
        from stancemap.pipeline.poll import estimate_answers

        source = (
            _make_absolute(questions) if isinstance(questions, str | os.PathLike) else questions
        )
        with read_study(self.store, "estimate"):
            return estimate_answers(self.store, self.config, source, per_community)

    def to_label(self, size: int = 300) -> pd.DataFrame:
        """Return the first `size` passages of the random sample to label. They quote posts."""
        from stancemap.pipeline import labels

        with read_study(self.store, "score"):
            return labels.sample_passages(self.store, self.config, size)

    def get_passages(
        self,
        target: str | None = None,
        community: int | None = None,
        *,
        include_unscored: bool = False,
    ) -> pd.DataFrame:
        """Return a row per scored mention, with its post, author and uncorrected scores.

        The rows quote posts and identify authors. With `include_unscored`, the mentions outside
        the scored sample are included with null scores. Raises `SettingsError` if `target` or
        `community` is not in the study.
        """
        from stancemap.pipeline.passages import read_passages

        with read_study(self.store, "score"):
            return read_passages(self.store, self.config, target, community, include_unscored)

    def import_labels(self, path: PathLike, coder: str | None = None) -> int:
        """Add a label file to the study's label store, and return the number of labels.

        `coder` names the coder of the rows that name none. Raises `InputError` for an invalid file.
        """
        from stancemap.pipeline import labels

        with read_study(self.store, "score"):
            return labels.import_labels(self.store, self.config, _make_absolute(path), coder)

    def export_labels(self) -> pd.DataFrame:
        """Return the labels of the store and of `estimate.labels`. The rows quote posts."""
        from stancemap.pipeline import labels

        with translate_system_errors():
            return labels.export_labels(self.store, self.config)

    def validate_scorer(self, margin: float = 0.1) -> Validation:
        """Compare the scorer with the current labels, without modifying the study.

        `margin` is the 95% margin of a target's mean for which `more_labels` is computed. Raises
        `StudyError` if the study has no labels.
        """
        from stancemap.pipeline import labels, scoring

        with read_study(self.store, "score"):
            scorer = scoring.create_study_scorer(self.store, self.config.score)
            return labels.validate_study_scorer(self.store, self.config, margin, scorer)

    def agreement(self, scorer: str, per_cell: int = 10) -> pd.DataFrame:
        """Compare `scorer` with the study's, on `per_cell` texts per community and target."""
        from stancemap.pipeline import checks

        with read_study(self.store, "score"):
            return checks.compare_scorers(self.store, self.config, scorer, per_cell)

    def report(self, *, private: bool = False) -> Path:
        """Rewrite report.html, or the `private` page that quotes posts, and return its path."""
        with update_study(self.store, "evaluate") as state:
            if private:
                with OutputWriter(state).overwrite_output(File.PRIVATE_REPORT):
                    report.write_private_report(self.store, self.config)
            else:
                runner.rerun_stage(state, state.stages[-1])
        return self.store.get_path(File.PRIVATE_REPORT if private else File.REPORT)

    def charts(
        self,
        *,
        method: str | None = None,
        measure: str = "stance",
        target: str | None = None,
        community: int | None = None,
    ) -> Figures:
        """Return the report's charts, to display or save: `study.charts()["heatmap"]`."""
        from stancemap.report.figures import Figures

        with read_study(self.store, "evaluate"):
            findings = report.load_findings(self.store, self.config)
        return Figures(findings, method=method, measure=measure, target=target, community=community)

    def export_model(self, community: int, folder: PathLike, method: str | None = None) -> Path:
        """Write a community's model to the new directory `folder`, in transformers format."""
        from stancemap.pipeline.stages.train import export_community_model

        with read_study(self.store, "train"):
            export_community_model(
                self.store, self.config, community, _make_absolute(folder), method
            )
        return _make_absolute(folder)

    def _read_table(self, name: File) -> pd.DataFrame:
        from stancemap.io.tables import read_csv

        if self.store.has_path(name):
            return read_csv(self.store.get_path(name))
        manifest = Manifest.load_existing(self.store)
        is_declared = any(name in record.outputs for record in manifest.stages.values())
        if manifest.format < FORMAT and not is_declared:
            raise StudyError(
                f"The study has no {name}: it was written by an earlier stancemap "
                f"(format {manifest.format}). {RERUN_ADVICE}"
            )
        raise StudyError(
            f"The study has no {name}: its run stopped early, or its settings or posts do not "
            "produce that table."
        )


def _make_absolute(path: PathLike) -> Path:
    return Path(path).expanduser().absolute()


@contextmanager
def _materialize_posts(posts: Any) -> Iterator[list[str]]:
    if hasattr(posts, "columns"):
        from stancemap.ingest.frames import save_frame

        with tempfile.TemporaryDirectory() as temporary_directory:
            save_frame(posts, Path(temporary_directory, "frame.parquet"))
            yield [str(Path(temporary_directory, "frame.parquet"))]
    else:
        yield [os.fspath(p) for p in ([posts] if isinstance(posts, str | os.PathLike) else posts)]
