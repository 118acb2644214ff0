"""Running a sequence classifier on the backend that suits it and the machine."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched, groupby
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Encoding

from stancemap.config.score import Score
from stancemap.scoring.adapter import Tensors
from stancemap.scoring.backends import deberta
from stancemap.scoring.backends.devices import (
    has_usable_cuda,
    require_torch,
    select_device,
    supports_bfloat16,
)
from stancemap.scoring.backends.models import read_model_config
from stancemap.scoring.backends.tokenization import PairTokenizer
from stancemap.scoring.protocol import Scores

ONNX_BACKEND = "onnxruntime-int8"
ONNX_BATCH_TOKENS = 256  # so that the activations stay in a core's cache


def select_backend(model_directory: Path, settings: Score, device: str) -> str:
    """Name the backend and precision that `ClassifierRuntime` uses with these arguments."""
    is_cpu = device == "cpu" or (device == "auto" and not has_usable_cuda())
    if is_cpu and settings.engine == "auto" and deberta.is_supported(model_directory):
        return ONNX_BACKEND
    require_torch("A scorer that does not run on the int8 CPU engine")
    torch_device = select_device(device)
    is_bfloat16 = supports_bfloat16(torch_device)
    return f"torch-{torch_device.type}-{'bfloat16' if is_bfloat16 else 'float32'}"


class ClassifierRuntime:
    """A loaded classifier that maps texts, or pairs of texts, to logits."""

    def __init__(
        self,
        model_directory: Path,
        settings: Score,
        device: str,
        adapter: Tensors | None = None,
        output_count: int | None = None,
    ) -> None:
        # RoBERTa numbers its positions from 2.
        position_count = read_model_config(model_directory).get("max_position_embeddings", 1 << 20)
        max_tokens = min(settings.max_tokens, position_count - 2)
        backend = select_backend(model_directory, settings, device)
        self._tokenizer = PairTokenizer(model_directory, max_tokens)
        self._model: Any
        if backend == ONNX_BACKEND:
            self._model = deberta.DebertaGraph(model_directory, adapter or {}, max_tokens)
        else:
            from stancemap.scoring.backends.torch_model import load_classifier

            overrides = {"num_labels": output_count} if adapter else {}
            model = load_classifier(model_directory, adapter, **overrides)
            self._model = model.to(select_device(device))

    def compute_logits(
        self, texts: Sequence[str], hypotheses: Sequence[str] | None = None
    ) -> Scores:
        """Return the logits, with shape (texts, labels), for at least one text."""
        encodings = self._tokenizer.encode(texts, hypotheses)
        if isinstance(self._model, deberta.DebertaGraph):
            return _run_graph(self._model, encodings)
        from stancemap.scoring.backends.torch_model import compute_logits

        return compute_logits(self._model, encodings)


def _run_graph(graph: deberta.DebertaGraph, encodings: list[Encoding]) -> Scores:
    """Run one batch per core, so that cores never synchronize inside an operator."""
    order = sorted(range(len(encodings)), key=lambda row: -len(encodings[row]))
    batches = [
        np.array(batch)
        for length, sequences in groupby((encodings[row].ids for row in order), key=len)
        for batch in batched(sequences, max(1, ONNX_BATCH_TOKENS // length), strict=False)
    ]
    thread_limit = os.environ.get("OMP_NUM_THREADS", "")
    thread_count = int(thread_limit) if thread_limit.isdigit() else 0
    with ThreadPoolExecutor(thread_count or os.process_cpu_count()) as pool:
        logits = np.concatenate(list(pool.map(graph.compute_logits, batches)), dtype=np.float64)
    return np.asarray(logits[np.argsort(order)])
