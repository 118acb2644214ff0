"""Tiny models with seeded random weights that need no download, and settings that use them."""

from pathlib import Path

WORDS = "the and is are was of to in for that this with not supports opposes author text people"


def _create_tokenizer(accepts_pairs):
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast

    end = "<|endoftext|>"
    letters = "abcdefghijklmnopqrstuvwxyz"
    words = [f"Ġ{word}" for word in WORDS.split()]
    merges = [("Ġ", letter) for letter in letters]
    merges += [(word[:i], word[i]) for word in words for i in range(2, len(word))]
    merges += [(first, second) for first in letters for second in "aeiou"]
    merges = list(dict.fromkeys(merges))
    tokens = [end, "<pad>", *sorted(pre_tokenizers.ByteLevel.alphabet()), *map("".join, merges)]
    backend = Tokenizer(models.BPE({token: i for i, token in enumerate(tokens)}, merges))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    if accepts_pairs:
        backend.post_processor = processors.TemplateProcessing(
            single=f"{end} $A {end}", pair=f"{end} $A {end} $B {end}", special_tokens=[(end, 0)]
        )
    return PreTrainedTokenizerFast(
        tokenizer_object=backend,
        bos_token=end,
        eos_token=end,
        pad_token="<pad>" if accepts_pairs else None,
        model_max_length=256,
        model_input_names=["input_ids", "attention_mask"],
    )


def _save_model(model_class, config, tokenizer, output_directory):
    import torch

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model_class(config).save_pretrained(output_directory)
    tokenizer.save_pretrained(output_directory)
    return str(output_directory)


def create_causal_model(output_directory: Path) -> str:
    from transformers import GPT2Config, GPT2LMHeadModel

    tokenizer = _create_tokenizer(accepts_pairs=False)
    sizes = {"n_positions": 256, "n_embd": 32, "n_layer": 2, "n_head": 2}
    config = GPT2Config(vocab_size=len(tokenizer), bos_token_id=0, eos_token_id=0, **sizes)
    return _save_model(GPT2LMHeadModel, config, tokenizer, output_directory)


def create_classifier(output_directory: Path, labels: list[str]) -> str:
    from transformers import RobertaConfig, RobertaForSequenceClassification

    tokenizer = _create_tokenizer(accepts_pairs=True)
    config = RobertaConfig(
        vocab_size=len(tokenizer),
        hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=258,
        initializer_range=0.5,  # so that different texts get clearly different scores
        pad_token_id=1,
        id2label=dict(enumerate(labels)),
        label2id={label: i for i, label in enumerate(labels)},
    )
    return _save_model(RobertaForSequenceClassification, config, tokenizer, output_directory)


def create_sentiment_model(output_directory: Path) -> str:
    return create_classifier(output_directory, ["negative", "neutral", "positive"])


def create_entailment_model(output_directory: Path) -> str:
    return create_classifier(output_directory, ["entailment", "not_entailment"])


def create_tiny_settings(causal_model: str, scorer: str) -> dict:
    """Return settings with which a complete study runs in a few seconds."""
    return {
        "train.model": causal_model,
        "train.tokens": 6000,
        "generate.responses": 300,
        "generate.max_tokens": 8,
        "score.model": scorer,
    }
