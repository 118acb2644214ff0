"""Settings for probing language models."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from stancemap.config.endpoint import validate_endpoint
from stancemap.config.section import Section


class Generate(Section):
    """Response budget and sampling parameters."""

    responses: int = Field(
        default=6000,
        ge=0,
        description="Responses kept per method, over all its cells and seeds; 0 for no limit.",
    )
    per_prompt: int = Field(
        default=1000,
        ge=1,
        description="Responses drawn per community, target, prompt and seed, at most.",
    )
    keep: float = Field(
        default=0.85, gt=0, le=1, description="Share of a prompt's responses kept, longest first."
    )
    seeds: int = Field(default=1, ge=1, description="Times that the probing is repeated.")
    max_tokens: int = Field(default=50, ge=1, description="Longest continuation, in tokens.")
    temperature: float = Field(default=1.0, gt=0, description="Sampling temperature.")
    top_k: int = Field(default=50, ge=1, description="Likeliest tokens that a token is drawn from.")
    precision: Literal["int8", "float32"] = Field(
        default="int8", description="Arithmetic for GPT-2 models on a CPU."
    )
    endpoint: str | None = Field(
        default=None,
        description="Base URL of an OpenAI-compatible API that answers for `pretrained`.",
    )
    endpoint_model: str | None = Field(default=None, description="Model to ask the endpoint for.")

    @property
    def max_responses_per_cell(self) -> int:
        """Responses kept over the four prompts, per community, target and seed."""
        return 4 * max(1, round(self.per_prompt * self.keep))

    def count_responses_per_target(self, target_count: int, community_count: int) -> int:
        """Return the response budget per target and seed, summed over communities."""
        max_responses = community_count * self.max_responses_per_cell
        return min(
            max_responses,
            max(1, self.responses // (target_count * self.seeds))
            if self.responses
            else max_responses,
        )

    @model_validator(mode="after")
    def _validate_endpoint(self) -> Self:
        validate_endpoint(self.endpoint, self.endpoint_model)
        return self


PRESETS: dict[str, dict[str, Any]] = {
    "full": {"responses": 360_000, "seeds": 3},
    "paper": {"responses": 0, "seeds": 5, "precision": "float32"},
}
