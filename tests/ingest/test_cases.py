"""Synthetic inputs, modelled on files that researchers hold, against their expected posts."""

import json
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from dump_fixtures import run_ingest

CASES = Path(__file__).with_name("cases")
TABLE_CASES = json.loads((CASES / "tables/expected.json").read_text(encoding="utf-8"))
URLS = ["https://news.example.org/levy"]
TIME = datetime(2026, 3, 2, 10, tzinfo=UTC)
X = "2028000000000000"
MASTODON_SOURCE = {
    "source_post_id": "https://social.example/users/ann/statuses/116000000000000001",
    "source_author_id": "21",
}
REDDIT_COMMENTS = [
    {"post_id": "t1_c1", "kind": "reply", "text": "Nonsense", "source_post_id": "t3_s1"},
    {"kind": "reply", "text": "See the report", "urls": URLS, "source_author_id": "bo_reed"},
    {"kind": "reply", "text": ""},
]
FAIR = {"text": "The levy is fair", "time": TIME}

# For each input: the expected fields of each post, and the counts of dropped rows.
PLATFORM_CASES = {
    "x_v2_post_fields.jsonl": (
        [
            {"kind": "repost", "source_post_id": X + "101", "source_author_id": "11", "urls": URLS}
            | {"text": "The harbor levy pays for the ferries and I support it"},
            {"text": "Some say the levy is good but I oppose it entirely"},
            {"kind": "reply", "source_post_id": X + "101", "source_author_id": "11"},
        ],
        {},
    ),
    "x_v2_retweet_without_expansion.jsonl": (
        [
            {"kind": "repost", "source_handle": "ann_vale", "text": "The harbor levy is fair"},
            {"kind": "original"},
        ],
        {},
    ),
    "x_v2_edit_history.jsonl": ([{"post_id": X + "106"}], {"duplicate": 1}),
    "twitwi_bluesky.csv": (
        [
            {"author_id": "did:plc:ann", "handle": "ann.example", "time": TIME.replace(second=1)},
            {"author_id": "did:plc:ann"},
            {"author_id": "did:plc:bo", "kind": "quote", "source_author_id": "did:plc:ann"}
            | {"text": "This is wrong"},
        ],
        {},
    ),
    "reddit_comments.csv": (REDDIT_COMMENTS, {}),
    "reddit_comments_control.jsonl": (REDDIT_COMMENTS, {"deleted author": 1}),
    "reddit_api_listing.json": ([REDDIT_COMMENTS[0] | {"author_id": "bo_reed"}], {}),
    "arctic_shift_api.json": ([REDDIT_COMMENTS[0] | {"author_id": "bo_reed"}], {}),
    "reddit_crosspost_title.jsonl": (
        [{"kind": "quote", "text": "Look at these fools praising the levy"}],
        {},
    ),
    "reddit_placeholders.jsonl": ([{"kind": "reply", "text": ""}], {"bot": 1, "no text": 1}),
    "fourcat_telegram.csv": (
        [
            {"author_id": "501", "kind": "original", "forum": "harbor"},
            {"author_id": "502", "kind": "reply", "source_author_id": "501"},
            {"author_id": "503", "kind": "repost", "source_author_id": "900"}
            | {"source_handle": "levy_watch"},
        ],
        {},
    ),
    "fourcat_v2.ndjson": ([{"handle": "bo_reed", "followers": 250, "location": "Ohio"}], {}),
    "zeeschuimer_truth_social.ndjson": ([FAIR | {"author_id": "21"}], {}),
    "zeeschuimer_promoted.ndjson": ([FAIR], {"promoted": 1}),
    "truth_one_file_per_status": ([FAIR], {"no text": 1}),
    "mastodon_references.jsonl": (
        [
            {"post_id": MASTODON_SOURCE["source_post_id"]},
            MASTODON_SOURCE | {"kind": "reply"},
            MASTODON_SOURCE | {"kind": "quote"},
            {"text": "Nonsense"},
        ],
        {},
    ),
    "jetstream_delete.jsonl": (
        [{"text": "New text"}],
        {"deleted": 1, "duplicate": 1, "not a post": 1},
    ),
    "jetstream_facets_control.jsonl": ([{"text": "Été 🎉 is good", "urls": URLS}], {}),
    "brandwatch.csv": (
        [
            {"author_id": "11", "followers": 250, "country": "US", "kind": "original"},
            {"author_id": "12", "kind": "reply", "source_handle": "ann_vale"},
        ],
        {},
    ),
    "telegram_result.json": (
        [
            {"author_id": "user501", "text": "Read this", "urls": URLS, "time": TIME},
            {"author_id": "user502", "source_author_id": "user501", "forum": "Harbor"},
        ],
        {},
    ),
    "meta_content_library.csv": (
        [FAIR | {"author_id": "41", "handle": "harbor_page", "urls": URLS}],
        {},
    ),
    "tiktok_research.json": ([FAIR | {"author_id": "ann_vale", "country": "US"}], {}),
    "youtube_data_tools.csv": ([FAIR | {"author_id": "UC1", "handle": "ann_vale"}], {}),
    "convokit_utterances.jsonl": ([FAIR | {"author_id": "ann_vale", "forum": "harbor"}], {}),
    "meltwater.csv": ([FAIR | {"author_id": "ann_vale", "language": "en"}], {}),
    "x_archive": ([FAIR | {"author_id": "11", "handle": "ann_vale"}], {}),
    "bluesky_thread.json": (
        [FAIR, {"author_id": "did:plc:bo", "kind": "reply", "source_author_id": "did:plc:ann"}],
        {},
    ),
    "bluesky_list_records.json": ([FAIR | {"author_id": "did:plc:ann"}], {}),
    "rtweet.csv": ([{"kind": "original"}, {"kind": "repost", "source_author_id": "x11"}], {}),
}


@pytest.mark.parametrize("case", TABLE_CASES, ids=lambda case: case["file"])
def test_table_case(case):
    actual = run_ingest(CASES / "tables" / case["file"])
    assert len(actual.posts) == case["posts"]
    assert actual["kind"].count("repost") == case["reposts"]
    assert set(case["authors"]) in (set(actual["author_id"]), set(actual["handle"]))
    assert len(set(actual["author_id"])) == len(case["authors"])
    urls = {url for urls in actual["urls"] for url in urls}
    assert {url for url in urls if urlsplit(url).netloc != "twitter.com"} == set(case["links"])
    assert min(actual["time"]) == datetime.fromisoformat(case["first_time"])
    text = "\n".join(actual["text"])
    assert [part for part in case.get("text_contains", ()) if part not in text] == []
    assert [part for part in case.get("text_excludes", ()) if part in text] == []
    if "replies" in case:
        assert actual["kind"].count("reply") == case["replies"]
    if "source_authors" in case:
        assert list(filter(None, actual["source_author_id"])) == case["source_authors"]


@pytest.mark.parametrize("name", PLATFORM_CASES)
def test_platform_case(name):
    expected_posts, expected_dropped = PLATFORM_CASES[name]
    actual = run_ingest(CASES / "platforms" / name)
    pairs = zip(actual.posts, expected_posts, strict=True)
    assert [
        {field: post[field] for field in expected} for post, expected in pairs
    ] == expected_posts
    assert actual.info["dropped"] == expected_dropped


def test_language_filter_matches_any_language_of_a_post():
    actual = run_ingest(CASES / "platforms/jetstream_languages.jsonl", languages="en")
    assert actual["language"] == ["en", "en"]
