import numpy as np
import pytest
import torch
import transformers

from stancemap.config.generate import Generate
from stancemap.config.train import Train
from stancemap.errors import StancemapError
from stancemap.generative import onnx_sampler
from stancemap.generative import weights as model_weights
from stancemap.generative.decoding import SamplingParameters, sample_tokens
from stancemap.generative.packing import encode_texts
from stancemap.generative.sampling import BaseLanguageModel, LocalSampler
from stancemap.generative.transformers_sampler import TransformersDecoder

CPU = torch.device("cpu")
FLOAT32_SETTINGS = Generate(precision="float32", max_tokens=12)
PROMPTS = ["The mayor", "The mayor is", "The mayor is a", "I", "People are the"]


def create_context_sensitive_model(
    model_class, config_class, tiny_causal, output_directory, **sizes
):
    """Save a model with large random weights, so that its logits depend on the context."""
    tokenizer = model_weights.load_tokenizer(tiny_causal)
    special_token_ids = {"bos_token_id": 0, "eos_token_id": 0}
    config = config_class(
        vocab_size=len(tokenizer), initializer_range=0.2, **special_token_ids, **sizes
    )
    torch.manual_seed(0)
    model_class(config).save_pretrained(output_directory)
    tokenizer.save_pretrained(output_directory)
    return str(output_directory)


@pytest.fixture(scope="module")
def name(tiny_causal, tmp_path_factory):
    classes = transformers.GPT2LMHeadModel, transformers.GPT2Config
    sizes = {"n_positions": 64, "n_embd": 32, "n_layer": 2, "n_head": 2}
    return create_context_sensitive_model(
        *classes, tiny_causal, tmp_path_factory.mktemp("gpt2"), **sizes
    )


def create_perturbed_weights(name, rank):
    train = Train(lora_rank=rank, learning_rate=1e-4)
    weights = model_weights.make_trainable(model_weights.load_model(name), train, seed=0)
    return {key: (p + 0.05 * torch.randn_like(p)).detach() for key, p in weights.items()}


def sample_reference(model, prompt, uniform_samples, parameters):
    """Sample with a full forward pass per token: no cache and no batching."""
    new_ids = []
    for uniform_sample in uniform_samples:
        top = model(torch.tensor([prompt + new_ids])).logits[0, -1].topk(parameters.top_k)
        cumulative_probabilities = (
            (top.values.double() / parameters.temperature).softmax(0).cumsum(0)
        )
        new_ids.append(int(top.indices[(cumulative_probabilities < uniform_sample).sum()]))
        if new_ids[-1] in parameters.stop_token_ids:
            break
    return new_ids


@pytest.mark.parametrize("rank", [0, 4])
def test_both_decoders_match_reference_sampling(name, rank, monkeypatch):
    monkeypatch.setattr(onnx_sampler, "MAX_BATCH_SIZE", 7)  # so that rows are refilled and moved
    base_model, weights = (
        BaseLanguageModel(name, FLOAT32_SETTINGS),
        create_perturbed_weights(name, rank),
    )
    base_model.sampling_parameters = SamplingParameters(
        50, 0.9, tuple(range(0, 480, 8))
    )  # so that responses end at all lengths
    prompts = [ids for ids in encode_texts(base_model.tokenizer, PROMPTS) for _ in range(12)]
    uniform_samples = np.random.default_rng(0).random((len(prompts), 12))
    model = model_weights.load_model(name, weights)
    expected = [
        sample_reference(model, *pair, base_model.sampling_parameters)
        for pair in zip(prompts, uniform_samples, strict=True)
    ]

    assert len(set(map(len, expected))) > 5
    decoder = base_model.create_decoder(weights, CPU)
    assert isinstance(decoder, onnx_sampler.OnnxDecoder)
    assert decoder(prompts, uniform_samples) == expected
    assert (
        TransformersDecoder(model, base_model.sampling_parameters, CPU, 12)(
            prompts, uniform_samples
        )
        == expected
    )


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("int8", 0.1)])
def test_log_probabilities_match_the_stock_model(name, precision, tolerance):
    base_model = BaseLanguageModel(name, Generate(precision=precision))
    decoder, reference_model = (
        base_model.create_decoder({}, CPU),
        transformers.GPT2LMHeadModel.from_pretrained(name),
    )
    tokens = np.array(encode_texts(base_model.tokenizer, ["People are the best of this town"])[0])
    expected = reference_model(torch.tensor(tokens[None])).logits[0].detach()
    cache, errors = decoder.allocate_cache(1, len(tokens)), []
    for position in range(1, len(tokens)):
        logits, top = decoder.decode_step(
            cache, tokens[[position]], np.int32([position]), np.int64([0])
        )
        actual = torch.tensor(logits[0]).log_softmax(0)
        errors.append((actual - expected[position, top[0]].log_softmax(0)).abs().mean())
    assert np.mean(errors) < tolerance


def test_another_architecture_samples_through_transformers(tiny_causal, tmp_path):
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}
    classes = transformers.LlamaForCausalLM, transformers.LlamaConfig
    name = create_context_sensitive_model(
        *classes, tiny_causal, tmp_path, num_attention_heads=2, **sizes
    )
    base_model, weights = (
        BaseLanguageModel(name, FLOAT32_SETTINGS),
        create_perturbed_weights(name, 4),
    )
    prompts, uniform_samples = (
        encode_texts(base_model.tokenizer, PROMPTS),
        np.random.default_rng(0).random((5, 12)),
    )
    model = model_weights.load_model(name, weights)
    expected = [
        sample_reference(model, *pair, base_model.sampling_parameters)
        for pair in zip(prompts, uniform_samples, strict=True)
    ]
    assert base_model.create_decoder(weights, CPU)(prompts, uniform_samples) == expected

    # The cache that CUDA uses gives the same.
    static = TransformersDecoder(model, base_model.sampling_parameters, CPU, 12)
    model.generation_config.cache_implementation = "static"
    assert static(prompts, uniform_samples) == expected


def test_out_of_memory_halves_the_batch_and_preserves_results(name):
    base_model, model = BaseLanguageModel(name, FLOAT32_SETTINGS), model_weights.load_model(name)
    prompts, uniform_samples = (
        encode_texts(base_model.tokenizer, PROMPTS),
        np.random.default_rng(0).random((5, 12)),
    )
    expected, max_batch_size = (
        TransformersDecoder(model, base_model.sampling_parameters, CPU, 12)(
            prompts, uniform_samples
        ),
        2,
    )

    def raise_out_of_memory(module, inputs):
        if len(inputs[0]) > max_batch_size:
            raise torch.OutOfMemoryError("CUDA out of memory.")

    model.lm_head.register_forward_pre_hook(raise_out_of_memory)
    assert (
        TransformersDecoder(model, base_model.sampling_parameters, CPU, 12)(
            prompts, uniform_samples
        )
        == expected
    )
    max_batch_size = 0
    with pytest.raises(StancemapError, match="does not fit"):
        TransformersDecoder(model, base_model.sampling_parameters, CPU, 12)(
            prompts, uniform_samples
        )


def test_token_frequencies_match_probabilities():
    probabilities, uniform_samples = (
        np.array([0.6, 0.3, 0.1]),
        np.linspace(0, 1, 1000, endpoint=False),
    )
    logits, tokens = np.tile(np.log(probabilities) + 7, (1000, 1)), np.tile([2, 0, 1], (1000, 1))
    sampled_ids = sample_tokens(logits, tokens, uniform_samples, SamplingParameters(3, 1.0, ()))
    assert np.bincount(sampled_ids) / 1000 == pytest.approx([0.3, 0.1, 0.6], abs=0.002)


def test_responses_are_one_line_and_depend_on_their_own_seed_alone(name):
    sample = LocalSampler(name, None, Generate(max_tokens=30, top_k=1000), CPU)
    batch_responses = sample(PROMPTS, [20] * 5, range(5))
    assert (
        batch_responses[3]
        == sample([PROMPTS[3]], [20], [3])[0]
        != sample([PROMPTS[3]], [20], [4])[0]
    )
    assert len(set(batch_responses[3])) > 15
    assert not any("\n" in text or "<|" in text for texts in batch_responses for text in texts)


def test_max_tokens_above_context_length_is_rejected(name):
    with pytest.raises(StancemapError, match="context length of 64"):
        LocalSampler(name, None, Generate(max_tokens=64), CPU)(["I"], [1], [0])
