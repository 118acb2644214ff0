"""The default scorer's accuracy: python benchmarks/scorer.py DATA_DIRECTORY [SECTION...]

Scores are cached in --cache, so a section that is run again loads no model.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from measure import print_table
from sklearn.metrics import f1_score, recall_score, roc_auc_score

from stancemap.config.score import Score
from stancemap.pipeline.scoring import add_scores, create_cached_scorer
from stancemap.scoring.metrics import LABEL_STANCES, compute_metrics
from stancemap.scoring.protocol import EMOTIONS, LABELS, PROBABILITIES, STANCE_MEASURES

sys.path.append(str(Path(__file__).parents[1] / "training"))
from examples import build_examples

CORPORA = ["x2024", "reddit2018", "congress2020"]
MIN_CLASS_SIZE = 5
"""A target's AUC counts towards the mean if it has this many texts both for and against."""


def compute_auc(rows):
    sided = rows[rows["label"] != "none"]
    if min((sided["label"] == label).sum() for label in ("favor", "against")) < MIN_CLASS_SIZE:
        return np.nan
    return roc_auc_score(sided["label"] == "favor", sided["stance"])


def summarize_rows(rows):
    """Return the measures of one set of scored rows, pooled and as means over its targets."""
    by_target = [group for _, group in rows.groupby("target")]
    large_targets = [group for group in by_target if len(group) >= 25]
    predictions = np.array(LABELS)[rows[list(PROBABILITIES)].to_numpy().argmax(axis=1)]
    recalls = recall_score(
        rows["label"], predictions, labels=LABELS, average=None, zero_division=np.nan
    )
    return {
        "texts": len(rows),
        "AUC": compute_auc(rows),
        "mean AUC": pd.Series(map(compute_auc, by_target)).mean(),
        "macro-F1": compute_metrics(rows[list(STANCE_MEASURES)].to_numpy(), rows["label"])[
            "macro_f1"
        ],
        **{f"recall {label}": recall for label, recall in zip(LABELS, recalls, strict=True)},
        "favor > 0": (rows.loc[rows["label"] == "favor", "stance"] > 0).mean(),
        "against < 0": (rows.loc[rows["label"] == "against", "stance"] < 0).mean(),
        "error of mean": pd.Series(
            abs((group["stance"] - group["label"].map(LABEL_STANCES)).mean())
            for group in large_targets
        ).mean(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("sections", nargs="*", help="Default: all.")
    parser.add_argument("--scorer", default=Score().model)
    parser.add_argument("--cache", type=Path, default=Path(".bench/scores"))
    options = parser.parse_args()
    examples = build_examples(options.data_directory)
    test_rows, held_out = (examples[examples["split"] == name] for name in ("test", "held-out"))

    def score_rows(rows, limit=None, engine="auto"):
        rows = rows.sample(min(limit or len(rows), len(rows)), random_state=0)
        scored = rows[["text", "target", "language", "label"]].copy()
        scorer = create_cached_scorer(Score(model=options.scorer, engine=engine), options.cache)
        add_scores([scored], scorer, "cpu")
        return scored

    def summarize_sources(rows, sources, limit=None):
        return [
            {"source": source, **summarize_rows(score_rows(rows[rows["source"] == source], limit))}
            for source in sources
        ]

    def summarize_held_out():
        passages = score_rows(held_out[held_out["source"].isin(CORPORA)])
        return [
            {"source": "corpora", **summarize_rows(passages)},
            *summarize_sources(held_out, ["multitarget"], 300),
        ]

    def summarize_emotions():
        rows = test_rows[test_rows["source"] == "semeval2018"]
        predicted = score_rows(rows)[list(EMOTIONS)]
        expected = rows.loc[predicted.index, list(EMOTIONS)]
        results = {
            f"F1 at {threshold:.2f}": f1_score(expected, predicted > threshold, average=None)
            for threshold in (1 / 2, 1 / 3)
        } | {"AUC": roc_auc_score(expected, predicted, average=None)}
        return [
            {"measure": name, "mean": values.mean(), **dict(zip(EMOTIONS, values, strict=True))}
            for name, values in results.items()
        ]

    def compare_precisions():
        rows = test_rows[test_rows["source"] == "labelled.csv"]
        quantized, exact = (score_rows(rows, 500, name) for name in ("auto", "transformers"))
        differences = quantized["stance"] - exact["stance"]
        return [
            {
                "texts": len(differences),
                "within 0.15": (differences.abs() <= 0.15).mean(),
                "mean absolute difference": differences.abs().mean(),
                "mean difference": differences.mean(),
            }
        ]

    public_sources = ["pstance", "semeval2016", "covid19", "multitarget", "vast", "newsmtsc"]
    sections = {
        "labelled": lambda: summarize_sources(test_rows, ["labelled.csv"]),
        "corpora": lambda: summarize_sources(test_rows, CORPORA),
        "held-out": summarize_held_out,
        "sources": lambda: summarize_sources(test_rows, public_sources, 200),
        "languages": lambda: (
            summarize_sources(test_rows, ["cic"])
            + summarize_sources(held_out, ["xstance", "germany2021", "claims-de"])
        ),
        "claims": lambda: summarize_sources(held_out, ["claims-en"]),
        "emotions": summarize_emotions,
        "int8": compare_precisions,
    }
    for name in options.sections or sections:
        print_table(sections[name](), name)


if __name__ == "__main__":
    main()
