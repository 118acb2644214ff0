"""Decoding with transformers, for any causal language model and device."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import GenerationConfig

from stancemap.generative.decoding import SamplingParameters, sample_tokens
from stancemap.generative.loss import uses_bfloat16
from stancemap.scoring.backends.batch_size import AdaptiveBatchSize, estimate_batch_size

NON_CUDA_BATCH_SIZE = 64
PROMPT_TOKENS = 48
"""Prompt length assumed for the batch size estimate; it covers the persona prefix."""


class TransformersDecoder:
    """A `Decoder` that calls `generate` on the largest batches that fit."""

    def __init__(
        self, model: Any, parameters: SamplingParameters, device: torch.device, max_tokens: int
    ) -> None:
        self._model = model.to(device, torch.bfloat16 if uses_bfloat16(device) else torch.float32)
        self._parameters = parameters
        use_static_cache = device.type == "cuda" and model._can_compile_fullgraph
        # This replaces the model's own defaults, such as a repetition penalty.
        model.generation_config = GenerationConfig(
            do_sample=False,
            eos_token_id=list(parameters.stop_token_ids),
            pad_token_id=parameters.stop_token_ids[0],
            cache_implementation="static" if use_static_cache else None,
            disable_compile=True,
        )
        text_config = model.config.get_text_config()
        cache_bytes = (
            8
            * text_config.num_hidden_layers
            * text_config.hidden_size
            * (PROMPT_TOKENS + max_tokens)
        )
        self._batch_size = AdaptiveBatchSize(
            estimate_batch_size(
                device, cache_bytes + 16 * text_config.vocab_size, NON_CUDA_BATCH_SIZE
            )
        )

    def __call__(
        self, prompts: Sequence[list[int]], uniform_samples: NDArray[np.float64]
    ) -> list[list[int]]:
        responses: list[list[int]] = []
        while (completed_count := len(responses)) < len(prompts):
            responses += self._batch_size.run(
                partial(
                    self._decode_batch, prompts[completed_count:], uniform_samples[completed_count:]
                )
            )
        return responses

    def _decode_batch(
        self, prompts: Sequence[list[int]], uniform_samples: NDArray[np.float64], batch_size: int
    ) -> list[list[int]]:
        prompts, uniform_samples = prompts[:batch_size], uniform_samples[:batch_size]
        parameters, device = self._parameters, self._model.device
        width = max(map(len, prompts))
        padded = [
            [parameters.stop_token_ids[0]] * (width - len(prompt)) + prompt for prompt in prompts
        ]
        mask = [[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts]

        def force_sampled_token(input_ids: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            values, top_token_ids = (part.cpu().numpy() for part in logits.topk(parameters.top_k))
            sampled_ids = sample_tokens(
                values, top_token_ids, uniform_samples[:, input_ids.shape[1] - width], parameters
            )
            return logits.scatter_(1, torch.from_numpy(sampled_ids).to(device)[:, None], torch.inf)

        output = self._model.generate(
            input_ids=torch.tensor(padded, device=device),
            attention_mask=torch.tensor(mask, device=device),
            max_new_tokens=uniform_samples.shape[1],
            logits_processor=[force_sampled_token],
        )
        new_ids = output[:, width:].cpu().numpy()
        lengths = (np.isin(new_ids, parameters.stop_token_ids).cumsum(axis=1) == 0).sum(axis=1) + 1
        return [row[:length].tolist() for row, length in zip(new_ids, lengths, strict=True)]
