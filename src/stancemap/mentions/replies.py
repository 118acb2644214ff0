"""The handles that open a reply, and which of those accounts the reply addresses."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from stancemap.languages.spelling import fold_text
from stancemap.languages.word_lists import GIVEN_NAMES, WordLists
from stancemap.mentions.context import WORD
from stancemap.mentions.passages import HANDLE
from stancemap.targets.registry import load_builtin_targets

_REPLY_HANDLES = re.compile(rf"\s*(?:{HANDLE}[\s,:]+)*{HANDLE}(?![\w'’])[\s,:]*")
# "@x is wrong" is about x; "@x is this true?" is said to x.
_SUBJECT_HANDLE = re.compile(
    rf"\s*{HANDLE} (?:(?:wants|says|said|needs|knows|[a-z]{{3,}}(?<!e)ed)\s"
    r"|(?:is|isn['’]t|are|has|hasn['’]t|was|were|will|won['’]t|does|doesn['’]t|did|didn['’]t"
    r"|should|must|and|&)\s(?!(?i:this|that|it|he|she|you|u|i|we|they|there)\b))"
)
_MAX_FRAGMENT_WORDS = 12


class Reply(NamedTuple):
    """A post split after its opening handles."""

    addressee_starts: tuple[int, ...]
    """The offsets of the handles that `body` addresses."""
    body: str


@lru_cache(maxsize=1)  # A post is split once per target that it mentions.
def split_reply(text: str, word_lists: WordLists) -> Reply:
    """Separate the opening handles of `text` from its body.

    The platform puts the parent post's author first and appends the rest of the thread, so only
    the first handle is an addressee, unless the body addresses several ("you two").
    """
    prefix = _REPLY_HANDLES.match(text)
    if not prefix or _SUBJECT_HANDLE.match(text):
        return Reply((), text)
    body = text[prefix.end() :]
    starts = tuple(handle.start() for handle in re.finditer(HANDLE, prefix[0]))
    folded_body = fold_text(body)
    if any(phrase in folded_body for phrase in word_lists.plural_addresses):
        return Reply(starts, body)
    return Reply(starts[:1] if _addresses_reader(folded_body, word_lists) else (), body)


def _addresses_reader(folded_body: str, word_lists: WordLists) -> bool:
    """Detect the second person, or a command or fragment ("Resign!") with no other subject."""
    words = WORD.findall(re.sub(HANDLE, "", folded_body))
    stems = {word.partition("'")[0] for word in words}
    if not word_lists.second_person.isdisjoint([*words, *stems]):
        return True
    return (
        0 < len(words) <= _MAX_FRAGMENT_WORDS
        and not re.search(r"[?？@]", folded_body)
        and word_lists.auxiliaries.isdisjoint(words)
        and stems.isdisjoint(word_lists.third_person)
        and stems.isdisjoint(_get_known_names())
    )


@cache
def _get_known_names() -> frozenset[str]:
    people = [target for target in load_builtin_targets() if target.kind == "person"]
    return GIVEN_NAMES | {fold_text(person.name).split()[-1] for person in people}
