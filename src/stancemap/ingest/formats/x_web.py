"""The JSON behind X's web pages: whole responses, and what Zeeschuimer and 4CAT keep of them."""

from collections.abc import Iterator

import msgspec

from stancemap.ingest.formats import twitter_v1
from stancemap.ingest.formats.twitter_v1 import Entities, Status, User, extract_urls
from stancemap.ingest.post import Format, Id, Post, Record, Schema


class Counts(Schema):
    followers: Id = None


class Author(Schema):
    """Until 2025 everything was under `legacy`; in 2026 nothing is."""

    rest_id: Id = None
    legacy: User | None = None
    core: User | None = None
    location: User | None = None
    relationship_counts: Counts | None = None


class AuthorResult(Schema):
    result: Author | None = None


class Core(Schema):
    user_results: AuthorResult | None = None


class Note(Schema):
    note_tweet_results: Note | None = None
    result: Note | None = None
    text: str | None = None
    entity_set: Entities | None = None


class Legacy(Status):
    retweeted_status_result: Result | None = None


class EditControl(Schema):
    edit_tweet_ids: list[Id] | None = None
    edit_control_initial: EditControl | None = None


class Node(Schema):
    """A tweet, a wrapper around one, or a tombstone."""

    rest_id: Id = None
    tweet: Node | None = None
    legacy: Legacy | None = None
    core: Core | None = None
    user: User | None = None
    note_tweet: Note | None = None
    quoted_status_result: Result | None = None
    edit_control: EditControl | None = None
    promoted: bool | None = None


class Result(Schema):
    result: Node | None = None


class Tweet(Node, kw_only=True):
    legacy: Legacy


class Item(Schema):
    item_id: Id
    data: Node


def _parse_node(node: Node | None) -> Post | None:
    is_promoted = node and node.promoted
    node = node and (node.tweet or node)
    if not node or not node.legacy:
        return None
    legacy = node.legacy
    author = (node.core and node.core.user_results and node.core.user_results.result) or Author()
    legacy.id_str = node.rest_id or legacy.id_str
    legacy.user = author.legacy or node.user or legacy.user
    post = twitter_v1.parse_status(legacy)
    post.author_id = legacy.user_id_str or author.rest_id or post.author_id
    post.handle = (author.core and author.core.screen_name) or post.handle
    post.location = (author.location and author.location.location) or post.location
    if author.relationship_counts:
        post.followers = author.relationship_counts.followers
    if is_promoted or node.promoted:
        post.drop_reason = "promoted"
    if control := node.edit_control:
        post.set_edit_history((control.edit_control_initial or control).edit_tweet_ids)
    results = node.note_tweet and node.note_tweet.note_tweet_results
    if results and (note := results.result) and note.text:
        post.text, post.urls = note.text, [*(post.urls or ()), *extract_urls(note.entity_set)]
    if reposted := legacy.retweeted_status_result:
        source = _parse_node(reposted.result)
        return (
            post.set_embedded_source("repost", source)
            if source
            else post.set_source("repost", None, None)
        )
    quoted = _parse_node(node.quoted_status_result.result) if node.quoted_status_result else None
    return post.set_embedded_source("quote", quoted) if quoted and post.kind != "repost" else post


def _find_entries(response: Record) -> Iterator[Record]:
    """Find the entries of a timeline response that contain a tweet, at any depth."""
    stack: list[object] = [response]
    while stack:
        value = stack.pop()
        if isinstance(value, list):
            stack.extend(reversed(value))
        elif isinstance(value, dict):
            if value.get("tweet_results") or value.get("tweetResult"):
                yield value
            else:
                stack.extend(reversed(value.values()))


def _parse_entry(entry: Record) -> Post | None:
    result = msgspec.convert(entry.get("tweet_results") or entry["tweetResult"], Result)
    if (post := _parse_node(result.result)) and "promotedMetadata" in entry:
        post.drop_reason = "promoted"
    return post


def _is_zeeschuimer_tweet(record: Record) -> bool:
    data = record.get("data")
    is_item = "item_id" in record and "source_platform" in record and isinstance(data, dict)
    return is_item and not {"legacy", "tweet", "rest_id"}.isdisjoint(record["data"])


FORMATS = (
    Format(
        "Zeeschuimer",
        _is_zeeschuimer_tweet,
        Item,
        lambda item: filter(None, [_parse_node(item.data)]),
    ),
    Format(
        "X web",
        lambda r: isinstance(r.get("legacy"), dict) and "full_text" in r["legacy"],
        Tweet,
        lambda tweet: (_parse_node(tweet),),
    ),
    Format(
        "X web timeline",
        lambda r: any(_find_entries(r)),
        Record,
        lambda r: map(_parse_entry, _find_entries(r)),
    ),
)
