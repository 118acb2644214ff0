"""Small synthetic dumps in each format, and a way to read them as a study does."""

import csv
import io
import json
import tempfile
from pathlib import Path

import pyarrow.parquet as pq

import stancemap

LARGE_ID = 1312020000000000001
V1_TIME = "Thu Oct 01 12:00:00 +0000 2020"
ISO_TIME = "2020-10-01T12:00:00.000Z"
LINK = "https://news.example/story"


class IngestResult:
    def __init__(self, work):
        self.info = json.loads((work / "ingest.json").read_text())
        self.posts = pq.read_table(work / "posts").to_pylist()
        assert self.info["read"] == len(self.posts) + sum(self.info["dropped"].values())
        assert self.info["kept"] == len(self.posts) == len(set(self["post_id"]))

    def __getitem__(self, names):
        if isinstance(names, str):
            return [post[names] for post in self.posts]
        return [tuple(post[name] for name in names) for post in self.posts]

    @property
    def notes(self):
        return " ".join(self.info["notes"])


def run_ingest(posts, **settings):
    """Run the ingest stage, and check that every row is accounted for."""
    with tempfile.TemporaryDirectory() as output_directory:
        settings = {f"posts.{key}": value for key, value in settings.items()}
        stancemap.run(posts, output_directory, until="ingest", settings=settings)
        return IngestResult(Path(output_directory, "work"))


def ingest_files(directory, files, **settings):
    """Write files, given as bytes, text or a list of JSON records, and read their directory."""
    directory = Path(tempfile.mkdtemp(dir=directory))
    for name, content in files.items():
        content = to_json_lines(content) if isinstance(content, list) else content
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return run_ingest(directory, **settings)


def to_json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def to_csv(records, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list({key: 0 for r in records for key in r}), **dialect)
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def make_row(n, text="Some words", **overrides):
    return {
        "id": str(LARGE_ID + n),
        "author_id": f"a{n}",
        "text": text,
        "time": ISO_TIME,
    } | overrides


def make_v1_tweet(n, text="Some words", **overrides):
    user = {"id_str": f"{n}0", "screen_name": f"user{n}", "followers_count": 5}
    return {
        "id_str": str(LARGE_ID + n),
        "created_at": V1_TIME,
        "user": user,
        "text": text,
    } | overrides


def make_v2_tweet(n, text="Some words", **overrides):
    return {
        "id": str(LARGE_ID + n),
        "author_id": f"{n}0",
        "created_at": ISO_TIME,
        "text": text,
    } | overrides


def make_entities(url=LINK):
    return {"urls": [{"url": "https://t.co/x", "expanded_url": url}]}


def make_web_tweet(n, text="Some words", year=2026, **legacy):
    name = {"screen_name": f"user{n}"}
    user = {"core": name, "relationship_counts": {"followers": 5}}
    if year < 2026:
        user = {"legacy": name | {"followers_count": 5}}
    legacy |= {"full_text": text, "user_id_str": f"{n}0", "created_at": V1_TIME}
    return {
        "rest_id": str(LARGE_ID + n),
        "core": {"user_results": {"result": user}},
        "legacy": legacy,
    }


def make_jetstream_event(n, collection="post", seen=1601553600_000000, **record):
    commit = {"operation": "create", "collection": f"app.bsky.feed.{collection}", "rkey": f"k{n}"}
    commit["record"] = {"createdAt": "2020-10-01T12:00:00.00000000Z"} | record
    return {"did": f"did:plc:{n}", "time_us": seen, "kind": "commit", "commit": commit}


def make_at_uri(n):
    return f"at://did:plc:{n}/app.bsky.feed.post/k{n}"


def make_mastodon_status(n, content="<p>Some words</p>", **overrides):
    account = {"id": f"{n}0", "acct": f"user{n}", "url": f"https://one.example/@user{n}"}
    status = {"id": str(n), "uri": f"https://one.example/{n}", "created_at": ISO_TIME}
    return status | {"account": account, "content": content} | overrides


def make_reddit_comment(n, body="Some words", **overrides):
    thing = {"id": f"c{n}", "author": f"user{n}", "created_utc": "1601553600"}
    return thing | {"subreddit": "town", "parent_id": "t3_x", "body": body} | overrides
