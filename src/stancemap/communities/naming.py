"""The name and description of each community."""

from collections.abc import Collection, Mapping

import pandas as pd

from stancemap.communities.terms import list_top_outlets, list_top_stances, list_top_words
from stancemap.config.disclosure import MIN_AUTHORS
from stancemap.ideology.sides import MIN_SIDED_SHARE
from stancemap.io.database import Database
from stancemap.outlets.poles import Poles

SEPARATOR = "; "
POSITION_TEMPLATES = {0.9: "{}", 0.65: "mostly {}", 0.0: "mixed"}
"""The wording for each minimum share of a community's larger side."""


def describe_position(
    first_count: int, second_count: int, sided_share: float, poles: Poles | tuple[()]
) -> str:
    """Return, for example, "mostly liberal" from the number of authors on each pole.

    The result is empty if `sided_share`, the fraction with a side, is below `MIN_SIDED_SHARE`.
    """
    if not poles or first_count + second_count < MIN_AUTHORS or sided_share < MIN_SIDED_SHARE:
        return ""
    share = max(first_count, second_count) / (first_count + second_count)
    template = next(text for min_share, text in POSITION_TEMPLATES.items() if share >= min_share)
    if sided_share < 0.5:
        template = template.removeprefix("mostly ").replace("{}", "leaning {}")
    return template.format(poles[second_count > first_count])


def describe_communities(
    db: Database,
    positions: Mapping[int, str],
    labels: Mapping[int, str],
    stop_words: Collection[str],
    has_fold_membership: bool,
) -> pd.DataFrame:
    """Return `name`, `description` and the `top_*` columns for each community in `positions`.

    `positions` holds results of `describe_position`, and `labels` the names that the source
    gave, such as forums.
    """
    top_outlets, top_stances = list_top_outlets(db), list_top_stances(db, has_fold_membership)
    top_words = list_top_words(db, stop_words)
    rows, used_names = [], set()
    for community, position in positions.items():
        outlets, stances, words = (
            terms.get(community, []) for terms in (top_outlets, top_stances, top_words)
        )
        terms = stances[:2] or [*outlets[:1], *words[: 2 if outlets else 3]]
        name = " · ".join(filter(None, [_capitalize_first(position), ", ".join(terms)]))
        name = labels.get(community) or name or f"Community {community}"
        name = f"{name} ({community})" if name in used_names else name
        used_names.add(name)
        sentences = {
            "Its authors are {}.": [position.replace("mixed", "of both sides")] if position else [],
            "More than others, they are {}.": stances[:4],
            "They link to {}.": outlets[:3],
            "Their distinctive words are {}.": words,
        }
        rows.append(
            {
                "community": community,
                "name": name,
                "description": " ".join(
                    template.format(", ".join(items))
                    for template, items in sentences.items()
                    if items
                ),
                "top_outlets": SEPARATOR.join(outlets),
                "top_words": SEPARATOR.join(words),
                "top_stances": SEPARATOR.join(stances),
            }
        )
    return pd.DataFrame(rows)


def _capitalize_first(text: str) -> str:
    return text[:1].upper() + text[1:]
