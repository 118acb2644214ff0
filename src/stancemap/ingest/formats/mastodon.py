"""Statuses of Mastodon and of Truth Social, which is built on it."""

from stancemap.ingest.post import Format, Id, Post, Schema
from stancemap.ingest.text import escape_text, parse_html


class Account(Schema):
    id: Id = None
    acct: str | None = None
    url: str | None = None
    followers_count: Id = None
    location: str | None = None


class Card(Schema):
    url: str | None = None


class Status(Schema):
    """A status, or Mastodon's wrapper around a quoted one."""

    id: Id = None
    uri: str | None = None
    account: Account | None = None
    created_at: Id = None
    content: str | None = None
    spoiler_text: str | None = None
    language: str | None = None
    card: Card | None = None
    mentions: list[Account] | None = None
    reblog: Status | None = None
    quote: Status | None = None
    quoted_status: Status | None = None
    quote_id: Id = None
    quoted_status_id: Id = None
    edited_at: Id = None
    sponsored: bool | None = None
    in_reply_to_id: Id = None
    in_reply_to_account_id: Id = None


class Toot(Status, kw_only=True):
    account: Account
    content: str | None


def _get_handle(account: Account) -> str | None:
    """Return `name@server`, which unlike the id is the same on every server."""
    if not account.acct or "@" in account.acct or not account.url:
        return account.acct
    return f"{account.acct}@{account.url.partition('//')[2].partition('/')[0]}"


def _parse_status(status: Status) -> Post:
    account = status.account or Account()
    text, urls = parse_html(status.content or "")
    if status.spoiler_text:
        text = f"{escape_text(status.spoiler_text)}\n{text}"
    if not urls and status.card and status.card.url:
        urls.append(status.card.url)
    post = Post(
        status.uri or status.id,
        account.id,
        _get_handle(account),
        status.created_at,
        text,
        urls,
        language=status.language,
        followers=account.followers_count,
        location=account.location,
        local_id=status.id,
        edited=status.edited_at,
        drop_reason="promoted" if status.sponsored else None,
    )
    if status.reblog:
        return post.set_embedded_source("repost", _parse_status(status.reblog))
    if status.quote and status.quote.quoted_status_id and not status.quote.quoted_status:
        return post.set_source("quote", status.quote.quoted_status_id, None)
    if status.quote:
        return post.set_embedded_source(
            "quote", _parse_status(status.quote.quoted_status or status.quote)
        )
    if status.quote_id:
        return post.set_source("quote", status.quote_id, None)
    if status.in_reply_to_id:
        parent_account_id = status.in_reply_to_account_id
        handles = (
            _get_handle(a) for a in (account, *(status.mentions or ())) if a.id == parent_account_id
        )
        return post.set_source(
            "reply", status.in_reply_to_id, parent_account_id, next(handles, None)
        )
    return post


FORMATS = (
    Format(
        "Mastodon or Truth Social",
        lambda r: "content" in r and isinstance(r.get("account"), dict),
        Toot,
        lambda toot: (_parse_status(toot),),
    ),
)
