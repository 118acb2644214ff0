"""Sampling from a remote model through an OpenAI-compatible completions API."""

from collections.abc import Sequence
from functools import partial

from stancemap.config.generate import Generate
from stancemap.errors import ModelError
from stancemap.scoring.backends.openai_api import ApiClient

MAX_CHOICES = 100


class EndpointSampler:
    """A `CompletionFunction` for `generate.endpoint`. It sends prompts, never posts."""

    def __init__(self, settings: Generate) -> None:
        self._settings = settings

    def __call__(
        self, prompts: Sequence[str], counts: Sequence[int], seeds: Sequence[int]
    ) -> list[list[str]]:
        """Return the first line of `counts[i]` continuations of each `prompts[i]`."""
        with ApiClient(str(self._settings.endpoint), "completions", "generate") as client:
            complete_prompt = partial(self._complete_prompt, client)
            return client.map_concurrently(complete_prompt, prompts, counts, seeds)

    def _complete_prompt(self, client: ApiClient, prompt: str, count: int, seed: int) -> list[str]:
        texts: list[str] = []
        while len(texts) < count:  # some servers ignore `n` and return one choice
            response = client.post_request(
                {
                    "model": self._settings.endpoint_model,
                    "prompt": prompt,
                    "n": min(count - len(texts), MAX_CHOICES),
                    "max_tokens": self._settings.max_tokens,
                    "temperature": self._settings.temperature,
                    "seed": (seed + len(texts)) % 2**31,
                    "stop": ["\n"],
                }
            )
            try:
                choices = response.json()["choices"]
                completions = [choice["text"].partition("\n")[0] for choice in choices]
            except ValueError, LookupError, TypeError, AttributeError:
                completions = []
            if not completions:
                raise ModelError(
                    f"The response of {client.url} contains no completions. "
                    "generate.endpoint must be an OpenAI-compatible completions API."
                )
            texts += completions
        return texts[:count]
