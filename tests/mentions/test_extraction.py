from pathlib import Path

import pandas as pd

from stancemap.mentions.extraction import write_mentions
from stancemap.targets.registry import load_builtin_targets


def extract_mentions(tmp_path, texts, languages=None):
    posts = pd.DataFrame({"text": texts, "language": languages}, dtype="str")
    posts = posts.assign(post_id=posts.index.astype(str), author_id="a", kind="original")
    posts.assign(time=pd.Timestamp(0, tz="UTC")).to_parquet(tmp_path / "posts.parquet")
    output_path = tmp_path / "mentions.parquet"
    write_mentions([tmp_path / "posts.parquet"], load_builtin_targets(), output_path, quiet=True)
    return pd.read_parquet(output_path)


def test_synthetic_cases_have_their_expected_targets(tmp_path):
    cases = pd.read_csv(Path(__file__).with_name("cases.csv"), keep_default_na=False)
    targets = extract_mentions(tmp_path, cases["text"]).groupby("text")["target"].agg("|".join)
    assert cases["text"].map(targets).fillna("").tolist() == cases["expected_targets"].tolist()


def test_table_has_posted_text_scored_text_and_language(tmp_path):
    texts = [
        "@JoeBiden you are right #VoteBlue",
        "Biden ist der beste Präsident, den wir je hatten",
    ]
    mentions = extract_mentions(tmp_path, texts, ["en", "und"])
    assert mentions["text"].tolist() == texts
    assert mentions["sentence"][0] == "Joe Biden, you are right Vote Blue"
    assert mentions["language"].tolist() == ["en", "de"]
