"""Real files against expected values computed with the standard library alone."""

import contextlib
import csv
import gzip
import html
import json
import re

import pytest
from dump_fixtures import run_ingest

from stancemap.io.compression import zstd


def load_records(path):
    data = path.read_bytes()
    if path.suffix == ".zst":
        data = zstd.decompress(data, options={zstd.DecompressionParameter.window_log_max: 31})
    if path.suffix == ".csv":
        return list(csv.DictReader(data.decode().splitlines(keepends=True)))
    try:
        value = json.loads(data)
        return value if isinstance(value, list) else [value]
    except ValueError:
        actual = []
        for line in data.split(b"\n"):
            with contextlib.suppress(ValueError):
                actual.append(json.loads(line))
        return actual


# Each of these yields (id, author, text, links, the reposted author or None).
def parse_v1(t):
    source = t.get("retweeted_status")
    body = (source or t).get("extended_tweet", source or t)
    links = [u.get("unwound", {}).get("url", u["expanded_url"]) for u in body["entities"]["urls"]]
    text = body.get("full_text") or body["text"]
    yield t["id_str"], t["user"]["id_str"], text, links, source and source["user"]["id_str"]


def parse_v2(t, included=None):
    source = next((r for r in t.get("referenced_tweets", []) if r["type"] == "retweeted"), None)
    body = (included[source["id"]] if included else source) if source else t
    links = [
        u.get("unwound_url", u["expanded_url"]) for u in body.get("entities", {}).get("urls", [])
    ]
    yield t["id"], t["author_id"], body["text"], links, source and body["author_id"]


def parse_v2_page(page):
    included = {t["id"]: t for t in page["includes"].get("tweets", [])}
    for t in page["data"] if isinstance(page["data"], list) else [page["data"]]:
        yield from parse_v2(t, included)


def parse_twarc(r):
    links = json.loads(r["entities.urls"] or "[]")
    links = [u if isinstance(u, str) else u["expanded_url"] for u in links]
    text = json.loads(r["text"]) if "type" in r else r["text"].replace("\\n", "\n")
    yield r["id"], r["author_id"], text, links, r.get("retweeted_user_id") or None


def parse_twitwi(r):
    text = r["text"].removeprefix(f"RT @{r['retweeted_user']}: ")
    links = r["links"].split("|") if r["links"] else []
    yield r["id"], r["user_id"], text, links, r["retweeted_user_id"] or None


def parse_fourcat(r):
    yield r["id"], r["author_id"], r["body"].partition(": ")[2], [], r["retweeted_user"]


def parse_twscrape(t):
    assert not t["retweetedTweet"]
    yield t["id_str"], t["user"]["id_str"], t["rawContent"], [u["url"] for u in t["links"]], None


def parse_graphql(document):
    entries = [document]
    if "data" in document:
        timeline = document["data"]["search_by_raw_query"]["search_timeline"]["timeline"]
        entries = [e for e in timeline["instructions"][0]["entries"] if "tweet" in e["entryId"]]
    for entry in entries:
        t = entry["content"]["itemContent"]["tweet_results"]["result"]
        t = t.get("tweet", t)
        source = t["legacy"].get("retweeted_status_result", {}).get("result")
        legacy = (source or t)["legacy"]
        note = (source or t).get("note_tweet", {}).get("note_tweet_results", {}).get("result", {})
        urls = legacy["entities"].get("urls", []) + note.get("entity_set", {}).get("urls", [])
        text, links = note.get("text", legacy["full_text"]), [u["expanded_url"] for u in urls]
        yield (
            t["rest_id"],
            t["legacy"]["user_id_str"],
            text,
            links,
            source and legacy["user_id_str"],
        )


def parse_bluesky_record(record):
    text, links = record.get("text", ""), []
    for facet in record.get("facets", []):
        if link := facet["features"][0].get("uri"):
            links.append(link)
            label = record["text"].encode()[facet["index"]["byteStart"] : facet["index"]["byteEnd"]]
            text = text.replace(label.decode(), "") if b"." in label else text
    embed = record.get("embed", {})
    external = embed.get("media", embed).get("external")
    return html.escape(text), links + ([external["uri"]] if external else [])


def parse_firehose(event):
    change = event.get("commit") or event.get("record") or {}
    did, collection = event.get("did") or change["did"], change.get("collection", "")
    if "create" in change.values() and collection.split(".")[-1] in ("post", "repost"):
        source = change["record"].get("subject", {}).get("uri")
        uri = f"at://{did}/{collection}/{change['rkey']}"
        yield uri, did, *parse_bluesky_record(change["record"]), source and source.split("/")[2]


def parse_feed(page):
    for item in page["feed"]:
        post, author = item["post"], item["post"]["author"]["did"]
        if "reason" in item:
            yield None, item["reason"]["by"]["did"], *parse_bluesky_record(post["record"]), author
        else:
            yield post["uri"], author, *parse_bluesky_record(post["record"]), None


def parse_mastodon(status):
    source = status["reblog"]
    body = source or status
    content = re.sub('<p class="quote-inline">.*?</p>', "", body["content"])
    links = [u for u, rest in re.findall('href="(.*?)"(.*?)>', content) if "mention" not in rest]
    links = links or ([body["card"]["url"]] if body.get("card") else [])
    text = body["spoiler_text"] + " " + re.sub("<.*?>", "", content.replace("</p>", " "))
    yield status["uri"], status["account"]["id"], text, links, source and source["account"]["id"]


def parse_reddit(thing):
    if thing["author"] == "[deleted]":
        return
    source = (thing.get("crosspost_parent_list") or [None])[0]
    source = source if source and source["title"] == thing["title"] else None
    t = source or thing
    body = t.get("body") or t.get("selftext", "")
    body = "" if body in ("[removed]", "[deleted]") else body.replace("&amp;#x200B;", "")
    body = "\n".join(line for line in body.split("\n") if not line.startswith(("&gt;", ">")))
    links = re.findall(r"(?:https?://|www\.)[^\s)\]|]+", html.unescape(body).replace("\\_", "_"))
    links += [html.unescape(t["url"])] if "://" in t.get("url", "") and not t["is_self"] else []
    body = "" if body == t.get("title") else body
    text = t.get("title", "") + " " + re.sub(r"\]\((http|/)[^)]*\)", " ", body)
    name = ("t3_" if "title" in thing else "t1_") + thing["id"]
    author = thing.get("author_fullname") or thing["author"]
    yield name, author, text, links, source and source["author_fullname"]


ORACLES = {
    "4cat-csv": parse_fourcat,
    "bluesky-feed": parse_feed,
    "bluesky-jetstream": parse_firehose,
    "mastodon": parse_mastodon,
    "reddit": parse_reddit,
    "twarc-csv": parse_twarc,
    "twitter-v1": parse_v1,
    "twitter-v2-flat": parse_v2,
    "twitter-v2-pages": parse_v2_page,
    "twitwi-csv": parse_twitwi,
    "twscrape": parse_twscrape,
    "x-graphql": parse_graphql,
}


def split_words(text):
    return re.findall(r"[^\W_]+", re.sub(r"(https?://|www\.)\S+", "", text))


@pytest.mark.parametrize("format_name", ORACLES)
def test_counts_authors_texts_links_and_sources(data, format_name):
    assert {path.name for path in (data / "formats").iterdir()} == ORACLES.keys()
    for path in sorted((data / "formats" / format_name).iterdir()):
        rows = [post for record in load_records(path) for post in ORACLES[format_name](record)]
        expected = list({post[0] or n: post for n, post in enumerate(rows)}.values())
        actual = run_ingest(path).posts
        assert len(actual) == len(expected) > 0, path.name
        for post, (post_id, author, text, links, source) in zip(actual, expected, strict=True):
            assert post["post_id"] == post_id or post_id is None
            assert post["author_id"] == author
            assert post["time"] is not None
            assert split_words(post["text"]) == split_words(html.unescape(text))
            assert "http" not in post["text"]
            assert set(post["urls"]) == set(links)
            assert (post["kind"] == "repost") == bool(source)
            if source:
                assert (post["source_author_id"] or post["source_handle"]) == source


def test_the_three_brexit_files_give_the_same_posts(data):
    first, *others = (run_ingest(path) for path in data.glob("formats/*/brexit.*"))
    assert len(first.posts) == 100
    assert first["kind"].count("repost") == 67
    assert [other.posts for other in others] == [first.posts] * 2


def test_congress(data):
    directory = data / "congress2020/posts"
    raw = [
        post
        for path in directory.iterdir()
        for post in json.loads(gzip.decompress(path.read_bytes()))
    ]
    ids = {post["screen_name"].lower(): post["user_id"] for post in raw}
    authors = {post["id"]: post["user_id"] for post in raw}
    expected = {  # The link finds the source where an account has changed its handle.
        p["id"]: ids.get(re.match(r"RT @(\w*)", p["text"])[1].lower())
        or authors.get(p["link"].split("/")[-1])
        for p in raw
        if p["text"].startswith("RT @")
    }
    actual = run_ingest(directory)
    assert actual.info["read"] == len(raw) == 131_128
    reposts = [post for post in actual.posts if post["kind"] == "repost"]
    assert {post["post_id"]: post["source_author_id"] for post in reposts} == expected
    assert not [text for text in actual["text"] if " QT @" in text]
