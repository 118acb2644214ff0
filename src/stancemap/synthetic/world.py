"""Planted parameters of a synthetic corpus: targets, outlets, communities and stances."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stancemap.config.target import Target
from stancemap.synthetic.wording import TemplateSet

Floats = NDArray[np.float64]

SIDES = ("liberal", "conservative")
NEUTRAL_SHARE = 0.15

# Each target, with its mean stance, half the difference between sides, and its mention weight.
_TARGETS = [
    (Target(name="Marisol Venkert", kind="person", aliases=("@mvenkert",)), 0.0, 0.6, 5.0),
    (Target(name="Dorian Askwell", kind="person", aliases=("@askwell_hq",)), -0.05, -0.6, 4.0),
    (Target(name="Ione Tarbrook", kind="person"), 0.25, 0.3, 1.5),
    (Target(name="Casper Drumlow", kind="person"), -0.3, -0.3, 0.7),
    (Target(name="river nomads", kind="group", plural=True), 0.2, 0.45, 2.0),
    (Target(name="lantern keepers", kind="group", plural=True), 0.4, -0.2, 1.0),
    (Target(name="the Copper Guild", kind="group"), -0.15, -0.45, 1.0),
    (Target(name="the skyrail project"), 0.05, 0.1, 2.0),
    (Target(name="the tide tax"), -0.1, 0.35, 2.0),
    (Target(name="the harbor curfew"), -0.2, -0.4, 0.5),
    (Target(name="moon farmers", kind="group", plural=True), np.nan, 0.0, 0.0),
]
TARGETS = tuple(target for target, *_ in _TARGETS)

# Indices into the arrays of communities and targets.
TWIN_COMMUNITIES, TWIN_TARGET = (1, 2), 7
CHANGE_COMMUNITY, CHANGE_TARGET = 0, 8
_RARE_TARGETS = (2, 3, 5, 6, 9)

_LIBERAL_SHARES = (0.92, 0.6, 0.6, 0.08, 0.3, 0.8)
_TOWN_NAMES = ("Alder", "Brindle", "Corran", "Dunmere", "Eskby", "Fennick", "Garrow", "Hollin")
_HOBBIES = (
    "kayaking",
    "birding",
    "pottery",
    "woodwork",
    "stargazing",
    "baking",
    "chess",
    "hiking",
)
# A community's own outlets: title, lean, and share of the links of an author on that side.
_LOCAL_OUTLETS = (
    ("Courier", 0.0, 0.3),
    ("Ledger", 0.0, 0.2),
    ("Voice", -1.0, 0.4),
    ("Sentinel", 1.0, 0.4),
)
_NATIONAL_OUTLETS = (("Commonweal Wire", -0.5, 0.1), ("Heartland Beacon", 0.5, 0.1))
_SPARSE_MENTIONS = 4


@dataclass(frozen=True)
class Design:
    """The size and template set of a synthetic corpus."""

    authors: int = 600
    communities: int = 6
    posts_per_author: int = 25
    template_set: TemplateSet = "demo"
    months: int = 4

    def __post_init__(self) -> None:
        if self.communities < 4 or self.months < 2 or self.posts_per_author < 4:
            raise ValueError(
                "Design requires communities >= 4, months >= 2, posts_per_author >= 4."
            )
        if self.authors < 5 * self.communities:
            raise ValueError("Design requires authors >= 5 * communities.")


@dataclass(frozen=True)
class PlantedParameters:
    """The planted values, in arrays indexed by community, side and target."""

    authors: NDArray[np.int64]  # community, side
    repost_probabilities: Floats  # community, community; rows sum to 1
    mention_probabilities: Floats  # community, target; rows sum to 1
    stance: Floats  # before and after the change, community, side, target
    outlets: pd.DataFrame  # domain, name, lean, community (-1: national), share


def sample_parameters(
    design: Design, mention_share: float, rng: np.random.Generator
) -> PlantedParameters:
    """Sample the planted values. `mention_share` is the share of posts that mention a target."""
    community_count = design.communities
    sizes = np.linspace(2, 1, community_count)
    sizes = np.diff(np.rint(np.cumsum([0, *sizes]) / sizes.sum() * design.authors)).astype(int)
    shares = np.concatenate([_LIBERAL_SHARES, rng.uniform(0.05, 0.95, community_count)])[
        :community_count
    ]
    liberals = np.rint(sizes * shares).astype(int)

    # Repost affinity decays with the difference in side shares; twins repost each other.
    affinity = np.exp(-4 * np.abs(shares[:, None] - shares)) * rng.uniform(
        0.5, 1.5, (community_count, community_count)
    )
    affinity[TWIN_COMMUNITIES, TWIN_COMMUNITIES[::-1]] = affinity.sum(axis=1)[
        list(TWIN_COMMUNITIES)
    ]
    np.fill_diagonal(affinity, 0)
    repost_probabilities = 0.6 * np.eye(community_count) + 0.4 * affinity / affinity.sum(
        axis=1, keepdims=True
    )

    mean, half_difference, popularity = np.array([values for _, *values in _TARGETS], dtype=float).T
    community_effects = repost_probabilities @ rng.normal(0, 0.2, (community_count, len(TARGETS)))
    by_side = mean + np.array([[1], [-1]]) * half_difference
    stance = np.clip(np.stack([by_side + community_effects[:, None]] * 2), -0.8, 0.8)
    (
        stance[:, TWIN_COMMUNITIES[0], :, TWIN_TARGET],
        stance[:, TWIN_COMMUNITIES[1], :, TWIN_TARGET],
    ) = 0.6, -0.6
    stance[0, CHANGE_COMMUNITY, :, CHANGE_TARGET], stance[1, CHANGE_COMMUNITY, :, CHANGE_TARGET] = (
        0.6,
        -0.6,
    )

    mention_probabilities = popularity * rng.lognormal(0, 0.3, (community_count, len(TARGETS)))
    mention_probabilities[TWIN_COMMUNITIES, TWIN_TARGET] = mention_probabilities[
        CHANGE_COMMUNITY, CHANGE_TARGET
    ] = popularity.max()
    mention_probabilities /= mention_probabilities.sum(axis=1, keepdims=True)
    mentions = sizes * design.posts_per_author * mention_share
    for community in range(community_count):
        sparse, empty = rng.choice(_RARE_TARGETS, 2, replace=False)
        mention_probabilities[community, sparse] = _SPARSE_MENTIONS / mentions[community]
        mention_probabilities[community, empty] *= community % 2
    mention_probabilities /= mention_probabilities.sum(axis=1, keepdims=True)

    authors = np.stack([liberals, sizes - liberals], axis=1)
    return PlantedParameters(
        authors,
        repost_probabilities,
        mention_probabilities,
        stance,
        _create_outlets(community_count),
    )


def get_hobby(community: int) -> str:
    """Return the non-political topic of `community`."""
    return _HOBBIES[community % len(_HOBBIES)]


def _create_outlets(community_count: int) -> pd.DataFrame:
    rows = [(name, lean, -1, share) for name, lean, share in _NATIONAL_OUTLETS]
    for community in range(community_count):
        cycle, town_index = divmod(community, len(_TOWN_NAMES))
        town = _TOWN_NAMES[town_index] + (f" {cycle + 1}" if cycle else "")
        rows += [
            (f"{town} {title}", lean, community, share) for title, lean, share in _LOCAL_OUTLETS
        ]
    outlets = pd.DataFrame(rows, columns=["name", "lean", "community", "share"])
    return outlets.assign(domain=outlets["name"].str.lower().str.replace(" ", "-") + ".example")
