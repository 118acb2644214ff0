"""The shareable tables of a study, and the selections and orderings that the report displays."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from stancemap.config.methods import COMBINED, FINETUNED, FINETUNED_MP, METHODS, POSTS, SHARED
from stancemap.config.score import BUNDLED_SCORER
from stancemap.estimation.comparisons import FALSE_DISCOVERY_RATE
from stancemap.ideology.sides import MIN_SIDED_SHARE

if TYPE_CHECKING:
    from stancemap.config import Config

METHOD_ORDER: tuple[str, ...] = tuple(
    dict.fromkeys([COMBINED, POSTS, SHARED, FINETUNED_MP, *FINETUNED, *METHODS])
)
"""Display order of the methods. The first that a study has is its primary method."""
SHARE_COLUMNS = ["against_share", "neutral_share", "favor_share"]
MAX_LABEL_LENGTH = 28
MIN_NON_ENGLISH_SHARE = 0.1
"""The share of scored mentions in other languages from which the summary warns."""
_CELL_COLUMNS = [
    *("community", "target", "stance", "relative", "low", "high", "support", "reason"),
    *("mentions", "mentioning_authors", "scored_authors", "own_weight", *SHARE_COLUMNS),
]


@dataclass(frozen=True)
class Findings:
    """Result tables, stage summaries and settings. A table that the study lacks is empty."""

    config: Config
    communities: pd.DataFrame
    network: pd.DataFrame
    stances: pd.DataFrame
    ingest_info: Mapping[str, Any]
    communities_info: Mapping[str, Any]
    ideology_info: Mapping[str, Any]
    survey_info: Mapping[str, Any]
    versions: Mapping[str, str]
    targets_info: Mapping[str, Any] = field(default_factory=dict)
    estimate_info: Mapping[str, Any] = field(default_factory=dict)
    ideology: pd.DataFrame = field(default_factory=pd.DataFrame)
    flows: pd.DataFrame = field(default_factory=pd.DataFrame)
    overall: pd.DataFrame = field(default_factory=pd.DataFrame)
    comparisons: pd.DataFrame = field(default_factory=pd.DataFrame)
    polarization: pd.DataFrame = field(default_factory=pd.DataFrame)
    departures: pd.DataFrame = field(default_factory=pd.DataFrame)
    arguments: pd.DataFrame = field(default_factory=pd.DataFrame)
    poll: pd.DataFrame = field(default_factory=pd.DataFrame)
    emotions: pd.DataFrame = field(default_factory=pd.DataFrame)
    trends: pd.DataFrame = field(default_factory=pd.DataFrame)
    changes: pd.DataFrame = field(default_factory=pd.DataFrame)
    labels: pd.DataFrame = field(default_factory=pd.DataFrame)
    label_targets: pd.DataFrame = field(default_factory=pd.DataFrame)
    label_confusion: pd.DataFrame = field(default_factory=pd.DataFrame)
    evaluation: pd.DataFrame = field(default_factory=pd.DataFrame)
    correlations: pd.DataFrame = field(default_factory=pd.DataFrame)
    survey: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def is_synthetic(self) -> bool:
        """Whether the posts are synthetic."""
        return bool(self.ingest_info.get("synthetic"))

    @property
    def poles(self) -> list[str]:
        """The names of the two sides; empty if no community has a `liberal_share`."""
        has_sides = self.communities["liberal_share"].notna().any()
        return self.ideology_info["poles"] if has_sides else []

    @cached_property
    def side_shares(self) -> pd.Series[float]:
        """`liberal_share` by community; NaN where `sided_share` is below `MIN_SIDED_SHARE`."""
        table = self.communities.set_index("community")
        return table["liberal_share"].mask(table["sided_share"] < MIN_SIDED_SHARE)

    @cached_property
    def methods(self) -> list[str]:
        """The study's methods, in the order of `METHOD_ORDER`."""
        return sorted(self.stances["method"].unique(), key=METHOD_ORDER.index)

    @cached_property
    def community_labels(self) -> dict[int, str]:
        """A short label for each community number, in order of decreasing size."""
        return shorten_names(self.communities.set_index("community")["name"].sort_index())

    @cached_property
    def targets(self) -> list[str]:
        """Targets in the order of `gaps`, then the others by decreasing number of authors."""
        ordered = [*self.gaps.get("target", ()), *self.target_totals["target"]]
        return list(dict.fromkeys([*ordered, *self.stances["target"].unique()]))

    @property
    def discovered_targets(self) -> list[str]:
        """The names of the targets that were discovered in the posts."""
        return [target["name"] for target in self.targets_info.get("discovered", ())]

    @property
    def statements(self) -> list[str]:
        """The names of the targets of kind `statement`."""
        return [target.name for target in self.config.targets if target.kind == "statement"]

    @cached_property
    def target_totals(self) -> pd.DataFrame:
        """One row per target for the whole corpus, by decreasing `mentioning_authors`."""
        if self.overall.empty:
            counts = self.primary_cells.groupby("target")[["mentions", "mentioning_authors"]]
            totals = counts.sum(min_count=1).reset_index()
        else:
            totals = self.overall[self.overall["side"] == "all"]
        return totals.sort_values("mentioning_authors", ascending=False, kind="stable")

    @cached_property
    def significant_comparisons(self) -> pd.DataFrame:
        """The rows of `comparisons` that are significant."""
        return self.comparisons if self.comparisons.empty else self.comparisons.query("significant")

    @cached_property
    def gaps(self) -> pd.DataFrame:
        """Each target's significant pair with the highest `low`, by decreasing `difference`.

        Selecting by `low` prevents a noisy pair of small cells from representing the target.
        """
        pairs = self.significant_comparisons
        if pairs.empty:
            return pairs
        gaps = pairs.sort_values("low", ascending=False, kind="stable").drop_duplicates("target")
        return _sort_by_magnitude(gaps)

    @property
    def side_departures(self) -> pd.DataFrame:
        """The rows of `departures`; none without sides, where they only repeat `comparisons`."""
        return self.departures if self.poles else pd.DataFrame()

    @cached_property
    def significant_departures(self) -> pd.DataFrame:
        """The departures with `q` within the false discovery rate, largest first."""
        rows = self.side_departures
        return rows if rows.empty else _sort_by_magnitude(rows[rows["q"] <= FALSE_DISCOVERY_RATE])

    @cached_property
    def significant_changes(self) -> pd.DataFrame:
        """The significant changes between two fully covered periods, largest first."""
        if self.changes.empty:
            return self.changes
        return _sort_by_magnitude(self.changes.query("significant and not partial"))

    @property
    def poll_answers(self) -> pd.DataFrame:
        """The rows of `poll` that have a share."""
        return self.poll if self.poll.empty else self.poll.dropna(subset="share")

    @cached_property
    def self_reposts(self) -> pd.Series[float]:
        """The self-loop weight of each community that has at least one repost."""
        reposts, sources = self.network["reposts"], self.network["source"]
        self_loops = reposts.where(sources == self.network["target"], 0)
        return (self_loops.groupby(sources).sum() / reposts.groupby(sources).sum()).dropna()

    @cached_property
    def primary_cells(self) -> pd.DataFrame:
        """The estimates of the first of `methods`."""
        return self.get_cells(self.methods[0])

    @cached_property
    def primary_trends(self) -> pd.DataFrame:
        """The rows of `trends` with an estimate, for the first method that has any."""
        trends = self.trends if self.trends.empty else self.trends.dropna(subset="stance")
        if trends.empty:
            return trends
        first_method: str = min(trends["method"].unique(), key=METHOD_ORDER.index)
        return trends[trends["method"] == first_method]

    @cached_property
    def validation(self) -> dict[str, float]:
        """The non-missing measures of `labels`, by name."""
        return {} if self.labels.empty else dict(self.labels.dropna().to_numpy().tolist())

    @property
    def is_corrected(self) -> bool:
        """Whether labels corrected the stances. In format 1, any labels did."""
        return bool(self.validation.get("corrected", self.validation))

    @property
    def has_direct_comparisons(self) -> bool:
        """Whether `comparisons` use own authors only. Format 1 stores only shrunken estimates."""
        return "own_weight" in self.stances or POSTS in self.methods

    @property
    def excluded_mention_count(self) -> int:
        """The number of mentions in languages that the scorer does not read."""
        return int(sum(self.estimate_info.get("excluded_mentions", {}).values()))

    @property
    def has_weak_language_support(self) -> bool:
        """Whether the bundled scorer read at least `MIN_NON_ENGLISH_SHARE` in other languages."""
        score = self.config.score
        is_bundled = score.model == BUNDLED_SCORER and not score.endpoint_model
        non_english_share: float = self.estimate_info.get("non_english_share", 0)
        return is_bundled and non_english_share >= MIN_NON_ENGLISH_SHARE

    def get_cells(self, method: str) -> pd.DataFrame:
        """Return the estimates of `method`. Columns that format 1 lacks are NaN."""
        return self.stances[self.stances["method"] == method].reindex(columns=_CELL_COLUMNS)

    def sort_by_side(self, communities: Iterable[int]) -> list[int]:
        """Sort `communities` by decreasing `side_shares`, with missing values in the middle."""
        shares = self.side_shares.loc[list(communities)].fillna(0.5)
        return list(shares.sort_values(ascending=False, kind="stable").index)

    def add_labels(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return `rows` with a `label` column for their `community`."""
        return rows.assign(label=rows["community"].map(self.community_labels))


def shorten_names(names: pd.Series[str]) -> dict[int, str]:
    """Map each community number in the index of `names` to a label such as `2 · Fox News`.

    A name longer than `MAX_LABEL_LENGTH` is reduced to its first item that no other name has. The
    leading item, such as `Mostly liberal`, is tried last if most names share theirs.
    """
    names = names.fillna("")
    items = {
        number: re.split(", | · ", name) for number, name in zip(names.index, names, strict=True)
    }
    item_counts = Counter(item for name_items in items.values() for item in set(name_items))
    shared_count = sum(item_counts[name_items[0]] > 1 for name_items in items.values())
    start = int(shared_count > len(items) / 2)
    labels = {}
    for number, name in zip(names.index, names, strict=True):
        candidates = items[number][start:] + items[number][:start]
        short_name = next((item for item in candidates if item_counts[item] == 1), candidates[0])
        label = f"{number} · {name if len(name) <= MAX_LABEL_LENGTH else short_name}"
        labels[number] = label.removesuffix(" · ")
    return labels


def _sort_by_magnitude(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values("difference", key=abs, ascending=False, kind="stable")
