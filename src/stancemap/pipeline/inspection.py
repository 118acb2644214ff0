"""The output of `stancemap inspect`: how a dump is read, and what a run will do with it."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd

from stancemap.config import Config
from stancemap.ingest import summary
from stancemap.ingest.preview import Preview, read_preview
from stancemap.ingest.sources import find_files
from stancemap.mentions.matcher import MentionMatcher
from stancemap.pipeline.readiness import describe_sources
from stancemap.targets.registry import load_builtin_targets

MAX_SEARCHED_POSTS = 20_000
MIN_MENTIONS = 100
MIN_REPOSTS = 100
MIN_REPOST_SHARE = 0.01
"""A smaller fraction of reposts leaves most authors unconnected."""


def inspect_posts(posts: Sequence[str], config: Config, example_count: int) -> str:
    """Describe a dump, or a sample of a large one, with `example_count` of its posts."""
    dump_preview = read_preview(find_files(posts), config.posts)
    sections = [_describe_files(dump_preview)]
    if len(dump_preview.posts):
        sections += [
            _format_examples(dump_preview.posts, example_count),
            _format_verdicts(dump_preview, config),
        ]
    return "\n\n".join(
        filter(None, ("\n".join(map(_replace_control_characters, lines)) for lines in sections))
    )


def _replace_control_characters(line: str) -> str:
    """Replace control characters, which a terminal would interpret, with spaces."""
    return "".join(c if c.isprintable() else " " for c in line)


def _describe_files(dump_preview: Preview) -> Iterator[str]:
    formats: dict[str, list[str]] = {}
    for file in dump_preview.summary["files"]:
        formats.setdefault(file["format"], []).append(file["name"])
    for name, files in formats.items():
        yield f"Format: {name} ({summary.format_names(files)})"
    if (sample := dump_preview.sample).scale > 1:
        total = float(f"{len(dump_preview.posts) * sample.scale:.2g}")
        yield (
            f"This is a sample: the first rows of {len(sample.statistics):,} of "
            f"{sample.file_count:,} files. In all there are about {total:,.0f} posts."
        )
    yield from summary.format_summary(dump_preview.summary)
    if len(posts := dump_preview.posts):
        kinds = summary.format_counts(dict(Counter(posts["kind"]).most_common()))
        yield f"Authors: {posts['author_id'].nunique():,}; {kinds}."
        if len(times := posts["time"].dropna()):
            yield f"From {times.min():%Y-%m-%d} to {times.max():%Y-%m-%d} (UTC)."
    elif sample.scale == 1:
        yield "A run will stop, because the filters leave none of the posts."


def _format_examples(posts: pd.DataFrame, example_count: int) -> Iterator[str]:
    # The first post of each kind, then the second of each, and so on.
    round_robin_rank = posts.groupby("kind").cumcount().sort_values(kind="stable")
    selected_posts = posts.loc[round_robin_rank.index[:example_count].sort_values()].astype(object)
    for post in selected_posts.where(selected_posts.notna(), None).to_dict("records"):
        source = post["source_author_id"] or post["source_handle"] or post["source_post_id"]
        attributes = [f"{post['kind']} by {post['author_id']}"]
        attributes += [f"source {source}"] if source else []
        attributes += [f"{post['time']:%Y-%m-%d %H:%M}"] if post["time"] else []
        yield ", ".join(attributes)
        yield f"    {post['text'][:280] or '(no text)'}"
        yield from (f"    {url[:120]}" for url in post["urls"][:3])


def _format_verdicts(dump_preview: Preview, config: Config) -> Iterator[str]:
    yield from describe_sources(dump_preview.posts, config, dump_preview.sample.scale > 1)
    yield _describe_reposts(dump_preview.posts, dump_preview.sample.scale)
    yield from _describe_mentions(dump_preview.posts, dump_preview.sample.scale, config)


def _describe_reposts(posts: pd.DataFrame, scale: float) -> str:
    reposts = posts[posts["kind"] == "repost"]
    internal_count = int(reposts["source_author_id"].isin(posts["author_id"]).sum())
    # A sample lacks most of the source authors.
    usable_count = internal_count if scale == 1 else len(reposts)
    is_sufficient = usable_count >= max(MIN_REPOSTS / scale, MIN_REPOST_SHARE * len(posts))
    return (
        f"Reposts: {len(reposts) / len(posts):.0%} of posts; {internal_count / len(posts):.0%} "
        f"repost an author who was read too. {'Enough' if is_sufficient else 'Too few'} for a "
        "repost network."
    )


def _describe_mentions(all_posts: pd.DataFrame, scale: float, config: Config) -> Iterator[str]:
    posts = all_posts.sample(min(MAX_SEARCHED_POSTS, len(all_posts)), random_state=0)
    scale *= len(all_posts) / len(posts)
    targets = config.targets or load_builtin_targets()
    targets = tuple(target for target in targets if target.kind != "statement")
    if not targets:
        yield "Mentions: not counted, because passages about statements are retrieved in a run."
        return
    matcher = MentionMatcher(targets)
    targets_by_post = [
        [target for target, _ in matcher.find_mentions(text)] for text in posts["text"]
    ]
    counts = Counter(target for each in targets_by_post for target in each)
    sparse_targets = [t.name for t in targets if counts[t.name] * scale < MIN_MENTIONS]
    yield (
        f"Mentions: {sum(map(bool, targets_by_post)) / len(posts):.0%} of posts name a target. "
        f"Enough (about {MIN_MENTIONS} or more) for {len(targets) - len(sparse_targets)} of "
        f"{len(targets)} targets."
    )
    if not config.targets:
        yield "    These are the built-in targets. Without --targets, a run chooses from the posts."
    elif len(sparse_targets) == len(targets):
        yield "    `stancemap discover` proposes targets for --targets from these posts."
    elif sparse_targets:
        yield f"    Too few for: {', '.join(sparse_targets)}."
