"""Reference data that identifies a stance axis as the US left-right axis."""

import pandas as pd

from stancemap.outlets.poles import Poles, get_us_side
from stancemap.outlets.ratings import DATA_DIRECTORY


def load_party_figures() -> dict[str, str]:
    """Return the US side of each built-in target that is a politician or a party."""
    table = pd.read_csv(DATA_DIRECTORY / "party-figures.csv")
    return dict(zip(table["target"], table["side"], strict=True))


def get_anchor_signs(poles: Poles) -> dict[str, float]:
    """Map party figures to -1 for `poles[0]` or 1 for `poles[1]`; empty for non-US `poles`."""
    first, second = map(get_us_side, poles)
    if first is None or second is None:
        return {}
    return {name: 1.0 if side == second else -1.0 for name, side in load_party_figures().items()}
