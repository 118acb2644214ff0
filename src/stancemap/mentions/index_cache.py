"""The cache of the posts' embedding index, so that each batch of posts is tokenized once."""

import hashlib
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile

import pyarrow as pa
from scipy import sparse

from stancemap.io.atomic import write_atomically
from stancemap.mentions.embeddings import TextIndex, WordCounts, WordEmbedder, tokenize_texts


@dataclass(frozen=True)
class IndexCache:
    """Stores token counts, not vectors: they are smaller, and give the same values."""

    directory: Path
    is_writable: bool = False
    """Only a run holds the study's lock, so other commands read the cache without adding to it."""
    _used_paths: set[Path] = field(default_factory=set, init=False)

    def load_index(self, texts: pa.Array, embedder: WordEmbedder) -> TextIndex:
        """Return the index of the strings `texts`, which is built if it is absent or damaged."""
        digest = hashlib.blake2b(embedder.tokenizer_digest, digest_size=16)
        for buffer in texts.buffers()[1:]:
            digest.update(buffer or b"")
        paths = [self.directory / f"{digest.hexdigest()}-{name}.npz" for name in WordCounts._fields]
        self._used_paths.update(paths)
        try:
            counts = WordCounts._make(sparse.load_npz(BytesIO(path.read_bytes())) for path in paths)
        except OSError, ValueError, KeyError, EOFError, BadZipFile:
            counts = tokenize_texts(texts, embedder)
            if self.is_writable:
                for path, matrix in zip(paths, counts, strict=True):
                    with write_atomically(path) as temporary_path:
                        sparse.save_npz(temporary_path, matrix, compressed=False)
        return TextIndex(counts, embedder)

    def remove_unused_files(self) -> None:
        """Delete the indices of former posts or models."""
        if self.is_writable:
            for path in set(self.directory.glob("*.npz")) - self._used_paths:
                path.unlink()
