"""The baselines of formats.py: pandas code that reads one known format into the same posts.

They neither detect the format nor repair damaged input.
"""

import html
import json
from pathlib import Path

import pandas as pd

URL_PATTERN = r"https?://\S+"


def read_json_lines(path: Path) -> pd.DataFrame:
    return pd.read_json(path, lines=True, dtype=False, convert_dates=False)


def list_expanded_urls(tweets: pd.Series) -> pd.Series:
    return tweets.map(lambda tweet: [url["expanded_url"] for url in tweet["entities"]["urls"]])


def read_twitter_v1(path: Path) -> pd.DataFrame:
    tweets = read_json_lines(path)
    sources = tweets["retweeted_status"]
    bodies = sources.str.get("extended_tweet").fillna(tweets["extended_tweet"])
    return pd.DataFrame(
        {
            "post_id": tweets["id_str"],
            "author_id": tweets["user"].str.get("id_str"),
            "handle": tweets["user"].str.get("screen_name"),
            "time": pd.to_datetime(tweets["created_at"], format="%a %b %d %H:%M:%S %z %Y"),
            "text": bodies.str.get("full_text"),
            "urls": list_expanded_urls(bodies),
            "source_author_id": sources.str.get("user").str.get("id_str"),
        }
    )


def read_twitter_v2(path: Path) -> pd.DataFrame:
    tweets = read_json_lines(path)
    sources = tweets["referenced_tweets"].str.get(0)
    bodies = sources.fillna(pd.Series(tweets[["text", "entities"]].to_dict("records")))
    return pd.DataFrame(
        {
            "post_id": tweets["id"],
            "author_id": tweets["author_id"],
            "handle": tweets["author"].str.get("username"),
            "time": pd.to_datetime(tweets["created_at"]),
            "text": bodies.str.get("text"),
            "urls": list_expanded_urls(bodies),
            "source_author_id": sources.str.get("author_id"),
        }
    )


def convert_reddit_comments(comments: pd.DataFrame) -> pd.DataFrame:
    texts = comments["body"].str.replace(r"(?m)^&gt;.*\n?", "", regex=True)
    texts = texts.str.replace(r"\[([^\]]*)\]\((http[^)]*)\)", r"\1 \2", regex=True)
    posts = pd.DataFrame(
        {
            "post_id": "t1_" + comments["id"],
            "author_id": comments["author"],
            "time": pd.to_datetime(comments["created_utc"].astype("int64"), unit="s", utc=True),
            "text": texts,
            "urls": texts.str.findall(URL_PATTERN),
            "source_post_id": comments["parent_id"],
        }
    )
    authors = posts.drop_duplicates("post_id").set_index("post_id")["author_id"]
    return posts.assign(source_author_id=posts["source_post_id"].map(authors))


def read_reddit_csv(path: Path) -> pd.DataFrame:
    columns = ["id", "author", "created_utc", "body", "parent_id"]
    return convert_reddit_comments(pd.read_csv(path, dtype=str, usecols=columns))


def read_csv(path: Path, headings: str, reads_text_urls: bool) -> pd.DataFrame:
    fields = ["post_id", "author_id", "time", "text", "urls", "source_author_id"]
    posts = pd.read_csv(path, dtype=str, usecols=headings.split())[headings.split()]
    posts = posts.set_axis(fields, axis="columns")
    urls = posts["urls"].map(json.loads)
    if reads_text_urls:
        urls += posts["text"].str.findall(r"https?://(?!t\.co/)\S+")
    return posts.assign(time=pd.to_datetime(posts["time"]), urls=urls)


READERS = {
    "twitter-v1": read_twitter_v1,
    "twitter-v2-flat": read_twitter_v2,
    "reddit": lambda path: convert_reddit_comments(read_json_lines(path)),
    "reddit-csv": read_reddit_csv,
    "twarc-csv": lambda path: read_csv(
        path, "id author_id created_at text entities.urls retweeted_user_id", False
    ),
    "csv": lambda path: read_csv(path, "id author_id time text urls source_author_id", True),
}


def read_with_pandas(name: str, path: Path, output_directory: Path) -> list[Path]:
    """Read the posts, clean their text, drop duplicates and write Parquet."""
    posts = READERS[name](path).drop_duplicates("post_id")
    texts = posts["text"].map(html.unescape).astype(str)
    posts["text"] = texts.str.replace(f" *{URL_PATTERN}", "", regex=True).str.strip()
    posts.to_parquet(output_directory / "posts.parquet", index=False)
    return [output_directory / "posts.parquet"]
