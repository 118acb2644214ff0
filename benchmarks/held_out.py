"""Squared error on held-out authors, for `combined`, `posts` and a pure blend of side means.

    python benchmarks/held_out.py STUDY...

Estimates from a random half of a finished study's scored authors predict the other half's mean
scores. No passage is in both halves. Where `posts` has no estimate, it predicts the target's mean
over all authors. Intervals are from a paired bootstrap over authors.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from measure import print_table

import stancemap
from stancemap.estimation.disclosure import suppress_small_units
from stancemap.estimation.statistics import CELL_KEYS
from stancemap.pipeline import estimation, samples
from stancemap.synthetic.scores import build_complete_sample


def estimate_baselines(estimator, sample, targets: list[str]) -> dict[str, pd.DataFrame]:
    """Return the cells of `combined`, `posts` and `blend`."""
    results = estimator.estimate_tables(sample, targets, ["combined", "posts"])
    tables = dict(iter(results.stances.groupby("method")))
    disclosable_tables = suppress_small_units(sample.mentions, sample.population_counts)
    fit, _ = estimator.fit_model(*disclosable_tables, targets)
    stance = fit["blend"].where(fit["value"].notna())
    relative = stance - stance.groupby(fit["target"]).transform("mean")
    return tables | {"blend": fit[CELL_KEYS].assign(stance=stance, relative=relative)}


def compute_errors(study, split_count: int) -> pd.DataFrame:
    """Return a squared error per split, held-out author and target, with a column per method."""
    targets = [target.name for target in study.config.targets]
    sample = samples.read_sample(study.store)
    estimator = estimation.build_estimator(study.store, study.config, sample)
    estimator = replace(estimator, members=estimator.members.eval("authors = authors / 2"))
    mentions, errors = sample.mentions, []
    for split in range(split_count):
        training_authors = (
            mentions["author_id"].drop_duplicates().sample(frac=0.5, random_state=split)
        )
        training = mentions[mentions["author_id"].isin(training_authors)]
        test = mentions.drop(training.index)
        test = test[~test["sentence"].isin(training["sentence"])]
        test = test.groupby(["author_id", *CELL_KEYS], as_index=False)["stance"].mean()
        tables = estimate_baselines(estimator, build_complete_sample(training), targets)
        predictions = pd.DataFrame(
            {
                name: test[CELL_KEYS].merge(table, how="left")["stance"]
                for name, table in tables.items()
            }
        )
        target_means = training.groupby(["target", "author_id"])["stance"].mean().groupby("target")
        predictions["posts"] = predictions["posts"].fillna(test["target"].map(target_means.mean()))
        squared_errors = predictions.sub(test["stance"], axis=0) ** 2
        errors.append(squared_errors.set_axis(test["author_id"]).dropna())
    return pd.concat(errors)


def summarize_errors(errors: pd.DataFrame) -> dict[str, object]:
    """Return each method's mean squared error, and its excess over `combined` with an interval."""
    sums, counts = errors.groupby(level=0).sum(), errors.groupby(level=0).size().to_numpy()
    draws = np.random.default_rng(0).integers(len(sums), size=(1000, len(sums)))
    row: dict[str, object] = {"authors": len(sums), "combined": f"{errors['combined'].mean():.4f}"}
    for name in ("blend", "posts"):
        excess = (sums[name] - sums["combined"]).to_numpy()
        low, high = np.quantile(
            excess[draws].sum(axis=1) / counts[draws].sum(axis=1), [0.025, 0.975]
        )
        row[name] = f"{errors[name].mean():.4f}"
        row[f"excess of {name} (95%)"] = (
            f"{excess.sum() / counts.sum():.4f} ({low:.4f} to {high:.4f})"
        )
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", type=Path)
    parser.add_argument("--splits", type=int, default=10)
    options = parser.parse_args()
    rows = [
        {"study": path.name}
        | summarize_errors(compute_errors(stancemap.Study.open(path), options.splits))
        for path in options.studies
    ]
    print_table(rows, "Held-out authors")


if __name__ == "__main__":
    main()
