"""Which of a list of targets enough authors mention for an estimate."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from stancemap.config.disclosure import MIN_AUTHORS
from stancemap.config.target import Target
from stancemap.io.database import connect_database
from stancemap.languages.detection import normalize_code
from stancemap.mentions.matcher import MentionMatcher

MAX_SEARCHED_POSTS = 500_000
_BATCH_SIZE = 2048


def select_mentioned_targets(
    post_files: Sequence[Path], targets: Sequence[Target], main_language: str | None
) -> list[Target]:
    """Return the `targets` with `MIN_AUTHORS` authors in a sample of `MAX_SEARCHED_POSTS` posts."""
    remaining_targets = list(targets)
    authors: defaultdict[str, set[str]] = defaultdict(set)
    with connect_database(posts=post_files) as database:
        cursor = database.execute(
            """SELECT author_id, text, language FROM posts
            WHERE text <> '' AND hash(post_id) % (SELECT count(*) FROM posts) < ?""",
            [MAX_SEARCHED_POSTS],
        )
        matcher = MentionMatcher(remaining_targets)
        while remaining_targets and (rows := cursor.fetchmany(_BATCH_SIZE)):
            for author_id, text, code in rows:
                for name, _ in matcher.find_mentions(text, normalize_code(code) or main_language):
                    authors[name].add(author_id)
            rare_targets = [t for t in remaining_targets if len(authors[t.name]) < MIN_AUTHORS]
            # Matches cost more than the scan, so the search drops each target that is selected.
            if len(rare_targets) < len(remaining_targets):
                remaining_targets = rare_targets
                matcher = MentionMatcher(remaining_targets)
    return [target for target in targets if target not in remaining_targets]
