from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from stancemap.config.generate import Generate
from stancemap.config.train import Train
from stancemap.errors import ModelError, StancemapError
from stancemap.generative import training
from stancemap.generative import weights as model_weights
from stancemap.generative.loss import compute_summed_loss
from stancemap.generative.packing import IGNORE_INDEX, Epoch, TokenizedCorpus, encode_texts
from stancemap.generative.phase import TrainingPhase
from stancemap.generative.sampling import LocalSampler
from stancemap.generative.training import Trainer

CPU = torch.device("cpu")
TEXTS = [f"The {who} is {what}." for who in ("mayor", "vet", "baker") for what in ("kind", "late")]
ARCHITECTURES = {
    "llama": {"intermediate_size": 32},
    "gemma2": {"intermediate_size": 32, "head_dim": 16, "num_key_value_heads": 2},
    "gpt_neox": {"intermediate_size": 32},
    "opt": {"ffn_dim": 32, "word_embed_proj_dim": 32},
    "bloom": {},
}


@pytest.fixture(scope="module")
def tokenizer(tiny_causal):
    return model_weights.load_tokenizer(tiny_causal)


@pytest.fixture
def fit(tiny_causal, tokenizer, tmp_path):
    def fit(tokens=0, texts=TEXTS * 8, held_out=TEXTS, **options):
        train = Train(**{"model": tiny_causal, "block": 32, "softmax_tokens": 60} | options)
        corpora = (
            TokenizedCorpus(tokenizer, [texts]),
            TokenizedCorpus(tokenizer, [[t] for t in held_out]),
        )
        return Trainer(TrainingPhase(train, tokens, seed=1), CPU).fit(
            *corpora, tmp_path / "state", ""
        )

    return fit


def are_tensors_equal(first, second):
    return first.keys() == second.keys() and all(torch.equal(first[k], second[k]) for k in first)


def compute_reference_loss(model, tokenizer, texts):
    posts = [
        torch.tensor([[*ids, tokenizer.eos_token_id]]) for ids in encode_texts(tokenizer, texts)
    ]
    total = sum(model(post, labels=post).loss.item() * (post.shape[1] - 1) for post in posts)
    return total / sum(post.shape[1] - 1 for post in posts)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.text("abc \n", max_size=40), min_size=1, max_size=12), st.integers(8, 24))
def test_packing_labels_every_token_and_end_token(tokenizer, texts, block):
    posts, corpus = encode_texts(tokenizer, texts), TokenizedCorpus(tokenizer, [texts])
    pairs = sorted(pair for ids in posts for pair in zip(ids, [*ids[1:], 0], strict=True))
    for without_overlap in (True, False):
        batch = Epoch(corpus, block, [0], without_overlap).get_batch(slice(None))
        is_labeled = batch.labels != IGNORE_INDEX
        actual = sorted(
            zip(batch.tokens[is_labeled].tolist(), batch.labels[is_labeled].tolist(), strict=True)
        )
        assert actual == pairs if without_overlap else set(actual) == set(pairs)
        assert (batch.positions[batch.tokens == 0] == 0)[is_labeled[batch.tokens == 0]].all()
    if max(map(len, posts)) <= block:
        assert (batch.tokens[:, 0] == 0).all()


def test_end_token_in_text_is_encoded_as_plain_text(tokenizer):
    assert encode_texts(tokenizer, ["a <|endoftext|> b"])[0].count(0) == 1


def test_a_model_learns_its_corpus_and_where_posts_end(fit, tiny_causal, tmp_path):
    texts = ["The mayor is kind."] * 100
    result = fit(texts=texts, held_out=[], lora_rank=0, layers=1, learning_rate=1e-3, epochs=40)
    model_weights.save_tensors(result.weights, tmp_path / "weights")
    sample = LocalSampler(tiny_causal, tmp_path / "weights", Generate(top_k=1), CPU)
    assert sample(["The mayor"], [1], [0]) == [[" is kind."]]
    assert result.held_out_loss is None


@pytest.mark.parametrize("rank", [0, 4])
def test_an_exported_model_has_the_reported_loss(fit, tiny_causal, tokenizer, tmp_path, rank):
    result = fit(lora_rank=rank, learning_rate=1e-3, block=128, batch=1)
    assert all(".h.1." in name for name in result.weights)
    model_weights.save_tensors(result.weights, tmp_path / "weights")
    model_weights.export_model(tiny_causal, tmp_path / "weights", tmp_path / "model")
    load = transformers.AutoModelForCausalLM.from_pretrained
    exported = (
        load(tmp_path / "model"),
        transformers.AutoTokenizer.from_pretrained(tmp_path / "model"),
    )
    assert compute_reference_loss(*exported, TEXTS) == pytest.approx(result.held_out_loss, abs=1e-4)
    assert result.held_out_loss < compute_reference_loss(load(tiny_causal), tokenizer, TEXTS) - 0.02
    with pytest.raises(StancemapError, match="already exists"):
        model_weights.export_model(tiny_causal, tmp_path / "weights", tmp_path / "model")


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_other_architectures_train_and_merge(fit, tokenizer, tmp_path, kind):
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokenizer), pad_token_id=1, **sizes, **ARCHITECTURES[kind]
    )
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path / kind)
    name = str(tmp_path / kind)
    tokenizer.save_pretrained(name)
    result = fit(model=name, held_out=TEXTS[:1], learning_rate=1e-2)
    merged = compute_reference_loss(
        model_weights.load_model(name, result.weights), tokenizer, TEXTS[:1]
    )
    assert merged == pytest.approx(result.held_out_loss, abs=1e-4)
    assert (
        merged < compute_reference_loss(model_weights.load_model(name), tokenizer, TEXTS[:1]) - 0.05
    )


def test_sampled_softmax_estimates_full_softmax(tiny_causal, tokenizer):
    model = model_weights.load_model(tiny_causal)
    model.lm_head.weight.data *= 10
    batch = Epoch(TokenizedCorpus(tokenizer, [TEXTS]), 32, [0]).get_batch(slice(None))
    torch.manual_seed(0)
    sampled = [compute_summed_loss(model, batch, slice(None), 100).item() for _ in range(50)]
    assert np.std(sampled) > 0
    assert np.mean(sampled) == pytest.approx(
        compute_summed_loss(model, batch, slice(None)).item(), 0.005
    )


def test_training_stops_at_the_budget_or_the_last_epoch(fit, tokenizer):
    assert fit(tokens=640, epochs=50).tokens == pytest.approx(640, rel=0.1)
    size = len(TokenizedCorpus(tokenizer, [TEXTS * 8]).tokens)
    assert 2 * size <= fit(tokens=10**6, epochs=2, block=128).tokens < 2.3 * size


def test_phases_split_the_token_budget(tiny_causal, tokenizer, tmp_path):
    phase = TrainingPhase(
        Train(model=tiny_causal, block=32, batch=1), token_budget=320, seed=0, phase_count=3
    )
    corpus = TokenizedCorpus(tokenizer, [TEXTS * 8])
    results = [
        Trainer(replace(phase, index=n), CPU).fit(corpus, corpus, tmp_path / "s", "")
        for n in range(3)
    ]
    assert [part.tokens for part in results] == [96, 96, 128]


def test_the_best_epoch_is_kept(fit, monkeypatch):
    losses, snapshots = iter([3.0, 1.0, 2.0]), []

    def return_scripted_loss(self, corpus):
        snapshots.append({name: p.detach().clone() for name, p in self.weights.items()})
        return next(losses)

    monkeypatch.setattr(Trainer, "compute_held_out_loss", return_scripted_loss)
    result = fit(epochs=3)
    assert result.held_out_loss == 1.0
    assert are_tensors_equal(result.weights, snapshots[1]) and not are_tensors_equal(
        result.weights, snapshots[2]
    )


@pytest.mark.parametrize("corruption", [None, "truncated", "flipped"])
@pytest.mark.parametrize("rank", [0, 4])
def test_an_interrupted_run_ends_with_the_same_model(fit, monkeypatch, tmp_path, rank, corruption):
    options = {"lora_rank": rank, "learning_rate": 1e-3, "dropout": True, "epochs": 2}
    uninterrupted, step, steps, interrupt_step = fit(**options), Trainer.step, [], 9

    def count_steps(self, batch, rate):
        if len(steps) == interrupt_step:
            raise KeyboardInterrupt
        steps.append(rate)
        return step(self, batch, rate)

    monkeypatch.setattr(Trainer, "step", count_steps)
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(training, "CHECKPOINT_SPACING", 0)
    with pytest.raises(KeyboardInterrupt):
        fit(**options)
    saved = (tmp_path / "state").read_bytes()
    if corruption:
        flipped = saved[:-9] + bytes([saved[-9] ^ 1]) + saved[-8:]
        (tmp_path / "state").write_bytes(saved[:-9] if corruption == "truncated" else flipped)
    interrupt_step = None
    resumed = fit(**options)
    assert are_tensors_equal(resumed.weights, uninterrupted.weights)
    assert (resumed.tokens, resumed.held_out_loss) == (
        uninterrupted.tokens,
        uninterrupted.held_out_loss,
    )
    assert (steps[9:18] == steps[:9]) == bool(corruption)


def test_out_of_memory_step_accumulates_gradients(tiny_causal, tokenizer):
    batch = Epoch(TokenizedCorpus(tokenizer, [TEXTS * 8]), 32, [0]).get_batch(slice(4))
    phase = TrainingPhase(Train(model=tiny_causal, block=32), 0, 0)
    full_batch_trainer, micro_batch_trainer = Trainer(phase, CPU), Trainer(phase, CPU)

    def raise_out_of_memory(module, inputs):
        if len(inputs[0]) > 1:
            raise torch.OutOfMemoryError("CUDA out of memory.")

    micro_batch_trainer.model.lm_head.register_forward_pre_hook(raise_out_of_memory)
    assert full_batch_trainer.step(batch, 1e-3) == micro_batch_trainer.step(batch, 1e-3)
    for expected, actual in zip(
        full_batch_trainer.parameters, micro_batch_trainer.parameters, strict=True
    ):
        assert torch.allclose(expected.grad, actual.grad, atol=1e-6)


def test_invalid_training_settings_are_rejected(fit):
    with pytest.raises(StancemapError, match="context length of 256"):
        fit(block=512)
    with pytest.raises(ValueError, match="without LoRA"):
        Train(lora_rank=0)


def test_model_without_a_language_model_head_is_rejected(tiny_sentiment):
    with pytest.raises(ModelError, match="no weights for lm_head"):
        model_weights.load_model(tiny_sentiment)
