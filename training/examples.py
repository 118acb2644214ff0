"""The examples of the bundled scorers, and their division into splits."""

import re
from pathlib import Path

import corpora
import numpy as np
import pandas as pd

from stancemap.languages.word_lists import get_stop_words
from stancemap.scoring.protocol import EMOTIONS, LABELS, PROBABILITIES

OUTPUTS = [*PROBABILITIES, *EMOTIONS]
BINARY_SOURCES = ["pstance"]
"""Their `none` rows were removed. In ibm30k and xstance every text answers its question."""
SOURCE_FRACTIONS = {"wtwt": 0, "newsmtsc": 0.35, "semeval2017": 0.4, "pstance": 0.8}
"""Sentiment is not quite stance, and wtwt predicts mergers. pstance has only three targets."""
VALIDATION_AUTHOR_MODULUS = 12
HELD_OUT_TARGETS = re.compile(
    r"cruz|vance|pelosi|musk|barrett|mcconnell|putin|hispanic|libertarianism|police|labor union"
    r"|israel|ukraine|venezuela|obamacare|\bnra\b|tariff|antifa|fbi|heroes act"
    # Questions of xstance, whose translations vary, and policies of germany2021.
    r"|cannabis|renten|retraite|ruhestand|adopt|\batom|kernk|kernenerg|nuklear|nucléaire|schengen"
    r"|mindestlohn|salaire minim|impfpflicht|vaccination obligatoire|tabak|tabac|sterbehilfe"
    r"|euthanasie|tempolimit|mietendeckel|schuldenbremse|vermögensteuer|hartz|steuererhöhungen",
    re.IGNORECASE,
)


def build_examples(data_directory: Path) -> pd.DataFrame:
    """Return text, target, source, language, split, label and `OUTPUTS` for every example.

    The split is train, validation, test or held-out (a target that no training example has).
    """
    posts = corpora.read_posts(data_directory)
    tables = [_read_public_sets(data_directory), _read_passages(posts), _read_claims(posts)]
    examples = pd.concat(tables, ignore_index=True).dropna(subset=["text", "target"])
    examples["target"] = examples["target"].str.strip()
    examples["text"] = examples["text"].map(corpora.remove_links)
    examples["language"] = examples["language"].fillna("en")
    subjects = examples["wordings"].fillna(examples["target"])
    is_held_out = subjects.map(lambda subject: bool(HELD_OUT_TARGETS.search(subject)))
    is_test_passage = (examples["split"] == "test") & examples["corpus"].notna()
    examples.loc[is_held_out & ~is_test_passage, "split"] = "held-out"
    for label, column in zip(LABELS, PROBABILITIES, strict=True):
        examples[column] = (examples["label"] == label).astype(float)
    examples.loc[examples["source"].isin(BINARY_SOURCES), "p_none"] = np.nan
    examples = pd.concat([examples, _read_emotions(data_directory, examples)], ignore_index=True)
    columns = ["text", "target", "source", "language", "split", "label", *OUTPUTS]
    return examples[columns].astype(dict.fromkeys(OUTPUTS, float))


def _read_public_sets(data_directory: Path) -> pd.DataFrame:
    def read_set(name: str) -> pd.DataFrame:
        return pd.read_csv(data_directory / "stance" / name)

    train = read_set("train.csv.gz").assign(split="train")
    fractions = train["source"].map(SOURCE_FRACTIONS).fillna(1)
    return pd.concat(
        [
            train[np.random.default_rng(0).random(len(train)) < fractions],
            read_set("test.csv.gz").assign(split="test"),
            read_set("labelled.csv").assign(split="test", source="labelled.csv"),
            read_set("spanish.csv.gz").assign(source="cic", language="es"),
            read_set("xstance.csv.gz").assign(split="train", source="xstance"),
        ]
    )


def _read_passages(posts: pd.DataFrame) -> pd.DataFrame:
    labels = corpora.read_labels()
    passages = corpora.extract_passages(posts[posts["text_hash"].isin(labels["text_hash"])])
    passages = _assign_validation_split(passages.merge(labels))
    return passages.assign(source=passages["corpus"])


def _read_claims(posts: pd.DataFrame) -> pd.DataFrame:
    """Pair each passage with its claim, the claim's paraphrase, and its opposite."""
    labels = pd.read_csv(corpora.DIRECTORY / "claim-labels.csv", dtype={"text_hash": str})
    claims = pd.read_csv(corpora.DIRECTORY / "claims.csv")
    claims["wordings"] = claims["claim"] + " " + claims["opposite"] + " " + claims["paraphrase"]
    passages = corpora.split_posts(posts[posts["text_hash"].isin(labels["text_hash"])])
    rows = _assign_validation_split(passages.merge(labels).merge(claims).assign(split="train"))
    rows["source"] = "claims-" + rows["language"]
    swapped_labels = rows["label"].replace({"favor": "against", "against": "favor"})
    return pd.concat(
        [
            rows.assign(target=rows["claim"]),
            rows.assign(target=rows["paraphrase"]),
            rows.assign(target=rows["opposite"], label=swapped_labels),
        ]
    )


def _assign_validation_split(passages: pd.DataFrame) -> pd.DataFrame:
    author_hashes = passages["author"].map(lambda author: int(corpora.hash_text(author)[:8], 16))
    is_validation_author = author_hashes % VALIDATION_AUTHOR_MODULUS == 0
    passages.loc[is_validation_author & (passages["split"] == "train"), "split"] = "validation"
    return passages.assign(language=passages["corpus"].map(corpora.get_language))


def _read_emotions(data_directory: Path, stance_examples: pd.DataFrame) -> pd.DataFrame:
    """Pair each post with a random target, and each training post with one of its own words too.

    In a study the passage mentions its target, so its features also carry a stance. A head trained
    on unrelated targets alone misreads those.
    """
    generator, stop_words = np.random.default_rng(0), get_stop_words(["en"])

    def draw_word(text: str) -> str:
        words = re.findall(r"(?<![#\w])[^\W\d_]{4,}", text)
        return generator.choice([w for w in words if w.lower() not in stop_words] or ["this"])

    posts = pd.read_csv(data_directory / "emotions/semeval2018.csv.gz")
    targets = stance_examples.query("split == 'train' and corpus.notna()")["target"]
    rows = posts.assign(
        target=targets.sample(len(posts), replace=True, random_state=0).to_numpy(),
        source="semeval2018",
        language="en",
        split=posts["split"].where(posts["split"].isin(["train", "test"]), "validation"),
    )
    training_rows = rows[rows["split"] == "train"]
    return pd.concat([rows, training_rows.assign(target=training_rows["text"].map(draw_word))])


def build_statement_examples(examples: pd.DataFrame, per_statement: int = 45) -> pd.DataFrame:
    """Restate targets as synthetic statements and as their opposites, with the labels swapped.

    Passages paired with a statement about an unrelated issue are added as `none`.
    """
    statements = pd.read_csv(corpora.DIRECTORY / "statements.csv")
    keyed = examples.assign(target_hash=examples["target"].map(corpora.hash_text))
    pairs = keyed.merge(statements).sample(frac=1, random_state=0)
    same = pairs.groupby("same").head(per_statement)
    opposite = same.rename(columns={"p_favor": "p_against", "p_against": "p_favor"})
    restated = pd.concat(
        [same.assign(target=same["same"]), opposite.assign(target=opposite["opposite"])]
    )
    issues = restated[restated["source"].isin(["ibm30k", "xstance", "vast"])]
    unrelated = keyed.sample(len(restated) // 4, random_state=0).reset_index(drop=True)
    drawn = issues.sample(len(unrelated), replace=True, random_state=0).reset_index(drop=True)
    unrelated = unrelated.assign(target=drawn["target"], p_favor=0.0, p_against=0.0, p_none=1.0)
    unrelated = unrelated[unrelated["target_hash"] != drawn["target_hash"]]
    return pd.concat([restated, unrelated]).assign(source="statements")[examples.columns]
