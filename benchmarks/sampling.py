"""Sampling a tuned GPT-2 beside transformers' pipeline and CTranslate2.

python benchmarks/sampling.py [--responses N] [--posts FILE...] [--model NAME] [--scored N]

The model is first tuned on the posts, because the length of a post decides how much there is to
gain from stopping at its end. Each engine draws 100 responses a prompt, at temperature 1 and
top-k 50, of up to 50 tokens, and keeps the first line. Loading is timed apart.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from measure import measure_call, print_table

from stancemap.config.generate import Generate
from stancemap.config.score import Score
from stancemap.config.train import GPT2_MODEL, Train
from stancemap.scoring.registry import create_scorer
from stancemap.targets.registry import load_builtin_targets
from training import read_texts, train_with_stancemap

SampleFunction = Callable[[list[str], int], list[list[str]]]


def load_pipeline_sampler(base_model: str, work_directory: Path) -> SampleFunction:
    import transformers

    transformers.set_seed(0)
    generator = transformers.pipeline("text-generation", str(work_directory / "model"))
    start = generator.tokenizer.eos_token
    options = {"do_sample": True, "top_k": 50, "temperature": 1.0, "max_new_tokens": 50}

    def sample_responses(prompt: str, n: int) -> list[str]:
        outputs = generator(
            start + prompt, num_return_sequences=n, return_full_text=False, **options
        )
        return [response["generated_text"].partition("\n")[0] for response in outputs]

    return lambda prompts, n: [sample_responses(prompt, n) for prompt in prompts]


def load_ctranslate2_sampler(
    precision: str, base_model: str, work_directory: Path
) -> SampleFunction:
    import ctranslate2
    import torch

    from stancemap.generative import decoding, packing
    from stancemap.generative import weights as model_weights

    tokenizer = model_weights.load_tokenizer(base_model)
    converted = str(work_directory / precision)
    ctranslate2.converters.TransformersConverter(str(work_directory / "model")).convert(
        converted, quantization=precision
    )
    ctranslate2.set_random_seed(0)
    threads, stops = torch.get_num_threads(), list(decoding.find_stop_tokens(tokenizer))
    generator = ctranslate2.Generator(converted, device="auto", intra_threads=threads)
    options = {"sampling_topk": 50, "max_length": 50, "include_prompt_in_result": False}

    def sample_responses(prompts: list[str], n: int) -> list[list[str]]:
        prompt_inputs = [
            tokenizer.convert_ids_to_tokens(ids) for ids in packing.encode_texts(tokenizer, prompts)
        ]
        batch = [tokens for tokens in prompt_inputs for _ in range(n)]
        outputs = generator.generate_batch(batch, max_batch_size=200, end_token=stops, **options)
        texts = tokenizer.batch_decode([response.sequences_ids[0] for response in outputs])
        return [texts[start : start + n] for start in range(0, len(texts), n)]

    return sample_responses


def load_stancemap_sampler(precision: str, base_model: str, work_directory: Path) -> SampleFunction:
    from stancemap.generative.sampling import LocalSampler
    from stancemap.scoring.backends.devices import select_device

    sample = LocalSampler(
        base_model, work_directory / "weights", Generate(precision=precision), select_device()
    )
    return lambda prompts, n: sample(prompts, [n] * len(prompts), range(len(prompts)))


def measure_sampler(
    load: Callable[[str, Path], SampleFunction],
    base_model: str,
    work_directory: Path,
    prompts: list[str],
    n: int,
) -> tuple[float, float, list[list[str]]]:
    start = time.perf_counter()
    sample_responses = load(base_model, work_directory)
    loaded = time.perf_counter()
    responses = sample_responses(prompts, n)
    return loaded - start, len(prompts) * n / (time.perf_counter() - loaded), responses


def compute_divergence(
    base_model: str, work_directory: Path, precision: str, texts: list[str]
) -> tuple[float, float]:
    """Return the maximum log-probability error and mean KL relative to the exported model."""
    import torch
    import transformers

    from stancemap.generative import packing, sampling
    from stancemap.generative import weights as model_weights

    model = sampling.BaseLanguageModel(base_model, Generate(precision=precision))
    engine = model.create_decoder(
        model_weights.read_tensors(work_directory / "weights"), torch.device("cpu")
    )
    posts = [ids[:12] for ids in packing.encode_texts(model.tokenizer, texts) if len(ids) >= 12][
        :24
    ]
    tokens, rows = np.array(posts), np.arange(len(posts))
    reference_model = transformers.AutoModelForCausalLM.from_pretrained(work_directory / "model")
    expected = reference_model(torch.tensor(tokens)).logits.detach()
    cache, errors, divergences = engine.allocate_cache(*tokens.shape), [], []
    for position in range(1, 12):
        positions = np.full(len(rows), position, np.int32)
        logits, top = map(
            torch.tensor, engine.decode_step(cache, tokens[rows, position], positions, rows)
        )
        error = logits.log_softmax(1) - expected[:, position].gather(1, top).log_softmax(1)
        errors.append(error.abs().max().item())
        divergences.append((logits.softmax(1) * error).sum(1).mean().item())
    return max(errors), float(np.mean(divergences))


def main() -> None:
    from stancemap.generative import prompts
    from stancemap.generative import weights as model_weights

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--responses", type=int, default=400, help="float32 engines draw half")
    parser.add_argument("--posts", nargs="+")
    parser.add_argument("--model", default=GPT2_MODEL)
    parser.add_argument("--tokens", type=int, default=15_000, help="to tune on")
    parser.add_argument("--scored", type=int, default=100, help="responses of each engine")
    parser.add_argument("--scorer", default=Score().model)
    options = parser.parse_args()
    responses_per_prompt = min(100, options.responses // 2)
    targets = (load_builtin_targets() * 100)[: options.responses // responses_per_prompt]
    prompt_inputs = [
        prompts.capitalize_sentence(prompts.format_prompt(t, 1 + n % 4))
        for n, t in enumerate(targets)
    ]
    half = len(prompt_inputs) // 2
    texts, name = read_texts(options.posts)
    tokenizer, scorer = (
        model_weights.load_tokenizer(options.model),
        create_scorer(Score(model=options.scorer)),
    )
    engines = {
        "transformers' pipeline": load_pipeline_sampler,
        "CTranslate2, float32": partial(load_ctranslate2_sampler, "float32"),
        "CTranslate2, int8": partial(load_ctranslate2_sampler, "int8"),
        "stancemap, float32": partial(load_stancemap_sampler, "float32"),
        "stancemap, int8": partial(load_stancemap_sampler, "int8"),
    }

    rows = []
    with tempfile.TemporaryDirectory() as temporary:
        work_directory = Path(temporary)
        train_with_stancemap(
            Train(model=options.model, tokens=options.tokens), texts, work_directory / "weights"
        )
        model_weights.export_model(
            options.model, work_directory / "weights", work_directory / "model"
        )
        for label, load in engines.items():
            engine_prompts = prompt_inputs if label.endswith("int8") else prompt_inputs[:half]
            run = measure_call(
                measure_sampler,
                load,
                options.model,
                work_directory,
                engine_prompts,
                responses_per_prompt,
            )
            loading, rate, responses = run.value
            # Lengths and stances are compared on the prompts that every engine answered.
            common = [(n, text) for n in range(half) for text in responses[n]]
            scored = common[:: max(1, len(common) // options.scored)]
            stances = scorer.predict(
                [prompt_inputs[n] + t for n, t in scored], [targets[n].name for n, _ in scored]
            )[:, 0]
            error = 1.96 * stances.std() / len(stances) ** 0.5
            row = {
                "engine": label,
                "responses/s": rate,
                "speed-up": rate / rows[0]["responses/s"] if rows else 1.0,
                "loading s": loading,
                "peak MB": run.peak_mb,
                "mean tokens": float(np.mean([len(tokenizer.tokenize(t)) for _, t in common])),
                "mean stance (95%)": f"{stances.mean():.2f} ± {error:.2f}",
            }
            if label.startswith("stancemap"):
                max_error, mean_divergence = compute_divergence(
                    options.model, work_directory, load.args[0], texts[-200:]
                )
                row |= {"largest log-probability error": max_error, "KL": max(mean_divergence, 0.0)}
            rows.append(row)
    print_table(rows, f"Sampling {Path(options.model).name}, tuned on {name}")


if __name__ == "__main__":
    main()
