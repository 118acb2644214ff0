"""Fine-tuning beside transformers' Trainer, on the same model, posts and number of tokens.

python benchmarks/training.py [--tokens N] [--posts FILE...] [--preset NAME] [--set KEY=VALUE]

Both are judged by the same held-out loss, over the whole vocabulary. Without --posts it uses
$STANCEMAP_DATA/congress2020, or else a synthetic corpus. Loading a model is not timed.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

from measure import measure_call, print_table

from stancemap.config.root import get_preset_settings
from stancemap.config.train import Train
from stancemap.scoring.backends.models import fetch_model

HELD_OUT_POSTS = 150


def read_texts(posts: list[str] | None) -> tuple[list[str], str]:
    """Return distinct cleaned texts in a seeded random order, and the corpus name."""
    import pandas as pd

    import stancemap
    from stancemap.io.store import File
    from stancemap.synthetic import generate_corpus

    congress = Path(os.environ.get("STANCEMAP_DATA", "."), "congress2020/posts")
    if not posts and not congress.is_dir():
        frame, name = generate_corpus().posts, "synthetic posts"
    else:
        name = Path(posts[0]).name if posts else "congress2020"
        with tempfile.TemporaryDirectory() as temporary_directory:
            files = posts or sorted(congress.iterdir())[:5]
            study = stancemap.run(files, Path(temporary_directory, "study"), until="ingest")
            frame = pd.read_parquet(study.store.get_path(File.POSTS), columns=["text"])
    texts = frame["text"][frame["text"] != ""].drop_duplicates().sort_values()
    return texts.sample(min(len(texts), 200_000), random_state=0).tolist(), name


def train_with_stancemap(train: Train, texts: list[str], output_path: Path) -> float:
    from stancemap.generative import weights as model_weights
    from stancemap.generative.packing import TokenizedCorpus
    from stancemap.generative.phase import TrainingPhase
    from stancemap.generative.training import Trainer
    from stancemap.scoring.backends.devices import select_device

    tokenizer = model_weights.load_tokenizer(train.model)
    corpus, empty_corpus = TokenizedCorpus(tokenizer, [texts]), TokenizedCorpus(tokenizer, [])
    trainer = Trainer(TrainingPhase(train, train.tokens, seed=0), select_device())
    start = time.perf_counter()
    trained = trainer.fit(corpus, empty_corpus, output_path.with_suffix(".checkpoint"), "Training")
    rate = trained.tokens / (time.perf_counter() - start)
    model_weights.save_tensors(trained.weights, output_path)
    return rate


def train_with_transformers(train: Train, texts: list[str], output_path: Path) -> float:
    """Run a full fine-tune on packed blocks without padding; return tokens per second."""
    import torch
    import transformers

    from stancemap.generative import weights as model_weights
    from stancemap.generative.packing import TokenizedCorpus

    tokens = TokenizedCorpus(model_weights.load_tokenizer(train.model), [texts]).tokens.tolist()
    blocks = [tokens[n : n + train.block] for n in range(0, len(tokens) - train.block, train.block)]
    steps = round(train.tokens / train.block / train.batch)
    arguments = transformers.TrainingArguments(
        str(output_path.parent / "trainer"),
        per_device_train_batch_size=train.batch,
        max_steps=steps,
        learning_rate=1e-4,
        bf16=torch.cuda.is_available(),
        dataloader_drop_last=True,
        dataloader_pin_memory=torch.cuda.is_available(),
        save_strategy="no",
        report_to="none",
    )
    model = transformers.AutoModelForCausalLM.from_pretrained(fetch_model(train.model))
    data = [{"input_ids": block, "labels": block} for block in blocks]
    trainer = transformers.Trainer(model, arguments, train_dataset=data)
    trainer.remove_callback(transformers.ProgressCallback)
    trainer.remove_callback(transformers.PrinterCallback)
    start = time.perf_counter()
    trainer.train()
    rate = steps * train.batch * train.block / (time.perf_counter() - start)
    model_weights.save_tensors(dict(model.named_parameters()), output_path)
    return rate


def compute_held_out_loss(train: Train, weights: Path | None, texts: list[str]) -> float:
    """Return the mean loss per token, computed by transformers on one post at a time."""
    import torch

    from stancemap.generative import weights as model_weights
    from stancemap.generative.packing import encode_texts

    tokenizer = model_weights.load_tokenizer(train.model)
    model = model_weights.load_model(
        train.model, model_weights.read_tensors(weights) if weights else None
    )
    posts = [
        torch.tensor([[*p, tokenizer.eos_token_id][:256]]) for p in encode_texts(tokenizer, texts)
    ]
    total = sum(model(post, labels=post).loss.item() * (post.shape[1] - 1) for post in posts)
    return total / sum(post.shape[1] - 1 for post in posts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=20_480)
    parser.add_argument("--held-out", type=int, default=HELD_OUT_POSTS, help="posts")
    parser.add_argument("--posts", nargs="+")
    parser.add_argument("--preset", default="quick")
    parser.add_argument("--set", action="append", default=[], help="such as layers=1")
    options = parser.parse_args()
    overrides = dict(pair.split("=") for pair in options.set) | {"tokens": options.tokens}
    train = Train(**get_preset_settings(options.preset)["train"] | overrides)
    texts, name = read_texts(options.posts)
    held_out, texts = texts[: options.held_out], texts[options.held_out :]

    rows = [
        {"trainer": "none", "held-out loss": f"{compute_held_out_loss(train, None, held_out):.3f}"}
    ]
    with tempfile.TemporaryDirectory() as temporary_directory:
        weights, baseline = Path(temporary_directory, "weights"), 0.0
        for label, function in {
            "transformers' Trainer": train_with_transformers,
            "stancemap": train_with_stancemap,
        }.items():
            run = measure_call(function, train, texts, weights)
            baseline = baseline or run.value
            loss = compute_held_out_loss(train, weights, held_out)
            rows.append(
                {"trainer": label, "held-out loss": f"{loss:.3f}", "tokens/s": run.value}
                | {"speed-up": run.value / baseline, "peak MB": run.peak_mb}
                | {"stored MB": weights.stat().st_size / 2**20}
            )
    print_table(rows, f"Training {Path(train.model).name} on {train.tokens:,} tokens of {name}")


if __name__ == "__main__":
    main()
