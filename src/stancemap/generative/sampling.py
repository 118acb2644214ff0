"""Sampling from a local model, with the fastest decoder that supports it."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from stancemap.config.generate import Generate
from stancemap.errors import SettingsError
from stancemap.generative import gpt2
from stancemap.generative import weights as model_weights
from stancemap.generative.adapters import Tensors, has_adapters
from stancemap.generative.decoding import Decoder, SamplingParameters, find_stop_tokens
from stancemap.generative.offsets import apply_offsets
from stancemap.generative.onnx_sampler import OnnxDecoder
from stancemap.generative.packing import encode_texts
from stancemap.generative.transformers_sampler import TransformersDecoder
from stancemap.scoring.backends.onnx_graph import Floats


class BaseLanguageModel:
    """A pretrained model's tokenizer and ONNX session, shared by its fine-tuned variants."""

    def __init__(self, name: str, settings: Generate) -> None:
        self.name, self.settings = name, settings
        self.tokenizer = model_weights.load_tokenizer(name)
        model = model_weights.load_model(name)
        self.config, self.context_length = model.config, model_weights.get_context_length(model)
        [self._calibration_tokens] = encode_texts(self.tokenizer, [gpt2.CALIBRATION_TEXT])
        self._sessions: dict[object, Any] = {}

    @cached_property
    def sampling_parameters(self) -> SamplingParameters:
        """The sampling settings, resolved against the model's vocabulary."""
        top_k = min(self.settings.top_k, self.config.get_text_config().vocab_size)
        return SamplingParameters(
            top_k, self.settings.temperature, find_stop_tokens(self.tokenizer)
        )

    def create_decoder(self, weights: Tensors, device: torch.device) -> Decoder:
        """Return a decoder on `device` for the base model with `weights` applied."""
        model = model_weights.load_model(self.name, weights)
        if device.type != "cpu" or not gpt2.is_supported(self.config):
            return TransformersDecoder(
                model, self.sampling_parameters, device, self.settings.max_tokens
            )
        start_cache = gpt2.compute_start_cache(model, self._calibration_tokens[0])
        if weights and not has_adapters(weights):
            return OnnxDecoder(
                self._compile_session(model, {}), start_cache, {}, self.sampling_parameters
            )
        adapters = {name: tensor.numpy() for name, tensor in weights.items()}
        shapes = frozenset((name, adapter.shape) for name, adapter in adapters.items())
        if shapes not in self._sessions:
            self._sessions = {
                shapes: self._compile_session(model_weights.load_model(self.name), adapters)
            }
        return OnnxDecoder(self._sessions[shapes], start_cache, adapters, self.sampling_parameters)

    def _compile_session(self, model: Any, adapters: dict[str, Floats]) -> Any:
        is_float32 = self.settings.precision == "float32"
        calibration_inputs = (
            None if is_float32 else gpt2.collect_calibration_inputs(model, self._calibration_tokens)
        )
        return gpt2.build_session(
            model, adapters, calibration_inputs, self.sampling_parameters.top_k
        )


@lru_cache(maxsize=1)
def _load_base_model(name: str, settings: Generate, modification_time: float) -> BaseLanguageModel:
    return BaseLanguageModel(name, settings)


def release_base_model() -> None:
    """Clear the cached `BaseLanguageModel`."""
    _load_base_model.cache_clear()


class LocalSampler:
    """A `CompletionFunction` for one local model."""

    def __init__(
        self,
        name: str,
        weights: Path | None,
        settings: Generate,
        device: torch.device,
        community: int | None = None,
    ) -> None:
        """Load the model `name` with `weights`, plus any offsets of `community` in them."""
        modification_time = max((file.stat().st_mtime for file in Path(name).glob("*")), default=0)
        self._base_model = _load_base_model(name, settings, modification_time)
        tensors = apply_offsets(model_weights.read_tensors(weights), community) if weights else {}
        self._decode = self._base_model.create_decoder(tensors, device)

    def __call__(
        self, prompts: Sequence[str], counts: Sequence[int], seeds: Sequence[int]
    ) -> list[list[str]]:
        """Return the first line of `counts[i]` continuations of each `prompts[i]`."""
        tokenizer, max_new_tokens = self._base_model.tokenizer, self._base_model.settings.max_tokens
        encoded = encode_texts(tokenizer, prompts)
        prompt_length, context_length = max(map(len, encoded)), self._base_model.context_length
        if prompt_length + max_new_tokens > context_length:
            raise SettingsError(
                f"A prompt of {prompt_length} tokens plus generate.max_tokens={max_new_tokens} "
                f"exceeds the model's context length of {context_length} tokens. "
                "Lower generate.max_tokens or shorten the target names."
            )
        requests = [ids for ids, count in zip(encoded, counts, strict=True) for _ in range(count)]
        uniform_samples = [
            np.random.default_rng(seed).random((count, max_new_tokens))
            for seed, count in zip(seeds, counts, strict=True)
        ]
        responses = self._decode(requests, np.concatenate(uniform_samples))

        # Decode with the prompt, because some tokenizers strip a leading space.
        def decode_sequences(sequences: list[list[int]]) -> list[str]:
            options = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
            return list(tokenizer.batch_decode(sequences, **options))

        full_texts = iter(
            decode_sequences(
                [ids + new_ids for ids, new_ids in zip(requests, responses, strict=True)]
            )
        )
        return [
            [next(full_texts)[len(prompt_text) :].partition("\n")[0] for _ in range(count)]
            for prompt_text, count in zip(decode_sequences(encoded), counts, strict=True)
        ]
