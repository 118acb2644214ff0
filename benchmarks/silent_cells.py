"""Predicting the stance of a community that said nothing about a target.

    python benchmarks/silent_cells.py STUDY... [--out DIRECTORY] [--tokens N] [--responses N]

A random fifth of a finished study's well-observed cells are silenced: the community's posts that
mention the target are removed from the language models' corpus, and its mentions from the scored
sample. Each method then predicts the mean score of the cell's authors. Intervals are from a paired
bootstrap over targets. Models and scores are kept in --out, so a repeated command trains nothing.
"""

import argparse
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from measure import print_table

import stancemap
from stancemap.config.methods import SHARED
from stancemap.estimation import responses
from stancemap.estimation.disclosure import suppress_small_units
from stancemap.estimation.statistics import CELL_KEYS
from stancemap.generative import mixing
from stancemap.io.store import File, Store
from stancemap.pipeline import estimation, samples, scoring
from stancemap.pipeline.executors.shards import CachingShardMapper
from stancemap.pipeline.fingerprint import ContentHasher
from stancemap.pipeline.stage import StageContext
from stancemap.pipeline.stages import generate, train

SILENT_FRACTION = 0.2
MIN_SCORED_AUTHORS = 10


def select_silent_cells(mentions: pd.DataFrame) -> pd.DataFrame:
    """Return the keys and `truth` of a random part of the cells with enough scored authors."""
    author_means = mentions.groupby([*CELL_KEYS, "author_id"])["stance"].mean()
    cells = author_means.groupby(CELL_KEYS).agg(truth="mean", authors="size").reset_index()
    cells = cells[(cells["authors"] >= MIN_SCORED_AUTHORS) & (cells["community"] > 0)]
    return cells.sample(frac=SILENT_FRACTION, random_state=0)


def drop_cells(table: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    return table[table[CELL_KEYS].merge(cells, how="left")["truth"].isna().to_numpy()]


def sample_silent_responses(study, config, cells: pd.DataFrame, store: Store) -> pd.DataFrame:
    """Train `shared` in `store` without the posts of `cells`, and return its scored responses."""
    if (responses_path := store.get_path("responses.parquet")).exists():
        return pd.read_parquet(responses_path)
    posts, authors, mentions = (
        pd.read_parquet(study.store.get_path(name))
        for name in (File.POSTS, File.AUTHORS, File.MENTIONS)
    )
    silent_ids = mentions.merge(authors[["author_id", "community"]]).merge(cells[CELL_KEYS])
    for name, table in {File.POSTS: posts, File.MENTIONS: mentions}.items():
        kept = table[~table["post_id"].isin(silent_ids["post_id"])]
        kept.to_parquet(store.prepare_path(f"{name}/0.parquet"))
    for name in (File.AUTHORS, File.NETWORK):
        shutil.copyfile(study.store.get_path(name), store.prepare_path(name))
    store.remove_path(File.MODELS)
    mapper = CachingShardMapper(train.STAGE, config, store, ContentHasher())
    train.run_stage(StageContext(config, (), store, store, store.root, mapper))
    targets = [target for target in config.targets if target.name in set(cells["target"])]
    table = generate.generate_responses(store, config, targets)
    scorer = scoring.create_cached_scorer(config.score, store.get_path("scores"))
    scoring.add_scores([table], scorer, config.device)
    table.to_parquet(responses_path)
    return table


def predict_cells(study, cells: pd.DataFrame, scored_responses: pd.DataFrame) -> pd.DataFrame:
    """Return a column of predictions per method, in the order of `cells`."""
    sample = samples.read_sample(study.store)
    sample = replace(
        sample,
        mentions=drop_cells(sample.mentions, cells),
        population_counts=drop_cells(sample.population_counts, cells),
    )
    estimator = estimation.build_estimator(study.store, study.config, sample, [scored_responses])
    targets = [target.name for target in study.config.targets]
    disclosable_tables = suppress_small_units(sample.mentions, sample.population_counts)
    networks = {
        "real": estimator.network,
        "random": mixing.create_random_network(estimator.members["community"], 0),
        "no": estimator.network.assign(weight=0.0),
    }

    def select_column(table: pd.DataFrame, column: str) -> np.ndarray:
        return cells[CELL_KEYS].merge(table, how="left")[column].fillna(0).to_numpy()

    def fit_combined(**changes) -> pd.DataFrame:
        return replace(estimator, **changes).fit_model(*disclosable_tables, targets)[0]

    predictions = {"blend": select_column(fit_combined(), "blend")}
    sums = responses.shrink_to_sides(responses.aggregate_responses(scored_responses))
    for name, network in networks.items():
        weights = mixing.compute_mixing_weights(estimator.members, network)
        means = responses.compute_run_means(responses.apply_message_passing(sums, weights), False)
        predictions[f"shared, {name} network"] = select_column(means, "stance")
        predictions[f"combined, {name} network"] = select_column(
            fit_combined(network=network), "value"
        )
    predictions["combined, with the language model"] = select_column(
        fit_combined(language_model=True), "value"
    )
    return pd.DataFrame(predictions, cells.index).sort_index(axis=1)


def summarize_errors(cells: pd.DataFrame, predictions: pd.DataFrame) -> list[dict]:
    errors = predictions.sub(cells["truth"], axis=0).pow(2).groupby(cells["target"])
    sums, counts = errors.sum(), errors.size().to_numpy()
    draws = np.random.default_rng(0).integers(len(sums), size=(2000, len(sums)))
    rows = []
    for name in predictions:
        excess = (sums[name] - sums["blend"]).to_numpy()
        low, high = np.quantile(excess[draws].sum(1) / counts[draws].sum(1), [0.025, 0.975])
        mean = excess.sum() / counts.sum()
        rows.append(
            {"method": name, "squared error": f"{sums[name].sum() / counts.sum():.4f}"}
            | {"excess over the blend (95%)": f"{mean:.4f} ({low:.4f} to {high:.4f})"}
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, default=Path(".bench/silent-cells"))
    parser.add_argument("--tokens", type=int)
    parser.add_argument("--responses", type=int)
    options = parser.parse_args()
    for path in options.studies:
        study = stancemap.Study.open(path)
        config = study.config
        tokens = options.tokens or config.train.tokens
        response_count = options.responses or config.generate.responses
        changes = {
            "methods": (SHARED,),
            "train": config.train.model_copy(update={"tokens": tokens}),
            "generate": config.generate.model_copy(update={"responses": response_count}),
        }
        cells = select_silent_cells(samples.read_sample(study.store).mentions)
        scored_responses = sample_silent_responses(
            study, config.model_copy(update=changes), cells, Store(options.out / path.name)
        )
        print_table(
            summarize_errors(cells, predict_cells(study, cells, scored_responses)),
            f"{path.name}: {len(cells)} silent cells of {cells['target'].nunique()} targets",
        )


if __name__ == "__main__":
    main()
