"""Ordering of a question's answer options on a scale."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from stancemap.languages.question_words import get_question_words, split_words

MAX_DEGREE_WORDS = 5


@dataclass(frozen=True)
class Scale:
    """The options of an ordinal question, by what a passage must say to select them."""

    upper: tuple[str, ...]
    """Selected by agreement with the first pole, which is `upper[0]`."""
    middle: tuple[str, ...]
    """Selected by a passage without a position. They may also be in `upper` and `lower`."""
    lower: tuple[str, ...]
    """Selected by disagreement. The second pole is `lower[-1]`."""


def is_non_answer(option: str) -> bool:
    """Return whether `option` declines to answer, as "Not sure" does."""
    return _contains_phrase(option, get_question_words().non_answers)


def is_negation(option: str) -> bool:
    """Return whether `option` denies the first pole, as opposed to asserting an antonym."""
    return _contains_phrase(option, get_question_words().negations)


def find_scale(options: Sequence[str]) -> Scale | None:
    """Return the scale that `options` form, or None if they are unordered alternatives."""
    grades = {option: _grade_option(option) for option in options if not is_non_answer(option)}
    midpoints = tuple(option for option, grade in grades.items() if not grade)
    graded = [option for option, grade in grades.items() if grade]
    is_bipolar = len({grades[option] > 0 for option in graded}) == 2
    if len(graded) != 2 and not (is_bipolar and _is_ordinal({o: grades[o] for o in graded})):
        return None
    if grades[graded[0]] < grades[graded[-1]]:
        graded.reverse()
    ranked = tuple(sorted(graded, key=lambda option: -grades[option]))
    half = len(ranked) // 2
    if midpoints:
        upper_count = sum(grades[option] > 0 for option in ranked) if is_bipolar else 1
        return Scale(ranked[:upper_count], midpoints, ranked[upper_count:])
    middle = ranked[(len(ranked) - 1) // 2 : half + 1] if len(ranked) > 2 else ()
    return Scale(ranked[:half], middle, ranked[-half:])


def _grade_option(option: str) -> int:
    """Return 2 or -2 for an option at the end of a scale, 1 or -1 for a weak one, or else 0."""
    words = get_question_words()
    if _contains_phrase(option, words.midpoints):
        return 0
    sign = -1 if is_negation(option) or _contains_phrase(option, words.negative) else 1
    return sign * (1 if _contains_phrase(option, words.weak) else 2)


def _is_ordinal(grades: dict[str, int]) -> bool:
    """Return whether the options in `grades` differ in degree and not in content."""
    words = get_question_words()
    word_counts = Counter(word for option in grades for word in set(split_words(option)))
    degree_words = words.strong | words.assent_options
    degree_words |= {word for word, count in word_counts.items() if count > 1}
    long_grades = [grade for each, grade in grades.items() if len(each.split()) > MAX_DEGREE_WORDS]
    signs = [grade > 0 for grade in grades.values()]
    return (
        all(grade < 2 or _contains_phrase(each, degree_words) for each, grade in grades.items())
        and len(set(long_grades)) == len(long_grades)
        and signs in (sorted(signs), sorted(signs, reverse=True))
    )


def _contains_phrase(text: str, phrases: frozenset[str]) -> bool:
    padded_text = f" {' '.join(split_words(text))} "
    return any(f" {phrase} " in padded_text for phrase in phrases)
