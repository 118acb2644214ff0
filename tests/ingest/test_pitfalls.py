"""Faults that users report against other tools, one test each."""

import bz2
import gzip
import io
import json
import lzma
import tracemalloc
import zipfile

import pandas as pd
import pytest
from dump_fixtures import (
    LARGE_ID,
    LINK,
    make_at_uri,
    make_entities,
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

from stancemap.errors import StancemapError
from stancemap.io.compression import zstd


def test_long_ids_in_a_column_with_blanks_stay_exact(read):
    rows = [make_row(1, source_author_id=LARGE_ID), make_row(2, source_author_id=None)]
    parquet = pd.DataFrame(rows).assign(source_author_id=pd.array([LARGE_ID, None])).to_parquet()
    for name, content in {"a.csv": to_csv(rows), "a.jsonl": rows, "a.parquet": parquet}.items():
        assert read({name: content})["source_author_id"] == [str(LARGE_ID), None]


@pytest.mark.parametrize("rounded", ["1.31202E+18", "1,31202E+18", "1312020000000000000.0"])
def test_rounded_ids_are_reported_and_never_merge_posts_or_authors(read, rounded):
    rows = [make_row(n, f"Post {n}", id=rounded, author_id=rounded, handle=f"h{n}") for n in (1, 2)]
    actual = read({"a.csv": to_csv(rows)})
    assert actual["author_id", "text"] == [("h1", "Post 1"), ("h2", "Post 2")]
    assert actual.info["rounded_ids"] == 2
    assert "a.csv: 2 posts have ids that were rounded" in actual.notes


def test_rounded_authors_without_handles_stop_the_run(read):
    filled = [make_row(n, author_id=f"13120200000000{n}0000") for n in (1, 2, 3)]
    floats = pd.DataFrame([make_row(1, author_id=float(LARGE_ID))]).to_parquet()
    for content in (to_csv([make_row(1, author_id="1.31202E+18")]), to_csv(filled), floats):
        with pytest.raises(StancemapError, match=r"author ids were rounded.*as text"):
            read({"posts": content})


def test_truncated_repost_takes_text_and_links_from_its_original(read):
    full_text, truncated_text = (
        "The harbour plan is a fine idea",
        "RT @user1: The harbour plan is a fi…",
    )
    original = make_v1_tweet(1, f"{full_text} https://t.co/x", entities=make_entities())
    actual = read(
        {
            "a.jsonl": [make_v1_tweet(2, truncated_text, retweeted_status=original), original],
            "b.csv": to_csv(
                [
                    make_row(3, truncated_text, source_post_id=LARGE_ID + 1),
                    make_row(4, truncated_text),
                ]
            ),
        }
    )
    assert actual["author_id", "source_author_id"] == [
        ("20", "10"),
        ("10", None),
        ("a3", "10"),
        ("a4", "10"),
    ]
    assert actual["text", "urls"] == [(full_text, [LINK])] * 4


def test_full_text_replaces_truncated_text(read):
    note = {"note_tweet_results": {"result": {"text": "All of it", "entity_set": make_entities()}}}
    records = [
        make_v1_tweet(
            1, "All o…", extended_tweet={"full_text": "All of it", "entities": make_entities()}
        ),
        {
            "data": make_v2_tweet(
                2, "All o…", note_tweet={"text": "All of it", "entities": make_entities()}
            )
        },
        make_web_tweet(3, "All o…") | {"note_tweet": note},
    ]
    assert read({"a.jsonl": records})["text", "urls"] == [("All of it", [LINK])] * 3


def test_html_is_unescaped_exactly_once(read):
    escaped, text = "Q&amp;A &lt;3 &amp;lt; &#39;", "Q&A <3 &lt; '"
    records = [
        make_v1_tweet(1, escaped),
        make_mastodon_status(2, f"<p>{escaped}</p>"),
        make_reddit_comment(3, escaped),
    ]
    records += [make_jetstream_event(4, text=text)]
    assert read({"a.jsonl": records, "b.csv": to_csv([make_row(5, escaped)])})["text"] == [text] * 5


@pytest.mark.parametrize("separator", ",;\t|")
def test_line_breaks_and_separators_in_cells_do_not_split_a_post(read, separator):
    texts = ['One, "two";\nthree|four\tfive', "Six"]
    content = to_csv([make_row(n, text) for n, text in enumerate(texts)], delimiter=separator)
    assert read({"a.csv": content})["text"] == texts


def test_a_post_in_several_files_is_kept_once_and_all_reposts_stay(read):
    reposts = [
        make_v1_tweet(n, "RT @user1: Some words", retweeted_status=make_v1_tweet(1)) for n in (2, 3)
    ]
    actual = read(
        {
            "a.jsonl": [make_v1_tweet(1), *reposts],
            "b.jsonl": [{"data": [make_v2_tweet(1)]}, reposts[0]],
        }
    )
    assert actual["author_id"] == ["10", "20", "30"]
    assert actual.info["dropped"] == {"duplicate": 2}


def test_invalid_line_is_counted_with_its_file_and_line(read):
    actual = read(
        {
            "a.jsonl": to_json_lines([make_v1_tweet(1)])
            + '\n{"id_str": "12\n'
            + to_json_lines([make_v1_tweet(2), make_v1_tweet(3)])
        }
    )
    assert actual.info["dropped"] == {"unreadable": 1}
    assert "a.jsonl: skipped 1 unreadable rows (line 3:" in actual.notes


def test_a_file_that_is_mostly_unreadable_is_an_error(read):
    with pytest.raises(StancemapError, match=r"b\.jsonl is mostly unreadable \(3 of 4 rows"):
        read(
            {
                "a.jsonl": [make_v1_tweet(1)],
                "b.jsonl": to_json_lines([make_v1_tweet(2)]) + '{"id_str": \n' * 3,
            }
        )


def test_zstd_with_a_two_gigabyte_window_is_read(read):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    content = (
        compressor.compress(to_json_lines([make_reddit_comment(1)]).encode()) + compressor.flush()
    )
    with pytest.raises(zstd.ZstdError, match="memory"):
        zstd.decompress(content)
    assert read({"RC_2020-10.zst": content})["text"] == ["Some words"]


def compress_zip(data):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("dump/posts.jsonl", data)
        file.writestr("__MACOSX/._posts.jsonl", b"\0\5")
    return archive.getvalue()


COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": zstd.compress,
    "zip": compress_zip,
    "parquet": lambda data: pd.DataFrame(map(json.loads, data.splitlines())).to_parquet(),
    "json": lambda data: b"[" + b",".join(data.splitlines()) + b"]",
}


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_truncated_download_is_an_error(read, suffix):
    content = COMPRESSORS[suffix](to_json_lines([make_row(n) for n in range(300)]).encode())
    assert len(read({"whole": content}).posts) == 300
    for end in (len(content) // 2, -1 if suffix != "zip" else -30):
        with pytest.raises(StancemapError, match=rf"cut\.{suffix} is damaged or ends early"):
            read({"a.jsonl": [make_row(0)], f"cut.{suffix}": content[:end]})


def test_new_and_missing_fields_are_ignored(read):
    minimal = {"id_str": "1", "user": {"id_str": "2"}, "text": "Some words"}
    extended = make_v1_tweet(2, place=None, entities={}, new={"deep": [1, {"er": None}]})
    assert read({"a.jsonl": [minimal, extended]})["text"] == ["Some words"] * 2


def test_file_without_usable_posts_is_skipped_unless_no_file_has_any(read):
    likes = {"likes.jsonl": [make_jetstream_event(1, "like")]}
    actual = read({"a.jsonl": [make_v1_tweet(1)]} | likes)
    assert (actual.info["skipped"], actual.info["dropped"]) == (["likes.jsonl"], {"not a post": 1})
    with pytest.raises(StancemapError, match=r"likes\.jsonl was read as Bluesky .* no posts"):
        read(likes)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252"])
def test_windows_encodings_give_the_same_posts(read, encoding):
    text = "Señora Müller’s café – €5"
    files = {"a.csv": "sep=;\r\n" + to_csv([make_row(1, text)], delimiter=";")}
    if encoding != "cp1252":
        files["b.jsonl"] = json.dumps(make_v1_tweet(2, text), ensure_ascii=False) + "\r\n"
        files["c.json"] = json.dumps([make_v1_tweet(3, text)], ensure_ascii=False, indent=4)
    actual = read({name: content.encode(encoding) for name, content in files.items()})
    assert actual["text"] == [text] * len(files)


@pytest.mark.parametrize("shape", ["lines", "array", "csv"])
def test_a_large_file_is_streamed(read, shape):
    records = [make_row(n, padding="x" * 100_000) for n in range(1500)]
    text = {"lines": to_json_lines, "array": json.dumps, "csv": to_csv}[shape](records)
    content = zstd.compress(text.encode())
    read({"warm.jsonl": [make_row(1)]})
    tracemalloc.start()
    try:
        assert len(read({"a.zst": content}).posts) == len(records)
        assert tracemalloc.get_traced_memory()[1] < len(text) / 2
    finally:
        tracemalloc.stop()


def test_a_date_limit_also_uses_when_a_bluesky_post_was_seen(read):
    backdated = make_jetstream_event(2, text="Later", seen=1701553600_000000)
    actual = read(
        {"a.jsonl": [make_jetstream_event(1, text="Then"), backdated]}, before="2020-11-01"
    )
    assert actual["post_id"] == [make_at_uri(1)]
    assert actual.info["dropped"] == {"too late": 1}


def test_deleted_is_not_an_author(read):
    records = [
        make_reddit_comment(1, author="[deleted]"),
        make_reddit_comment(2, parent_id="t1_c1"),
    ]
    rows = to_csv([make_row(3, author_id="[deleted]"), make_row(4, source_author_id="[deleted]")])
    actual = read({"a.jsonl": records, "b.csv": rows})
    assert actual["author_id", "source_author_id"] == [("user2", None), ("a4", None)]
    assert actual.info["dropped"] == {"deleted author": 2}
