"""Sentence templates of synthetic posts."""

import re
import tomllib
from collections.abc import Sequence
from importlib.resources import files
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from stancemap.config.target import Target

TemplateSet = Literal["demo", "held-out"]
Texts = NDArray[np.object_]

_TEMPLATES = tomllib.loads((files("stancemap.synthetic") / "wording.toml").read_text("utf-8"))
GENERAL_TEMPLATES: dict[str, list[str]] = _TEMPLATES["talk"]
_SECTIONS = {1: "for", 0: "neutral", -1: "against"}


def list_stance_sentences(template_set: TemplateSet, target: Target, stance: int) -> list[str]:
    """Return the sentences of `template_set` with `stance`; persons also appear by surname."""
    section = _TEMPLATES[template_set][_SECTIONS[stance]]
    parts = ["any", "issue"] if target.kind == "issue" else ["any", "actor", "sympathy"]
    names = [target.name, target.name.split()[-1]] if target.kind == "person" else [target.name]
    return [
        fill_template(template, name, target.plural)
        for part in parts
        for template in section.get(part, [])
        for name in names
    ]


def fill_template(template: str, name: str, plural: bool = False) -> str:
    """Substitute `name` into `template`, selecting verb forms by `plural`."""
    sentence = re.sub(r"\[(\w+)\|(\w+)\]", r"\2" if plural else r"\1", template).format(x=name)
    return sentence[0].upper() + sentence[1:]


def sample_texts(rng: np.random.Generator, options: Sequence[str], size: int) -> Texts:
    """Sample `size` texts from `options` with replacement."""
    return rng.choice(np.array(options, dtype=object), size)
