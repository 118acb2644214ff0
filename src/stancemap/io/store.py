"""The layout of a study directory, and access to its files."""

import json
import os
import shutil
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from stancemap.io.atomic import write_atomically


class File(StrEnum):
    """Paths relative to a study directory. Only those outside `work/` are safe to share."""

    SETTINGS = "study.toml"
    REPORT = "report.html"
    IDEOLOGY = "results/ideology.csv"
    FLOWS = "results/flows.csv"
    POLL = "results/poll.csv"
    COMMUNITIES = "results/communities.csv"
    NETWORK = "results/network.csv"
    SCORES = "results/scores.csv"
    STANCES = "results/stances.csv"
    TRENDS = "results/trends.csv"
    DEPARTURES = "results/departures.csv"
    COMPARISONS = "results/comparisons.csv"
    OVERALL = "results/overall.csv"
    POLARIZATION = "results/polarization.csv"
    CHANGES = "results/changes.csv"
    EMOTIONS = "results/emotions.csv"
    ARGUMENTS = "results/arguments.csv"
    ARGUMENT_EXAMPLES = "work/argument-examples.parquet"
    ESTIMATE_INFO = "work/estimate.json"
    LABELS = "results/labels.csv"
    LABEL_TARGETS = "results/label_targets.csv"
    LABEL_CONFUSION = "results/label_confusion.csv"
    LABEL_STORE = "work/labels.sqlite"
    EVALUATION = "results/evaluation.csv"
    CORRELATIONS = "results/correlations.csv"
    SURVEY = "results/survey.csv"
    GEXF = "results/network.gexf"
    SURVEY_INFO = "work/survey.json"
    MANIFEST = "work/manifest.json"
    MARKER = "work/.stancemap"
    LOCK = "work/.lock"
    DIGESTS = "work/cache/digests.json"
    STAGING = "work/drafts"
    DEMO = "work/demo"
    STALE = "work/stale"
    INPUTS = "work/inputs"
    TASKS = "work/tasks"
    SLURM_LOGS = "work/slurm"
    BACKUPS = "work/backups"
    WRITTEN_DIGESTS = "work/written.json"
    POSTS = "work/posts"
    INGEST_INFO = "work/ingest.json"
    MEMBERSHIP = "work/membership.parquet"
    FOLD_MEMBERSHIP = "work/fold_membership.parquet"
    HELD_OUT = "work/held_out.parquet"
    POSITIONS = "work/positions.parquet"
    LINKS = "work/links.parquet"
    COMMUNITIES_INFO = "work/communities.json"
    AUTHORS = "work/authors.parquet"
    IDEOLOGY_INFO = "work/ideology.json"
    TARGETS = "work/targets.json"
    MENTIONS = "work/mentions"
    MODELS = "work/models"
    RESPONSES = "work/responses"
    SCORED = "work/scored"
    SCORE_CACHE = "work/cache/scores"
    EMBEDDING_CACHE = "work/cache/embeddings"
    PRIVATE_REPORT = "work/private-report.html"


@dataclass(frozen=True)
class Store:
    """A directory whose entries are addressed by a `File` or another relative path."""

    root: Path

    def get_path(self, name: str) -> Path:
        """Return the path of `name`, which need not exist."""
        return self.root / name

    def has_path(self, name: str) -> bool:
        """Return whether `name` exists."""
        return self.get_path(name).exists()

    def prepare_path(self, name: str) -> Path:
        """Create the parent directory of `name`, and return its path."""
        self.get_path(name).parent.mkdir(parents=True, exist_ok=True)
        return self.get_path(name)

    def list_parquet_files(self, name: str) -> list[Path]:
        """Return the Parquet file `name`, or the sorted Parquet files in the directory `name`."""
        path = self.get_path(name)
        return [path] if path.is_file() else sorted(path.glob("*.parquet"))

    def read_json(self, name: str) -> Any:
        """Parse the JSON file `name`."""
        return json.loads(self.get_path(name).read_bytes())

    def write_json(self, name: str, value: object) -> None:
        """Write `value` to the JSON file `name` atomically."""
        self.write_text(name, json.dumps(value, indent=1))

    def write_text(self, name: str, text: str) -> None:
        """Write `text` to the UTF-8 file `name` atomically."""
        with write_atomically(self.get_path(name)) as temporary_path:
            temporary_path.write_text(text, encoding="utf-8", newline="\n")

    def link_path(self, source: Path, name: str) -> None:
        """Hard-link or else copy the immutable file or directory `source` to `name`."""
        if source.is_dir():
            shutil.copytree(
                source, self.prepare_path(name), copy_function=_link_or_copy, dirs_exist_ok=True
            )
        else:
            _link_or_copy(str(source), str(self.prepare_path(name)))

    def remove_path(self, name: str) -> None:
        """Delete the file, symbolic link or directory `name` if it exists."""
        path = self.get_path(name)
        if path.is_dir(follow_symlinks=False):
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _link_or_copy(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except OSError:  # exFAT and some network file systems have no hard links
        shutil.copyfile(source, destination)
