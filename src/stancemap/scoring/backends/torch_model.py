"""Classifiers on PyTorch: loading them with an adapter, and batched inference."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Encoding

from stancemap.errors import ModelError
from stancemap.scoring.adapter import Tensors, apply_adapter
from stancemap.scoring.backends.batch_size import AdaptiveBatchSize, estimate_batch_size
from stancemap.scoring.backends.devices import supports_bfloat16
from stancemap.scoring.backends.torch_attention import replace_attention

CPU_BATCH_TOKENS = 2048
MAX_BATCH_TOKENS = 65_536
CUDA_BYTES_PER_TOKEN = 400_000


def silence_transformers() -> None:
    """Turn off the progress bars and loading reports of transformers."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()


def load_classifier(directory: Path, adapter: Tensors | None = None, **config: Any) -> Any:
    """Load a sequence classifier in float32, with `config` overriding its configuration.

    Raises:
        ModelError: the checkpoint lacks weights, and `num_labels` asks for no new head.
    """
    from transformers import AutoModelForSequenceClassification

    silence_transformers()
    has_new_head = "num_labels" in config
    model, report = AutoModelForSequenceClassification.from_pretrained(
        directory,
        dtype=torch.float32,
        trust_remote_code=False,
        ignore_mismatched_sizes=has_new_head,
        output_loading_info=True,
        **config,
    )
    if report["missing_keys"] and not has_new_head:
        raise ModelError(
            f"The model in {directory} has no trained weights for {min(report['missing_keys'])}, "
            "so its scores would be random. Choose a model with a classification head, or train "
            "one with `stancemap train-scorer`."
        )
    replace_attention(model)
    if adapter:
        for name, parameter in model.named_parameters():
            parameter.data = torch.from_numpy(apply_adapter(name, parameter.data.numpy(), adapter))
    return model


def compute_batch_logits(model: Any, encodings: list[Encoding]) -> torch.Tensor:
    """Run one padded batch, in bfloat16 where the device has it natively."""
    lengths = np.array([len(encoding) for encoding in encodings])
    mask = np.arange(lengths.max()) < lengths[:, None]  # (batch, tokens)

    def pad_rows(rows: list[list[int]], padding: int) -> NDArray[np.int64]:
        padded = np.full(mask.shape, padding)
        padded[mask] = np.concatenate(rows)
        return padded

    token_ids = pad_rows([encoding.ids for encoding in encodings], model.config.pad_token_id or 0)
    inputs = {"input_ids": token_ids, "attention_mask": mask.astype(np.int64)}
    if getattr(model.config, "type_vocab_size", 0) > 1:  # BERT marks the second segment
        inputs["token_type_ids"] = pad_rows([encoding.type_ids for encoding in encodings], 0)
    device = model.device
    with torch.autocast("cuda", torch.bfloat16, enabled=supports_bfloat16(device)):
        output = model(**{key: torch.from_numpy(value).to(device) for key, value in inputs.items()})
    logits: torch.Tensor = output.logits.float()
    return logits


@torch.inference_mode()
def compute_logits(model: Any, encodings: list[Encoding]) -> NDArray[np.float64]:
    """Return the logits of every sequence, computed in batches of similar length."""
    model.eval()
    token_limit = estimate_batch_size(model.device, CUDA_BYTES_PER_TOKEN, CPU_BATCH_TOKENS)
    batch_tokens = AdaptiveBatchSize(min(token_limit, MAX_BATCH_TOKENS))
    pending_rows = sorted(range(len(encodings)), key=lambda row: -len(encodings[row]))
    logits = np.empty((len(encodings), model.config.num_labels))

    def process_batch(token_count: int) -> int:
        rows = pending_rows[: max(1, token_count // len(encodings[pending_rows[0]]))]
        logits[rows] = compute_batch_logits(model, [encodings[row] for row in rows]).cpu().numpy()
        return len(rows)

    while pending_rows:
        del pending_rows[: batch_tokens.run(process_batch)]
    return logits
