"""Builders of samples and estimators, and comparison of estimates with planted values."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stancemap.estimation.estimator import Estimator
from stancemap.estimation.sampling import draw_sample
from stancemap.synthetic.scores import build_complete_sample, build_isolated_estimator


def build_estimator(corpus, **options):
    """Build an estimator from the planted communities, sides and reposts of `corpus`."""
    members = corpus.authors.groupby(["community", "side"]).size().reset_index(name="authors")
    community = corpus.authors.set_index("author_id")["community"]
    reposts = corpus.posts[corpus.posts["kind"] == "repost"]
    network = pd.DataFrame(
        {
            "source": reposts["author_id"].map(community),
            "target": reposts["source_author_id"].map(community),
        }
    )
    network = network.groupby("source").value_counts(normalize=True).reset_index(name="weight")
    return Estimator(members, network, **options)


def get_mentions(corpus):
    kinds = corpus.posts[["id", "kind"]].rename(columns={"id": "post_id"})
    return corpus.mentions.drop(columns=["community"]).merge(kinds)


def draw_scored_sample(corpus, budget=6000, by=None, scorer=None):
    """Draw a sample whose stances are the planted labels, or the output of `scorer`."""
    all_mentions = get_mentions(corpus)
    sample = draw_sample(
        all_mentions.drop(columns="stance"), corpus.authors, budget=budget, seed=0, by=by
    )
    all_mentions["stance"] = (
        scorer(all_mentions) if scorer else all_mentions["stance"].astype(float)
    )
    keys = ["post_id", "target"]
    sample.mentions["stance"] = sample.mentions[keys].merge(all_mentions[[*keys, "stance"]])[
        "stance"
    ]
    return sample


def compute_corpus_means(scored):
    """Return the author-weighted mean stance per cell over all `scored` mentions."""
    authors = scored.groupby(["community", "target", "author_id"])["stance"].mean()
    return authors.groupby(["community", "target"]).mean()


def join_true_values(corpus, stances):
    """Add the planted mean (`population`) and the mean of all mentions (`present`)."""
    truth = corpus.cells.set_index(["community", "target"])["stance"].rename("population")
    table = stances.join(truth, on=["community", "target"])
    return table.join(
        compute_corpus_means(corpus.mentions).rename("present"), on=["community", "target"]
    )


def compute_coverage(table, truth):
    table = table.dropna(subset=[truth, "stance"])
    return np.mean(table[truth].between(table["low"] - 1e-4, table["high"] + 1e-4))


def get_target_names(corpus):
    return [target.name for target in corpus.targets]


def build_cell(community, stances, target="x", side="left", **columns):
    """Build one mention per value of `stances`, each by a different author."""
    table = pd.DataFrame({"stance": np.asarray(stances, float)})
    author_ids = f"{community}-{side}-" + table.index.astype(str)
    table = table.assign(target=target, community=community, side=side, author_id=author_ids)
    return table.astype({"community": "Int64", "side": "str"}).assign(**columns)


def estimate_cells(*cells, methods=("combined", "posts"), **estimator_options):
    """Estimate all tables for the mentions in `cells`, which are all scored."""
    mentions = pd.concat(cells, ignore_index=True)
    estimator = replace(build_isolated_estimator(mentions), **estimator_options)
    targets = sorted(set(mentions["target"]))
    return estimator.estimate_tables(build_complete_sample(mentions), targets, methods)


def get_cell(results, community, method="combined", target="x"):
    return results.stances.set_index(["method", "community", "target"]).loc[
        method, community, target
    ]
