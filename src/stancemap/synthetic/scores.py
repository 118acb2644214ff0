"""Simulated scores with known cell means, for measuring the estimator without a scorer."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from stancemap.estimation.error_model import LinearErrorModel
from stancemap.estimation.estimator import Estimator
from stancemap.estimation.sampling import NO_PERIOD, Sample

MAX_ABSOLUTE_STANCE = 0.8
NEUTRAL_PROBABILITY = 0.15


@dataclass(frozen=True)
class ScoreDesign:
    """Parameters of a simulation. Each author has one mention, which is scored."""

    community_count: int = 12
    target_count: int = 20
    median_cell_size: int = 20
    has_sides: bool = True
    departures: Literal["none", "shifted", "heavy-tailed"] = "shifted"
    """`shifted` moves 5% of the cells by 0.3; `heavy-tailed` draws 0.08 times Student's t(2)."""
    is_continuous: bool = False
    """Whether labels follow a beta distribution, whose concentration differs between cells."""
    scorer_error: LinearErrorModel = LinearErrorModel()  # noqa: RUF009 (frozen)


@dataclass(frozen=True)
class ScoreSimulation:
    """A scored sample, its estimator, and the planted values."""

    sample: Sample
    estimator: Estimator
    truth: pd.DataFrame
    """target, community, truth, departure."""

    @property
    def targets(self) -> list[str]:
        """The target names."""
        return list(self.truth["target"].unique())


def build_complete_sample(mentions: pd.DataFrame) -> Sample:
    """Return the sample that contains every one of `mentions`, with defaults for other columns.

    `mentions` needs target, community, side, author_id and stance.
    """
    ids = pd.Series(np.arange(len(mentions)), mentions.index).astype(str)
    defaults: dict[str, Any] = {
        "post_id": ids,
        "sentence": ids,
        "kind": "original",
        "period": NO_PERIOD,
    }
    mentions = mentions.assign(
        **{name: mentions.get(name, value) for name, value in defaults.items()}
    )
    counts = mentions.groupby(["target", "period", "community", "side"], dropna=False)["author_id"]
    return Sample(mentions, counts.agg(mentions="size", mentioning_authors="nunique").reset_index())


def build_isolated_estimator(mentions: pd.DataFrame) -> Estimator:
    """Return an estimator whose members are the authors of `mentions`, with no reposts."""
    authors = mentions.dropna(subset="community").groupby(["community", "side"], dropna=False)
    members = authors["author_id"].nunique().reset_index(name="authors")
    return Estimator(members, pd.DataFrame({"source": [1], "target": [1], "weight": [1.0]}))


def simulate_scores(design: ScoreDesign, seed: int) -> ScoreSimulation:
    """Draw labels around planted means, and scores with the error `design.scorer_error`."""
    rng = np.random.default_rng(seed)
    shape = design.target_count, design.community_count
    departure = {
        "none": np.zeros(shape),
        "shifted": 0.3 * rng.choice([-1, 0, 1], shape, p=[0.025, 0.95, 0.025]),
        "heavy-tailed": 0.08 * rng.standard_t(2, shape),
    }[design.departures]
    first_side_share = rng.beta(0.5, 0.5, design.community_count)
    half_gap = rng.normal(0, 0.3, (design.target_count, 1)) * design.has_sides
    level = rng.normal(0, 0.2, (design.target_count, 1)) + departure
    side_means = np.clip(
        [level + half_gap, level - half_gap], -MAX_ABSOLUTE_STANCE, MAX_ABSOLUTE_STANCE
    )

    sizes = rng.poisson(design.median_cell_size * rng.lognormal(0, 1, shape)).ravel()
    target, community = np.divmod(np.repeat(np.arange(sizes.size), sizes), shape[1])
    side = (rng.random(len(target)) > first_side_share[community]).astype(int)
    favor_probability = (1 + side_means[side, target, community] / (1 - NEUTRAL_PROBABILITY)) / 2
    label = np.where(rng.random(len(target)) < favor_probability, 1.0, -1.0)
    label *= rng.random(len(target)) > NEUTRAL_PROBABILITY
    if design.is_continuous:
        concentration = rng.lognormal(1, 1, shape)[target, community]
        mean = (1 + side_means[side, target, community]) / 2
        label = 2 * rng.beta(concentration * mean, concentration * (1 - mean)) - 1
    error = design.scorer_error
    offset, slope = rng.normal(0, [[error.offset_sd], [error.slope_sd]], (2, shape[0]))[:, target]
    score = (label - offset - rng.normal(0, error.passage_sd, len(target))) / (1 + slope)

    names = np.array([f"target {index}" for index in range(design.target_count)])
    mentions = pd.DataFrame(
        {
            "target": names[target],
            "community": community + 1,
            "side": pd.Series(np.array(["left", "right"])[side]).where(
                np.full(len(side), design.has_sides)
            ),
            "author_id": np.arange(len(target)).astype(str),
            "stance": score,
        }
    )
    truth = first_side_share * side_means[0] + (1 - first_side_share) * side_means[1]
    cells = pd.MultiIndex.from_product(
        [list(names), range(1, shape[1] + 1)], names=["target", "community"]
    )
    return ScoreSimulation(
        build_complete_sample(mentions),
        replace(build_isolated_estimator(mentions), scorer_error=error),
        pd.DataFrame({"truth": truth.ravel(), "departure": departure.ravel()}, cells).reset_index(),
    )
