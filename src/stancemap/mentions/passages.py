"""Selection and rendering of the part of a post that the scorer reads."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from functools import lru_cache

from stancemap.languages.spelling import UNSPACED_SCRIPT
from stancemap.languages.word_lists import WordLists

type Span = tuple[int, int]

MAX_CHARACTERS = 300
QUOTATION_PLACEHOLDER = "“…”"
HANDLE = r"@\w+(?:[.@-]\w+)*"

# These patterns start with a literal and look behind afterwards, which scans faster.
_SENTENCE_BREAK = re.compile(
    r"""[.!?…。！？।\n] (?: (?<=[.!?…]) (?<![.!?…]{2}) [.!?…]*+ [”"’')]* \s+
    | (?<=[。！？।]) [。！？।]* \s* | (?<=\n) \s* )""",
    re.VERBOSE,
)
_HANDLES = re.compile(rf"@(?<![\w/]@){HANDLE[1:]}(?:[ ,]+{HANDLE})*")
_HASH_SIGN = re.compile(r"#(?<!\w#)(?=[^\W\d])")
_LAST_WORD = re.compile(r"(?<![\w'’])[^\W\d]+$")


def select_passage_spans(text: str, mentions: Sequence[Span], word_lists: WordLists) -> list[Span]:
    """Return all of a short `text`, or the sentences with `mentions`, up to `MAX_CHARACTERS`.

    A single sentence is extended by its neighbours, which often contain the stance.
    """
    if len(text) <= MAX_CHARACTERS:
        return [(0, len(text))]
    starts = _find_sentence_starts(text, word_lists)
    spans: list[Span] = []
    remaining_length = MAX_CHARACTERS
    for start, end in mentions:
        if spans and start < spans[-1][1]:
            continue
        span = starts[bisect_right(starts, start) - 1], starts[bisect_left(starts, end)]
        if span[1] - span[0] > remaining_length:
            if not spans:
                return [_clip_span(text, span, (start, end))]
            break
        spans.append(span)
        remaining_length -= span[1] - span[0]
    if len(spans) > 1:
        return spans
    start = starts[bisect_left(starts, _clip_span(text, (0, len(text)), spans[0])[0])]
    return [(start, starts[bisect_right(starts, start + MAX_CHARACTERS) - 1])]


def render_passage(text: str, spans: Sequence[Span], replacements: Mapping[Span, str]) -> str:
    """Join the `spans` of `text`, applying `replacements` and masking all other handles."""
    parts = []
    sorted_replacements = sorted(replacements.items())
    for position, span_end in spans:
        for (start, end), replacement in sorted_replacements:
            if position <= start < span_end:
                parts += [mask_handles(text[position:start].removesuffix("#")), replacement]
                position = end
        parts += [mask_handles(text[position:span_end]), " "]
    return " ".join("".join(parts).split())


def mask_handles(text: str) -> str:
    """Replace handles by `@user` and remove the sign of each hashtag."""
    if "@" in text:
        text = _HANDLES.sub("@user", text)
    return _HASH_SIGN.sub("", text) if "#" in text else text


def count_words(text: str) -> int:
    """Count the words of `text`, at two characters per word in scripts without spaces."""
    return len(text.split()) + (0 if text.isascii() else len(UNSPACED_SCRIPT.findall(text)) // 2)


@lru_cache(maxsize=1)  # A post is split once per target that it mentions.
def _find_sentence_starts(text: str, word_lists: WordLists) -> list[int]:
    """Return the offset of each sentence, followed by `len(text)`."""
    starts = [0]
    for match in _SENTENCE_BREAK.finditer(text):
        if match[0] == ". ":
            word = _LAST_WORD.search(text, max(0, match.start() - 16), match.start())
            key = word[0].lower() if word else ""
            if len(key) == 1 or key in word_lists.titles or key in word_lists.abbreviations:
                continue
        elif match[0].startswith(("..", "…")) and text[match.end() : match.end() + 1].islower():
            continue
        if match.start() > 0 and match.end() < len(text):
            starts.append(match.end())
    return [*starts, len(text)]


def _clip_span(text: str, span: Span, required_span: Span) -> Span:
    """Clip `span` to `MAX_CHARACTERS` around `required_span`, at spaces where possible."""
    required_start, required_end = required_span
    padding = max(MAX_CHARACTERS - (required_end - required_start), 0)
    start = max(span[0], min(required_start - padding // 3, span[1] - MAX_CHARACTERS))
    end = min(span[1], max(start + MAX_CHARACTERS, required_end))
    if start > span[0]:
        start = max(start, text.find(" ", start, required_start))
    if end < span[1] and (space_index := text.rfind(" ", required_end, end)) > 0:
        end = space_index
    return start, end
