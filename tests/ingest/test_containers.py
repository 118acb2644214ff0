"""A platform's posts give the same result in every container and wrapper."""

import io
import json
import zipfile

import pandas as pd
import pytest
from dump_fixtures import (
    ISO_TIME,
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
)

from stancemap.errors import InputError
from stancemap.ingest import json_document, reader

CONTAINERS = {
    "jsonl": lambda records: records,
    "columns.json": lambda records: pd.DataFrame(records, dtype=object).to_json(),
    "index.json": lambda records: pd.DataFrame(records, dtype=object).to_json(orient="index"),
    "split.json": lambda records: pd.DataFrame(records, dtype=object).to_json(orient="split"),
    "kibana.json": lambda records: json.dumps(
        {"hits": {"hits": [{"_source": r} for r in records]}}
    ),
    "repr.csv": to_csv,
    "dotted.csv": lambda records: pd.json_normalize(records).to_csv(),
    "underscores.csv": lambda records: pd.json_normalize(records, sep="_").to_csv(),
    "parquet": lambda records: pd.DataFrame(records).to_parquet(),
}


def make_v1_pair(n):
    extended = {"full_text": "Levy &amp; tolls https://t.co/x", "entities": make_entities()}
    original = make_v1_tweet(n, "Levy &amp; to…", extended_tweet=extended)
    source = make_v1_tweet(n + 2, "Levy &amp; to…", extended_tweet=extended)
    return [original, make_v1_tweet(n + 1, "RT @user: Levy…", retweeted_status=source)]


def make_v2_pair(n):
    original = make_v2_tweet(n, "Levy &amp; tolls https://t.co/x", entities=make_entities())
    references = [{"type": "retweeted", "id": original["id"]}]
    return [original, make_v2_tweet(n + 1, "RT @user: Levy…", referenced_tweets=references)]


def make_mastodon_pair(n):
    content = f'<blockquote>No</blockquote><p>Levy &amp; tolls <a href="{LINK}">news.exa</a></p>'
    common = {"in_reply_to_account_id": None}
    original, source = (make_mastodon_status(m, content, **common) for m in (n, n + 2))
    return [original, make_mastodon_status(n + 1, "", reblog=source, **common)]


def make_reddit_pair(n):
    def make_submission(m, **fields):
        submission = {"id": f"s{m}", "author": f"user{m}", "created_utc": 1601553600}
        return submission | {"title": "Levy &amp; tolls", "selftext": "", "url": LINK} | fields

    parent = make_submission(n + 2, selftext="&gt; No")
    crosspost = {"crosspost_parent": f"t3_s{n + 2}", "crosspost_parent_list": [parent]}
    return [make_submission(n), make_submission(n + 1, url="/r/town/comments/s/", **crosspost)]


def make_bluesky_pair(n):
    def make_view(m):
        record = {"text": "Levy & tolls", "createdAt": ISO_TIME}
        record["embed"] = {"external": {"uri": LINK}}
        return {"uri": make_at_uri(m), "author": {"did": f"did:plc:{m}"}, "record": record}

    reason = {"by": {"did": f"did:plc:{n + 1}"}, "indexedAt": ISO_TIME}
    return [{"post": make_view(n), "reason": None}, {"post": make_view(n + 2), "reason": reason}]


def make_telethon_pair(n):
    def make_message(m, forward):
        message = {"id": m, "date": ISO_TIME, "message": "Levy & tolls", "fwd_from": forward}
        peers = {"peer_id": {"channel_id": 5}, "from_id": {"user_id": m}}
        return message | peers | {"entities": [{"offset": 0, "url": LINK}]}

    forward = {"date": ISO_TIME, "from_id": {"channel_id": 9}}
    return [make_message(n, None), make_message(n + 1, forward)]


@pytest.mark.parametrize(
    "make_pair",
    [
        make_v1_pair,
        make_v2_pair,
        make_mastodon_pair,
        make_reddit_pair,
        make_bluesky_pair,
        make_telethon_pair,
    ],
)
def test_original_and_repost_are_equal_in_every_container(read, make_pair):
    files = {
        f"{index}.{name}": write(make_pair(10 * index + 10))
        for index, (name, write) in enumerate(CONTAINERS.items())
    }
    actual = read(files)
    assert actual.info["skipped"] == []
    expected = [(kind, "Levy & tolls", [LINK]) for kind in ("original", "repost")]
    assert actual["kind", "text", "urls"] == expected * len(files)
    assert len(set(actual["author_id"])) == len(actual.posts)
    assert all(actual["time"])
    assert all(
        source or handle for source, handle in actual["source_author_id", "source_handle"][1::2]
    )


def test_reprs_of_objects_are_parsed_without_being_executed(read):
    users = [
        "User(username='ann', id=1, created=datetime.datetime(2011, 3, 7, tzinfo=timezone.utc))",
        "{'username': \"o'bo\", 'id': np.int64(2), 'api': <tweepy.api.API object at 0x7f00>}",
        "{'username': 'cy', 'id': 3, 'x': __import__('sys').exit(), 'score': nan}",
    ]
    references = ["[<ReferencedTweet id=55 type='quoted'>]", "", ""]
    rows = [
        {"user": user, "text": "Hi", "referenced_tweets": cell}
        for user, cell in zip(users, references, strict=True)
    ]
    assert read({"a.csv": to_csv(rows)})["author_id", "handle", "kind"] == [
        ("1", "ann", "quote"),
        ("2", "o'bo", "original"),
        ("3", "cy", "original"),
    ]


def test_nested_comments_are_read_with_their_parents(read):
    def make_listing(*things):
        return {"kind": "Listing", "data": {"children": [{"data": thing} for thing in things]}}

    def make_youtube_comment(n, **fields):
        snippet = {"textDisplay": "Hi<br>all", "authorChannelId": {"value": f"UC{n}"}}
        return {"id": f"Ug{n}", "snippet": snippet | {"publishedAt": ISO_TIME} | fields}

    replies = make_listing(make_reddit_comment(2, parent_id="t1_c1", replies=""), {"count": 3})
    thread = {"id": "Ug1", "snippet": {"topLevelComment": make_youtube_comment(1)}}
    thread["replies"] = {"comments": [make_youtube_comment(2, parentId="Ug1")]}
    scraped = make_row(5, comments=[{"id": "c9", "author": "bo", "body": "No"}])
    actual = read(
        {
            "a.json": json.dumps([make_listing(make_reddit_comment(1, replies=replies))]),
            "b.json": json.dumps({"items": [thread]}),
            "c.jsonl": [scraped],
        }
    )
    assert actual["author_id", "source_author_id"] == [
        *(("user1", None), ("user2", "user1")),
        *(("UC1", None), ("UC2", "UC1")),
        *(("a5", None), ("bo", "a5")),
    ]


def test_zeeschuimer_items_of_other_platforms(read):
    instagram = {"pk": "1", "taken_at": 1601553600, "caption": {"text": "Hi"}}
    items = [
        instagram | {"user": {"pk": "1", "username": "ann"}},
        instagram | {"pk": "2", "user": {"pk": "2"}, "text_post_app_info": {"repost_count": 0}},
        {"id": "3", "owner": {"id": "3"}, "taken_at_timestamp": 1601553600}
        | {"edge_media_to_caption": {"edges": [{"node": {"text": "Hi"}}]}},
        {"cid": "4", "aweme_id": "9", "text": "Hi", "create_time": 1601553600, "reply_id": "0"}
        | {"user": {"uid": "4", "unique_id": "di"}},
        {"aweme_id": "5", "desc": "Hi", "create_time": 1601553600, "author": {"uid": "5"}},
        {"i": "6", "ca": ISO_TIME, "c": "<p>Hi</p>", "author_info": {"i": "6", "un": "fay"}},
        {"actor": {"urn": "7"}, "commentary": {"text": {"text": "Hi"}}}
        | {"updateMetadata": {"urn": f"urn:li:activity:{1601553600_000 << 22}"}},
        {"id": "8", "title": "Hi", "creationTs": 1601553600, "creator": {"accountId": "8"}},
    ]
    envelope = {"id": 1, "item_id": "1", "source_platform": "example.org"}
    actual = read({f"{n}.ndjson": [envelope | {"data": item}] for n, item in enumerate(items)})
    assert actual["author_id", "text", "kind"] == [(str(n), "Hi", "original") for n in range(1, 9)]
    assert {time.isoformat() for time in actual["time"]} == {"2020-10-01T12:00:00+00:00"}


@pytest.mark.parametrize("indent", [None, 1])
def test_telegram_export_over_the_record_limit_is_streamed(read, monkeypatch, indent):
    for module in (json_document, reader):
        monkeypatch.setattr(module, "MAX_LINE_BYTES", 2000)
    monkeypatch.setattr("stancemap.ingest.blocks.BLOCK_BYTES", 500)
    monkeypatch.setattr(reader, "BLOCK_BYTES", 500)
    text = [{"type": "blockquote", "text": "Yes"}, "No"]
    messages = [
        {"id": n, "type": "message", "date": ISO_TIME, "from_id": f"user{n}", "text": text}
        for n in range(1, 200)
    ]
    chats = [{"name": name, "id": n, "messages": messages} for n, name in enumerate("ab", 1)]
    actual = read({"result.json": json.dumps({"chats": {"list": chats}}, indent=indent)})
    assert actual["forum", "text"] == [(name, "No") for name in "ab" for _ in messages]


def test_x_archive_in_a_zip_gives_only_public_posts(read):
    def write_archive(**collections):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, records in collections.items():
                archive.writestr(
                    f"data/{name}.js", f"window.YTD.{name}.part0 = {json.dumps(records)}"
                )
        return {"archive.zip": buffer.getvalue()}

    tweets = [{"tweet": {"id_str": "1", "full_text": "RT @bo: Public"}}]
    account = [{"account": {"accountId": "11", "username": "ann"}}]
    private = [{"message": {"senderId": "11", "text": "Private"}}]
    actual = read(write_archive(tweets=tweets, account=account, direct_messages=private))
    assert actual["author_id", "kind", "text"] == [("11", "repost", "Public")]
    with pytest.raises(InputError, match=r"tweets\.js .* account\.js"):
        read(write_archive(tweets=tweets))


def test_deletions_and_edits_apply_across_files(read):
    def make_deletion(n, seen):
        event = make_jetstream_event(n, seen=seen)
        event["commit"] = {k: v for k, v in event["commit"].items() if k != "record"}
        event["commit"]["operation"] = "delete"
        return event

    ids = [str(LARGE_ID + n) for n in (3, 4)]
    promoted = {"tweet_results": {"result": make_web_tweet(8)}, "promotedMetadata": {}}
    first_versions = [
        *(make_v1_tweet(1, "Deleted"), make_v1_tweet(3, "Edited")),
        make_mastodon_status(5, "<p>A longer first version</p>"),
        make_jetstream_event(6, text="Deleted"),
        make_jetstream_event(7, text="Recreated", seen=1601553602_000000),
        {"data": {"entries": [promoted]}},
    ]
    later = [
        {"delete": {"status": {"id_str": str(LARGE_ID + 1)}}},
        make_mastodon_status(5, "<p>Short</p>", edited_at=ISO_TIME),
        *(make_deletion(n, 1601553601_000000) for n in (6, 7)),
    ]
    edit = make_row(4, "Final", author_id="30", edit_history_tweet_ids=json.dumps(ids))
    actual = read({"a.jsonl": first_versions, "b.jsonl": later, "c.csv": to_csv([edit])})
    assert actual["text"] == ["Recreated", "Short", "Final"]
    assert actual.info["dropped"] == {"deleted": 2, "duplicate": 2, "not a post": 3, "promoted": 1}
