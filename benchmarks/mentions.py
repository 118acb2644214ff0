"""Mention extraction, compared with one RE2 search per target.

    python benchmarks/mentions.py STUDY [--posts N]

STUDY is a study directory whose `ingest` stage has run. The RE2 search has the same aliases, but no
rules for namesakes or quotations, no passage selection and no language detection.
"""

import argparse
import re
import tempfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from measure import measure_call, print_table

from stancemap.config.target import Target
from stancemap.mentions.extraction import write_mentions
from stancemap.targets.registry import load_builtin_targets, resolve_target_names


def run_matcher(posts: Path, targets: list[Target]) -> int:
    return sum(write_mentions([posts], targets, posts.with_name("mentions.parquet")).values())


def run_regex_search(posts: Path, targets: list[Target]) -> int:
    table = pq.read_table(posts, columns=["post_id", "author_id", "time", "kind", "text"])
    match_tables = []
    for target in targets:
        names = [name for name in (target.name, *target.aliases) if not name.startswith("!")]
        pattern = rf"(?:^|\W)(?:{'|'.join(map(re.escape, names))})\b"
        matching_rows = table.filter(
            pc.match_substring_regex(table["text"], pattern, ignore_case=True)
        )
        match_tables.append(
            matching_rows.append_column("target", pa.repeat(target.name, len(matching_rows)))
        )
    mentions = pa.concat_tables(match_tables)
    pq.write_table(mentions, posts.with_name("plain.parquet"))
    return len(mentions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument(
        "--posts", type=int, default=500_000, help="posts are repeated to this count"
    )
    options = parser.parse_args()
    frame = pd.read_parquet(options.study / "work" / "posts")
    copy_indexes, rows = divmod(pd.RangeIndex(options.posts), len(frame))
    # Copies differ, so that neither implementation benefits from a cache.
    frame = frame.iloc[rows].reset_index(drop=True)
    frame["text"] += " " + copy_indexes.astype(str)
    pairs = frame["text"][:5000].str.findall(r"\b[a-z]{6,} [a-z]{6,}\b").explode().dropna()
    phrases = resolve_target_names(pairs.drop_duplicates()[:170])
    table = []
    with tempfile.TemporaryDirectory() as temporary_directory:
        posts = Path(temporary_directory, "posts.parquet")
        frame.to_parquet(posts)
        for targets in ([*load_builtin_targets()], [*load_builtin_targets(), *phrases]):
            for name, function in (("stancemap", run_matcher), ("RE2 search", run_regex_search)):
                run = measure_call(function, posts, targets)
                row = {"targets": len(targets), "implementation": name, "seconds": run.seconds}
                table.append(row | {"peak MB": run.peak_mb, "mentions": run.value})
    print_table(table, f"Mentions in {options.posts:,} posts")


if __name__ == "__main__":
    main()
