"""The same synthetic repost in every format, and what is particular to each."""

import json
from datetime import UTC, datetime

import pytest
from dump_fixtures import (
    ISO_TIME,
    LARGE_ID,
    LINK,
    V1_TIME,
    make_at_uri,
    make_entities,
    make_jetstream_event,
    make_mastodon_status,
    make_reddit_comment,
    make_v1_tweet,
    make_v2_tweet,
    make_web_tweet,
    to_csv,
)

NOON = datetime(2020, 10, 1, 12, tzinfo=UTC)
TEXT, TRUNCATED_TEXT = "Harbour & bridge", "RT @user1: Harbour &amp; bri…"
RAW = "Harbour &amp; bridge https://t.co/x"
FIRST, SECOND = str(LARGE_ID + 1), str(LARGE_ID + 2)
REFERENCE = {"type": "retweeted", "id": FIRST}
V2 = make_v2_tweet(1, RAW, entities=make_entities())


def make_web_repost(year):
    original = {"tweet": make_web_tweet(1, RAW, year, entities=make_entities())}
    return make_web_tweet(2, TRUNCATED_TEXT, year, retweeted_status_result={"result": original})


def make_snscrape_tweet(n, **overrides):
    user = {"id": n * 10, "username": f"user{n}"}
    kind = "snscrape.modules.twitter.Tweet"
    return {
        "_type": kind,
        "id": LARGE_ID + n,
        "user": user,
        "date": "2020-10-01 12:00:00+00:00",
    } | overrides


V1 = make_v1_tweet(
    2,
    TRUNCATED_TEXT,
    retweeted_status=make_v1_tweet(1, RAW, entities=make_entities()),
    quoted_status=make_v1_tweet(3),
)
JSON = [
    ("Twitter v1.1", V1),
    ("Twitter v1.1", {"statuses": [V1], "search_metadata": {}}),
    ("Twitter v2 flattened", make_v2_tweet(2, TRUNCATED_TEXT, referenced_tweets=[REFERENCE | V2])),
    (
        "Twitter v2 pages",
        {
            "data": make_v2_tweet(2, TRUNCATED_TEXT, referenced_tweets=[REFERENCE]),
            "includes": {"tweets": [V2]},
        },
    ),
    ("X web", make_web_repost(2023) | {"__import_meta": {"id": 351}}),
    (
        "X web timeline",
        {"data": [{"entries": [{"tweet_results": {"result": make_web_repost(2026)}}]}]},
    ),
    (
        "Zeeschuimer",
        {"id": 351, "item_id": SECOND, "source_platform": "x.com", "data": make_web_repost(2026)},
    ),
    (
        "snscrape or twscrape",
        make_snscrape_tweet(
            2,
            content=TRUNCATED_TEXT,
            retweetedTweet=make_snscrape_tweet(1, content=RAW, outlinks=[LINK]),
        ),
    ),
]
TWITTER = {"id": SECOND, "author_id": "20"}
TABLES = {
    "twarc-csv": TWITTER
    | {"text": RAW, "created_at": ISO_TIME, "entities.urls": json.dumps([LINK])}
    | {"referenced_tweets.retweeted.id": FIRST, "retweeted_user_id": "10"},
    "twitwi": {"id": SECOND, "user_id": "20", "user_screen_name": "user2", "links": LINK}
    | {"text": f"RT @user1: {RAW} « user3: Quoted — https://twitter.com/user3/status/3 »"}
    | {"timestamp_utc": "1601553600.0", "retweeted_id": FIRST, "retweeted_user_id": "10"},
    "USC 2020": {
        "tweetid": SECOND,
        "userid": "20",
        "date": V1_TIME,
        "text": TRUNCATED_TEXT,
        "rt_text": RAW,
    }
    | {"tweet_type": "quoted_tweet", "rt_tweetid": FIRST, "rt_userid": "10", "urls_list": "[]"}
    | {"rt_urls_list": repr(make_entities()["urls"]), "qtd_tweetid": "3", "reply_userid": "None"},
    "USC X-24": {"id": "1.31202e+18", "url": f"https://x.com/user2/status/{SECOND}"}
    | {"user": repr({"id": 20, "username": "user2"}), "user_id": "20.0", "epoch": "1601553600.0"}
    | {"rawContent": RAW, "links": repr(make_entities()["urls"]), "retweetedTweet": "True"}
    | {"retweetedTweetID": FIRST, "retweetedUserID": "10.0"},
}
FIELDS = "post_id", "author_id", "time", "kind", "text", "urls", "source_post_id"
REPOST = SECOND, "20", NOON, "repost", TEXT, [LINK], FIRST


@pytest.mark.parametrize(
    ("name", "content"), [(n, [r]) for n, r in JSON] + [(n, to_csv([r])) for n, r in TABLES.items()]
)
def test_every_twitter_format_gives_the_same_repost(read, name, content):
    actual = read({"dump": content})
    assert actual.info["files"] == [{"name": "dump", "format": name, "rows": 1}]
    assert actual[*FIELDS, "source_author_id"] == [(*REPOST, "10")]


def test_formats_may_be_mixed_in_one_file_with_notices_between(read):
    notices = [{"delete": {"status": {"id": 1}}}, {"meta": {"result_count": 0}}]
    actual = read({"a.jsonl": [r for _, record in JSON for r in (record, *notices)]})
    assert actual[FIELDS] == [REPOST]
    assert actual.info["dropped"] == {"duplicate": len(JSON) - 1, "not a post": 2 * len(JSON)}


def test_handles_and_post_ids_are_joined_across_files(read):
    fourcat = TWITTER | {"thread_id": "1", "body": "RT @USER1: Hi", "author": "user2"}
    fourcat |= {"unix_timestamp": "1601553600", "is_retweet": "yes", "retweeted_user": "USER1"}
    absent = {"data": make_v2_tweet(3, TRUNCATED_TEXT, referenced_tweets=[REFERENCE])}
    actual = read(
        {"a.csv": to_csv([fourcat]), "b.jsonl": [absent], "c.jsonl": [make_v1_tweet(1, RAW)]}
    )
    assert actual["source_author_id", "text"] == [("10", "Hi"), ("10", TEXT), (None, TEXT)]


def test_congresstweets_keeps_only_the_authors_own_words(read):
    def make_post(n, text, link):
        row = {"id": str(n), "screen_name": f"Rep{n}", "user_id": f"{n}0", "source": "web"}
        return row | {"time": "2020-10-01T08:00:00-04:00", "text": text, "link": link}

    status = "https://www.twitter.com/Rep1/statuses/1"
    quoted = "https://twitter.com/Paper/status/9"
    own = f"Well said {quoted} QT @Paper Their words {LINK}"
    actual = read(
        {"a.json": json.dumps([make_post(1, own, status), make_post(2, f"RT @rep1 {own}", status)])}
    )
    assert actual["time", "text", "urls"] == [(NOON, "Well said", [quoted])] * 2
    assert actual["kind", "source_post_id", "source_author_id"] == [
        ("quote", "9", None),
        ("repost", "1", "10"),
    ]


def test_bluesky_events(read):
    facet = {"index": {"byteStart": 6, "byteEnd": 24}, "features": [{"uri": LINK}]}
    first = make_jetstream_event(
        1, text="Café news.example/st... ok", facets=[facet], langs=["en-US"]
    )
    change = make_jetstream_event(2, "repost", subject={"uri": make_at_uri(1)})["commit"] | {
        "did": "did:plc:2"
    }
    reply = make_jetstream_event(3, text="No", reply={"parent": {"uri": make_at_uri(1)}})["commit"]
    tap = {"id": 1, "type": "record", "record": reply | {"did": "did:plc:3", "action": "create"}}
    quote = make_jetstream_event(
        4, text="Look", embed={"record": {"record": {"uri": make_at_uri(1)}}}
    )
    others = [
        make_jetstream_event(5, "like"),
        {"did": "did:plc:6", "time_us": 1, "kind": "identity"},
    ]
    message = {"$type": "message", "payload": change}
    actual = read({"a.jsonl": [message, tap, quote, *others], "b.jsonl": [first]})
    assert actual["kind", "text", "urls", "source_author_id", "language"] == [
        ("repost", "Café ok", [LINK], "did:plc:1", "en"),
        ("reply", "No", [], "did:plc:1", None),
        ("quote", "Look", [], "did:plc:1", None),
        ("original", "Café ok", [LINK], None, "en"),
    ]
    assert actual["time"] == [NOON] * 4


def test_in_a_bluesky_feed_the_reposter_is_the_author(read):
    view = {"uri": make_at_uri(1), "author": {"did": "did:plc:1"}}
    view["record"] = {"text": "Hi", "created_at": "2020-01-01T00:00:00Z"}
    items = [{"post": view, "reason": {"by": {"did": by}, "indexedAt": ISO_TIME}} for by in "ab"]
    actual = read({"a.json": json.dumps({"feed": items}, indent=1), "b.jsonl": [view]})
    assert actual["author_id", "kind"] == [
        ("a", "repost"),
        ("b", "repost"),
        ("did:plc:1", "original"),
    ]
    assert actual["time", "text", "source_author_id"][:2] == [(NOON, "Hi", "did:plc:1")] * 2


def test_mastodon_html_boosts_and_truth_social_quotes(read):
    tag = '<a href="https://one.example/tags/x" class="mention hashtag">#<span>x</span></a>'
    first = make_mastodon_status(
        1, f'<p>One {tag}<br>two</p><p><a href="{LINK}"><span>news.exa</span></a></p>'
    )
    inline = '<span class="quote-inline"><br/>RT: https://one.example/1</span>'
    actual = read(
        {
            "a.jsonl": [
                make_mastodon_status(2, "", reblog=first),
                make_mastodon_status(3, f"<p>Yes{inline} so</p>", quote=first),
            ]
        }
    )
    assert actual["kind", "text", "urls", "source_author_id"] == [
        ("repost", "One #x\ntwo", [LINK], "10"),
        ("quote", "Yes so", [], "10"),
    ]


def test_mastodon_ids_from_different_servers_do_not_merge_authors(read):
    same = make_mastodon_status(1, id="77", account={"id": "55", "acct": "user1@one.example"})
    other = make_mastodon_status(3, account={"id": "20", "acct": "someone@two.example"})
    actual = read(
        {
            "one.jsonl": [make_mastodon_status(1), make_mastodon_status(2)],
            "two.jsonl": [same, other],
        }
    )
    assert actual["author_id"] == ["10", "user2@one.example", "someone@two.example"]


def test_reddit_links_quoted_lines_and_replies(read):
    story = {"id": "x", "author": "op", "author_fullname": "t2_op", "created_utc": 1601553600}
    story |= {"title": "A title", "selftext": "[removed]", "url": f"{LINK}?a=1&amp;b=2"}
    reply = make_reddit_comment(1, f"&gt; Their words\n\nMine, [see this]({LINK}).")
    actual = read({"RC.jsonl": [reply], "RS.jsonl": [story]})
    assert actual["text", "urls", "source_author_id", "forum", "time"] == [
        ("Mine, see this.", [LINK], "t2_op", "town", NOON),
        ("A title", [f"{LINK}?a=1&b=2"], None, None, NOON),
    ]
