"""Reddit submissions and comments, as the API, Pushshift and Arctic Shift return them.

Only the fields are mapped here. Titles, Markdown and ids are handled in the shared cleaning, so
that a table of the same posts gives the same result.
"""

from collections.abc import Iterator

from stancemap.ingest.post import Format, Id, Post, Record, Schema


class Thing(Schema):
    id: Id = None
    name: str | None = None
    author: str | None = None
    author_fullname: str | None = None
    created_utc: Id = None
    edited: Id | bool = None
    subreddit: str | None = None
    body: str | None = None
    parent_id: Id = None
    link_id: Id = None
    title: str | None = None
    selftext: str | None = None
    url: str | None = None
    is_self: bool | None = None
    promoted: bool | None = None
    crosspost_parent: str | None = None
    crosspost_parent_list: list[Thing] | None = None
    replies: Listing | list[Thing] | Id = None
    comments: list[Thing] | Id = None


class Listing(Schema):
    data: Children | None = None


class Children(Schema):
    children: tuple[Child, ...] = ()


class Child(Schema):
    data: Thing


class Entry(Thing, kw_only=True):
    author: str | None
    created_utc: Id


class RedditPost(Post):
    is_reddit: bool = True
    forum: str | None = None
    title: str | None = None
    link: str | None = None
    thread_id: Id = None
    reply_post_id: Id = None
    repost_post_id: Id = None
    repost_author_id: Id = None
    repost_handle: str | None = None
    repost_title: str | None = None
    repost_text: str | None = None
    repost_urls: str | None = None


def _get_link(thing: Thing) -> str | None:
    return None if thing.is_self else thing.url


def _parse_thing(thing: Thing) -> RedditPost:
    post = RedditPost(
        thing.name or thing.id,
        thing.author_fullname,
        thing.author,
        thing.created_utc,
        thing.body or thing.selftext,
        None,
        kind="original" if thing.body is None else "reply",
        edited=thing.edited or None,
        drop_reason="promoted" if thing.promoted else None,
        forum=thing.subreddit,
        title=thing.title,
        link=_get_link(thing),
        thread_id=thing.link_id,
        reply_post_id=thing.parent_id,
        repost_post_id=thing.crosspost_parent,
    )
    if thing.crosspost_parent_list:
        source = thing.crosspost_parent_list[0]
        post.repost_post_id = post.repost_post_id or source.name
        post.repost_author_id, post.repost_handle = source.author_fullname, source.author
        post.repost_title, post.repost_text = source.title, source.selftext
        post.repost_urls = _get_link(source)
    return post


def _parse_tree(thing: Thing) -> Iterator[Post | None]:
    """Yield a post and the comments nested in it, with None for each "load more" stub."""
    yield _parse_thing(thing) if thing.author or thing.body or thing.title else None
    nested = thing.replies or thing.comments
    if isinstance(nested, Listing) and nested.data:
        nested = [child.data for child in nested.data.children]
    if isinstance(nested, list):
        for child in nested:
            yield from _parse_tree(child)


def _is_api_object(record: Record) -> bool:
    """Reject objects that a script has renamed or joined, which are read as a table."""
    keys = record.keys()
    if not keys >= {"created_utc", "author"} or keys & {"text", "comment_id", "comment_body"}:
        return False
    if "body" in keys:
        return "title" not in keys and bool(keys & {"parent_id", "link_id"})
    return "title" in keys and bool(keys & {"selftext", "is_self"})


FORMATS = (Format("Reddit", _is_api_object, Entry, _parse_tree),)
