"""Twitter's API v2: pages of results, stream events, and tweets flattened by twarc."""

from stancemap.ingest.formats.twitter_v1 import Entities, extract_urls
from stancemap.ingest.post import Format, Id, Post, Record, Schema

KINDS = {"retweeted": "repost", "reposted": "repost", "quoted": "quote", "replied_to": "reply"}


class Metrics(Schema):
    followers_count: Id = None


class User(Schema):
    id: Id = None
    username: str | None = None
    location: str | None = None
    public_metrics: Metrics | None = None


class Place(Schema):
    id: Id = None
    place_id: Id = None
    country_code: str | None = None


class Note(Schema):
    text: str | None = None
    entities: Entities | None = None


class Tweet(Schema):
    """A tweet or a reference to one. In 2026, X renamed `tweet` to `post` in field names."""

    id: Id
    type: str | None = None
    author_id: Id = None
    author: User | None = None
    author_user: User | None = None
    created_at: Id = None
    text: str | None = None
    note_tweet: Note | None = None
    note_post: Note | None = None
    entities: Entities | None = None
    referenced_tweets: list[Tweet] | None = None
    referenced_posts: list[Tweet] | None = None
    edit_history_tweet_ids: list[Id] | None = None
    edit_history_post_ids: list[Id] | None = None
    in_reply_to_user_id: Id = None
    lang: str | None = None
    geo: Place | None = None


class Flat(Tweet, kw_only=True):
    author_id: Id
    text: str


class Includes(Schema):
    users: list[User] | None = None
    tweets: list[Tweet] | None = None
    posts: list[Tweet] | None = None
    places: list[Place] | None = None


class Page(Schema):
    data: list[Tweet] | Tweet
    includes: Includes | None = None


def _parse_fields(tweet: Tweet) -> Post:
    user, note = tweet.author or tweet.author_user or User(), tweet.note_tweet or tweet.note_post
    urls = extract_urls(tweet.entities)
    return Post(
        tweet.id,
        tweet.author_id or user.id,
        user.username,
        tweet.created_at,
        (note and note.text) or tweet.text,
        urls + extract_urls(note.entities) if note else urls,
        language=tweet.lang,
        followers=user.public_metrics.followers_count if user.public_metrics else None,
        country=tweet.geo.country_code if tweet.geo else None,
        location=user.location,
    )


def _parse_tweet(tweet: Tweet, included: dict[Id, Tweet]) -> Post:
    post = _parse_fields(tweet)
    post.set_edit_history(tweet.edit_history_tweet_ids or tweet.edit_history_post_ids)
    if not (referenced := tweet.referenced_tweets or tweet.referenced_posts):
        return post
    references = {reference.type: reference for reference in referenced}
    for name, kind in KINDS.items():
        if reference := references.get(name):
            post.set_embedded_source(kind, _parse_fields(included.get(reference.id, reference)))
            if kind == "reply":
                post.source_author_id = post.source_author_id or tweet.in_reply_to_user_id
            break
    return post


def _parse_page(page: Page) -> list[Post]:
    includes = page.includes or Includes()
    tweets = page.data if isinstance(page.data, list) else [page.data]
    users = {user.id: user for user in includes.users or ()}
    places = {place.id: place for place in includes.places or ()}
    included = {tweet.id: tweet for tweet in (*tweets, *(includes.tweets or includes.posts or ()))}
    for tweet in (*tweets, *included.values()):
        tweet.author = users.get(tweet.author_id, tweet.author)
        if tweet.geo:
            tweet.geo = places.get(tweet.geo.place_id, tweet.geo)
    return [_parse_tweet(tweet, included) for tweet in tweets]


def _is_page(record: Record) -> bool:
    data = record.get("data")
    first = data[0] if isinstance(data, list) and data else data
    if not isinstance(first, dict) or not first.keys() >= {"id", "text"} or "user" in first:
        return False
    is_api_object = first.keys() >= {"author_id", "created_at"} and "schema" not in record
    return is_api_object or "includes" in record


def _is_flat(record: Record) -> bool:
    marker_keys = ["referenced_tweets", "referenced_posts", "entities", "public_metrics"]
    marker_keys += ["edit_history_tweet_ids", "edit_history_post_ids", "author_user"]
    return {"id", "author_id", "text", "created_at"} <= record.keys() and (
        isinstance(record.get("author"), dict) or any(key in record for key in marker_keys)
    )


FORMATS = (
    Format("Twitter v2 pages", _is_page, Page, _parse_page),
    Format("Twitter v2 flattened", _is_flat, Flat, lambda tweet: (_parse_tweet(tweet, {}),)),
)
