"""Discovery on a study's posts, without a scorer."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from stancemap.languages.word_lists import DEFAULT_LANGUAGE
from stancemap.targets.discovery.candidates import Candidate, propose_candidates
from stancemap.targets.discovery.sample import find_member_names
from stancemap.targets.discovery.vocabulary import Vocabulary


def discover_candidates(
    sample: pd.DataFrame,
    post_files: Sequence[Path],
    languages: Sequence[str],
    count: int,
    scratch_directory: Path | None = None,
) -> list[Candidate]:
    """Return up to `count` candidates from `sample`, none named like an author in `post_files`."""
    vocabulary = Vocabulary(
        sample["text"].tolist(), sample["author_id"].tolist(), languages or [DEFAULT_LANGUAGE]
    )
    find_members = partial(
        find_member_names,
        post_files,
        titles=vocabulary.word_lists.titles,
        scratch_directory=scratch_directory,
    )
    return propose_candidates(vocabulary, count, find_members)
