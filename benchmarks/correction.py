"""Coverage and width of the intervals that labels correct, on synthetic scores.

    python benchmarks/correction.py [--seeds 10]

The value to cover is the mean true label of the authors in the corpus. "Labels alone" is the
t interval of the mean of the same labels, where there are at least two, capped at ±1.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
from measure import print_table

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from label_fixtures import Scenario, simulate_correction

BASE = Scenario()
SCENARIOS = {
    "biased by target": BASE,
    "compressed scale": replace(BASE, slope=0.4, noise_sd=0.15),
    "noisy": replace(BASE, slope=0.6, noise_sd=0.6),
    "biased by side": replace(BASE, side_sd=0.2),
    "biased by cell": replace(BASE, cell_sd=0.1),
    "one community off by 0.3": replace(BASE, first_community_offset=0.3),
    "one target off by 0.5": replace(BASE, first_target_offset=-0.5, target_sd=0.05),
    "prolific authors off, 30% reposts": replace(
        BASE, prolific_author_offset=0.5, repost_share=0.3
    ),
    "one target": replace(BASE, target_count=1, community_count=4, authors_per_cell=500),
    "30 targets": replace(BASE, target_count=30, community_count=8, authors_per_cell=25),
}


def summarize_estimates(estimates: pd.DataFrame) -> dict[str, object]:
    """Return coverage and mean half-widths by kind of estimate, and the recovered share of gaps."""
    row: dict[str, object] = {}
    for kind, table in estimates.groupby("kind", sort=False):
        row[f"{kind}: covers"] = f"{table.eval('low <= truth <= high').mean():.1%}"
        widths = [(table["high"] - table["low"]).mean() / 2, table["labels_only_margin"].mean()]
        if kind in ("cell", "target"):
            row[f"{kind}: ± (labels alone)"] = "{:.2f} ({:.2f})".format(*widths)
    gaps = estimates[estimates["kind"] == "gap"]
    row["gap kept"] = f"{gaps['stance'] @ gaps['truth'] / (gaps['truth'] @ gaps['truth']):.0%}"
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--only", default="", help="Run the scenarios whose name contains this.")
    arguments = parser.parse_args()
    rows = []
    for name, scenario in SCENARIOS.items():
        if arguments.only in name:
            seeds = range(arguments.seeds * (4 if scenario.target_count == 1 else 1))
            estimates = pd.concat(simulate_correction(scenario, seed, [100, 300]) for seed in seeds)
            for label_count, table in estimates.groupby("label_count"):
                rows.append({"Scorer": name, "Labels": label_count, **summarize_estimates(table)})
    print_table(rows)


if __name__ == "__main__":
    main()
