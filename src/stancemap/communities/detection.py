"""Selection of a community source, and numbering of the groups that it assigns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stancemap.communities.clustering import compute_agreement, compute_stability
from stancemap.communities.selection import count_covered_authors, list_candidate_sources
from stancemap.communities.source import Partition, load_source
from stancemap.config import Config
from stancemap.config.communities import Communities
from stancemap.errors import InputError
from stancemap.io.database import Database

MIN_AGREEMENT = 0.5
_OMISSION_REASONS = {
    "outlets": "they share no news link.",
    "stances": "their posts do not place them with ideology.confidence.",
}


@dataclass(frozen=True)
class Grouping:
    """Numbered communities, and the contents of communities.json."""

    membership: pd.DataFrame
    """Columns `author_id` and `community`; community 1 has most authors."""
    info: dict[str, Any]
    fold_membership: pd.DataFrame | None
    """`Partition.fold_groups`, with `community` in place of `label`."""


def find_communities(db: Database, config: Config) -> Grouping:
    """Group the table `authors` by `communities.source`, and keep the largest groups.

    Raises InputError if no group has `communities.min_size` authors.
    """
    settings, author_count = config.communities, len(db.table("authors"))
    source_name, partition = _partition_by_first_usable_source(db, config)
    source = load_source(source_name)
    community_by_label = number_groups(partition.groups, settings)
    membership = _build_membership(partition.groups, community_by_label)

    notes = []
    if settings.file or settings.source != "auto":
        notes.append(f"Communities come from {source.description}.")
    elif source_name != "outlets":
        notes.append(
            f"Only {count_covered_authors(db, 'outlets'):,} of {author_count:,} authors share a "
            f"news link, so communities come from {source.description} (communities.source)."
        )
    notes += partition.notes
    if ungrouped_count := author_count - len(partition.groups):
        notes.append(
            f"{ungrouped_count:,} of {author_count:,} authors have no community, because "
            + _OMISSION_REASONS.get(source_name, "that source omits them.")
        )
    if dropped_count := len(partition.groups) - len(membership):
        notes.append(
            f"{dropped_count:,} authors are left out because their community has fewer than "
            f"{settings.min_size} authors (communities.min_size) or is not among the "
            f"{settings.top} largest (communities.top)."
        )
    if len(community_by_label) == 1:
        notes.append("There is only one community, so there is nothing to compare it with.")
    labels = {str(community): label for label, community in community_by_label.items()}
    info: dict[str, Any] = {
        "source": source_name,
        "description": source.description,
        "algorithm": partition.algorithm,
        "weighting": settings.weighting,
        "resolution": settings.resolution,
        "runs": len(partition.runs) or None,
        "modularity": partition.modularity,
        "agreement": None,
        "stability": {},
        "found": partition.groups["label"].nunique(),
        "communities": len(community_by_label),
        "authors": author_count,
        "authors_without_community": author_count - len(membership),
        "labels": {} if partition.algorithm else labels,
        "notes": notes,
    }
    if (agreement := compute_agreement(partition.runs)) is not None:
        stability = compute_stability(np.asarray(partition.groups["label"]), partition.runs)
        info["agreement"] = round(agreement, 4)
        info["stability"] = {
            key: round(float(stability[label]), 4) for key, label in labels.items()
        }
        if agreement < MIN_AGREEMENT:
            notes.append(
                f"Seeded runs agree only weakly (adjusted Rand index {agreement:.2f}), so "
                "another seed would change some of the boundaries."
            )
    fold_membership = partition.fold_groups
    if fold_membership is not None:
        fold_membership = _build_membership(fold_membership, community_by_label)
    return Grouping(membership, info, fold_membership)


def number_groups(groups: pd.DataFrame, settings: Communities) -> dict[Any, int]:
    """Map the `settings.top` largest labels with `settings.min_size` authors to 1, 2, ..."""
    sizes = groups.groupby("label")["author_id"].agg(["size", "min"])
    sizes = sizes.sort_values(["size", "min"], ascending=[False, True])
    kept_labels = sizes.index[sizes["size"] >= settings.min_size][: settings.top]
    return {label: community for community, label in enumerate(kept_labels, 1)}


def _build_membership(groups: pd.DataFrame, community_by_label: dict[Any, int]) -> pd.DataFrame:
    """Replace `label` by `community`, and drop the rows whose label has no number."""
    membership = groups.drop(columns="label").assign(
        community=groups["label"].map(community_by_label)
    )
    return membership.dropna().astype({"community": "int32"}).reset_index(drop=True)


def _partition_by_first_usable_source(db: Database, config: Config) -> tuple[str, Partition]:
    """Return the first candidate source that yields a group of `communities.min_size` authors."""
    errors: list[InputError] = []
    for name in list_candidate_sources(db, config.communities):
        # A study whose posts mention no target would have no result in a single community.
        if name == "all" and errors and not len(db.table("positions")):
            break
        source = load_source(name)
        partition = source.partition_authors(db, config)
        if number_groups(partition.groups, config.communities):
            return name, partition
        if not partition.groups.empty or config.communities.source != "auto" or not errors:
            errors.append(_build_size_error(source.description, partition, config.communities))
    raise errors[-1]


def _build_size_error(description: str, partition: Partition, settings: Communities) -> InputError:
    if not partition.groups.empty:
        return InputError(
            f"Grouped by {description}, the largest community has "
            f"{partition.groups['label'].value_counts().max()} authors, but communities.min_size "
            f"is {settings.min_size}. Add posts, lower communities.min_size or change "
            "communities.source."
        )
    if settings.source == "auto":
        return InputError(
            "The posts have no news links, reposts, replies, forums or mentions of a target to "
            "find communities from. Map the column that holds one of them, or give your own "
            "groups with --set communities.file=FILE."
        )
    return InputError(
        f"The posts do not show {description}. Set communities.source to another value, or to auto."
    )
