"""Guards that keep an author's language from being mistaken for a position.

Scores in another language are closer to 0, and 0 is not the centre of the scale: most passages are
hostile, so a mild one counts as support. The regression then learns that language's words as
evidence for one side.
"""

import pandas as pd
import pyarrow as pa

from stancemap.io.database import Database
from stancemap.languages.detection import (
    LanguageDetector,
    estimate_posts_language_shares,
    normalize_code,
)
from stancemap.languages.word_lists import get_stop_words

MIN_CLEAR_STANCE = 0.5
"""The minimum magnitude at which a stance outside the most frequent language places an author."""
MIN_LANGUAGE_SHARE = 0.2
"""A language with a smaller fraction of the posts gives the regression no words, unless it is the
most frequent one."""
SAMPLE_VIEW = "major_language_sample"
_BATCH_SIZE = 32_768


def drop_unclear_passages(passages: pd.DataFrame) -> pd.DataFrame:
    """Keep the scored `passages` that have the most frequent `language` or a clear `stance`."""
    languages = passages["language"]
    is_main = languages.isna() | languages.isin(languages.mode()[:1])
    return passages[is_main | (passages["stance"].abs() >= MIN_CLEAR_STANCE)]


def create_major_language_sample(db: Database) -> None:
    """Create the view `SAMPLE_VIEW`: `sample` without posts in minority languages."""
    shares = estimate_posts_language_shares(db)
    detector = LanguageDetector(shares)
    major_languages = [
        code
        for code, share in shares.items()
        if share >= MIN_LANGUAGE_SHARE or code == detector.main_language
    ]
    row_ids = []
    if minority_languages := shares.keys() - major_languages:
        major_words, minority_words = map(get_stop_words, (major_languages, minority_languages))

        def is_candidate(text: str) -> bool:
            """Prefilter by stop words and script, as detection is too slow for every post."""
            words = set(text.lower().split())
            major_count = len(words & major_words)
            return len(words & minority_words) > major_count or not (major_count or text.isascii())

        cursor = db.execute(
            """SELECT rowid, text, language FROM sample
            WHERE text <> '' AND NOT coalesce(list_contains(?, language), false)""",
            [major_languages],
        )
        while rows := cursor.fetchmany(_BATCH_SIZE):
            row_ids += [
                row_id
                for row_id, text, code in rows
                if (normalize_code(code) or is_candidate(text))
                and detector.detect_language(text, code) not in major_languages
            ]
    db.register("minority_rows", pa.table({"row_id": pa.array(row_ids, pa.int64())}))
    db.execute(
        f"""CREATE OR REPLACE TEMP VIEW {SAMPLE_VIEW} AS
        FROM sample ANTI JOIN minority_rows ON sample.rowid = row_id"""
    )
