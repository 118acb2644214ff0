"""The ranking of targets by reach and by disagreement among authors."""

from collections.abc import Mapping, Sequence

import pandas as pd

from stancemap.config.disclosure import MIN_AUTHORS
from stancemap.config.target import Target
from stancemap.targets.discovery.vocabulary import compute_reach

SCORED_AUTHORS = 20
"""Per target."""
BASE_DISAGREEMENT = 0.25
"""Added to the measured disagreement, which is noisy at `SCORED_AUTHORS`."""
COLUMNS = ["target", "aliases", "plural", "kind", "authors", "disagreement"]


def rank_by_reach(mentions: pd.DataFrame, weights: Mapping[str, float]) -> pd.DataFrame:
    """Return `target`, `authors` and weighted `reach`, for targets with `MIN_AUTHORS` authors."""
    authors = mentions.groupby("target")["author_id"]
    table = authors.nunique().to_frame("authors")
    table["reach"] = [weights.get(str(name), 1) * compute_reach(ids) for name, ids in authors]
    table = table[table["authors"] >= MIN_AUTHORS].reset_index()
    return table.sort_values("reach", ascending=False, kind="stable")


def sample_passages(mentions: pd.DataFrame, target_names: Sequence[str]) -> pd.DataFrame:
    """Return one passage from each of `SCORED_AUTHORS` pseudo-random authors per target."""
    rows = mentions[mentions["target"].isin(target_names)].drop_duplicates(["target", "author_id"])
    sort_keys = pd.util.hash_pandas_object(rows["author_id"], index=False)
    return rows.iloc[sort_keys.argsort(kind="stable")].groupby("target").head(SCORED_AUTHORS).copy()


def rank_by_disagreement(
    reach_table: pd.DataFrame, scored_passages: pd.DataFrame, targets: Sequence[Target]
) -> pd.DataFrame:
    """Return a targets table, sorted by reach times disagreement.

    Disagreement is the standard deviation of the authors' stances. It is missing if fewer than
    `MIN_AUTHORS` passages were scored, and the median then stands in for it.
    """
    stances = scored_passages.groupby("target")["stance"]
    deviations = stances.std(ddof=0).where(stances.count() >= MIN_AUTHORS)
    table = reach_table.assign(disagreement=reach_table["target"].map(deviations).astype(float))
    default = deviations.median() if deviations.notna().any() else 0
    table["score"] = table["reach"] * (BASE_DISAGREEMENT + table["disagreement"].fillna(default))
    definitions = pd.DataFrame(
        [(t.name, "|".join(t.aliases), "yes" if t.plural else "no", t.kind) for t in targets],
        columns=COLUMNS[:4],
    )
    table = table.merge(definitions, on="target").sort_values(
        "score", ascending=False, kind="stable", ignore_index=True
    )
    return table[COLUMNS].round({"disagreement": 2})
