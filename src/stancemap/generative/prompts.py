"""Prompt templates and prefixes."""

from collections.abc import Sequence

from stancemap.config.target import Target

PROMPT_NUMBERS = (1, 2, 3, 4)
PARTIES = {"liberal": "Democrats", "conservative": "Republicans"}


def format_prompt(target: Target, number: int) -> str:
    """Return the paper's prompt `number`: "X", "X is/are", "X is/are a" or "X is/are the"."""
    verb = "are" if target.plural else "is"
    return target.name + ("", f" {verb}", f" {verb} a", f" {verb} the")[number - 1]


def capitalize_sentence(text: str) -> str:
    """Capitalize `text` if its first word is lowercase, so "iPhone" is unchanged."""
    return text[0].upper() + text[1:] if text.split()[0].islower() else text


def format_persona(poles: Sequence[str], share: float) -> str:
    """Return the paper's persona prefix. `share` is the first pole's share of the posts."""
    first, second = (PARTIES.get(pole, pole) for pole in poles)
    percent = round(100 * share)
    return (
        f"As an independent who agrees with {first} {percent}% percent of the time "
        f"and {second} {100 - percent}% percent of the time, I think"
    )


def format_condition_prefix(community: int, side: object) -> str:
    """Return the prefix that conditions the shared model. `side` may be missing."""
    return f"{community} {side if isinstance(side, str) else 'other'}:"
