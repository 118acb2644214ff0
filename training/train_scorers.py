"""Train the bundled scorers: python training/train_scorers.py DATA_DIRECTORY [--only NAME]"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from emotions import refit_emotion_head
from examples import OUTPUTS, build_examples, build_statement_examples
from scipy.special import softmax

from stancemap.config.score import Score
from stancemap.scoring.adapter import AdapterConfig, stack_adapters, write_adapter
from stancemap.scoring.backends.devices import select_device
from stancemap.scoring.backends.models import fetch_model
from stancemap.scoring.backends.runtime import ClassifierRuntime
from stancemap.scoring.backends.tokenization import PairTokenizer, fill_template
from stancemap.scoring.backends.torch_model import load_classifier
from stancemap.scoring.metrics import LABEL_STANCES
from stancemap.scoring.protocol import EMOTIONS, PROBABILITIES
from stancemap.scoring.registry import ADAPTER_DIRECTORY
from stancemap.scoring.training.calibration import (
    MIN_PASSAGES_PER_TARGET,
    calibrate_head,
    measure_scorer_error,
)
from stancemap.scoring.training.initialization import load_with_new_head
from stancemap.scoring.training.loop import TEMPLATE, Hyperparameters, train_classifier

MAX_TOKENS = 96
EMOTION_ROW_COUNT = 4000
PASS_HYPERPARAMETERS = (Hyperparameters(), Hyperparameters(learning_rate=5e-4, lora_rank=16))
MAX_HELD_OUT_PER_TARGET = 150
CHECKED_SOURCES = [
    *("reddit2018", "x2024", "congress2020", "germany2021", "claims-en", "claims-de"),
    "multitarget",
]
"""The sources for calibration and for the error: social-media posts with all three classes."""
# The languages of XNLI and of multilingual-NLI-26lang-2mil7, on which the base model was tuned.
NLI_LANGUAGES = (
    "ar bg bn de el en es fa fr he hi id it ja ko mr nl pl ps pt ru sv sw ta th tr uk ur vi zh"
)


@dataclass(frozen=True)
class Recipe:
    base_model: str
    languages: tuple[str, ...]
    passes: tuple[dict[str, float], ...]
    """For each training pass, the fraction of each source's rows. A pass adds one LoRA update."""


RECIPES = {
    "english": Recipe(
        "MoritzLaurer/deberta-v3-base-zeroshot-v2.0@8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
        ("en",),
        (
            {"reddit2018": 1.07, "x2024": 0.52, "congress2020": 1, "pstance": 0.15}
            | {"semeval2016": 1, "covid19": 0.62, "multitarget": 0.06, "vast": 0.08}
            | {"ibm30k": 0.05, "chatstance": 0.08, "statements": 0.1, "semeval2018": 0.15},
            {"reddit2018": 0.5, "x2024": 0.8, "congress2020": 0.4, "claims-en": 0.55}
            | {"pstance": 0.1, "semeval2016": 0.6, "covid19": 0.35, "vast": 0.025}
            | {"statements": 0.03, "semeval2018": 0.2},
        ),
    ),
    "multilingual": Recipe(
        "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
        "@b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
        tuple(NLI_LANGUAGES.split()),
        (
            {"reddit2018": 0.15, "x2024": 0.18, "congress2020": 0.23, "germany2021": 1}
            | {"cic": 0.33, "xstance": 0.18, "statements": 0.06, "semeval2018": 0.06},
            {"reddit2018": 0.06, "x2024": 0.09, "congress2020": 0.12, "germany2021": 0.6}
            | {"claims-de": 0.36, "claims-en": 0.06, "cic": 0.6, "xstance": 0.22}
            | {"statements": 0.024},
        ),
    ),
}


def draw_training_rows(examples, fractions):
    """Draw a fraction of the rows of each source. Above 1, rows are repeated."""
    training_rows = examples[examples["split"] == "train"].sample(frac=1, random_state=0)
    statements = build_statement_examples(training_rows.dropna(subset="p_favor"), per_statement=25)
    sources = dict(list(training_rows.groupby("source")))
    sources["statements"] = statements.sample(frac=1, random_state=0)
    return pd.concat(
        sources[name].iloc[np.arange(round(fraction * len(sources[name]))) % len(sources[name])]
        for name, fraction in fractions.items()
    )


def encode_rows(recipe, rows):
    tokenizer = PairTokenizer(fetch_model(recipe.base_model), MAX_TOKENS)
    return tokenizer.encode(rows["text"], fill_template(TEMPLATE, rows["target"]))


def train_pass(recipe, examples, index, tensors):
    """Return the adapter `tensors`, which are empty before the first pass, trained further."""
    directory = fetch_model(recipe.base_model)
    if tensors:
        model = load_classifier(directory, tensors, num_labels=len(OUTPUTS))
    else:
        model = load_with_new_head(directory, len(OUTPUTS))
    rows = draw_training_rows(examples, recipe.passes[index])
    update = train_classifier(
        model.to(select_device()),
        encode_rows(recipe, rows),
        rows[OUTPUTS].to_numpy(),
        PASS_HYPERPARAMETERS[index],
    )
    return stack_adapters(tensors, update)


def finish_adapter(config, tensors, examples):
    """Calibrate the stance, measure its error on held-out targets, and refit the emotions."""
    rows = examples[examples["source"].isin(CHECKED_SOURCES)]
    validation = rows[rows["split"] == "validation"]
    if len(config.languages) > 1:  # English posts go to the other adapter
        validation = validation[validation["language"] != "en"]
    held_out = rows[rows["split"] == "held-out"].groupby("target").head(MAX_HELD_OUT_PER_TARGET)
    held_out = held_out.groupby("target").filter(lambda g: len(g) >= MIN_PASSAGES_PER_TARGET)
    checked = pd.concat([validation, held_out])
    runtime = ClassifierRuntime(
        fetch_model(config.base_model), Score(), "auto", tensors, len(OUTPUTS)
    )
    is_validation = (checked["split"] == "validation").to_numpy()
    tensors, logits = calibrate_head(
        tensors,
        runtime.compute_logits(checked["text"], fill_template(TEMPLATE, checked["target"])),
        is_validation,
        checked.loc[is_validation, list(PROBABILITIES)].to_numpy(),
    )
    stances = softmax(logits[:, :3], axis=1) @ [1, -1, 0]
    scored = checked.assign(stance=stances, label=checked["label"].map(LABEL_STANCES))
    emotion_rows = examples.query("source == 'semeval2018' and split == 'train'")
    tensors = refit_emotion_head(
        config, tensors, emotion_rows.sample(EMOTION_ROW_COUNT, random_state=0)
    )
    return replace(config, error=measure_scorer_error(scored[~is_validation])), tensors


def train_scorer(recipe, examples, output_directory):
    """Train an adapter, and write it after each step."""
    examples = examples[examples["language"].isin(recipe.languages)]
    config = AdapterConfig(recipe.base_model, TEMPLATE, EMOTIONS, recipe.languages)
    tensors = {}
    for index in range(len(recipe.passes)):
        tensors = train_pass(recipe, examples, index, tensors)
        write_adapter(output_directory, config, tensors)
    write_adapter(output_directory, *finish_adapter(config, tensors, examples))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--only", choices=RECIPES)
    arguments = parser.parse_args()
    examples = build_examples(arguments.data_directory)
    for name in [arguments.only] if arguments.only else RECIPES:
        train_scorer(RECIPES[name], examples, ADAPTER_DIRECTORY / name)


if __name__ == "__main__":
    main()
