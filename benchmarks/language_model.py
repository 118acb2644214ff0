"""Where `shared` loses accuracy, one cause at a time.

    python benchmarks/language_model.py DATA_DIRECTORY STUDY [PART...]

STUDY is a finished study of congress2020 with `--targets anes2020 --method shared`.

training   held-out loss under the right and the wrong side or community
noise      the ranking that a perfect model would reach with the study's response counts
scorer     the scorer on responses of CommunityLM, whose models saw 4.7M posts per party
precision  the mean stance of responses that are sampled in int8 and in float32
planted    two synthetic communities with the same mix of sides
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from accuracy import compute_metrics, compute_truth
from measure import print_table

import stancemap
from stancemap.config.methods import SHARED
from stancemap.config.survey import Survey
from stancemap.estimation import responses
from stancemap.estimation.statistics import CELL_KEYS
from stancemap.evaluation.surveys import load_survey
from stancemap.generative import corpus, mixing, prompts
from stancemap.generative import weights as model_weights
from stancemap.generative.packing import IGNORE_INDEX, encode_texts
from stancemap.generative.phase import TrainingPhase
from stancemap.generative.training import Trainer
from stancemap.io.store import File
from stancemap.pipeline import estimation, samples, scoring
from stancemap.pipeline.stages import generate
from stancemap.pipeline.stages.train import get_model_file
from stancemap.scoring.backends.devices import select_device
from stancemap.synthetic.demo import write_demo

SIDES = ["liberal", "conservative"]
RESPONSE_COUNT = 1200


def format_mean(values) -> str:
    return f"{np.mean(values):.3f} ± {1.96 * np.std(values) / len(values) ** 0.5:.3f}"


def read_corpus(study, directory: Path) -> pd.DataFrame:
    tables = map(study.store.list_parquet_files, (File.POSTS, File.AUTHORS, File.MENTIONS))
    path = directory / "corpus.parquet"
    corpus.write_shared_corpus(*tables, path, study.config.train, study.config.seed)
    texts = pd.read_parquet(path)
    return texts.assign(body=texts["text"].str.partition(": ")[2])


def compare_conditions(texts: pd.DataFrame, trainers: dict[str, Trainer]) -> list[dict]:
    """Return the loss that a wrong condition adds to a held-out text, in nats per text."""
    held_out = texts[texts["held_out"] & texts["side"].isin(SIDES)]
    tokenizer = model_weights.load_tokenizer(trainers[SIDES[0]].phase.train.model)

    def compute_losses(communities, sides) -> np.ndarray:
        losses = []
        for community, side, body in zip(communities, sides, held_out["body"], strict=True):
            prefix = prompts.format_condition_prefix(community, side)
            prefix_ids, ids = encode_texts(tokenizer, [prefix, f"{prefix} {body}"])
            model = trainers[side].model.eval()
            trainers[side].offsets.set_communities(np.full(len(ids), community))
            tokens = torch.tensor([ids], device=model.device)
            labels = tokens.clone()
            labels[:, : len(prefix_ids)] = IGNORE_INDEX
            with torch.no_grad():
                losses.append(
                    model(tokens, labels=labels).loss.item() * (len(ids) - len(prefix_ids))
                )
        return np.array(losses)

    communities, sides = held_out["community"], held_out["side"]
    shuffle = np.random.default_rng(0).permutation
    right = compute_losses(communities, sides)
    wrong = {
        "side": compute_losses(communities, sides.map(dict(zip(SIDES, SIDES[::-1], strict=True)))),
        "community": compute_losses(communities.groupby(sides).transform(shuffle), sides),
    }
    return [
        {"wrong": name, "texts": len(right), "added loss": format_mean(losses - right)}
        | {"texts with a higher loss": float((losses > right).sum() / (losses != right).sum())}
        for name, losses in wrong.items()
    ]


def measure_training(study, options) -> list[dict]:
    phase = TrainingPhase(study.config.train, 0, study.config.seed)
    texts, trainers = read_corpus(study, options.scratch), {}
    for side in SIDES:
        weights = model_weights.read_tensors(study.store.get_path(get_model_file(SHARED, side)))
        communities = texts.loc[~texts["held_out"] & (texts["side"] == side), "community"].unique()
        trainers[side] = Trainer(phase, select_device(), weights, communities.tolist())
    return compare_conditions(texts, trainers)


def measure_noise(study, options) -> list[dict]:
    """A perfect model is simulated by drawing real scored mentions of the side and target."""
    sample, [observed] = samples.read_sample(study.store), samples.read_responses(study.store)
    estimator = estimation.build_estimator(study.store, study.config, sample)
    weights = mixing.compute_mixing_weights(estimator.members, estimator.network)
    truth = compute_truth(study, options.data_directory / "congress2020")
    keys, generator = ["target", "side"], np.random.default_rng(0)
    scores = sample.mentions.fillna({"side": ""}).groupby(keys)["stance"].agg(list)

    def simulate_responses() -> pd.DataFrame:
        groups = observed.fillna({"side": ""}).groupby(keys)["stance"]
        return observed.assign(
            stance=groups.transform(lambda g: generator.choice(scores.get(g.name, [0.0]), len(g)))
        )

    def rank_communities(table: pd.DataFrame, is_shrunk: bool) -> float:
        sums = responses.aggregate_responses(table)
        sums = responses.shrink_to_sides(sums) if is_shrunk else sums
        means = responses.compute_run_means(responses.apply_message_passing(sums, weights), False)
        return compute_metrics(means, truth)["communities"]

    models = {"trained": [observed], "perfect": [simulate_responses() for _ in range(5)]}
    return [
        {"model": name}
        | {
            label: float(np.mean([rank_communities(table, is_shrunk) for table in tables]))
            for label, is_shrunk in {"plain means": False, "shrunk to sides": True}.items()
        }
        for name, tables in models.items()
    ]


def score_texts(study, options, tables: list[pd.DataFrame]) -> None:
    scorer = scoring.create_cached_scorer(study.config.score, options.scratch / "scores")
    scoring.add_scores(tables, scorer, "auto")


def measure_scorer(study, options) -> list[dict]:
    table = pd.read_csv(options.data_directory / "communitylm/responses.csv.gz")
    table = table.groupby(["target", "party"]).sample(RESPONSE_COUNT // 60, random_state=0)
    score_texts(study, options, [table])
    means = table.pivot_table("stance", "target", "party")
    ratings = load_survey(Survey()).table.set_index("target").loc[means.index]
    gaps = means.iloc[:, 0] - means.iloc[:, 1]
    is_right = gaps * (ratings["liberal"] - ratings["conservative"]) > 0
    return [{"responses": len(table), "targets": len(means), "warmer side": int(is_right.sum())}]


def measure_precision(study, options) -> list[dict]:
    """Both precisions use the same random numbers, so the responses are paired."""
    tables = {}
    for precision in ("int8", "float32"):
        changes = {"precision": precision, "responses": RESPONSE_COUNT, "keep": 1.0}
        settings = study.config.generate.model_copy(update=changes)
        config = study.config.model_copy(update={"generate": settings})
        tables[precision] = generate.generate_responses(study.store, config, config.targets)
    score_texts(study, options, list(tables.values()))
    differences = tables["int8"]["stance"] - tables["float32"]["stance"]
    means = {name: format_mean(table["stance"]) for name, table in tables.items()}
    return [{"responses": len(differences), **means, "difference": format_mean(differences)}]


def measure_planted(study, options) -> list[dict]:
    demo = write_demo(options.scratch / "inputs")
    planted = demo.corpus
    first, second, target = planted.twins
    settings = {name: demo.settings[name] for name in ("targets", "outlets")}
    settings |= {"score.mentions": 1}
    study = stancemap.run(
        demo.posts, options.scratch / "planted", methods=[SHARED], settings=settings
    )
    [scored] = samples.read_responses(study.store)
    sums = responses.shrink_to_sides(responses.aggregate_responses(scored))
    unmixed = responses.compute_run_means(sums, by_prompt=False)
    cells = study.stances.merge(planted.cells.rename(columns={"stance": "planted"}))
    cells = cells.merge(unmixed[[*CELL_KEYS, "stance"]], on=CELL_KEYS, suffixes=("", " unmixed"))
    cells = cells[(cells["target"] == target) & cells["community"].isin([first, second])]
    means = scored.groupby(CELL_KEYS)["stance"].agg(format_mean).rename("responses")
    cells = cells.join(means, on=CELL_KEYS)
    columns = ["community", "planted", "responses", "stance unmixed", "stance", "low", "high"]
    return cells[columns].to_dict("records")


PARTS = {
    "training": measure_training,
    "noise": measure_noise,
    "scorer": measure_scorer,
    "precision": measure_precision,
    "planted": measure_planted,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("study", type=Path)
    parser.add_argument("parts", nargs="*", choices=PARTS)
    options = parser.parse_args()
    study = stancemap.Study.open(options.study)
    with tempfile.TemporaryDirectory() as scratch_name:
        options.scratch = Path(scratch_name)
        for name in options.parts or PARTS:
            print_table(PARTS[name](study, options), name)


if __name__ == "__main__":
    main()
