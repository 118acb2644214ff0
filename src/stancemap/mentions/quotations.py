"""Quoted speech, which does not express the author's stance."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache

from stancemap.mentions.passages import MAX_CHARACTERS, QUOTATION_PLACEHOLDER, Span, count_words

# Quotation marks around at most this many words are irony or emphasis more often than speech.
MAX_SCARE_QUOTE_WORDS = 3

_BLOCK_QUOTE = re.compile(r"^[ \t]*>(?![!\d]).*$", re.MULTILINE)
_QUOTE_MARK = re.compile("[\"“„«「‘']")
_QUOTATION = re.compile(
    r"""„[^„“”"]*[“”"] | «[^«»]*» | 「[^「」]*」
    | (?:“|(?<![\w.,!?])"(?=\S)) (?: [^“”"]*[”"] | [^“”"\n]* )  # or truncated before it closes
    | (?<![\w.,!?])[‘'](?=[^\W\d]) (?:[^‘’'\n]|(?<=\w)[’'](?=\w))*+ [’']""",
    re.VERBOSE,
)
_LEADING_DOT = re.compile(r"\.(?<!\S\.) ?(?=@)")


@lru_cache(maxsize=2)  # A post is stripped once per target that it mentions.
def strip_quoted_text(text: str, *, keep_inline: bool = False) -> tuple[str, list[Span]]:
    """Remove quoted speech from `text`; return the result and the spans of remaining quotations.

    Short quotations remain, as do those that complete the author's sentence. With `keep_inline`,
    only block quotes are removed.
    """
    if ">" in text:
        text = _BLOCK_QUOTE.sub("", text)
    if ".@" in text or ". @" in text:
        text = _LEADING_DOT.sub("", text)
    if not _QUOTE_MARK.search(text):
        return text, []
    output, spans, position = "", [], 0
    for quotation in _QUOTATION.finditer(text):
        output += text[position : quotation.start()]
        completes_sentence = output[-2:-1].isalpha() and quotation[0][1:2].islower()
        if keep_inline or completes_sentence or count_words(quotation[0]) <= MAX_SCARE_QUOTE_WORDS:
            spans.append((len(output), len(output) + len(quotation[0])))
            output += quotation[0]
        else:
            output += QUOTATION_PLACEHOLDER
        position = quotation.end()
    return output + text[position:], spans


def find_enclosing_quotation(text: str, mention: Span, quotations: Sequence[Span]) -> Span | None:
    """Return the quotation around `mention`, unless it holds only the name and one epithet."""
    if not (index := bisect_right(quotations, mention)):
        return None
    start, end = quotations[index - 1]
    if mention[0] >= end:
        return None
    is_scare_quote = (
        end - start < MAX_CHARACTERS
        and count_words(text[start + 1 : mention[0]]) <= 1
        and not any(map(str.isalpha, text[mention[1] : end]))
    )
    return None if is_scare_quote else (start, end)
