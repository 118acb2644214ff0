"""Settings for fine-tuning language models."""

from typing import Any, Self

from pydantic import Field, model_validator

from stancemap.config.section import ModelName, Section

DISTILGPT2_MODEL = "distilbert/distilgpt2@2290a62682d06624634c1f46a6ad5be0f47f38aa"
GPT2_MODEL = "openai-community/gpt2@607a30d783dfa663caf39e06633721c8d4cfcd7e"


class Train(Section):
    """Base model, training budget and hyperparameters."""

    model: ModelName = Field(
        default=DISTILGPT2_MODEL,
        min_length=1,
        description="A causal language model: a directory, a hub name or name@revision.",
    )
    tokens: int = Field(
        default=400_000,
        ge=0,
        description="Training tokens per method, split evenly over its models; 0 for no limit.",
    )
    epochs: int = Field(
        default=4, ge=1, description="Passes over a corpus, unless the tokens run out first."
    )
    rounds: int = Field(
        default=1, ge=1, description="Rounds of message passing, evenly spaced in training."
    )
    lora_rank: int = Field(
        default=16, ge=0, description="Rank of the LoRA adapters; 0 trains the weights themselves."
    )
    layers: float = Field(
        default=0.5,
        gt=0,
        le=1,
        description="Share of the layers to train, from the top; 1 without LoRA trains everything.",
    )
    softmax_tokens: int = Field(
        default=2048,
        ge=0,
        description="Vocabulary entries sampled for the softmax of a step; 0 uses them all.",
    )
    learning_rate: float = Field(
        default=4e-3,
        gt=0,
        description="Peak learning rate, which falls to zero. Without LoRA use about 5e-5.",
    )
    batch: int = Field(default=4, ge=1, description="Blocks in one optimiser step.")
    block: int = Field(default=128, ge=8, description="Tokens in one block of packed posts.")
    dropout: bool = Field(default=False, description="Train with the model's own dropout.")
    held_out: float = Field(
        default=0.02, ge=0, le=0.5, description="Share of texts kept out of training."
    )

    @model_validator(mode="after")
    def _validate_learning_rate(self) -> Self:
        if not self.lora_rank and self.learning_rate > 1e-3:
            raise ValueError(
                "a learning_rate above 0.001 diverges when training without LoRA; "
                "set train.learning_rate to about 5e-5"
            )
        return self


_GPT2 = {"model": GPT2_MODEL, "layers": 1.0, "softmax_tokens": 0}
PRESETS: dict[str, dict[str, Any]] = {
    "full": _GPT2 | {"tokens": 40_000_000, "lora_rank": 64, "learning_rate": 1e-3, "batch": 64},
    "paper": _GPT2
    | {
        "tokens": 0,
        "epochs": 10,
        "lora_rank": 0,
        "learning_rate": 5e-5,
        "batch": 160,
        "dropout": True,
    },
}
