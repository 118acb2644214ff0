"""Pole names, party synonyms and the parser of left-right labels."""

import re

import pandas as pd

from stancemap.errors import InputError

Poles = tuple[str, str]

DEFAULT_POLES: Poles = ("liberal", "conservative")

US_SIDE_NAMES = {
    "liberal": ("liberal", "liberals", "democrat", "democrats", "democratic", "dem", "d"),
    "conservative": ("conservative", "conservatives", "republican", "republicans", "gop", "r"),
}
"""The lowercase synonyms of each US side, party names included."""

_DIRECTION_PATTERNS = {
    -1.0: "|".join([*US_SIDE_NAMES["liberal"], "left|progressive|links|gauche|izquierda"]),
    1.0: "|".join([*US_SIDE_NAMES["conservative"], "right|rep|rechts|droite|derecha"]),
}
_CENTER_PATTERN = "cent(?:er|re|rist)|neutral|least biased|moderate|mixed|independent|mitte|centro"
_MODERATE_PATTERN = f"{_CENTER_PATTERN}|leans?|leaning|skews?|slightly"


def get_us_side(name: str) -> str | None:
    """Return the key of `US_SIDE_NAMES` that lists `name` in any letter case, or None."""
    normalized_name = name.strip().casefold()
    return next((side for side, names in US_SIDE_NAMES.items() if normalized_name in names), None)


def parse_lean(label: str) -> float | None:
    """Map a `label` such as `left-center` or `Lean Right` to [-1, 1], or to None if unknown."""
    words = re.sub(r"[\s_-]+", " ", label.casefold()).removesuffix(" bias")
    if re.fullmatch(_CENTER_PATTERN, words):
        return 0.0
    for sign, names in _DIRECTION_PATTERNS.items():
        if re.fullmatch(f"(?:(?:far|extreme|very|hard) )?(?:{names})s?(?: wing)?", words):
            return sign
        if re.fullmatch(
            f"(?:{_MODERATE_PATTERN}) (?:{names})|(?:{names}) (?:{_MODERATE_PATTERN})", words
        ):
            return sign / 2
    return None


def order_poles(labels: pd.Series[str], file_name: str, configured_poles: Poles | None) -> Poles:
    """Return the two poles in `labels`, a case-insensitive column indexed by line number.

    The order is that of `configured_poles` if given, else by lean and then alphabetical.
    """
    casefolded = labels.str.casefold()
    if configured_poles:
        allowed = [pole.casefold() for pole in configured_poles]
    else:
        allowed = list(casefolded.value_counts().index[:2])
    invalid_labels = labels[~casefolded.isin(allowed)]
    if len(invalid_labels):
        raise InputError(
            f"{file_name}, line {invalid_labels.index[0]}: {invalid_labels.iloc[0][:40]!r} is "
            f"neither {allowed[0][:40]!r} nor {allowed[1][:40]!r}. A study has two sides "
            "(outlets.poles names them); leave the cell empty for neither."
        )
    if configured_poles:
        return configured_poles
    if len(allowed) < 2:
        raise InputError(
            f"{file_name} does not name two sides. Name both with outlets.poles, or run without "
            "sides (ideology.source=none)."
        )
    first, second = sorted(allowed, key=lambda label: (parse_lean(label) or 0.0, label))
    if (first, second) == DEFAULT_POLES:
        return DEFAULT_POLES
    return labels[casefolded == first].min(), labels[casefolded == second].min()
