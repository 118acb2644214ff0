"""Bluesky: events from Jetstream and Tap, and the feed and post views of its API.

The Python SDK, and so 4CAT, writes the views' keys in snake case; both spellings are read.
"""

from collections.abc import Iterator

from msgspec import field

from stancemap.ingest.post import Format, Id, Post, Record, Schema, make_deletion
from stancemap.ingest.text import escape_text

POST, REPOST = "app.bsky.feed.post", "app.bsky.feed.repost"


class Ref(Schema):
    """A link, or any of the wrappers that lead to one."""

    uri: str | None = None
    record: Ref | None = None
    external: Ref | None = None
    media: Ref | None = None
    parent: Ref | None = None


class Span(Schema):
    start: int | None = field(name="byteStart", default=None)
    end: int | None = field(name="byteEnd", default=None)
    byte_start: int = 0
    byte_end: int = 0


class Facet(Schema):
    index: Span | None = None
    features: list[Ref] | None = None


class Content(Schema):
    text: str | None = None
    created: Id = field(name="createdAt", default=None)
    created_at: Id = None
    langs: list[str] | None = None
    facets: list[Facet] | None = None
    embed: Ref | None = None
    reply: Ref | None = None
    subject: Ref | str | None = None


class Change(Schema):
    did: str | None = None
    collection: str | None = None
    rkey: str | None = None
    operation: str | None = None
    action: str | None = None
    record: Content | None = None
    time: Id = None


class Event(Schema):
    did: str
    time_us: Id
    commit: Change | None = None


class Message(Schema):
    payload: Change


class Tap(Schema):
    id: int
    type: str
    record: Change | None = None


class Actor(Schema):
    did: str
    handle: str | None = None


class Indexed(Schema, kw_only=True):
    indexed: Id = field(name="indexedAt", default=None)
    indexed_at: Id = None


class View(Indexed):
    uri: str
    author: Actor
    record: Content


class Reason(Indexed):
    by: Actor | None = None
    uri: str | None = None


class Node(Schema):
    """An item of a feed or a thread. One that was deleted or blocked has no post."""

    post: View | None = None
    reason: Reason | None = None
    parent: Node | None = None
    replies: list[Node] | None = None


class Item(Node, kw_only=True):
    post: View


class StoredRecord(Schema):
    uri: str
    value: Content


class Page(Schema):
    feed: tuple[Item, ...] = ()
    posts: tuple[View, ...] = ()


def _set_source_uri(post: Post, kind: str, uri: str) -> Post:
    return post.set_source(kind, uri, uri.removeprefix("at://").partition("/")[0])


def _parse_content(uri: str, did: str | None, content: Content, seen: Id) -> Post:
    text, urls, spans = content.text or "", [], []
    for facet in content.facets or ():
        if linked := [feature.uri for feature in facet.features or () if feature.uri]:
            urls += linked
            if span := facet.index:
                spans.append((span.start or span.byte_start, span.end or span.byte_end))
    if spans:
        text = _remove_link_labels(text, spans)
    embed = content.embed or Ref()
    if (external := (embed.media or embed).external) and external.uri:
        urls.append(external.uri)
    time, language = content.created or content.created_at, ",".join(content.langs or ())
    post = Post(uri, did, None, time, escape_text(text), urls, language=language, seen=seen)
    quoted = embed.record and (embed.record.record or embed.record).uri
    if quoted and POST in quoted:
        return _set_source_uri(post, "quote", quoted)
    if content.reply and content.reply.parent and content.reply.parent.uri:
        return _set_source_uri(post, "reply", content.reply.parent.uri)
    return post


def _remove_link_labels(text: str, spans: list[tuple[int, int]]) -> str:
    """Remove the shortened links, such as `example.com/a-lo...`, but not linked words."""
    data, kept, position = text.encode(errors="ignore"), [], 0
    for start, end in sorted(spans):
        label = data[start:end]
        if start >= position and b"." in label and b" " not in label:
            kept.append(data[position:start].rstrip(b" "))
            position = end
    return b"".join([*kept, data[position:]]).decode(errors="ignore")


def _parse_change(
    change: Change | None, did: str | None = None, seen: Id = None
) -> list[Post | None]:
    if not change or change.collection not in (POST, REPOST):
        return [None]
    did, seen, operation = did or change.did, seen or change.time, change.operation or change.action
    uri = f"at://{did}/{change.collection}/{change.rkey}"
    if operation == "delete":
        return [make_deletion(uri, seen)]
    if not change.record or operation not in ("create", "update"):
        return [None]
    post = _parse_record(uri, did, change.record, seen)
    if post and operation == "update":
        post.edited = seen or post.time
    return [post]


def _parse_record(uri: str, did: str | None, record: Content, seen: Id = None) -> Post | None:
    """Parse a post or repost from a repository. Return None for another collection's record."""
    post, subject = _parse_content(uri, did, record, seen), record.subject
    if POST in uri:
        return post
    if REPOST in uri and isinstance(subject, Ref) and subject.uri:
        return _set_source_uri(post, "repost", subject.uri)
    return None


def _parse_view(view: View) -> Post:
    post = _parse_content(view.uri, view.author.did, view.record, view.indexed or view.indexed_at)
    post.handle = view.author.handle
    return post


def _parse_item(view: View, reason: Reason | None) -> Post:
    post = _parse_view(view)
    if not reason or not reason.by:
        return post
    reposter, time = reason.by, reason.indexed or reason.indexed_at
    uri = reason.uri or f"at://{reposter.did}/{REPOST}/{view.uri.removeprefix('at://')}"
    repost = Post(uri, reposter.did, reposter.handle, time, None, [], seen=time)
    return repost.set_embedded_source("repost", post)


def _parse_thread(node: Node) -> Iterator[Post | None]:
    if node.parent:
        yield from _parse_thread(node.parent)
    yield _parse_item(node.post, node.reason) if node.post else None
    for reply in node.replies or ():
        yield from _parse_thread(reply)


def _parse_page(page: Page) -> list[Post]:
    return [*(_parse_item(i.post, i.reason) for i in page.feed), *map(_parse_view, page.posts)]


def _is_view(value: object) -> bool:
    return (
        isinstance(value, dict)
        and isinstance(value.get("record"), dict)
        and "uri" in value
        and "author" in value
    )


def _is_page(record: Record) -> bool:
    items = record.get("feed") or record.get("posts")
    first = items[0] if isinstance(items, list) and items else None
    return isinstance(first, dict) and _is_view(first.get("post", first))


FORMATS = (
    Format(
        "Bluesky Jetstream",
        lambda r: "did" in r and "time_us" in r,
        Event,
        lambda event: _parse_change(event.commit, event.did, event.time_us),
    ),
    Format(
        "Bluesky Jetstream",
        lambda r: isinstance(r.get("payload"), dict) and "did" in r["payload"],
        Message,
        lambda message: _parse_change(message.payload),
    ),
    Format(
        "Bluesky Tap",
        lambda r: isinstance(r.get("record"), dict) and "rkey" in r["record"],
        Tap,
        lambda tap: _parse_change(tap.record),
    ),
    Format("Bluesky views", _is_view, View, lambda view: (_parse_view(view),)),
    Format("Bluesky views", lambda r: _is_view(r.get("post")), Item, _parse_thread),
    Format("Bluesky views", _is_page, Page, _parse_page),
    Format(
        "Bluesky records",
        lambda r: isinstance(r.get("value"), dict) and str(r.get("uri")).startswith("at://"),
        StoredRecord,
        lambda stored: (_parse_record(stored.uri, None, stored.value),),
    ),
)
