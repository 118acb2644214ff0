"""The names of the estimation methods. This module imports nothing slow: `--help` uses it."""

from typing import Literal, get_args

Method = Literal[
    "pretrained", "finetuned", "finetuned-mp", "finetuned-random-mp", "shared", "posts", "combined"
]

METHODS: tuple[Method, ...] = get_args(Method)
PRETRAINED, FINETUNED_PLAIN, FINETUNED_MP, FINETUNED_RANDOM_MP, SHARED, POSTS, COMBINED = METHODS

FINETUNED = (FINETUNED_PLAIN, FINETUNED_MP, FINETUNED_RANDOM_MP)
PAPER = (PRETRAINED, *FINETUNED)
TRAINED = (*FINETUNED, SHARED)
GENERATIVE = (*PAPER, SHARED)
