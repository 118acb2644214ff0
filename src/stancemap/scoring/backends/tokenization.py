"""Tokenization for classifiers."""

from collections.abc import Sequence
from pathlib import Path

from tokenizers import Encoding, Tokenizer


class PairTokenizer:
    """Encodes texts, or pairs of a text and a hypothesis, without padding."""

    def __init__(self, model_directory: Path, max_tokens: int) -> None:
        self._tokenizer: Tokenizer
        if (path := model_directory / "tokenizer.json").is_file():
            self._tokenizer = Tokenizer.from_file(str(path))
        else:  # only models on the torch backend come with bare vocabulary files
            from transformers import AutoTokenizer

            self._tokenizer = AutoTokenizer.from_pretrained(model_directory).backend_tokenizer
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_tokens)
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a post is ordinary text

    def encode(
        self, texts: Sequence[str], hypotheses: Sequence[str] | None = None
    ) -> list[Encoding]:
        """Encode each text, followed by its hypothesis if there is one."""
        inputs = list(texts if hypotheses is None else zip(texts, hypotheses, strict=True))
        return list(self._tokenizer.encode_batch_fast(inputs))


def fill_template(template: str, targets: Sequence[str]) -> list[str]:
    """Substitute each target for `{}` in `template`."""
    return [template.replace("{}", target) for target in targets]
