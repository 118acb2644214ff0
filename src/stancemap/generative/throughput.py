"""Short measurements of training and sampling throughput, for run-time estimates."""

import time
from collections.abc import Callable

from stancemap.config.generate import Generate
from stancemap.config.train import Train
from stancemap.generative import weights as model_weights
from stancemap.generative.gpt2 import CALIBRATION_TEXT
from stancemap.generative.packing import Epoch, TokenizedCorpus
from stancemap.generative.phase import TrainingPhase
from stancemap.generative.sampling import LocalSampler
from stancemap.generative.training import MICRO_BATCH_TOKENS, Trainer
from stancemap.scoring.backends.devices import select_device

MEASUREMENT_SECONDS = 2.0
TYPICAL_RESPONSE_TOKENS = 25


def measure_training_rate(train: Train, device_name: str) -> float:
    """Return the training throughput in tokens per second."""
    device = select_device(device_name)
    max_blocks = train.batch if device.type == "cuda" else max(1, MICRO_BATCH_TOKENS // train.block)
    blocks = min(train.batch, max_blocks)
    texts = [CALIBRATION_TEXT] * (1 + blocks * train.block // 50)
    corpus = TokenizedCorpus(model_weights.load_tokenizer(train.model), [texts])
    batch = Epoch(corpus, train.block, [0]).get_batch(slice(blocks))
    trainer = Trainer(TrainingPhase(train, 0, 0), device)
    trainer.step(batch, 0.0)  # warm-up: allocates the optimizer state
    return _measure_rate(lambda: trainer.step(batch, 0.0))


def measure_sampling_rate(model: str, settings: Generate, device_name: str) -> float:
    """Return responses per second, with responses capped at the length of a typical post."""
    device = select_device(device_name)
    length = min(settings.max_tokens, TYPICAL_RESPONSE_TOKENS)
    sampler = LocalSampler(model, None, settings.model_copy(update={"max_tokens": length}), device)
    count = 2000 if device.type == "cuda" else 64
    return _measure_rate(lambda: len(sampler(["The mayor is a"], [count], [0])[0]))


def _measure_rate(run_iteration: Callable[[], int]) -> float:
    start, units = time.perf_counter(), 0
    while time.perf_counter() - start < MEASUREMENT_SECONDS:
        units += run_iteration()
    return units / (time.perf_counter() - start)
