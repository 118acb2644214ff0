"""Scoring speed, side by side: python benchmarks/scoring.py DATA/stance/labelled.csv

The default scorer, the zero-shot model with two hypotheses on the same int8 engine, and that model
in transformers' pipeline all score the same posts. They alternate over several rounds, so that a
change in the machine's load affects them alike. Loading is not timed.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import pandas as pd
from measure import print_table

from stancemap.config.score import Score
from stancemap.scoring import registry
from stancemap.scoring.backends.models import fetch_model

ROUND_COUNT = 4
PIPELINE_BATCH_SIZE = 8


def load_pipeline(settings):
    from transformers import pipeline

    classify = pipeline(
        "zero-shot-classification", str(fetch_model(settings.model)), dtype="float32"
    )

    def predict(texts, targets):
        posts = pd.DataFrame({"text": texts, "target": targets})
        for target, group in posts.groupby("target"):
            classify(
                sorted(group["text"], key=len),
                [each.format(target) for each in (settings.supports, settings.opposes)],
                hypothesis_template="{}",
                multi_label=True,
                batch_size=PIPELINE_BATCH_SIZE,
            )

    return predict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path)
    parser.add_argument("--texts", type=int, default=600)
    parser.add_argument("--no-pipeline", action="store_true", help="Skip the slowest scorer.")
    options = parser.parse_args()
    posts = pd.read_csv(options.labelled).sample(options.texts, random_state=1)
    zero_shot = Score(model=registry.get_base_model(registry.list_variants(Score())[0]))
    scorers = {
        "default": registry.create_scorer(Score()).predict,
        "zero-shot, int8": registry.create_scorer(zero_shot).predict,
    }
    if not options.no_pipeline:
        scorers["zero-shot, transformers"] = load_pipeline(zero_shot)
    seconds = Counter()
    for start in range(ROUND_COUNT):
        rows = posts.iloc[start::ROUND_COUNT]
        for name, predict in scorers.items():
            start_time = time.perf_counter()
            predict(rows["text"].tolist(), rows["target"].tolist())
            seconds[name] += time.perf_counter() - start_time
    table = [{"scorer": name, "texts/s": len(posts) / total} for name, total in seconds.items()]
    print_table(table, "Stance scoring")


if __name__ == "__main__":
    main()
