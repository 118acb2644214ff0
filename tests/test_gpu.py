"""The scorer, training and sampling on a GPU. The CPU case checks these tests themselves."""

import numpy as np
import pytest
import torch

from stancemap.config.generate import Generate
from stancemap.config.score import Score
from stancemap.config.train import Train
from stancemap.generative import weights as model_weights
from stancemap.generative.packing import TokenizedCorpus
from stancemap.generative.phase import TrainingPhase
from stancemap.generative.sampling import LocalSampler
from stancemap.generative.training import Trainer
from stancemap.scoring.backends.devices import has_usable_cuda, select_device
from stancemap.scoring.registry import create_scorer

TEXTS = ["The mayor is kind.", "The baker is late again, as on every single day."]


@pytest.fixture(params=["cpu", "cuda", "mps"])
def device(request):
    is_usable = {"cpu": True, "cuda": has_usable_cuda(), "mps": torch.backends.mps.is_available()}
    if not is_usable[request.param]:
        pytest.skip(f"this machine has no {request.param} device")
    return request.param


def test_scores_match_float32_on_the_cpu(tiny_entailment, device):
    targets = ["the mayor", "the baker"]
    exact_scorer = create_scorer(Score(model=tiny_entailment, engine="transformers"), "cpu")
    scores = create_scorer(Score(model=tiny_entailment), device).predict(TEXTS, targets)
    np.testing.assert_allclose(scores, exact_scorer.predict(TEXTS, targets), atol=0.1)


def test_a_trained_model_repeats_its_corpus(tiny_causal, device, tmp_path):
    tokenizer = model_weights.load_tokenizer(tiny_causal)
    train = Train(model=tiny_causal, block=32, epochs=60, layers=1, learning_rate=0.02)
    corpora = TokenizedCorpus(tokenizer, [TEXTS * 8]), TokenizedCorpus(tokenizer, [])
    trainer = Trainer(TrainingPhase(train, 0, seed=0), select_device(device))
    weights = trainer.fit(*corpora, tmp_path / "state", "").weights
    model_weights.save_tensors(weights, tmp_path / "weights")
    sample = LocalSampler(
        tiny_causal, tmp_path / "weights", Generate(top_k=1), select_device(device)
    )
    assert sample(["The mayor"], [2], [0]) == [[" is kind."] * 2]
