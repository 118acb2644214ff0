"""The typed JSON formats, in the order in which they are tried. Tables are in `layouts`."""

from stancemap.ingest.formats import (
    bluesky,
    mastodon,
    reddit,
    snscrape,
    twitter_v1,
    twitter_v2,
    x_web,
)

FORMATS = (
    *twitter_v1.FORMATS,
    *twitter_v2.FORMATS,
    *snscrape.FORMATS,
    *bluesky.FORMATS,
    *mastodon.FORMATS,
    *reddit.FORMATS,
    *x_web.FORMATS,
)
