import numpy as np
import pytest
import torch

from stancemap.config.generate import Generate
from stancemap.config.train import Train
from stancemap.generative import training
from stancemap.generative import weights as model_weights
from stancemap.generative.offsets import apply_offsets
from stancemap.generative.packing import TokenizedCorpus, encode_texts
from stancemap.generative.phase import TrainingPhase
from stancemap.generative.sampling import LocalSampler
from stancemap.generative.training import Trainer

CPU = torch.device("cpu")
TEXTS = {3: "The mayor is kind.", 7: "The mayor is late."}


@pytest.fixture
def fit(tiny_causal, tmp_path):
    """The texts have no prefix, so only the offsets can tell the communities apart."""
    tokenizer = model_weights.load_tokenizer(tiny_causal)

    def create_corpus(communities):
        texts = [TEXTS[community] for community in communities]
        return TokenizedCorpus(tokenizer, [texts], np.array(communities))

    def fit(communities=(3, 7), held_out_community=7, **options):
        defaults = {"block": 32, "epochs": 30, "layers": 1, "learning_rate": 0.02}
        phase = TrainingPhase(Train(model=tiny_causal, **defaults | options), 0, seed=0)
        return Trainer(phase, CPU, communities=communities).fit(
            create_corpus([3, 7] * 16), create_corpus([held_out_community]), tmp_path / "state", ""
        )

    return fit


def test_each_community_generates_its_own_text(fit, tiny_causal, tmp_path):
    model_weights.save_tensors(fit().weights, tmp_path / "weights")
    for community, text in TEXTS.items():
        sample = LocalSampler(
            tiny_causal, tmp_path / "weights", Generate(top_k=1), CPU, community=community
        )
        assert sample(["The mayor"], [1], [0]) == [[text.removeprefix("The mayor")]]


@pytest.mark.parametrize("communities", [(3, 7), (3,)])
def test_merged_offsets_have_the_reported_loss(fit, tiny_causal, communities):
    result = fit(communities, epochs=3)
    tokenizer = model_weights.load_tokenizer(tiny_causal)
    tokens = torch.tensor([[*encode_texts(tokenizer, [TEXTS[7]])[0], tokenizer.eos_token_id]])

    def compute_loss(community):
        model = model_weights.load_model(tiny_causal, apply_offsets(result.weights, community))
        return model(tokens, labels=tokens).loss.item()

    assert compute_loss(7) == pytest.approx(result.held_out_loss, abs=1e-4)
    assert compute_loss(3) != pytest.approx(result.held_out_loss, abs=1e-4)


def test_a_model_without_adapters_has_no_offsets(fit):
    weights = fit(lora_rank=0, learning_rate=1e-3, epochs=1).weights
    assert apply_offsets(weights, 3).keys() == weights.keys()


def test_offsets_resume_from_a_checkpoint(fit, monkeypatch):
    expected, step, step_counts = fit(epochs=2).weights, Trainer.step, iter(range(100))

    def interrupt_fourth_step(self, batch, rate):
        if next(step_counts) == 3:
            raise KeyboardInterrupt
        return step(self, batch, rate)

    monkeypatch.setattr(Trainer, "step", interrupt_fourth_step)
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(training, "CHECKPOINT_SPACING", 0)
    with pytest.raises(KeyboardInterrupt):
        fit(epochs=2)
    torch.testing.assert_close(fit(epochs=2).weights, expected, rtol=0, atol=0)
