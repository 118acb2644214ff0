"""Agreement of language detection with the codes in a dump, which the detector does not see.

    python benchmarks/languages.py STUDY

STUDY is a study directory whose `ingest` stage has run on posts with language codes.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
import py3langid
from measure import print_table

from stancemap.languages.detection import (
    LanguageDetector,
    estimate_language_shares,
    normalize_code,
)

MIN_POSTS = 40


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    posts = pd.read_parquet(parser.parse_args().study / "work" / "posts")
    with tempfile.TemporaryDirectory() as temporary_directory:
        path = Path(temporary_directory, "posts.parquet")
        posts.assign(language="").to_parquet(path)
        detector = LanguageDetector(estimate_language_shares([path]))
    rows = [
        {
            "code in the dump": code,
            "posts": len(texts),
            "stancemap": sum(detector.detect_language(text) == code for text in texts),
            "py3langid alone": sum(py3langid.classify(text)[0] == code for text in texts),
        }
        for code, texts in posts["text"].groupby(posts["language"].fillna("").map(normalize_code))
        if len(texts) >= MIN_POSTS
    ]
    print_table(rows, "Posts assigned to the dump's language")


if __name__ == "__main__":
    main()
