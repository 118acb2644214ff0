"""Groups for estimation that are independent of the posts being estimated from."""

from pathlib import Path

import pandas as pd

from stancemap.ideology.sides import Sides
from stancemap.io.database import Database


def write_held_out_groups(
    db: Database, sides: Sides, has_fold_membership: bool, path: Path
) -> None:
    """Write each post's `fold`, and the `community` and `side` that the other fold implies.

    Only the posts of authors whose groups differ between folds, or from their groups on all
    posts, are written. Reads `folded_posts`, `authors`, `membership` and, with
    `has_fold_membership`, `fold_membership`.
    """
    fold_sides = [
        pd.DataFrame({"fold": fold, "side": sides.get_names(fold), "full_side": sides.get_names()})
        for fold in (0, 1)
    ]
    db.register("fold_sides", pd.concat(fold_sides).reset_index(names="author"))
    fold_membership = (
        "fold_membership" if has_fold_membership else "(FROM membership, range(2) folds(fold))"
    )
    db.sql(
        f"""
        WITH other_fold AS (
            SELECT author_id, 1 - fold AS fold, by_fold.community, side::VARCHAR AS side
            FROM fold_sides JOIN authors USING (author)
            LEFT JOIN {fold_membership} by_fold USING (author_id, fold)
            LEFT JOIN membership USING (author_id)
            QUALIFY bool_or(
                side IS DISTINCT FROM full_side
                OR by_fold.community IS DISTINCT FROM membership.community
            ) OVER (PARTITION BY author)
        )
        SELECT author_id, post_id, fold::TINYINT AS fold, community, side
        FROM folded_posts JOIN other_fold USING (author_id, fold) ORDER BY author_id, post_id
        """
    ).write_parquet(str(path))
