"""Synthetic dumps of any size in each format, for formats.py. Half of the posts are reposts."""

import csv
import io
import json
import random
from collections.abc import Callable
from pathlib import Path

POSTS = 500
"""The number of distinct posts. A file repeats them with new ids."""
ID_PREFIX = "1312020"
ISO, V1_TIME = "2020-10-01T12:00:00.000Z", "Thu Oct 01 12:00:00 +0000 2020"
WORDS = [
    "harbour",
    "bridge",
    "vote",
    "plan",
    "town",
    "café",
    "council",
    "&amp;",
    "the",
    "of",
    "a",
    "to",
    "in",
    "is",
    "#budget",
    "@mayor",
    "👍",
]


def make_words(n: int, count: int = 28) -> str:
    return " ".join(random.Random(n).choices(WORDS, k=count))


def make_id(n: int) -> str:
    return f"{ID_PREFIX}{n + 1:012}"


def make_url(n: int) -> str:
    return f"https://paper-{n % 40}.example/story/{n}"


def make_text(n: int) -> str:
    return f"{make_words(n)} https://t.co/a{n}"


def make_unused_fields(count: int) -> dict:
    """Build `count` fields that no reader uses, which are most of a real record."""
    values = [
        False,
        1234,
        None,
        "https://pbs.example/profile_images/815279765259/a_normal.jpg",
        "C0DEED",
    ]
    return {f"some_other_field_{n}": values[n % len(values)] for n in range(count)}


def make_entities(n: int) -> dict:
    url = {"url": f"https://t.co/a{n}", "expanded_url": make_url(n), "indices": [90, 113]}
    mention = {"screen_name": "mayor", "name": "The Mayor", "id": 7, "indices": [3, 9]}
    return {
        "urls": [url],
        "hashtags": [{"text": "budget", "indices": [1, 8]}],
        "mentions": [mention],
    }


def make_v1_user(n: int) -> dict:
    fields = {"id_str": f"{n % 97}", "screen_name": f"user{n % 97}", "followers_count": n}
    return (
        fields
        | {"location": "Harbour Town", "description": make_words(n, 18)}
        | make_unused_fields(33)
    )


def make_v1_tweet(n: int) -> dict:
    tweet = {
        "id_str": make_id(n),
        "created_at": V1_TIME,
        "user": make_v1_user(n),
        "lang": "en",
    } | make_unused_fields(22)
    tweet |= {"text": f"{make_words(n)[:120]}…", "entities": make_entities(n)}
    if n % 2:
        return tweet | {"retweeted_status": make_v1_tweet(n - 1)}
    return tweet | {"extended_tweet": {"full_text": make_text(n), "entities": make_entities(n)}}


def make_v2_user(n: int) -> dict:
    fields = {"id": f"{n}", "username": f"user{n}", "location": "Harbour Town"}
    metrics = {"public_metrics": {"followers_count": n} | make_unused_fields(3)}
    return fields | metrics | {"description": make_words(n, 18)} | make_unused_fields(8)


def make_v2_tweet(n: int, flat: bool = False) -> dict:
    topic = {"domain": {"id": "10", "name": "Person", "description": make_words(1, 8)}}
    tweet = {
        "id": make_id(n),
        "author_id": f"{n}",
        "created_at": ISO,
        "lang": "en",
    } | make_unused_fields(5)
    tweet |= {
        "text": make_text(n),
        "entities": make_entities(n),
        "public_metrics": make_unused_fields(4),
    }
    tweet |= {"context_annotations": [topic | {"entity": topic["domain"]}] * 4}
    if n % 2:
        source = make_v2_tweet(n - 1, flat) if flat else {"id": make_id(n - 1)}
        tweet["referenced_tweets"] = [source | {"type": "retweeted"}]
    return tweet | ({"author": make_v2_user(n)} if flat else {})


def make_v2_page(start: int) -> dict:
    span = range(start, start + 100)
    includes = {
        "users": [make_v2_user(n) for n in span],
        "tweets": [make_v2_tweet(n) for n in span[::2]],
    }
    return {"data": [make_v2_tweet(n) for n in span], "includes": includes}


def make_web_tweet(n: int) -> dict:
    legacy = {
        "full_text": make_text(n),
        "user_id_str": f"{n % 97}",
        "created_at": V1_TIME,
    } | make_unused_fields(18)
    legacy |= {"entities": make_entities(n)}
    legacy |= {"retweeted_status_result": {"result": make_web_tweet(n - 1)}} if n % 2 else {}
    core = {"user_results": {"result": {"legacy": make_v1_user(n)} | make_unused_fields(12)}}
    return {"rest_id": make_id(n), "legacy": legacy, "core": core} | make_unused_fields(12)


def make_twscrape_tweet(n: int) -> dict:
    tweet = {
        "id": int(make_id(n)),
        "date": ISO,
        "rawContent": make_text(n),
        "links": [{"url": make_url(n)}],
    }
    tweet |= {
        "user": {"id": n % 97, "username": f"user{n % 97}"} | make_unused_fields(20)
    } | make_unused_fields(25)
    return tweet | {"retweetedTweet": make_twscrape_tweet(n - 1) if n % 2 else None}


def make_at_uri(n: int) -> str:
    return f"at://did:plc:{n % 97}/app.bsky.feed.post/{make_id(n)}"


def make_jetstream_event(n: int) -> dict:
    record = {"text": make_words(n), "langs": ["en"], "embed": {"external": {"uri": make_url(n)}}}
    record = {"subject": {"uri": make_at_uri(n - 1)}} if n % 2 else record
    commit = {"operation": "create", "rkey": make_id(n), "record": record | {"createdAt": ISO}}
    commit |= {"collection": f"app.bsky.feed.{'repost' if n % 2 else 'post'}"} | make_unused_fields(
        4
    )
    return {"did": f"did:plc:{n % 97}", "time_us": 1601553600000000, "commit": commit}


def make_bluesky_view(n: int) -> dict:
    author = {"did": f"did:plc:{n % 97}", "handle": f"user{n % 97}.example"} | make_unused_fields(8)
    post = {
        "uri": make_at_uri(n),
        "author": author,
        "record": {"text": make_words(n), "createdAt": ISO},
    }
    return {
        "post": post | make_unused_fields(10),
        "reason": {"by": author, "indexedAt": ISO} if n % 2 else None,
    }


def make_mastodon_status(n: int) -> dict:
    content = f'<p>{make_words(n)} <a href="{make_url(n)}"><span>paper.example/st</span></a></p>'
    account = {"id": f"{n % 97}", "acct": f"user{n % 97}@one.example"} | make_unused_fields(25)
    status = {"id": make_id(n), "created_at": ISO, "account": account, "content": content}
    return (
        status | {"reblog": make_mastodon_status(n - 1) if n % 2 else None} | make_unused_fields(22)
    )


def make_reddit_comment(n: int, width: int = 50) -> dict:
    body = f"{make_words(n)} {make_url(n)}" if n % 10 == 0 else make_words(n)
    body = f"&gt; {make_words(n - 1, 8)}\n\n{body}" if n % 20 == 1 else body
    comment = {"id": make_id(n), "author": f"user{n % 97}", "created_utc": 1601553600}
    return comment | {"body": body, "parent_id": f"t1_{make_id(n - 1)}"} | make_unused_fields(width)


def make_row(n: int, names: str, width: int = 0) -> dict:
    """Build a row with the headings `names` for id, author, time, text, links and source."""
    values = [
        make_id(n),
        n % 97,
        ISO,
        make_text(n),
        json.dumps([make_url(n)]),
        n % 89 if n % 2 else None,
    ]
    headings = names.split()
    return (
        dict.fromkeys(headings)
        | dict(zip(headings, values, strict=False))
        | make_unused_fields(width)
    )


def make_json_lines_writer(
    make: Callable[[int], dict], step: int = 1
) -> Callable[[], tuple[str, str]]:
    return lambda: ("", "".join(json.dumps(make(n)) + "\n" for n in range(0, POSTS, step)))


def format_csv(rows: list[dict]) -> tuple[str, str]:
    """Return the header and the body."""
    body = io.StringIO()
    csv.writer(body).writerows(row.values() for row in rows)
    return ",".join(rows[0]) + "\r\n", body.getvalue()


def make_csv_writer(names: str, width: int = 0) -> Callable[[], tuple[str, str]]:
    return lambda: format_csv([make_row(n, names, width) for n in range(POSTS)])


PLAIN = "id author_id time text urls source_author_id"
WRITERS = {
    "twitter-v1": make_json_lines_writer(make_v1_tweet),
    "twitter-v2-flat": make_json_lines_writer(lambda n: make_v2_tweet(n, flat=True)),
    "twitter-v2-pages": make_json_lines_writer(make_v2_page, 100),
    "x-timeline": make_json_lines_writer(
        lambda n: {"data": [{"tweet_results": {"result": make_web_tweet(n)}}]}
    ),
    "zeeschuimer": make_json_lines_writer(
        lambda n: {"item_id": n, "source_platform": "x.com", "data": make_web_tweet(n)}
    ),
    "twscrape": make_json_lines_writer(make_twscrape_tweet),
    "jetstream": make_json_lines_writer(make_jetstream_event),
    "bluesky-views": make_json_lines_writer(make_bluesky_view),
    "mastodon": make_json_lines_writer(make_mastodon_status),
    "reddit": make_json_lines_writer(make_reddit_comment),
    "reddit-csv": lambda: format_csv([make_reddit_comment(n, 5) for n in range(POSTS)]),
    "congresstweets": make_json_lines_writer(
        lambda n: make_row(n, "id user_id time text link source screen_name")
    ),
    "twarc-csv": make_csv_writer(
        "id author_id created_at text entities.urls retweeted_user_id "
        "referenced_tweets.retweeted.id",
        75,
    ),
    "twitwi": make_csv_writer(
        "id user_id timestamp_utc text links retweeted_user_id user_screen_name", 50
    ),
    "4cat-csv": make_csv_writer("id author_id timestamp body urls retweeted_user thread_id", 30),
    "usc-2020": make_csv_writer("tweetid userid date text urls_list rt_userid tweet_type", 60),
    "usc-x-24": make_csv_writer(
        "id user_id epoch text links retweetedUserID retweetedTweetID user username", 25
    ),
    "csv": make_csv_writer(PLAIN),
    "jsonl": make_json_lines_writer(lambda n: make_row(n, PLAIN)),
}


def write_dump(name: str, path: Path, size: float) -> int:
    """Write about `size` bytes, and return the number of posts."""
    header, body = (part.encode() for part in WRITERS[name]())
    copies = max(1, round(size / len(body)))
    with path.open("wb") as file:
        file.write(header)
        for copy in range(copies):
            file.write(body.replace(ID_PREFIX.encode(), str(int(ID_PREFIX) + copy).encode()))
    return copies * POSTS
