"""The sampling design of labels.

Each target is a stratum. Within it, passages are drawn by successive sampling with probability
proportional to their weight in the stance: every author has weight 1, divided among their
mentions. The random numbers are hashes of the target and the post id, so the order depends on
neither the seed, the scored sample nor the other targets, and every prefix of it is a random
sample. The functions take a database with the view `population`, which has a row per mention.
"""

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from stancemap.estimation.disclosure import NO_SIDE, UNASSIGNED_UNIT, suppress_small_units
from stancemap.estimation.sampling import Sample
from stancemap.io.database import Database
from stancemap.labeling.labels import LABEL_KEY, PASSAGE_ID_SQL

MIN_CONTENT_KEY_LENGTH = 12
_CONTENT_KEY_SQL = r"regexp_replace(replace(sentence, target, ''), '@user|[^\pL\pN]', '', 'g')"
"""The letters and digits of a scored text, without the target's name and masked handles."""


def create_sampling_frame(db: Database) -> None:
    """Create the table `sampling_frame`: a row per distinct passage, with its `draw_order`.

    A passage that several posts share takes the columns of the mention that was drawn first.
    """
    db.execute(f"""
        CREATE TABLE sampling_frame AS
        WITH mention_weights AS (
            SELECT {PASSAGE_ID_SQL} AS passage_id, target, post_id, author_id, community, side,
                   1 / count(*) OVER (PARTITION BY target, author_id) AS weight,
                   (md5_number_lower(json_array('labels', target, post_id)::VARCHAR) + 0.5::DOUBLE)
                       / 2 ** 64 AS uniform_sample
            FROM population
        ), mention_keys AS (
            SELECT *, -ln(uniform_sample) / weight AS sort_key FROM mention_weights
        ), passages AS (
            SELECT passage_id, target, sum(weight) AS size, min(sort_key) AS sort_key,
                   unnest(arg_min({{post_id: post_id, author_id: author_id, community: community,
                                   side: side}}, sort_key))
            FROM mention_keys GROUP BY passage_id, target
        ), ranked AS (
            SELECT *, row_number() OVER (PARTITION BY target ORDER BY sort_key) AS target_rank
            FROM passages
        )
        SELECT * EXCLUDE (sort_key, target_rank),
               row_number() OVER (ORDER BY target_rank, sort_key) AS draw_order
        FROM ranked ORDER BY draw_order
    """)


def draw_passages(db: Database, size: int) -> pd.DataFrame:
    """Return the first `size` passages of the sample as a label file with an empty `label`."""
    return db.execute(
        """
        SELECT passage_id AS id, target, sentence, '' AS label
        FROM sampling_frame JOIN population USING (target, post_id)
        WHERE draw_order <= ? ORDER BY draw_order
        """,
        [size],
    ).df()


def match_labels(db: Database, labels: pd.DataFrame) -> pd.DataFrame:
    """Join a label table to the passages of the study, dropping the labels that match none.

    A label matches by its passage id. If the scored text has changed since it was saved, as with
    new aliases, it matches by the text of the post or, where that is unknown, by the other words
    of the scored text. `saved_id` is the id that it was saved with; the other columns describe the
    current passage.
    """
    db.register("labels", labels.assign(row_index=np.arange(len(labels))))
    matches = db.execute(f"""
        WITH changed AS (
            SELECT *, {_CONTENT_KEY_SQL} AS content_key
            FROM labels ANTI JOIN sampling_frame USING (passage_id)
        ), candidates AS NOT MATERIALIZED (
            SELECT target, text, {PASSAGE_ID_SQL} AS current_id, {_CONTENT_KEY_SQL} AS content_key
            FROM population
        ), text_matches AS (
            SELECT row_index, min(current_id) AS current_id FROM (
                SELECT row_index, current_id FROM candidates JOIN changed USING (target, text)
                UNION ALL
                SELECT row_index, current_id FROM candidates JOIN (
                    FROM changed WHERE text = '' AND length(content_key) >= {MIN_CONTENT_KEY_LENGTH}
                ) USING (target, content_key)
            ) GROUP BY row_index
        ), resolved AS (
            SELECT row_index, coder, label, selection, passage_id AS saved_id,
                   coalesce(current_id, passage_id) AS passage_id
            FROM labels LEFT JOIN text_matches USING (row_index)
        )
        SELECT resolved.* EXCLUDE (row_index), sampling_frame.* EXCLUDE (passage_id),
               sentence, text, language
        FROM resolved JOIN sampling_frame USING (passage_id)
        JOIN population USING (target, post_id)
        ORDER BY row_index
    """).df()
    return fill_null_groups(matches.drop_duplicates(LABEL_KEY, keep="last", ignore_index=True))


def compute_design_weights(db: Database, passages: pd.DataFrame) -> pd.Series:
    """Return each sampled passage's `size` divided by its inclusion probability.

    The probability is Rosén's approximation for successive sampling, 1 - exp(-threshold * size),
    with the threshold at which the expected sample size of the target equals the actual one.
    The weights are then post-stratified by side, so a file that balances the sides is unbiased too.
    """
    histograms = (
        db.execute("""
        SELECT target, size, count(*) AS passage_count FROM sampling_frame GROUP BY ALL
    """)
        .df()
        .groupby("target")
    )
    weights = passages["size"].astype(float)
    for target, sample in passages.groupby("target"):
        sizes, counts = histograms.get_group(target)[["size", "passage_count"]].to_numpy(float).T
        if len(sample) < counts.sum():
            arguments = (sizes, counts, len(sample))
            threshold = brentq(_compute_size_error, 0, 50 / sizes.min(), args=arguments)
            weights[sample.index] = sample["size"] / -np.expm1(-threshold * sample["size"])
    side_table = db.execute("""
        SELECT target, side, sum(size) AS size FROM sampling_frame GROUP BY ALL
    """).df()
    side_sizes = fill_null_groups(side_table).set_index(["target", "side"])["size"]
    strata = fill_null_groups(passages)[["target", "side"]].assign(weight=weights)
    totals = strata.groupby(["target", "side"])["weight"].transform("sum")
    return weights / totals * strata.join(side_sizes, on=["target", "side"])["size"]


def aggregate_author_scores(scored_sample: Sample) -> pd.DataFrame:
    """Return a row per scored author and target, with the mean `stance`, `p_none` and `weight`.

    The authors and weights are those of overall.csv, so no further group can be isolated.
    """
    mentions, _ = suppress_small_units(scored_sample.mentions, scored_sample.population_counts)
    keys = ["target", "community", "side", "author_id"]
    mentions = mentions.assign(weight=mentions["design_weight"])
    mentions = mentions.reindex(columns=[*keys, "stance", "p_none", "weight"])
    return mentions.groupby(keys, as_index=False).mean()


def fill_null_groups(rows: pd.DataFrame) -> pd.DataFrame:
    """Replace a null or missing `community` or `side` by a value that can be a join key."""
    groups = rows.reindex(columns=["community", "side"])
    return rows.assign(
        community=groups["community"].astype(float).fillna(UNASSIGNED_UNIT).astype(int),
        side=groups["side"].astype(str).fillna(NO_SIDE),
    )


def _compute_size_error(
    threshold: float, sizes: np.ndarray, counts: np.ndarray, sample_size: int
) -> float:
    return float(counts @ -np.expm1(-threshold * sizes) - sample_size)
