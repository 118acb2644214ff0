"""Seeded properties: corrupt input never crashes, and block and shard sizes have no effect."""

import contextlib
import gzip
import json
import random
import resource
import subprocess
import sys
from functools import partial

import dump_fixtures
import pandas as pd
import pytest
from dump_fixtures import (
    make_jetstream_event,
    make_mastodon_status,
    make_reddit_comment,
    make_row,
    make_v1_tweet,
    make_v2_tweet,
    make_web_tweet,
    to_csv,
    to_json_lines,
)

from stancemap.config.posts import Posts
from stancemap.errors import StancemapError
from stancemap.ingest import blocks, csv_reader, reader, shards, summary
from stancemap.ingest.clean import define_macros
from stancemap.ingest.statistics import ReadStatistics
from stancemap.io.database import connect_database

RECORD_FACTORIES = [
    make_v1_tweet,
    make_web_tweet,
    make_mastodon_status,
    make_reddit_comment,
    make_row,
    lambda n, text: {"data": [make_v2_tweet(n, text)]},
]
RECORD_FACTORIES += [lambda n, text: make_jetstream_event(n, text=text)]
TEXT_FRAGMENTS = ["a", "é", "😀", " b", "\n", '"', ",", ";", "\t", "\\", "{", "]"]
INVALID_VALUES = [
    None,
    [],
    {},
    "",
    0,
    -1,
    1e308,
    2**70,
    True,
    [[]],
    [None],
    {"id": {}},
    "\ud83d",
    "\0",
]


def generate_texts(rng, count):
    return [f"x{''.join(rng.choices(TEXT_FRAGMENTS, k=rng.randrange(12)))}x" for _ in range(count)]


def mutate_value(rng, value):
    """Replace or remove one value somewhere in a record."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.1:
        return rng.choice(INVALID_VALUES)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value = value.copy()
    value[key] = mutate_value(rng, value[key])
    if rng.random() < 0.1:
        del value[key]
    return value


def generate_corrupt_file(rng):
    make = rng.choice(RECORD_FACTORIES)
    records = [make(n, text) for n, text in enumerate(generate_texts(rng, 8))]
    if rng.random() < 0.4:
        return to_json_lines([mutate_value(rng, record) for record in records]).encode()
    rows = [make_row(n, text) for n, text in enumerate(generate_texts(rng, 8))]
    data = rng.choice(
        [
            lambda: to_json_lines(records).encode(rng.choice(["utf-8", "utf-16"])),
            lambda: json.dumps(records, indent=rng.choice([None, 1])).encode(),
            lambda: to_csv(rows).encode(),
            lambda: gzip.compress(to_csv(rows).encode(), mtime=0),
            lambda: pd.DataFrame(rows).to_parquet(),
        ]
    )()
    for _ in range(rng.randrange(1, 4)):
        position = rng.randrange(len(data) + 1)
        patch = rng.choice([b"", b'"', b"\n", b"\r", b"\0", b"[" * 2000, rng.randbytes(3)])
        data = data[:position] + patch + data[position + rng.choice([0, 1, 30, len(data)]) :]
    return data


def check_corrupt_files(directory, seed, files):
    """Read corrupt files one by one, then all accepted files together."""
    rng, accepted = random.Random(seed), []
    with connect_database() as db:
        define_macros(db)
        for number in range(files):
            path = directory / f"{number}.json"
            path.write_bytes(generate_corrupt_file(rng))
            file_statistics = ReadStatistics(path.name)
            with contextlib.suppress(StancemapError):
                [[split]] = (shard.splits for shard in shards.plan_shards([path], Posts()))
                tables = list(reader.read_split(db, split, (), file_statistics))
                assert sum(map(len, tables)) == file_statistics.post_count
                accepted.append(path)
    [shard] = shards.plan_shards(accepted, Posts())
    (directory / "out").mkdir()
    valid_paths = []
    statistics = summary.combine_statistics_by_file(
        [shard], [shards.read_shard(shard, directory / "out")]
    )
    for split, file_statistics in zip(shard.splits, statistics, strict=True):
        with contextlib.suppress(StancemapError):
            summary.validate_statistics([file_statistics], Posts())
            valid_paths.append(split.path)
    assert files / 4 < len(valid_paths) < files
    dump_fixtures.run_ingest(valid_paths)


@pytest.mark.parametrize("seed", range(2))
def test_corrupt_files_are_counted_or_raise_a_stancemap_error(tmp_path, seed):
    check_corrupt_files(tmp_path, seed, 300)


@pytest.mark.parametrize(
    "write", [to_csv, to_json_lines, json.dumps, partial(json.dumps, indent=1)]
)
def test_result_is_independent_of_block_size(read, monkeypatch, write):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 331)
    monkeypatch.setattr(reader, "BLOCK_BYTES", 512)
    monkeypatch.setattr(csv_reader, "CHUNK_BYTES", 400)
    written = generate_texts(random.Random(0), 400)
    text = write([make_row(n, text) for n, text in enumerate(written)])
    for encoding in ("utf-8", "utf-16"):
        assert read({"posts": text.encode(encoding)})["text"] == written


def test_result_is_independent_of_shard_size(read, monkeypatch):
    records = [
        make_v1_tweet(n % 90, retweeted_status_id_str=str(dump_fixtures.LARGE_ID + n // 2))
        for n in range(100)
    ]
    rows = pd.DataFrame([make_row(n) for n in range(200, 300)])
    files = {"a.jsonl": to_json_lines(records[:70]) + "{\n" + to_json_lines(records[70:])}
    files["b.parquet"] = rows.to_parquet(row_group_size=40)
    unsharded = read(files)
    monkeypatch.setattr(shards, "plan_shards", partial(shards.plan_shards, size=5000))
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    sharded = read(files)
    assert (sharded.posts, sharded.info) == (unsharded.posts, unsharded.info)
    assert "line 71" in sharded.notes


LIMITS_SCRIPT = """
import sys
from pathlib import Path
import stancemap
from stancemap.errors import StancemapError
for path in sorted(Path(sys.argv[1]).glob("*.gz")):
    try:
        stancemap.run(path, path.with_name("study"), until="ingest")
    except StancemapError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_oversized_input_is_rejected_within_a_two_gigabyte_memory_limit(tmp_path):
    oversized = gzip.compress(b"x" * 2**20) * 4000
    starts = [b'{"text": "', b'[{"text": "', b'author,text\na,"']
    files = [gzip.compress(start) + oversized for start in starts]
    files += [gzip.compress(start * 10**6) for start in (b"[", b'{"a":')]
    for number, content in enumerate(files):
        (tmp_path / f"{number}.json.gz").write_bytes(content)
    process = subprocess.run(
        [sys.executable, "-c", LIMITS_SCRIPT, tmp_path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30)),
        capture_output=True,
        text=True,
    )
    messages = process.stdout.splitlines()
    assert len(messages) == len(files), process.stderr
    assert all("over the limit of 32 MB" in message for message in messages[:3])
    assert all("nested too deeply" in message for message in messages[3:])
