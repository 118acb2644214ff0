"""Retrieval of the passages that are about a statement, as a table of mentions."""

import math
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from stancemap.io.database import connect_database
from stancemap.languages.detection import LanguageDetector
from stancemap.languages.normalization import normalize_text
from stancemap.languages.question_words import get_question_words
from stancemap.languages.spelling import fold_text
from stancemap.languages.word_lists import WordLists, get_word_lists
from stancemap.mentions.embeddings import (
    Query,
    TextIndex,
    WordEmbedder,
    normalize_rows,
    tokenize_texts,
)
from stancemap.mentions.index_cache import IndexCache
from stancemap.mentions.passages import count_words, render_passage, select_passage_spans
from stancemap.mentions.quotations import strip_quoted_text
from stancemap.mentions.replies import split_reply

MAX_PASSAGES_PER_AUTHOR = 3
MIN_PASSAGE_LIMIT = 300
"""A target gets this many passages, or the square root of the post count if that is more."""
MIN_PASSAGE_WORDS = 4
MIN_COVERAGE_RATIO = 0.7
"""A post is split into passages only if its coverage is this fraction of `min_similarity`."""
_BATCH_SIZE = 65_536
_POST_COLUMNS = ["post_id", "author_id", "time", "kind", "text"]
_TERM = re.compile(r"(?<!['’])\b[^\W_]{2,}")


class PassageRetriever:
    """Searches for several statements in one pass. The result for one is independent of the rest.

    A passage's similarity is the mean of its coverage of the statement's content words and of the
    cosine between their embeddings.
    """

    def __init__(
        self,
        search_texts: Mapping[str, Sequence[str]],
        embedder: WordEmbedder,
        detector: LanguageDetector,
        min_similarity: float,
        index_cache: IndexCache,
    ) -> None:
        """`search_texts` maps each target to its wordings, of which a passage must match one."""
        self._embedder, self._detector, self._min_similarity = embedder, detector, min_similarity
        self._cache = index_cache
        self._queries = [
            (target, self._build_query(terms))
            for target, texts in search_texts.items()
            for text in texts
            if (terms := select_terms(text, detector.detect_language(text)))
        ]

    def write_mentions(self, post_files: Sequence[Path], output_path: Path) -> dict[str, int]:
        """Write the most similar passages per target, a few per author; return their counts."""
        post_count = sum(pq.read_metadata(path).num_rows for path in post_files)
        passage_limit = max(MIN_PASSAGE_LIMIT, math.isqrt(post_count))
        with tempfile.TemporaryDirectory(dir=output_path.parent) as scratch_name:
            scratch_directory = Path(scratch_name)
            paths: list[Path] = []
            for posts in _iterate_batches(post_files):
                paths.append(scratch_directory / f"{len(paths)}.parquet")
                pq.write_table(self._retrieve_batch(posts, passage_limit), paths[-1])
            self._cache.remove_unused_files()
            with connect_database(scratch_directory, matches=paths) as database:
                database.sql(f"""
                    WITH by_author AS (
                        FROM matches QUALIFY row_number() OVER (
                            PARTITION BY target, author_id ORDER BY similarity DESC, post_id
                        ) <= {MAX_PASSAGES_PER_AUTHOR}
                    )
                    SELECT * EXCLUDE (similarity) FROM by_author QUALIFY row_number() OVER (
                        PARTITION BY target ORDER BY similarity DESC, post_id
                    ) <= {passage_limit}
                    ORDER BY target, post_id
                """).write_parquet(str(output_path))
        targets = pq.read_table(output_path, columns=["target"])["target"].to_pandas()
        return {str(target): int(count) for target, count in targets.value_counts().items()}

    def _build_query(self, terms: Sequence[str]) -> Query:
        vectors = self._embedder.embed_words(terms)
        norms = np.linalg.norm(vectors, axis=1)
        return Query(normalize_rows(vectors), norms / np.maximum(norms.sum(), np.float32(1e-12)))

    def _retrieve_batch(self, posts: pa.RecordBatch, passage_limit: int) -> pa.Table:
        texts = pc.dictionary_encode(posts["text"].fill_null(""))
        authors = pd.DataFrame(
            {"text_index": texts.indices.to_numpy()}
            | {name: posts[name].to_pandas() for name in ("author_id", "post_id")}
        ).reset_index(names="row")
        matches = (
            self._match_texts(texts.dictionary)
            .merge(authors)
            .sort_values(["similarity", "post_id", "sentence"], ascending=[False, True, True])
            .drop_duplicates(["target", "row"])
            .groupby(["target", "author_id"])
            .head(MAX_PASSAGES_PER_AUTHOR)
            .groupby("target")
            .head(passage_limit)
        )
        rows = posts.take(matches["row"].to_numpy())
        languages = map(
            cache(self._detector.detect_language),
            rows["text"].to_pylist(),
            rows["language"].to_pylist(),
            strict=True,
        )
        return pa.table(
            {name: rows[name] for name in _POST_COLUMNS}
            | {name: pa.array(matches[name], pa.string()) for name in ("target", "sentence")}
            | {"language": pa.array(languages, pa.string())}
            | {"similarity": pa.array(matches["similarity"], pa.float32())}
        )

    def _match_texts(self, texts: pa.Array) -> pd.DataFrame:
        """Return text_index, sentence, target and similarity for the passages that match."""
        min_coverage = MIN_COVERAGE_RATIO * self._min_similarity
        post_index = self._cache.load_index(texts, self._embedder)
        candidates = [
            np.flatnonzero(post_index.compute_coverage(query) >= min_coverage)
            for _, query in self._queries
        ]
        word_lists = get_word_lists(self._detector.main_language)
        passages = pd.DataFrame(
            [
                (index, passage)
                for index in sorted(set[int]().union(*(each.tolist() for each in candidates)))
                for passage in split_passages(texts[index].as_py(), word_lists)
            ],
            columns=["text_index", "sentence"],
        ).astype({"text_index": "int32", "sentence": "str"})
        sentences = pa.array(passages["sentence"].tolist(), pa.string())
        passage_index = TextIndex(tokenize_texts(sentences, self._embedder), self._embedder)
        passage_vectors = passage_index.embed_texts()
        tables = [passages.head(0).assign(target="", similarity=0.0)]
        for (target, query), text_indices in zip(self._queries, candidates, strict=True):
            query_vector = normalize_rows(query.term_weights[None] @ query.term_vectors)[0]
            # Rounding removes the dependence of floating-point sums on the rest of the batch.
            similarity = (
                passage_index.compute_coverage(query) + passage_vectors @ query_vector
            ) / 2
            similarity = similarity.round(3)
            is_match = similarity >= self._min_similarity
            is_match &= np.isin(passages["text_index"], text_indices)
            tables.append(passages[is_match].assign(target=target, similarity=similarity[is_match]))
        return pd.concat(tables)


def select_terms(text: str, language: str | None) -> list[str]:
    """Return the distinct lower-case topic words of `text`, which its opposite has too."""
    question_words = get_question_words()
    ignored_words = (
        get_word_lists(language).stop_words | question_words.stance_words | question_words.modals
    )
    words = list(dict.fromkeys(_TERM.findall(normalize_text(text).lower())))
    return [word for word in words if fold_text(word) not in ignored_words] or words


def split_passages(text: str, word_lists: WordLists) -> list[str]:
    """Return passages that cover the author's own words in `text`, as the scorer reads them."""
    own_text, _ = strip_quoted_text(split_reply(normalize_text(text), word_lists).body)
    passages, position = [], 0
    while position < len(own_text):
        spans = select_passage_spans(own_text, [(position, position + 1)], word_lists)
        passages.append(render_passage(own_text, spans, {}))
        position = max(spans[-1][1], position + 1)
    return [passage for passage in passages if count_words(passage) >= MIN_PASSAGE_WORDS]


def _iterate_batches(post_files: Sequence[Path]) -> Iterator[pa.RecordBatch]:
    for path in post_files:
        with pq.ParquetFile(path, pre_buffer=False) as file:
            yield from file.iter_batches(_BATCH_SIZE, columns=[*_POST_COLUMNS, "language"])
