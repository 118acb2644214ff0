"""DeBERTa-v3 classifiers as int8 ONNX Runtime graphs, built from safetensors without torch.

A batch holds sequences of one length, so there is no padding and no mask. The position tables are
projected once instead of on every call, and the last layer computes only the first token.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from stancemap.errors import ModelError
from stancemap.scoring.adapter import Tensors, apply_adapter
from stancemap.scoring.backends.models import read_model_config
from stancemap.scoring.backends.onnx_graph import Floats, GraphBuilder, make_int64

WEIGHTS_FILE = "model.safetensors"
FLOAT_NEURON_DIVISOR = 48
"""One in this many feed-forward neurons is not quantized: 64 of 3,072."""
EMBEDDINGS = "deberta.embeddings.word_embeddings.weight"


def is_supported(directory: Path) -> bool:
    """Return whether the model has exactly the architecture and files that the graph needs."""
    config = read_model_config(directory)
    attention_types = config.get("pos_att_type") or ()
    return bool(
        config.get("model_type") == "deberta-v2"
        and config.get("relative_attention")
        and config.get("share_att_key")
        and config.get("norm_rel_ebd") == "layer_norm"
        and config.get("position_buckets", 0) > 0
        and attention_types in (["p2c", "c2p"], ["c2p", "p2c"], "p2c|c2p")
        and config.get("position_biased_input") is False
        and not config.get("type_vocab_size")
        and not config.get("conv_kernel_size")
        and config.get("embedding_size", config["hidden_size"]) == config["hidden_size"]
        and config["hidden_act"] == config.get("pooler_hidden_act", "gelu") == "gelu"
        and config.get("dtype", config.get("torch_dtype")) != "bfloat16"
        and (directory / WEIGHTS_FILE).is_file()
        and (directory / "tokenizer.json").is_file()
    )


class DebertaGraph:
    """Computes logits for batches of token ids of equal length. Calls are thread-safe."""

    def __init__(self, directory: Path, adapter: Tensors, max_tokens: int) -> None:
        config = read_model_config(directory)
        self._directory, self._adapter, self._max_tokens = directory, adapter, max_tokens
        self._head_count = config["num_attention_heads"]
        self._head_size = config["hidden_size"] // self._head_count
        self._epsilon = config["layer_norm_eps"]
        self._graph = graph = GraphBuilder()
        positions = self._compute_position_table(config)

        x = graph.add_input("embeddings", np.float32, ["batch", "length", config["hidden_size"]])
        for name in ("window_start", "window_end", "skew_start", "skew_end", "length"):
            graph.add_input(name, np.int64, [1])
        graph.add_input("skew_shape", np.int64, [4])
        norm = self._read_module("deberta.embeddings.LayerNorm")
        x = graph.add_operator("LayerNormalization", x, *norm, epsilon=self._epsilon)
        layer_count = config["num_hidden_layers"]
        for index in range(layer_count):
            layer = f"deberta.encoder.layer.{index}"
            context = self._add_attention(x, f"{layer}.attention.self", positions)
            if index == layer_count - 1:
                first_token = make_int64(0), make_int64(1), make_int64(1)
                x, context = (graph.add_operator("Slice", v, *first_token) for v in (x, context))
            weight = self._read_tensor(f"{layer}.attention.output.dense.weight")
            update = graph.add_int8_matmul(context, weight.T)
            x = self._add_residual(x, update, f"{layer}.attention.output")
            x = self._add_residual(x, self._add_feed_forward(x, layer), f"{layer}.output")

        x = graph.add_operator("Flatten", x)
        x = graph.add_operator("Gemm", x, *self._read_module("pooler.dense"), transB=1)
        x = graph.add_operator("Gelu", x)
        x = graph.add_operator("Gemm", x, *self._read_module("classifier"), transB=1)
        self._session = graph.create_session({"logits": x}, threads=1)
        del self._graph, self._adapter
        # Memory-mapped, so only the rows of the tokens that occur are ever read.
        self._embeddings = safe_open(directory / WEIGHTS_FILE, "numpy").get_slice(EMBEDDINGS)

    def compute_logits(self, token_ids: NDArray[np.int64]) -> Floats:
        """Return the logits for `token_ids` of shape (batch, length)."""
        length = token_ids.shape[1]
        rows = [self._embeddings[token : token + 1] for token in token_ids.ravel().tolist()]
        inputs = {
            "embeddings": np.concatenate(rows, dtype=np.float32).reshape(*token_ids.shape, -1),
            "length": make_int64(length),
            "window_start": make_int64(self._max_tokens - length + 1),
            "window_end": make_int64(self._max_tokens + length + 1),
            "skew_start": make_int64(length - 1),
            "skew_end": make_int64(length - 1 + length * (2 * length - 1)),
            "skew_shape": make_int64(0, 0, length, 2 * length - 1),
        }
        logits: Floats = self._session.run(None, inputs)[0]
        return logits

    def _read_tensor(self, name: str) -> Floats:
        if name in self._adapter:
            return self._adapter[name].astype(np.float32)
        with safe_open(self._directory / WEIGHTS_FILE, "numpy") as checkpoint:
            if name not in checkpoint.keys():  # noqa: SIM118 (it is not a mapping)
                raise ModelError(f"The model in {self._directory} has no weights for {name}.")
            return apply_adapter(name, checkpoint.get_tensor(name), self._adapter)

    def _read_module(self, name: str) -> tuple[Floats, Floats]:
        return self._read_tensor(f"{name}.weight"), self._read_tensor(f"{name}.bias")

    def _compute_position_table(self, config: dict[str, Any]) -> Floats:
        """Return the embedding of each query minus key position, from -max_tokens to max_tokens."""
        table = self._read_tensor("deberta.encoder.rel_embeddings.weight")
        weight, bias = self._read_module("deberta.encoder.LayerNorm")
        table -= table.mean(axis=1, keepdims=True)
        table = table / np.sqrt(table.var(axis=1, keepdims=True) + self._epsilon) * weight + bias

        # Distances beyond half of the buckets share logarithmically spaced buckets.
        half = config["position_buckets"] // 2
        max_distance = config.get("max_relative_positions", -1)
        max_distance = max_distance if max_distance > 0 else config["max_position_embeddings"]
        distances = np.arange(-self._max_tokens, self._max_tokens + 1)
        ratios = np.log(np.maximum(np.abs(distances), half) / half)
        far_buckets = np.ceil(ratios / np.log((max_distance - 1) / half) * (half - 1)) + half
        buckets = np.sign(distances) * np.minimum(np.abs(distances), far_buckets).astype(int)
        return np.asarray(table[(buckets + len(table) // 2).clip(0, len(table) - 1)], np.float32)

    def _add_feed_forward(self, x: str, layer: str) -> str:
        """Add a layer's feed-forward block, up to the bias of its second projection.

        Two kinds of outlier would cost int8 most of its precision; both show in the weights.
        A few input channels have a large LayerNorm gain, so their range is shared with the weight,
        as in SmoothQuant (Xiao et al. 2023). The neurons that read those channels reach 30 times
        the usual activation on the first token, so they are computed in float32.
        """
        add, add_int8_matmul = self._graph.add_operator, self._graph.add_int8_matmul
        gain, shift = self._read_module(f"{layer}.attention.output.LayerNorm")
        up, up_bias = self._read_module(f"{layer}.intermediate.dense")
        down = self._read_tensor(f"{layer}.output.dense.weight").T
        ranking = np.argsort(-np.linalg.norm(up * gain**2, axis=1))
        outliers, regular = np.split(ranking, [len(ranking) // FLOAT_NEURON_DIVISOR])

        hidden = add("Gelu", add("Add", add("MatMul", x, up[outliers].T), up_bias[outliers]))
        float_output = add("MatMul", hidden, down[outliers])
        scales = np.sqrt((np.hypot(gain, shift) + 1e-3) / (np.linalg.norm(up, axis=0) + 1e-3))
        hidden = add_int8_matmul(add("Mul", x, 1 / scales), (up[regular] * scales).T)
        hidden = add("Gelu", add("Add", hidden, up_bias[regular]))
        return add("Add", add_int8_matmul(hidden, down[regular], is_gelu_output=True), float_output)

    def _add_residual(self, x: str, update: str, name: str) -> str:
        """Add the bias of the block `name` and the residual `x` to `update`, and normalize."""
        add = self._graph.add_operator
        total = add("Add", add("Add", update, self._read_tensor(f"{name}.dense.bias")), x)
        norm = self._read_module(f"{name}.LayerNorm")
        return add("LayerNormalization", total, *norm, epsilon=self._epsilon)

    def _add_attention(self, x: str, name: str, positions: Floats) -> str:
        add = self._graph.add_operator
        scale = np.float32((3 * self._head_size) ** -0.5)
        query, query_bias = (scale * part for part in self._read_module(f"{name}.query_proj"))
        key, key_bias = self._read_module(f"{name}.key_proj")
        value, value_bias = self._read_module(f"{name}.value_proj")
        qkv = self._graph.add_int8_matmul(x, np.concatenate([query, key, value]).T)
        qkv = add("Add", qkv, np.concatenate([query_bias, key_bias, value_bias]))
        qkv = add("Reshape", qkv, make_int64(0, 0, 3 * self._head_count, self._head_size))
        qkv = add("Transpose", qkv, perm=[0, 2, 1, 3])
        # Each is (batch, head, token, head_size).
        q, k, v = self._graph.add_multi_output_operator("Split", 3, qkv, axis=1, num_outputs=3)

        content_to_position = self._add_relative_scores(q, positions[::-1] @ key.T + key_bias)
        position_to_content = self._add_relative_scores(k, positions @ query.T + query_bias)
        scores = add(
            "Sum",
            add("com.microsoft.FusedMatMul", q, k, transB=1),
            content_to_position,
            add("Transpose", position_to_content, perm=[0, 1, 3, 2]),
        )
        context = add("MatMul", add("Softmax", scores, axis=-1), v)
        return add("Reshape", add("Transpose", context, perm=[0, 2, 1, 3]), make_int64(0, 0, -1))

    def _add_relative_scores(self, tokens: str, table: Floats) -> str:
        """Add a matrix whose entry (i, j) is token i times the row of `table` for j - i."""
        add = self._graph.add_operator
        columns = table.reshape(-1, self._head_count, self._head_size).transpose(1, 2, 0)
        window = add("Slice", columns, "window_start", "window_end", make_int64(2))
        # Reshaping rows of 2 * length to rows of one fewer shifts row i by i, with no gather.
        flat = add("Reshape", add("MatMul", tokens, window), make_int64(0, 0, -1))
        flat = add("Slice", flat, "skew_start", "skew_end", make_int64(2))
        skewed = add("Reshape", flat, "skew_shape")
        return add("Slice", skewed, make_int64(0), "length", make_int64(3))
