"""Passages from the real corpora, and the model-written labels that refer to them by hash."""

import gzip
import hashlib
import html
import json
import re
from pathlib import Path

import pandas as pd

from stancemap.languages.word_lists import get_word_lists
from stancemap.mentions.matcher import MentionMatcher
from stancemap.mentions.retrieval import split_passages
from stancemap.targets.registry import load_builtin_targets, read_targets

DIRECTORY = Path(__file__).parent
GERMAN_CORPUS = "germany2021"


def hash_text(text: str) -> str:
    """Return the key under which labels.csv and statements.csv refer to a text."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def remove_links(text: str) -> str:
    """Return `text` without URLs, as a study scores it."""
    return re.sub(r"https?://\S+", "", text).strip()


def read_posts(data_directory: Path) -> pd.DataFrame:
    """Return the corpus, author and text, as published, of every distinct original post."""

    def read_csv(path: Path) -> pd.DataFrame:
        return pd.read_csv(path, dtype=str, keep_default_na=False)

    x_posts = pd.concat(map(read_csv, sorted(data_directory.glob("x2024/posts/*"))))
    x_posts = x_posts[x_posts["lang"] == "en"]
    congress = pd.DataFrame(
        post
        for path in sorted(data_directory.glob("congress2020/posts/*"))
        for post in json.loads(gzip.decompress(path.read_bytes()))
    )
    german = read_csv(data_directory / GERMAN_CORPUS / "posts.csv.gz")
    corpora = {
        "reddit2018": read_csv(data_directory / "reddit2018/posts.csv.gz"),
        "x2024": x_posts.assign(author=x_posts["username"], text=x_posts["rawContent"]),
        "congress2020": congress.assign(author=congress["user_id"]),
        GERMAN_CORPUS: german.assign(author=german["author_id"]),
    }
    posts = pd.concat(
        [table[["author", "text"]].assign(corpus=name) for name, table in corpora.items()],
        ignore_index=True,
    )
    is_repost = (posts["corpus"] == "congress2020") & posts["text"].str.startswith("RT @")
    posts = posts[~is_repost].drop_duplicates(["corpus", "text"])
    return posts.assign(text_hash=posts["text"].map(hash_text))


def extract_passages(posts: pd.DataFrame) -> pd.DataFrame:
    """Return a row per post and mentioned target, with the passage that a study scores as text."""
    english = MentionMatcher([*load_builtin_targets(), *read_targets(DIRECTORY / "targets-en.csv")])
    german = MentionMatcher(read_targets(DIRECTORY / "targets-de.csv"))
    rows = []
    for post in posts.to_dict("records"):
        text = _get_own_text(post["text"])
        matcher, language = (german, "de") if post["corpus"] == GERMAN_CORPUS else (english, "en")
        rows += [
            post | {"target": name, "text": passage}
            for name, passage in matcher.find_mentions(text, language)
        ]
    return pd.DataFrame(rows)


def read_labels() -> pd.DataFrame:
    """Return the corpus, split, text_hash, target and label of every model-labelled passage."""
    return pd.read_csv(DIRECTORY / "labels.csv", dtype=str)


def split_posts(posts: pd.DataFrame) -> pd.DataFrame:
    """Return a row per post and `passage_index`, with the text that retrieval would return."""
    passages = [
        split_passages(_get_own_text(text), get_word_lists(get_language(corpus)))
        for corpus, text in zip(posts["corpus"], posts["text"], strict=True)
    ]
    rows = posts.assign(text=passages).explode("text").dropna(subset="text")
    return rows.assign(passage_index=rows.groupby(level=0).cumcount())


def get_language(corpus: str) -> str:
    return "de" if corpus == GERMAN_CORPUS else "en"


def _get_own_text(text: str) -> str:
    return remove_links(html.unescape(text).partition(" QT @")[0])
