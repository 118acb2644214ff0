"""The paper's method for sides: seeds by link lean, then a text classifier (Rao et al. 2021)."""

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from stancemap.config.ideology import Ideology
from stancemap.ideology.link_axis import load_link_leans
from stancemap.ideology.sides import CLEAR_LEAN, MIN_SIDE_SIZE, Sides, repeat_signs
from stancemap.ideology.term_counts import count_words, iterate_author_batches
from stancemap.io.database import Database
from stancemap.outlets.poles import Poles

MAX_SEEDS_PER_SIDE = 1000
MIN_HELD_OUT_ACCURACY = 0.65
MIN_KNOWN_WORDS = 20


def classify_from_seeds(db: Database, settings: Ideology, poles: Poles, seed: int) -> Sides | None:
    """Label the seeds by their links and all others by their words; None with too few seeds."""
    leans = load_link_leans(db)
    is_linked = leans.counts >= settings.min_links
    if not is_linked.any():
        return None
    low, high = np.quantile(leans.means[is_linked], [settings.seed_share, 1 - settings.seed_share])
    # Quantiles alone would split a one-sided corpus in two.
    seed_masks = [
        is_linked & (leans.means <= min(low, -CLEAR_LEAN)),
        is_linked & (leans.means >= max(high, CLEAR_LEAN)),
    ]
    if min(mask.sum() for mask in seed_masks) < MIN_SIDE_SIZE:
        return None
    signs = seed_masks[1].astype(int) - seed_masks[0]

    rng = np.random.default_rng(seed)
    training_authors = np.concatenate(
        [rng.permutation(np.flatnonzero(mask))[:MAX_SEEDS_PER_SIDE] for mask in seed_masks]
    )
    term_counts = count_words(db, training_authors).select_frequent_words()
    model = make_pipeline(
        TfidfTransformer(sublinear_tf=True), LogisticRegression(class_weight="balanced")
    )
    labels, accuracy = signs[training_authors], 0.0
    if len(term_counts.words):
        accuracy = cross_val_score(
            model, term_counts.counts, labels, scoring="balanced_accuracy"
        ).mean()
    notes = []
    if accuracy >= MIN_HELD_OUT_ACCURACY:
        model.fit(term_counts.counts, labels)
        for authors in iterate_author_batches(db):
            counts = count_words(db, authors, term_counts.words).counts
            is_labelled = model.predict_proba(counts).max(axis=1) >= settings.get_confidence(
                "links"
            )
            is_labelled &= (np.diff(counts.indptr) >= MIN_KNOWN_WORDS) & (signs[authors] == 0)
            signs[authors[is_labelled]] = model.predict(counts)[is_labelled]
    else:
        notes.append("Authors' words do not predict the seeds' sides, so only seeds have a side.")
    diagnostics = {
        "method": "seeds",
        "evidence": ["links"] if notes else ["links", "words"],
        "seeds": {pole: int(mask.sum()) for pole, mask in zip(poles, seed_masks, strict=True)},
        "held_out_agreement": round(float(accuracy), 4),
    }
    return Sides(repeat_signs(signs), "estimated", poles, diagnostics=diagnostics, notes=notes)
