"""Seeded synthetic corpora with planted communities, sides and stances."""

from stancemap.synthetic.corpus import Corpus, generate_corpus
from stancemap.synthetic.demo import Demo, write_demo
from stancemap.synthetic.world import Design

__all__ = ["Corpus", "Demo", "Design", "generate_corpus", "write_demo"]
