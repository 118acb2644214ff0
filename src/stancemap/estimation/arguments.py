"""Key phrases of the authors who support or oppose a target, per community."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from stancemap.config.disclosure import MIN_AUTHORS
from stancemap.config.target import Target
from stancemap.io.database import Table, connect_database
from stancemap.languages.spelling import fold_text
from stancemap.languages.word_lists import GIVEN_NAMES, WordLists, get_word_lists

GROUP_KEYS = ["community", "target", "position"]
ARGUMENT_COLUMNS = [*GROUP_KEYS, "rank", "phrase", "authors", "position_authors", "share"]
EXAMPLE_COLUMNS = [*GROUP_KEYS, "phrase", "text"]
MIN_POSITION_STANCE = 0.25
"""The absolute mean stance from which an author supports or opposes a target."""
MAX_PASSAGES_PER_AUTHOR = 6
MAX_PHRASE_WORDS = 3
MAX_PHRASES = 5
EXAMPLES_PER_PHRASE = 2
MIN_LIFT = 2.0
"""The minimum ratio of a phrase's rate in a group's passages to that in all other passages."""
MIN_EXTENSION_SHARE = 0.5
"""A longer phrase replaces a part of it if this share of the part's authors use it."""
MAX_OVERLAP = 0.6
"""A phrase repeats a higher-ranked theme if more than this share of its passages have that one."""

_STEM_LENGTH = 5
_TOKEN = re.compile(r"@\w+|[^\W_]+(?:['’.-][^\W_]+)*|[^\w\s]")

type Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Passage:
    """A passage with its phrases, each as folded words and as it is spelled."""

    author_id: str
    text: str
    phrases: dict[Phrase, str]


def select_passages(scored: pd.DataFrame, mentions: Table, statements: list[str]) -> pd.DataFrame:
    """Return `GROUP_KEYS`, author_id, sentence, text and language of the passages with a position.

    An author's position on a target is that of their scored passages, and their unscored ones are
    assumed to share it. Reposts, copies of one text and unscored retrieved passages are omitted.
    """
    scores = scored[["target", "community", "author_id", "post_id", "stance"]]
    with connect_database(scores=scores, mentions=mentions) as database:
        return database.execute(
            f"""
            WITH positions AS (
                SELECT target, community, author_id, sign(avg(stance)) AS direction FROM scores
                WHERE community IS NOT NULL GROUP BY ALL
                HAVING abs(avg(stance)) >= {MIN_POSITION_STANCE}
            ), passages AS (
                SELECT positions.*, post_id, sentence, text, language, stance
                FROM mentions JOIN positions USING (target, author_id)
                LEFT JOIN (SELECT target, post_id, stance FROM scores) USING (target, post_id)
                WHERE kind <> 'repost'
                    AND coalesce(stance * direction > 0, NOT list_contains($1::VARCHAR[], target))
                QUALIFY row_number() OVER (
                    PARTITION BY target, community, direction, sentence ORDER BY post_id
                ) = 1
            )
            SELECT community, target, if(direction > 0, 'favor', 'against') AS position,
                   author_id, sentence, text, language
            FROM passages
            QUALIFY row_number() OVER (
                PARTITION BY target, author_id ORDER BY stance IS NULL, md5(post_id)
            ) <= {MAX_PASSAGES_PER_AUTHOR}
            ORDER BY community, target, position DESC, abs(stance) DESC NULLS LAST, post_id
            """,
            [statements],
        ).df()


def extract_arguments(
    passages: pd.DataFrame, targets: Sequence[Target], handles: Collection[str] = ()
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return arguments.csv, and the private table of example posts, for `select_passages`.

    A phrase has at least `MIN_AUTHORS` authors. It contains no word of the target's name, no
    recognizable personal name and none of the lower-case `handles`.
    """
    groups: dict[tuple[int, str, str], list[Passage]] = defaultdict(list)
    columns = [*GROUP_KEYS, "author_id", "sentence", "text", "language"]
    for community, target, position, author_id, sentence, text, language in (
        passages[columns].fillna({"language": ""}).itertuples(index=False)
    ):
        phrases = list_phrases(sentence, get_word_lists(language), handles)
        groups[community, target, position].append(Passage(author_id, text, phrases))

    # The background of a group is all passages but those with its position on its target.
    position_counts: dict[tuple[str, str], Counter[Phrase]] = defaultdict(Counter)
    total_counts = Counter[Phrase]()
    for (_, target, position), group in groups.items():
        occurrences = [phrase for each in group for phrase in ((), *each.phrases)]
        position_counts[target, position].update(occurrences)
        total_counts.update(occurrences)

    name_stems = {target.name: _list_name_stems(target) for target in targets}
    rows, examples = [], []
    for key, group in groups.items():
        own_counts = position_counts[key[1:]]
        themes = _select_themes(group, total_counts, own_counts, name_stems[key[1]])
        for rank, (phrase, matches) in enumerate(themes, 1):
            spelling = Counter(each.phrases[phrase] for each in matches).most_common(1)[0][0]
            counts = _count_authors(matches), _count_authors(group)
            rows.append((*key, rank, spelling, *counts, round(counts[0] / counts[1], 4)))
            examples += [(*key, spelling, each.text) for each in matches[:EXAMPLES_PER_PHRASE]]
    return (
        pd.DataFrame(rows, columns=ARGUMENT_COLUMNS),
        pd.DataFrame(examples, columns=EXAMPLE_COLUMNS),
    )


def list_phrases(text: str, word_lists: WordLists, handles: Collection[str]) -> dict[Phrase, str]:
    """Return the n-grams within a clause that start and end with a content word."""
    tokens = _TOKEN.findall(text)
    words = [fold_text(token) for token in tokens]
    name_indices = {
        index + offset
        for index, (word, next_token) in enumerate(zip(words, tokens[1:], strict=False))
        if (word in GIVEN_NAMES or word in word_lists.titles) and next_token[0].isupper()
        for offset in (0, 1)
    }
    is_content = [
        len(word) > 2 and word[0].isalpha() and word.partition("'")[0] not in word_lists.stop_words
        for word in words
    ]
    phrases = {}
    for start in filter(is_content.__getitem__, range(len(words))):
        for end in range(start, min(start + MAX_PHRASE_WORDS, len(words))):
            is_account = "".join(words[start : end + 1]) in handles or words[end] in handles
            if is_account or end in name_indices or not words[end][0].isalnum():
                break
            if is_content[end]:
                phrases[tuple(words[start : end + 1])] = " ".join(tokens[start : end + 1])
    return phrases


def _select_themes(
    group: Sequence[Passage],
    total_counts: Counter[Phrase],
    own_counts: Counter[Phrase],
    name_stems: set[str],
) -> list[tuple[Phrase, list[Passage]]]:
    """Return the most distinctive phrases of `group` that do not repeat each other.

    The counts are passages per phrase, and the empty phrase counts all passages.
    """
    occurrences: dict[Phrase, list[Passage]] = defaultdict(list)
    for passage in group:
        for phrase in passage.phrases:
            occurrences[phrase].append(passage)
    author_counts = {
        phrase: author_count
        for phrase, matches in occurrences.items()
        if len(matches) >= MIN_AUTHORS
        and (author_count := _count_authors(matches)) >= MIN_AUTHORS
        and name_stems.isdisjoint(_list_stems(phrase))
    }
    background_size = total_counts[()] - own_counts[()]
    keyness = {}
    for phrase, author_count in author_counts.items():
        # The pseudocount keeps the rate positive, and below 1 in a study without a background.
        background_rate = (total_counts[phrase] - own_counts[phrase] + 1) / (background_size + 100)
        lift = len(occurrences[phrase]) / len(group) / background_rate
        if lift >= MIN_LIFT:
            keyness[phrase] = author_count * math.log(lift) * math.sqrt(len(phrase))

    themes: dict[Phrase, list[Passage]] = {}
    for phrase in sorted(keyness, key=lambda each: (-keyness[each], each)):
        extensions = [
            each
            for each in keyness
            if set(phrase) <= set(each)
            and author_counts[each] >= MIN_EXTENSION_SHARE * author_counts[phrase]
        ]
        theme = max(extensions, key=lambda each: (len(each), author_counts[each], each))
        matches = occurrences[theme]
        if not any(
            _list_stems(theme) & _list_stems(other)
            or sum(other in each.phrases for each in matches) > MAX_OVERLAP * len(matches)
            for other in themes
        ):
            themes[theme] = matches
        if len(themes) == MAX_PHRASES:
            break
    return list(themes.items())


def _count_authors(passages: Sequence[Passage]) -> int:
    return len({passage.author_id for passage in passages})


def _list_stems(words: Sequence[str]) -> set[str]:
    parts = re.findall(r"\w{3,}", " ".join(words))
    return {part[:_STEM_LENGTH] for part in parts if part not in get_word_lists().stop_words}


def _list_name_stems(target: Target) -> set[str]:
    """Return the stems of a target's name and one-word aliases, which are no arguments."""
    aliases = [alias for alias in target.aliases if alias.isalpha()]
    return _list_stems([fold_text(name) for name in (target.name, *aliases)])
