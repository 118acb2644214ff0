"""The archive that X gives an account's owner: JavaScript files that assign a JSON array."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath

import msgspec

from stancemap.errors import InputError
from stancemap.ingest.post import Record
from stancemap.ingest.statistics import NotPostsError
from stancemap.io.compression import read_bytes

ASSIGNMENT = re.compile(rb"\s*window\.YTD\.(\w+)\.part\d+ *= *")
_POST_COLLECTIONS = (b"tweet", b"tweets", b"community_tweet")
_MAX_ACCOUNT_BYTES = 1 << 20


def make_record_converter(
    collection: bytes, path: Path, member: str | None
) -> Callable[[Record], Record]:
    """Build the function that converts the records of `collection` to API v1.1 tweets."""
    if collection not in _POST_COLLECTIONS:  # Such as direct messages, likes and deleted posts.
        raise NotPostsError("it is a part of an X archive that contains no public posts")
    user = _read_user(path, member)

    def convert_record(record: Record) -> Record:
        tweet = record["tweet"] if isinstance(record.get("tweet"), dict) else record
        versions = re.findall(r"\d{9,}", str(tweet.get("edit_info", "")))
        history = {"edit_tweet_ids": list(dict.fromkeys(versions))}
        return tweet | {"user": user, "edit_history": history}

    return convert_record


def _read_user(path: Path, member: str | None) -> Record:
    with suppress(InputError, LookupError, TypeError, msgspec.DecodeError):
        if member:
            sibling = str(PurePosixPath(member).with_name("account.js"))
            data = read_bytes(path, _MAX_ACCOUNT_BYTES, sibling)
        else:
            data = read_bytes(path.with_name("account.js"), _MAX_ACCOUNT_BYTES)
        account = msgspec.json.decode(data.partition(b"=")[2])[0]["account"]
        return {"id_str": account["accountId"], "screen_name": account["username"]}
    raise InputError(
        f"{member or path.name} is from an X archive, which names its author only in account.js. "
        "Put an intact account.js in the same directory."
    )
