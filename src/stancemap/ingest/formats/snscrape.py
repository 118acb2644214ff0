"""Tweets as snscrape and twscrape write them."""

from msgspec import field

from stancemap.ingest.post import Format, Id, Post, Schema


class User(Schema, rename="camel"):
    id: Id = None
    id_str: Id = field(name="id_str", default=None)
    username: str | None = None
    followers_count: Id = None
    location: str | None = None


class Link(Schema):
    url: str | None = None


class Place(Schema, rename="camel"):
    country_code: str | None = None


class Status(Schema, rename="camel"):
    id: Id = None
    id_str: Id = field(name="id_str", default=None)
    user: User | None = None
    date: Id = None
    raw_content: str | None = None
    content: str | None = None
    links: list[Link] | None = None
    outlinks: list[str] | None = None
    lang: str | None = None
    place: Place | None = None
    retweeted_tweet: Status | None = None
    quoted_tweet: Status | None = None
    in_reply_to_tweet_id: Id = None
    in_reply_to_user: User | None = None


class Tweet(Status, kw_only=True):
    user: User
    date: Id


def _parse_status(tweet: Status) -> Post:
    user = tweet.user or User()
    post = Post(
        tweet.id_str or tweet.id,
        user.id_str or user.id,
        user.username,
        tweet.date,
        tweet.raw_content or tweet.content,
        [link.url for link in tweet.links or () if link.url] or tweet.outlinks or [],
        language=tweet.lang,
        followers=user.followers_count,
        country=tweet.place.country_code if tweet.place else None,
        location=user.location,
    )
    if tweet.retweeted_tweet:
        return post.set_embedded_source("repost", _parse_status(tweet.retweeted_tweet))
    if tweet.quoted_tweet:
        return post.set_embedded_source("quote", _parse_status(tweet.quoted_tweet))
    if tweet.in_reply_to_tweet_id:
        parent_user = tweet.in_reply_to_user or User()
        return post.set_source(
            "reply",
            tweet.in_reply_to_tweet_id,
            parent_user.id_str or parent_user.id,
            parent_user.username,
        )
    return post


FORMATS = (
    Format(
        "snscrape or twscrape",
        lambda r: (
            r.get("_type") == "snscrape.modules.twitter.Tweet"
            or ("retweetedTweet" in r and isinstance(r.get("user"), dict))
        ),
        Tweet,
        lambda tweet: (_parse_status(tweet),),
    ),
)
