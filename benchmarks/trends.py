"""Time and peak memory of sampling and estimation for many targets and periods.

    python benchmarks/trends.py [--targets 3000] [--weeks 260] [--mentions 1000000]

Mentions and scores are synthetic. Target frequencies follow Zipf's law.
"""

import argparse
import tempfile
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from measure import measure_call, print_table

from stancemap.estimation.sampling import draw_sample
from stancemap.estimation.trends import compute_period_coverage
from stancemap.synthetic.scores import build_isolated_estimator

AUTHOR_COUNT = 50_000
COMMUNITY_COUNT = 20


def write_mentions(path: Path, options: argparse.Namespace) -> None:
    duckdb.sql(f"""
        SELECT range::VARCHAR AS post_id, (hash(range) % {AUTHOR_COUNT})::VARCHAR AS author_id,
               (DATE '2019-01-07' + floor(random() * {7 * options.weeks})::INT)::TIMESTAMPTZ
                   AS time,
               'target ' || floor(pow({options.targets + 1}, random()))::INT AS target,
               'original' AS kind, repeat(md5(post_id), 4) AS sentence, sentence AS text,
               random() - 0.5 AS stance, random() / 2 AS p_none
        FROM range({options.mentions})
    """).write_parquet(str(path))


def estimate_all(path: Path, target_count: int) -> dict[str, int]:
    index = np.arange(AUTHOR_COUNT)
    authors = pd.DataFrame(
        {
            "author_id": index.astype(str),
            "community": index % COMMUNITY_COUNT + 1,
            "side": np.where(index % 3, "left", "right"),
        }
    )
    estimator = build_isolated_estimator(authors)
    targets = [f"target {number + 1}" for number in range(target_count)]
    sample = draw_sample([path], authors, budget=None, seed=0)
    stances = estimator.estimate_tables(sample, targets, ["combined"]).stances
    sample = draw_sample([path], authors, budget=None, seed=0, by="week")
    coverage = compute_period_coverage([path], "week")
    trends, _ = estimator.estimate_trends(sample, coverage, ["combined"])
    return {"stance rows": len(stances), "trend rows": len(trends)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", type=int, default=3000)
    parser.add_argument("--weeks", type=int, default=260)
    parser.add_argument("--mentions", type=int, default=1_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        write_mentions(path := Path(directory, "mentions.parquet"), options)
        run = measure_call(estimate_all, path, options.targets)
    print_table([run.value | {"CPU seconds": run.cpu_seconds, "peak MB": run.peak_mb}])


if __name__ == "__main__":
    main()
