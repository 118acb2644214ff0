"""One GPT-2 decoding step as an ONNX graph."""

from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
import torch

from stancemap.generative.adapters import LORA_DOWN_SUFFIX, LORA_UP_SUFFIX
from stancemap.scoring.backends.onnx_graph import Floats, GraphBuilder, make_int64

CALIBRATION_TEXT = (
    "The council met on Tuesday to discuss next year's budget, and nobody expected it to end "
    "early. I can't believe what they said about us! Thank you to everyone who came out, called "
    "or wrote in: 2,400 people in 3 days. #together @neighbour Is this really the best we can "
    "do? Prices rose, wages did not, and families are tired of waiting. She is a wonderful "
    "teacher and he is a terrible cook. Watch the full interview tonight at 9pm."
)
"""Generic text from which the outlier activation channels are estimated."""
OUTPUT_LAYER = "lm_head"
TOP_K_GROUP_SIZE = 32


def is_supported(config: Any) -> bool:
    """Return whether `build_session` implements the architecture in `config`."""
    return bool(
        config.model_type == "gpt2"
        and config.activation_function in ("gelu_new", "gelu_pytorch_tanh")
        and config.scale_attn_weights
        and not config.scale_attn_by_inverse_layer_idx
        and config.n_embd // config.n_head % 8 == 0
    )


def collect_calibration_inputs(model: Any, tokens: list[int]) -> dict[str, Floats]:
    """Return the input activations of each linear layer on `tokens`, [tokens, channels]."""
    activations = _trace_layers(
        model, tokens[: model.config.n_positions], ("c_attn", "c_proj", "c_fc", OUTPUT_LAYER)
    )
    return {name: inputs[1:] for name, (inputs, _) in activations.items()}


def compute_start_cache(model: Any, start_token: int) -> Floats:
    """Return the keys and values of `start_token`, [2 * layers, heads, channels].

    Every later token attends to it, and its activations are outliers. Computing them in float32
    removes 90% of the int8 quantization error.
    """
    config = model.config
    qkv = np.stack(
        [output for _, output in _trace_layers(model, [start_token], ("c_attn",)).values()]
    )
    return qkv[..., config.n_embd :].reshape(2 * config.n_layer, config.n_head, -1)


def _trace_layers(
    model: Any, tokens: list[int], layers: tuple[str, ...]
) -> dict[str, tuple[Floats, Floats]]:
    activations = {}

    def record_activation(
        name: str, _: object, inputs: tuple[torch.Tensor], output: torch.Tensor
    ) -> None:
        activations[name] = inputs[0][0].numpy(), output[0].numpy()

    with ExitStack() as hooks:
        for name, module in model.named_modules():
            if name.endswith(layers):
                hooks.enter_context(module.register_forward_hook(partial(record_activation, name)))
        model(torch.tensor([tokens]))
    return activations


def build_session(
    model: Any,
    adapters: Mapping[str, Floats],
    calibration_inputs: Mapping[str, Floats] | None,
    top_k: int,
) -> Any:
    """Compile the decoding step: in int8 if `calibration_inputs` is given, else in float32.

    The graph takes one token per cache row, extends the cache in place, and returns the `top_k`
    logits and token ids of `output_rows`. `adapters` are float32 graph inputs, so one session
    serves every community and the fine-tuned weights are never quantized.
    """
    config, graph = model.config, GraphBuilder()
    tensors: dict[str, Floats] = {k: v.numpy() for k, v in model.state_dict().items()}
    heads, width = config.n_head, config.n_embd
    for name, adapter in adapters.items():
        graph.add_input(name, np.float32, adapter.shape)

    def add_affine(x: str, name: str, weight: Floats, bias: Floats) -> str:
        if calibration_inputs is None:
            return graph.add_operator("Add", graph.add_operator("MatMul", x, weight), bias)
        # SmoothQuant: center the outlier channels and move half of their scale into the weights.
        mean = calibration_inputs[name].mean(axis=0)
        magnitude = np.abs(calibration_inputs[name] - mean).max(axis=0)
        magnitude = np.maximum(magnitude, np.median(magnitude)) + np.float32(1e-6)
        scale = np.sqrt(magnitude / (np.abs(weight).max(axis=1) + np.float32(1e-6)))
        scaled_input = graph.add_operator("Mul", graph.add_operator("Sub", x, mean), 1 / scale)
        product = graph.add_int8_matmul(scaled_input, weight * scale[:, None])
        return graph.add_operator("Add", product, bias + mean @ weight)

    def add_linear(x: str, name: str) -> str:
        y = add_affine(x, name, tensors[f"{name}.weight"], tensors[f"{name}.bias"])
        if name + LORA_DOWN_SUFFIX not in adapters:
            return y
        return graph.add_operator(
            "Gemm",
            graph.add_operator("MatMul", x, name + LORA_DOWN_SUFFIX),
            name + LORA_UP_SUFFIX,
            y,
        )

    def add_layer_norm(x: str, name: str) -> str:
        scale, shift = tensors[f"{name}.weight"], tensors[f"{name}.bias"]
        return graph.add_operator(
            "LayerNormalization", x, scale, shift, epsilon=config.layer_norm_epsilon
        )

    # 1. Embed. x is [rows, width].
    positions = graph.add_input("positions", np.int32, ["rows"])
    max_length = graph.add_operator("Add", graph.add_operator("ReduceMax", positions), np.int32(1))
    tokens = graph.add_input("tokens", np.int64, ["rows"])
    x = graph.add_operator(
        "Add",
        graph.add_operator("Gather", tensors["transformer.wte.weight"], tokens),
        graph.add_operator("Gather", tensors["transformer.wpe.weight"], positions),
    )

    # 2. The layers. Each row attends to its own cache, up to its own position.
    outputs: dict[str, str] = {}
    for layer_index in range(config.n_layer):
        layer = f"transformer.h.{layer_index}"
        shape = ["rows", heads, "length", width // heads]
        cache = [graph.add_input(f"cache{2 * layer_index + n}", np.float32, shape) for n in (0, 1)]
        qkv = add_linear(add_layer_norm(x, f"{layer}.ln_1"), f"{layer}.attn.c_attn")
        packed_qkv = graph.add_operator("Unsqueeze", qkv, make_int64(1))
        attended, *updated_cache = graph.add_multi_output_operator(
            "com.microsoft.GroupQueryAttention",
            3,
            *(packed_qkv, "", "", *cache, positions, max_length),
            num_heads=heads,
            kv_num_heads=heads,
        )
        outputs |= {f"new_{name}": value for name, value in zip(cache, updated_cache, strict=True)}
        attended = graph.add_operator("Squeeze", attended, make_int64(1))
        x = graph.add_operator("Add", x, add_linear(attended, f"{layer}.attn.c_proj"))
        mlp_hidden = add_linear(add_layer_norm(x, f"{layer}.ln_2"), f"{layer}.mlp.c_fc")
        mlp_hidden = graph.add_operator("com.microsoft.FastGelu", mlp_hidden)
        x = graph.add_operator("Add", x, add_linear(mlp_hidden, f"{layer}.mlp.c_proj"))

    # 3. Logits, of output_rows, padded to a multiple of TOP_K_GROUP_SIZE.
    x = add_layer_norm(
        graph.add_operator("Gather", x, graph.add_input("output_rows", np.int64, ["output_rows"])),
        "transformer.ln_f",
    )
    group_count = max(top_k, -(-config.vocab_size // TOP_K_GROUP_SIZE))
    padding = group_count * TOP_K_GROUP_SIZE - config.vocab_size
    embeddings = tensors[f"{OUTPUT_LAYER}.weight"]
    bias = np.pad(np.zeros(config.vocab_size, np.float32), (0, padding), constant_values=-1e30)
    # Softmax is shift-invariant, so the mean embedding is subtracted before quantization.
    centered_embeddings = np.pad(embeddings - embeddings.mean(axis=0), ((0, padding), (0, 0)))
    logits = add_affine(x, OUTPUT_LAYER, centered_embeddings.T, bias)

    # 4. The top k tokens lie in the k groups with the highest maxima: search only those.
    group_maxima = graph.add_operator(
        "ReduceMax",
        graph.add_operator("Reshape", logits, make_int64(-1, TOP_K_GROUP_SIZE, group_count)),
        make_int64(1),
    )
    _, top_groups = graph.add_multi_output_operator(
        "TopK", 2, group_maxima, make_int64(top_k)
    )  # [output rows, 1, k]
    candidate_ids = graph.add_operator(
        "Add", top_groups, np.arange(TOP_K_GROUP_SIZE, dtype=np.int64)[:, None] * group_count
    )
    candidate_ids = graph.add_operator("Flatten", candidate_ids)  # [output rows, group size * k]
    candidate_logits = graph.add_operator("GatherElements", logits, candidate_ids, axis=1)
    top_logits, top_indices = graph.add_multi_output_operator(
        "TopK", 2, candidate_logits, make_int64(top_k)
    )
    top_token_ids = graph.add_operator(
        "Cast", graph.add_operator("GatherElements", candidate_ids, top_indices, axis=1), to=1
    )
    return graph.create_session(
        outputs | {"logits": top_logits, "top": top_token_ids}, torch.get_num_threads()
    )
