"""Parsing of a chat completion into label probabilities."""

import math
import re
import string
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from stancemap.scoring.protocol import LABELS

_WORD_LABELS = {label: label for label in LABELS} | {"favour": "favor", "neutral": "none"}
_WORD = rf"\b(?:{'|'.join(_WORD_LABELS)})\b"
_ANSWER = re.compile(
    rf"\W*(?:json\W+)?(?:stance\W+)?(?P<word>{_WORD})[\"'*` ]*(?:[.}}\r\n]|$)",
    re.IGNORECASE | re.ASCII,
)
"""A label that is the whole first sentence or the JSON value, so "None of these" is no answer."""


@dataclass(frozen=True)
class ChatAnswer:
    """A model's reply without its reasoning, and its probabilities in the order of `LABELS`."""

    text: str
    probabilities: tuple[float, ...] | None = None
    """None if `text` is not exactly one label."""
    has_logprobs: bool = False


def parse_completion(completion: Any) -> ChatAnswer:
    """Parse the JSON of a chat completion. Without logprobs, the label has probability 1."""
    choice = completion["choices"][0]
    text = (choice["message"].get("content") or "").rpartition("</think>")[2].strip()
    match = _ANSWER.match(text)
    labels = {_WORD_LABELS[word] for word in re.findall(_WORD, text.lower())}
    if match is None or len(labels) != 1:
        return ChatAnswer(text)
    tokens = (choice.get("logprobs") or {}).get("content") or []
    weights = _sum_label_probabilities(_find_alternatives(tokens, text, match.start("word")))
    if not weights[_WORD_LABELS[match["word"].lower()]]:
        return ChatAnswer(text, tuple(float(label in labels) for label in LABELS))
    total = sum(weights.values())
    return ChatAnswer(text, tuple(weights[label] / total for label in LABELS), has_logprobs=True)


def _find_alternatives(
    tokens: Sequence[Mapping[str, Any]], text: str, position: int
) -> dict[str, float]:
    """Return the top log-probabilities at the token that contains `text[position]`, if any."""
    # `tokens` may start with reasoning, so `text` is located from the end.
    offset = "".join(token["token"] for token in tokens).rfind(text)
    if offset < 0:
        return {}
    token_ends = list(accumulate(len(token["token"]) for token in tokens))
    alternatives = tokens[bisect_right(token_ends, offset + position)].get("top_logprobs") or []
    return {
        alternative["token"]: alternative["logprob"]
        for alternative in alternatives
        if alternative["logprob"] is not None  # JSON has no -inf
    }


def _sum_label_probabilities(alternatives: Mapping[str, float]) -> dict[str, float]:
    """Sum per label the probabilities of the tokens that start it, in any letter case."""
    weights = dict.fromkeys(LABELS, 0.0)
    for token, logprob in alternatives.items():
        if prefix := token.strip(string.punctuation + string.whitespace).lower():
            for label in {label for word, label in _WORD_LABELS.items() if word.startswith(prefix)}:
                weights[label] += math.exp(logprob)
    return weights
