"""Prediction-powered correction of stances, with a rectifier that is pooled over cells.

The rectifier of a group of authors is its mean of label - score. Most cells have too few labels
to estimate their own, so it is modelled: an offset, a slope on the group's mean score, and offsets
by side and by community, each with a part common to all targets and a part per target.

A passage's deviation from its group's mean score has a separate coefficient. It only removes noise
from the labels, as the weight of the scores does in PPI++. Using it to predict group means would
shrink every difference between communities by the scorer's passage-level reliability.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stancemap.labeling.labels import compute_passage_id
from stancemap.labeling.metrics import Array
from stancemap.labeling.mixed_model import Component, Indices, fit_mixed_model
from stancemap.labeling.sampling import fill_null_groups

GROUP_LEVELS = [["target"], ["target", "side"], ["target", "side", "community"]]
MIN_GROUP_VARIANCE = 0.03**2
MIN_SLOPE = 0.25
"""Lower bound on the slope when a corrected stance is converted back to a score."""
OFFSET, TARGET_MEAN, GROUP_DEVIATION, PASSAGE_DEVIATION, FIRST_INDICATOR = range(5)
"""Feature columns. Indicators of the sides, then of the communities, follow."""


class Rectifier:
    """The model of label - score for one measure."""

    def __init__(self, labelled: pd.DataFrame, authors: pd.DataFrame) -> None:
        """Fit to the arguments of `Correction`, with the measure in the column `score`."""
        self._groups = authors.groupby(GROUP_LEVELS[-1], as_index=False)[["weight"]].sum()
        self._target_means = authors.groupby("target")["score"].mean()
        self._targets = pd.Index(labelled["target"].unique())
        groups = pd.concat([self._groups, labelled])
        self._sides = pd.Index(groups["side"].unique())
        self._communities = pd.Index(groups["community"].unique())

        group_means = _estimate_group_means(authors, labelled)
        features = self._build_features(labelled, group_means)
        features[:, PASSAGE_DEVIATION] = labelled["score"] - group_means
        components = [
            Component(1, global_sd=0.5, local_sd=0.25),  # OFFSET
            Component(1, global_sd=0.5, local_sd=0.01),  # TARGET_MEAN
            Component(1, global_sd=0.5, local_sd=0.25),  # GROUP_DEVIATION
            Component(1, global_sd=0.5, local_sd=0.1),  # PASSAGE_DEVIATION
            Component(len(self._sides), global_sd=0.08, local_sd=0.08),
            Component(len(self._communities), global_sd=0.1, local_sd=0.06),
        ]
        # The last block has no labels; `get_indexer` gives its index, -1, to unlabelled targets.
        self._posterior = fit_mixed_model(
            features,
            (labelled["label"] - labelled["score"]).to_numpy(float),
            self._targets.get_indexer(pd.Index(labelled["target"])),
            len(self._targets) + 1,
            components,
        )

    def correct_scores(self, mentions: pd.DataFrame) -> Array:
        """Transform `score` linearly, so that its mean in any group estimates the mean label."""
        mentions = fill_null_groups(mentions)
        scores = mentions["score"].to_numpy(float, copy=True)
        for target_index, positions in self._iterate_targets(mentions):
            features = self._build_features(mentions.iloc[positions], scores[positions])
            scores[positions] += self._posterior.predict(target_index, features)
        return scores

    def decompose_error(self, rows: pd.DataFrame) -> tuple[Array, Array]:
        """Return `Posterior.decompose_error` for the corrected estimates in `rows`."""
        keys = rows.reindex(columns=GROUP_LEVELS[-1]).reset_index(drop=True)
        features = self._build_features(keys, np.zeros(len(keys)))
        features[:, FIRST_INDICATOR:] = self._compute_group_shares(keys)
        features[:, GROUP_DEVIATION] = 0
        deviations = rows["stance"].to_numpy(float) - features[:, TARGET_MEAN]
        global_loadings, local_loadings = np.zeros_like(features), np.zeros_like(features)
        for target_index, positions in self._iterate_targets(keys):
            block = features[positions]
            slope = 1 + self._posterior.predict(target_index, np.eye(block.shape[1]))
            deviation = deviations[positions] - self._posterior.predict(target_index, block)
            block[:, GROUP_DEVIATION] = deviation / max(slope[GROUP_DEVIATION], MIN_SLOPE)
            global_loadings[positions], local_loadings[positions] = self._posterior.decompose_error(
                target_index, block
            )
        return global_loadings, local_loadings

    def _iterate_targets(self, rows: pd.DataFrame) -> Iterator[tuple[int, Indices]]:
        for target, positions in rows.groupby("target").indices.items():
            yield int(self._targets.get_indexer(pd.Index([target]))[0]), np.asarray(positions)

    def _build_features(self, rows: pd.DataFrame, group_means: Array) -> Array:
        target_means = rows["target"].map(self._target_means).fillna(0).to_numpy(float)
        features = np.zeros((len(rows), FIRST_INDICATOR))
        features[:, OFFSET] = 1
        features[:, TARGET_MEAN] = target_means
        features[:, GROUP_DEVIATION] = group_means - target_means
        return np.hstack([features, self._encode_groups(rows)])

    def _encode_groups(self, rows: pd.DataFrame) -> Array:
        """One-hot encode `side` and `community`; a null or unknown value gives zeros."""
        return np.hstack(
            [
                levels.get_indexer(pd.Index(rows[column]))[:, None] == np.arange(len(levels))
                for column, levels in (("side", self._sides), ("community", self._communities))
            ]
        ).astype(float)

    def _compute_group_shares(self, keys: pd.DataFrame) -> Array:
        """Encode `keys`, replacing a null side or community by the shares of its authors."""
        indicators = self._encode_groups(keys)
        counts = self._encode_groups(self._groups) * self._groups[["weight"]].to_numpy()
        filled_keys = fill_null_groups(keys)
        is_side = np.arange(indicators.shape[1]) < len(self._sides)
        for columns, other_key in ((is_side, "community"), (~is_side, "side")):
            # Where `other_key` is null too, or has no scored author, use the whole target.
            for level in (["target", other_key], ["target"]):
                totals = pd.DataFrame(counts[:, columns])
                totals = totals.groupby([self._groups[key] for key in level]).sum()
                shares = totals.div(totals.sum(axis=1), axis=0)
                is_missing = ~indicators[:, columns].any(axis=1) & keys[level].notna().all(axis=1)
                matches = filled_keys.loc[is_missing, level].join(shares, on=level)
                indicators[np.ix_(is_missing, columns)] = matches[shares.columns].fillna(0)
        return indicators


class Correction:
    """Corrects scored mentions by a random sample of labels, and gives the remaining error."""

    def __init__(self, labelled: pd.DataFrame, authors: pd.DataFrame) -> None:
        """Fit the correction.

        Args:
            labelled: a row per randomly sampled passage, with passage_id, target, side, community,
                label and the scorer's columns.
            authors: the scored sample, from `aggregate_author_scores`.
        """
        self._labels = labelled.set_index("passage_id")["label"]
        scored = labelled.assign(score=labelled["stance"])
        self._stance = Rectifier(scored, authors.assign(score=authors["stance"]))
        self.passage_sd = float(np.std(labelled["label"] - self._stance.correct_scores(scored)))
        """The standard deviation of label - corrected score."""
        self._neutrality = None
        if all(
            "p_none" in table and table["p_none"].notna().all() for table in (labelled, authors)
        ):
            self._neutrality = Rectifier(
                labelled.assign(score=labelled["p_none"], label=1 - labelled["label"].abs()),
                authors.assign(score=authors["p_none"]),
            )

    def correct_scores(self, mentions: pd.DataFrame) -> pd.DataFrame:
        """Return `mentions` with corrected stances and probabilities, which are not clipped.

        A labelled passage takes its label, so a post with many reposts is corrected exactly.
        """
        ids = list(map(compute_passage_id, mentions["target"], mentions["sentence"], strict=True))
        labels = self._labels.reindex(ids).to_numpy(float)
        is_labelled = ~np.isnan(labels)
        stance = self._stance.correct_scores(mentions.assign(score=mentions["stance"]))
        stance = np.where(is_labelled, labels, stance)
        if self._neutrality is None:
            return mentions.assign(stance=stance)
        p_none = self._neutrality.correct_scores(mentions.assign(score=mentions["p_none"]))
        p_none = np.where(is_labelled, 1 - np.abs(labels), p_none)
        return mentions.assign(
            stance=stance,
            p_favor=(1 - p_none + stance) / 2,
            p_against=(1 - p_none - stance) / 2,
            p_none=p_none,
        )

    def compute_variance(self, rows: pd.DataFrame, baseline: pd.DataFrame | None = None) -> Array:
        """Return the rectifier's variance for each of `rows`, or for `rows` minus `baseline`.

        Both frames have target and stance (the corrected estimate), and may have community and
        side; a missing or null value means all communities or all sides.
        """
        global_loadings, local_loadings = self._stance.decompose_error(rows)
        if baseline is None:
            return np.asarray((global_loadings**2 + local_loadings**2).sum(axis=1))
        baseline_global, baseline_local = self._stance.decompose_error(baseline)
        is_same_target = rows["target"].to_numpy() == baseline["target"].to_numpy()
        local_variance = np.where(
            is_same_target[:, None],
            (local_loadings - baseline_local) ** 2,
            local_loadings**2 + baseline_local**2,
        )
        return np.asarray(((global_loadings - baseline_global) ** 2 + local_variance).sum(axis=1))


def _estimate_group_means(authors: pd.DataFrame, rows: pd.DataFrame) -> Array:
    """Return the mean score of each row's group, shrunk toward the level above it.

    Regression on an empirical Bayes mean is not attenuated by that mean's sampling error.
    """
    finest_groups = authors.groupby(GROUP_LEVELS[-1])["score"]
    squares = ((authors["score"] - finest_groups.transform("mean")) ** 2).sum()
    author_variance = (squares + 1) / (len(authors) - finest_groups.ngroups + 4)
    residuals, means = authors["score"], np.zeros(len(rows))
    for keys in GROUP_LEVELS:
        effects = residuals.groupby([authors[key] for key in keys]).agg(["mean", "size"])
        noise = author_variance / effects["size"]
        variance = np.average(effects["mean"] ** 2 - noise, weights=effects["size"])
        variance = max(float(variance), MIN_GROUP_VARIANCE)
        effect = (effects["mean"] * variance / (variance + noise)).rename("effect")
        residuals = residuals - authors[keys].join(effect, on=keys)["effect"]
        means += rows[keys].join(effect, on=keys)["effect"].fillna(0).to_numpy(float)
    return means
