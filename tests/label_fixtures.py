"""Synthetic mentions with true labels and a biased scorer."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import stats

from stancemap.estimation.sampling import draw_sample
from stancemap.io.database import connect_database
from stancemap.labeling import sampling
from stancemap.labeling.correction import Correction
from stancemap.labeling.labels import aggregate_coders
from stancemap.labeling.validation import LabelledSample, validate_scorer
from stancemap.synthetic.scores import build_isolated_estimator

NEUTRAL_SHARE = 0.2


@dataclass(frozen=True)
class Scenario:
    """The corpus size, and the terms of score = slope * label + offset + group effects + noise."""

    target_count: int = 6
    community_count: int = 6
    authors_per_cell: int = 100
    slope: float = 0.7
    offset: float = -0.2
    noise_sd: float = 0.25
    target_sd: float = 0.15
    side_sd: float = 0.0
    cell_sd: float = 0.0
    first_community_offset: float = 0.0
    first_target_offset: float = 0.0
    prolific_author_offset: float = 0.0
    repost_share: float = 0.05


def generate_mentions(scenario, seed):
    """Return mentions with the true `label` and the scorer's `stance`.

    Communities differ in their mix of two sides, and depart from it. Mentions per author are
    heavy-tailed, and `repost_share` of them repeat one of a few popular posts of their side.
    """
    generator = np.random.default_rng(seed)
    shape = (scenario.target_count, scenario.community_count)
    side_shares = np.linspace(0.1, 0.9, shape[1])
    sizes = (scenario.authors_per_cell * generator.uniform(0.4, 1.6, shape[1])).astype(int)
    communities = np.repeat(np.arange(shape[1]), sizes)
    sides = (generator.random(len(communities)) < side_shares[communities]).astype(int)

    counts = np.minimum(generator.zipf(2.2, (shape[0], len(communities))), 30)
    target, author = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), len(communities))
    community, side, size = communities[author], sides[author], len(author)
    mean = (
        generator.normal(0, 0.2, shape[0])[target]
        + generator.uniform(-0.6, 0.6, shape[0])[target] * (2 * side - 1)
        + generator.normal(0, 0.1, shape)[target, community]
        + generator.normal(0, 0.2, counts.shape)[target, author]
    )
    favor_probability = (1 - NEUTRAL_SHARE + np.clip(mean, -0.78, 0.78)) / 2
    uniform = generator.random(size)
    label = (uniform < favor_probability) * 1.0 - (uniform > favor_probability + NEUTRAL_SHARE)
    score = (
        scenario.slope * label
        + scenario.offset
        + generator.normal(0, scenario.target_sd, shape[0])[target]
        + generator.normal(0, scenario.side_sd, (shape[0], 2))[target, side]
        + generator.normal(0, scenario.cell_sd, shape)[target, community]
        + scenario.first_community_offset * (community == 0)
        + scenario.first_target_offset * (target == 0)
        + scenario.prolific_author_offset * (counts[target, author] > 3)
        + generator.normal(0, scenario.noise_sd, size)
    )
    source = np.arange(size)
    is_repost = generator.random(size) < scenario.repost_share
    for rows in (
        pd.DataFrame({"target": target, "side": side}).groupby(["target", "side"]).indices.values()
    ):
        reposts, originals = rows[is_repost[rows]], generator.permutation(rows[~is_repost[rows]])
        source[reposts] = originals[(generator.zipf(1.7, len(reposts)) - 1) % len(originals)]
    sentences = [f"passage {index}" for index in source]
    return pd.DataFrame(
        {
            "post_id": [f"{seed}-{index}" for index in range(size)],
            "author_id": author.astype(str),
            "kind": np.where(is_repost, "repost", "original"),
            "target": [f"target {index}" for index in target],
            "community": community + 1,
            "side": np.array(["left", "right"])[side],
            "sentence": sentences,
            "text": sentences,
            "language": "en",
            "label": label[source],
            "stance": np.clip(score, -1, 1)[source],
        }
    )


def draw_scored_sample(mentions, budget=6000):
    """Draw the product's sample of mentions to score."""
    authors = mentions[["author_id", "community", "side"]].drop_duplicates()
    return draw_sample(mentions.drop(columns=["community", "side"]), authors, budget=budget, seed=0)


def draw_labelled_sample(mentions, scored_sample, label_count):
    """Draw the product's label sample, and label it with the true labels."""
    truth = mentions.drop_duplicates("sentence").set_index("sentence")
    with connect_database(population=mentions) as db:
        sampling.create_sampling_frame(db)
        drawn = sampling.draw_passages(db, label_count).rename(columns={"id": "passage_id"})
        drawn = drawn.assign(
            label=drawn["sentence"].map(truth["label"]), text="", coder="ana", selection="random"
        )
        labels = sampling.match_labels(db, drawn)
        passages = aggregate_coders(labels).join(truth.filter(["stance", "p_none"]), on="sentence")
        passages["weight"] = sampling.compute_design_weights(db, passages)
    return LabelledSample(labels, passages, sampling.aggregate_author_scores(scored_sample), {})


def estimate_tables(mentions, scored_sample, labelled_sample):
    """Return the estimator's tables for `posts` and `combined`, corrected by the labels."""
    correction = Correction(labelled_sample.passages, labelled_sample.author_scores)
    estimator = replace(build_isolated_estimator(mentions), correction=correction)
    targets = sorted(mentions["target"].unique())
    return estimator.estimate_tables(scored_sample, targets, ["combined", "posts"])


def compute_author_means(mentions, keys, column="label"):
    """Return the mean over authors of their mean of `column`, for each value of `keys`."""
    return mentions.groupby([*keys, "author_id"])[column].mean().groupby(keys).mean()


def simulate_correction(scenario, seed, label_counts):
    """Return the corrected estimates of one corpus with their `truth` and `labels_only_margin`.

    `kind` is cell (`combined`), target (overall.csv), own labels (label_targets.csv) or gap (the
    difference between the first and the last community).
    """
    mentions = generate_mentions(scenario, seed)
    scored_sample = draw_scored_sample(mentions)
    cell_keys = ["target", "community"]
    cell_truth = compute_author_means(mentions, cell_keys).rename("truth")
    target_truth = compute_author_means(mentions, ["target"]).rename("truth")
    estimates = []
    for label_count in label_counts:
        labelled_sample = draw_labelled_sample(mentions, scored_sample, label_count)
        results = estimate_tables(mentions, scored_sample, labelled_sample)
        cell_margins, target_margins = (
            compute_labels_only_margins(labelled_sample.passages, keys)
            for keys in (cell_keys, ["target"])
        )
        gaps = results.comparisons.rename(
            columns={"stance": "first_stance", "difference": "stance"}
        )
        gaps = gaps[
            (gaps["community"] - gaps["other_community"]).abs() == scenario.community_count - 1
        ]
        first_truth, other_truth = (
            gaps.join(cell_truth, on=["target", key])["truth"]
            for key in ("community", "other_community")
        )
        cells = results.stances.query("method == 'combined'").join(cell_truth, on=cell_keys)
        tables = {
            "cell": cells.join(cell_margins, on=cell_keys),
            "target": results.overall.query("side == 'all'"),
            "own labels": validate_scorer(labelled_sample).targets,
            "gap": gaps.assign(truth=first_truth - other_truth),
        }
        for kind, table in tables.items():
            if kind in ("target", "own labels"):
                table = table.join(target_truth, on="target").join(target_margins, on="target")
            table = table.reindex(columns=["stance", "low", "high", "truth", "labels_only_margin"])
            table = table.astype(float).dropna(subset="stance")
            estimates.append(table.assign(kind=kind, label_count=label_count))
    return pd.concat(estimates, ignore_index=True)


def compute_labels_only_margins(passages, keys):
    """Return the half-width of the t interval of the mean label, at most 1 (the whole scale)."""
    groups = passages.groupby(keys)["label"].agg(["std", "size"]).query("size > 1")
    margins = stats.t.ppf(0.975, groups["size"] - 1) * groups["std"] / np.sqrt(groups["size"])
    return margins.clip(upper=1).rename("labels_only_margin")
