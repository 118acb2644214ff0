"""Coverage of the 95% intervals against planted values.

    python benchmarks/intervals.py [--seeds 10] [--corpora 3]

`--seeds` simulations per design test the estimator on simulated scores. `--corpora` synthetic
corpora test the whole pipeline with the default scorer, on templates that the demo does not use.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
from measure import print_table

import stancemap
from stancemap.estimation.error_model import LinearErrorModel
from stancemap.estimation.statistics import CELL_KEYS
from stancemap.io.store import File
from stancemap.pipeline import samples
from stancemap.synthetic import Design, write_demo
from stancemap.synthetic.scores import ScoreDesign, simulate_scores

MIN_DEPARTURE = 0.2
DESIGNS = {
    "5% of cells shifted by 0.3": ScoreDesign(),
    "Heavy-tailed departures": ScoreDesign(departures="heavy-tailed"),
    "… continuous scores": ScoreDesign(departures="heavy-tailed", is_continuous=True),
    "… 3 communities": ScoreDesign(3, 80, departures="heavy-tailed"),
    "… no sides": ScoreDesign(departures="heavy-tailed", has_sides=False),
    "… 100 authors a cell": ScoreDesign(median_cell_size=100, departures="heavy-tailed"),
    "… 6 authors a cell": ScoreDesign(median_cell_size=6, departures="heavy-tailed"),
    "… a biased scorer": ScoreDesign(
        departures="heavy-tailed", scorer_error=LinearErrorModel(0.15, 0.15, 0.3)
    ),
}


def format_coverage(cells: pd.DataFrame, column: str = "truth") -> str:
    cells = cells.dropna(subset=column)
    return f"{cells[column].between(cells['low'], cells['high']).mean():.1%}"


def evaluate_design(design: ScoreDesign, seed_count: int) -> dict[str, object]:
    """Return the coverage of `combined` and of the pairwise differences under `design`."""
    cell_tables, pair_tables = [], []
    for seed in range(1000, 1000 + seed_count):
        simulation = simulate_scores(design, seed)
        results = simulation.estimator.estimate_tables(
            simulation.sample, simulation.targets, ["combined"]
        )
        cell_tables.append(results.stances.merge(simulation.truth).dropna(subset="stance"))
        truth = simulation.truth.set_index(CELL_KEYS)["truth"]
        pairs = results.comparisons.join(truth, on=CELL_KEYS)
        pairs = pairs.join(truth.rename("other_truth"), on=["target", "other_community"])
        pair_tables.append(pairs.eval("truth = truth - other_truth"))
    cells, pairs = pd.concat(cell_tables), pd.concat(pair_tables)
    return {
        "all cells": format_coverage(cells),
        "departing cells": format_coverage(cells[cells["departure"].abs() >= MIN_DEPARTURE]),
        "differences": format_coverage(pairs),
        "wrong sign": f"{(pairs.query('significant')['truth'] <= 0).mean():.1%}",
        "median width": f"{cells.eval('high - low').median():.2f}",
    }


def evaluate_corpus(study_directory: Path, seed: int) -> pd.DataFrame:
    """Run a synthetic corpus; return its cells with the planted and the scorer's values."""
    with tempfile.TemporaryDirectory() as input_directory:
        demo = write_demo(Path(input_directory), seed, Design(template_set="held-out"))
        settings = {key: value for key, value in demo.settings.items() if key != "estimate"}
        study = stancemap.run(demo.posts, study_directory, settings=settings, until="estimate")
    authors = pd.read_parquet(study.store.get_path(File.AUTHORS))[["author_id", "community"]]
    # A detected community's value is the mean of its members' planted communities.
    planted = demo.corpus.authors.merge(demo.corpus.cells).drop(columns="community").merge(authors)
    mentions = samples.read_sample(study.store).mentions
    labels = demo.corpus.mentions[["post_id", "target", "stance"]]
    labels = labels.rename(columns={"stance": "label"}).merge(mentions)
    mean_scores = labels.groupby(["target", "label"])["stance"].mean().unstack()
    mean_scores = mean_scores.fillna(mean_scores.mean())
    table = study.stances.join(
        planted.groupby(CELL_KEYS)["stance"].mean().rename("truth"), on=CELL_KEYS
    )
    neutral_share = (labels["label"] == 0).mean()
    shares = {sign: (1 - neutral_share + sign * table["truth"]) / 2 for sign in (-1, 1)}
    table["expected_score"] = sum(
        share * table["target"].map(mean_scores[label])
        for label, share in (shares | {0: neutral_share}).items()
    )
    return table.dropna(subset="stance")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--corpora", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path(".bench/intervals"))
    options = parser.parse_args()
    if options.seeds:
        rows = [{"design": name} | evaluate_design(d, options.seeds) for name, d in DESIGNS.items()]
        print_table(rows, "Simulated scores")
    if options.corpora:
        table = pd.concat(evaluate_corpus(options.out, 1000 + n) for n in range(options.corpora))
        rows = [
            {
                "support": support,
                "cells": len(cells),
                "covers the planted value": format_coverage(cells),
                "covers its expected score": format_coverage(cells, "expected_score"),
                "mean absolute error": cells.eval("abs(stance - truth)").mean(),
                "median width": cells.eval("high - low").median(),
            }
            for support, cells in table.groupby("support")
        ]
        print_table(rows, "Synthetic corpora")


if __name__ == "__main__":
    main()
