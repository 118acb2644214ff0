"""The reason why a row has no direct estimate."""

import numpy as np
import pandas as pd


def get_missing_reasons(table: pd.DataFrame, has_excluded: pd.Series[bool]) -> pd.Series[str]:
    """Return the `reason` column: missing where `table` has a direct estimate (`mean`).

    `table["mentions"]` must be missing where disclosure control suppressed it.
    `has_excluded` marks the rows that have mentions in an unsupported language.
    """
    mentions = table["mentions"].astype(float)
    reasons = np.select(
        [mentions > 0, has_excluded, mentions == 0],
        ["unscored", "unsupported_language", "no_mentions"],
        "too_few_authors",
    )
    return pd.Series(reasons, table.index, dtype="str").where(table["mean"].isna())
