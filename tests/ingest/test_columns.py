"""The choice of columns by heading and by value, for tables that no layout describes."""

import json
from datetime import UTC, datetime

import pandas as pd
from dump_fixtures import ISO_TIME, LINK, to_csv

NOON = datetime(2020, 10, 1, 12, tzinfo=UTC)


def make_files(variants, write=to_csv):
    """Write three rows per variant, with `{n}` replaced by a number unique across files."""
    return {
        f"{index:02}": write(
            [
                {heading: str(cell).format(n=10 * index + n) for heading, cell in variant.items()}
                for n in range(3)
            ]
        )
        for index, variant in enumerate(variants)
    }


def list_numbers(variants):
    return [10 * index + n for index in range(len(variants)) for n in range(3)]


def test_comments_never_take_the_id_author_text_or_link_of_their_thread(read):
    thread = {"title": "Thread title", "url": LINK}
    variants = [
        {"post_id": "thread00001", "author": "u{n}", "text": "Own {n}"},
        {"post_id": "thread00002", "id": "c{n}", "username": "u{n}", "message": "Own {n}"} | thread,
        {"id": "thread00003", "commentId": "c{n}", "author": "op", "commentAuthor": "u{n}"}
        | {"text": "Thread text", "commentText": "Own {n}", "author_id": "op1"}
        | thread,
        {"Post Title": "Thread title", "Post Text": "Thread text", "Post Author": "op"}
        | {"Post URL": LINK, "Comment Body": "Own {n}", "Comment Author": "u{n}"},
        {"text": "Thread text", "comment": "Own {n}", "commenter": "u{n}", "author": "op"} | thread,
        {"selftext": "Thread text", "body": "Own {n}", "author": "u{n}", "title": "Title {n}"},
        {"url": LINK, "content": "Own {n}", "user": "u{n}"},
        {"account_id": "page", "username": "u{n}", "comment": "7", "post": "Own {n}"},
    ]
    for write in (to_csv, json.dumps):
        actual = read(make_files(variants, write))
        expected = [(f"u{n}", f"Own {n}", []) for n in list_numbers(variants)]
        assert actual["author_id", "text", "urls"] == expected


def test_one_authors_comments_in_one_thread_stay_separate(read):
    variants = [{"post_id": "thread00001", "author": "ann", "text": "Own {n}"}]
    assert read(make_files(variants))["text"] == ["Own 0", "Own 1", "Own 2"]


def test_submissions_keep_their_title_beside_any_text_column(read):
    common = {"author": "u{n}", "title": "Title {n}", "url": LINK}
    variants = [
        common | {"body": "Body {n}", "created_utc": 1601553600},
        common | {"content": "Body {n}"},
        common | {"selftext": "Body {n}", "text": ""},
        {f"post_{heading}": cell for heading, cell in common.items()} | {"post_text": "Body {n}"},
    ]
    for write in (to_csv, json.dumps):
        expected = [(f"Title {n}\nBody {n}", [LINK]) for n in list_numbers(variants)]
        assert read(make_files(variants, write))["text", "urls"] == expected


def test_table_with_both_submissions_and_comments(read):
    submission = {"id": "s1", "author": "op", "title": "Title", "selftext": "Body", "url": LINK}
    comment = {"id": "c1", "author": "bo", "body": "> Body\n\n**No**", "parent_id": "s1"}
    kaggle = [{"title": "Comment", "body": "Yes"}, {"title": "Only a title", "body": ""}]
    kaggle = [row | {"author": "cy", "created_utc": 1601553600} for row in kaggle]
    actual = read({"a.csv": to_csv([submission, comment]), "b.csv": to_csv(kaggle)})
    assert actual["kind", "text", "urls", "source_author_id"] == [
        ("original", "Title\nBody", [LINK], None),
        ("reply", "No", [], "op"),
        ("reply", "Yes", [], None),
        ("original", "Only a title", [], None),
    ]


def test_author_is_the_id_that_every_row_has(read):
    variants = [
        {"author": "7{n}", "username": "", "text": "Hi"},
        {"user": "7{n}", "screen_name": "name{n}", "text": "Hi"},
        {"did": "3kpost{n}", "handle": "7{n}", "text": "Hi"},
        {"user_id": "1.31E+18", "user_id_str": "7{n}", "text": "Hi"},
        {"author_fullname": "Ann Vale", "author": "7{n}", "text": "Hi"},
    ]
    assert read(make_files(variants))["author_id"] == [f"7{n}" for n in list_numbers(variants)]


def test_message_numbers_are_scoped_by_chat(read):
    rows = [
        {"id": n, "chat": chat, "sender": f"{chat}{n}", "message": "Hi", "reply_to": n - 1}
        for chat in "ab"
        for n in (1, 2)
    ]
    assert read({"a.csv": to_csv(rows)})["source_author_id"] == [None, "a1", None, "b1"]


def test_reposts_and_replies_under_other_headings(read):
    own = {"id": "13120200000000000{n}", "username": "u{n}", "text": "Hi"}
    status_url = "https://x.com/ann/status/55"
    expected_by_columns = [
        ({"retweeted_status/user/screen_name": "ann"}, "repost"),
        ({"retweetedTweet": status_url}, "repost"),
        ({"text": "RT @ann: Hi", "is_retweet": "False", "type": "original"}, "repost"),
        ({"text": "RT @ann : Hi", "retweet": "12"}, "repost"),
        ({"quotedTweet": status_url, "retweet_id": "0"}, "quote"),
        ({"inReplyToUser": "{{'username': 'ann'}}", "retweet": "12"}, "reply"),
        ({"parent_author": "ann"}, "reply"),
    ]
    actual = read(make_files([own | columns for columns, _ in expected_by_columns]))
    expected = [(kind, "ann", "Hi") for _, kind in expected_by_columns for _ in range(3)]
    assert actual["kind", "source_handle", "text"] == expected


def test_flags_drop_promoted_and_deleted_rows(read):
    flags = [{}, {"isAd": "true"}, {"sponsored": "1"}, {"deleted_at": ISO_TIME}]
    rows = [{"user": "u", "text": str(n), "isAd": "false"} | flag for n, flag in enumerate(flags)]
    actual = read({"a.csv": to_csv(rows)})
    assert (actual["text"], actual.info["dropped"]) == (["0"], {"deleted": 1, "promoted": 2})


def test_best_time_column_is_chosen(read):
    variants = [
        {"time": "2020-10-01 14:00:00", "created_at": "2020-10-01T12:00:00Z"},
        {"date": "2020-10-01 14:00", "date_utc": "2020-10-01 12:00"},
        {"created_at": "2020-10-01", "timestamp": "1601553600000"},
        {"time": "3 hours ago", "publishedAt": ISO_TIME},
        {"created_at": "2020-10-01 12:00:00", "timestamp": "1701553600"},
        {"date": "2020-10-01", "time": "8:00 AM", "timezone": "America/New_York"},
        {"date": "2020-10-01 17:30:00", "tz": "530"},
        {"date": "2020-10-01 12:00:00", "time_zone": "Eastern Time (US & Canada)"},
        {"Date (CEST)": "2020-10-01 14:00:00"},
        {"user_created": "2011-03-07", "watch_time": "40000", "Posted On": "Oct 1, 2020 12:00"},
    ]
    variants = [{"user": "u{n}", "text": "Hi"} | variant for variant in variants]
    files = make_files(variants)
    local = {"user": ["p"], "text": "Hi", "date": pd.Timestamp("2020-10-01 14:00"), "tz": "+02:00"}
    actual = read(files | {"z.parquet": pd.DataFrame(local).to_parquet()})
    assert actual["time"] == [NOON] * (3 * len(variants) + 1)


def test_account_creation_time_is_not_the_post_time(read):
    row = {"user": "ann", "text": "Hi", "created_at": "2011-03-07", "date": "2020-10-1{n} 12:00"}
    assert [time.day for time in read(make_files([row]))["time"]] == [10, 11, 12]
