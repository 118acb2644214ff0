"""Twitter's API v1.1: a tweet a record, or a page of search posts."""

from stancemap.ingest.post import Format, Id, Post, Schema, make_deletion


class Unwound(Schema):
    url: str | None = None


class Url(Schema):
    url: str | None = None
    expanded_url: str | None = None
    unwound_url: str | None = None
    unwound: Unwound | None = None


class Entities(Schema):
    urls: list[Url] | None = None


class Place(Schema):
    country_code: str | None = None


class User(Schema):
    id_str: Id = None
    id: Id = None
    screen_name: str | None = None
    followers_count: Id = None
    location: str | None = None


class Extended(Schema):
    full_text: str | None = None
    entities: Entities | None = None


class EditHistory(Schema):
    edit_tweet_ids: list[Id] | None = None


class Status(Schema):
    """The fields that X's web JSON keeps under `legacy`."""

    id_str: Id = None
    created_at: Id = None
    text: str | None = None
    full_text: str | None = None
    truncated: bool | None = None
    entities: Entities | None = None
    extended_tweet: Extended | None = None
    user: User | None = None
    user_id_str: Id = None
    lang: str | None = None
    place: Place | None = None
    retweeted_status: Status | None = None
    retweeted_status_id_str: Id = None
    quoted_status: Status | None = None
    quoted_status_id_str: Id = None
    in_reply_to_status_id_str: Id = None
    in_reply_to_user_id_str: Id = None
    in_reply_to_screen_name: str | None = None
    edit_history: EditHistory | None = None


class Tweet(Status, kw_only=True):
    id_str: Id
    user: User


class Deletion(Schema):
    status: Status | None = None


class Notice(Schema):
    delete: Deletion


class Page(Schema):
    statuses: list[Tweet]


def extract_urls(entities: Entities | None) -> list[str]:
    """Return the most expanded form of each URL, in any of Twitter's formats."""
    if not entities or not entities.urls:
        return []
    return [
        url
        for u in entities.urls
        if (url := (u.unwound and u.unwound.url) or u.unwound_url or u.expanded_url or u.url)
    ]


def parse_status(tweet: Status) -> Post:
    """Parse a status and the posts that it embeds."""
    user, extended = tweet.user or User(), tweet.extended_tweet
    full = extended.full_text if extended else tweet.full_text
    post = Post(
        tweet.id_str,
        user.id_str or user.id or tweet.user_id_str,
        user.screen_name,
        tweet.created_at,
        full or tweet.text,
        extract_urls((extended and extended.entities) or tweet.entities),
        is_full_text=bool(full) or tweet.truncated is False,
        language=tweet.lang,
        followers=user.followers_count,
        country=tweet.place.country_code if tweet.place else None,
        location=user.location,
    )
    if tweet.edit_history:
        post.set_edit_history(tweet.edit_history.edit_tweet_ids)
    # A retweet of a quote has a quoted_status too, so retweets come first.
    if tweet.retweeted_status:
        return post.set_embedded_source("repost", parse_status(tweet.retweeted_status))
    if tweet.retweeted_status_id_str:
        return post.set_source("repost", tweet.retweeted_status_id_str, None)
    if tweet.quoted_status:
        return post.set_embedded_source("quote", parse_status(tweet.quoted_status))
    if tweet.quoted_status_id_str:
        return post.set_source("quote", tweet.quoted_status_id_str, None)
    if parent := tweet.in_reply_to_status_id_str:
        author, handle = tweet.in_reply_to_user_id_str, tweet.in_reply_to_screen_name
        return post.set_source("reply", parent, author, handle)
    return post


def _parse_deletion(status: Status | None) -> Post | None:
    return make_deletion(status.id_str) if status and status.id_str else None


FORMATS = (
    Format(
        "Twitter v1.1",
        lambda r: (
            "id_str" in r
            and isinstance(r.get("user"), dict)
            and not ("username" in r["user"] or "legacy" in r)
        ),
        Tweet,
        lambda tweet: (parse_status(tweet),),
    ),
    Format(
        "Twitter v1.1",
        lambda r: "statuses" in r and "search_metadata" in r,
        Page,
        lambda page: map(parse_status, page.statuses),
    ),
    Format(
        "Twitter v1.1",
        lambda r: len(r) == 1 and isinstance(r.get("delete"), dict),
        Notice,
        lambda notice: (_parse_deletion(notice.delete.status),),
        is_notice=True,
    ),
)
