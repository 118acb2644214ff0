"""The tools whose tables need other headings than the defaults, or extra SQL."""

from stancemap.ingest.formats.telegram import convert_rich_text
from stancemap.ingest.post import Layout

_STATUS_ID = r"/status(?:es)?/(\d+)"
_TWARC_SQL = {"text": r"replace(text, '\n', chr(10))", "kind": "'original'", "is_full_text": "true"}
_REFERENCE_TYPES = {"repost": "retweeted", "quote": "quoted", "reply": "replied_to"}

TWITTER_LAYOUTS = (
    # congresstweets appends the quoted post after " QT @handle ".
    Layout(
        "congresstweets",
        "id screen_name user_id time link text source",
        {"link": "", "permalink": "", "status_url": "link"},
        {
            "text": "split_part(text, ' QT @', 1)",
            "repost_post_id": "if(text LIKE 'RT @%' AND status_url NOT LIKE '%/' || post_id,"
            f" regexp_extract(status_url, '{_STATUS_ID}', 1), NULL)",
            "repost_handle": r"regexp_extract(text, '^RT @(\w+)', 1)",
            "quote_post_id": rf"regexp_extract(text, '{_STATUS_ID}\S* QT @', 1)",
            "quote_handle": r"regexp_extract(text, ' QT @(\w+)', 1)",
            "is_full_text": "true",
        },
    ),
    Layout(
        "twarc-csv",
        "id author_id text referenced_tweets.retweeted.id",
        {f"{kind}_post_id": f"referenced_tweets.{n}.id" for kind, n in _REFERENCE_TYPES.items()},
        _TWARC_SQL,
    ),
    Layout(
        "twarc-csv",
        "id author_id text referenced_tweets author.public_metrics.followers_count",
        {"kind": "referenced_tweets.type"},
        {
            "text": f"""if(text LIKE '"%"' AND json_valid(text), text ->> '$', """
            f"{_TWARC_SQL['text']})",
            "is_full_text": "true",
        },
    ),
    # twitwi appends the quoted post as « handle: text — link ».
    Layout(
        "twitwi",
        "id timestamp_utc user_screen_name text",
        {"time": "timestamp_utc", "urls": "links"},
        {
            "text": r"regexp_replace(text, '(?s)\s*« \w+: .* — https?://\S+ »', '')",
            "kind": "'original'",
            "is_full_text": "true",
        },
    ),
    Layout(
        "USC 2020",
        "tweetid userid tweet_type",
        {
            "urls": "urls_list urls",
            "repost_urls": "rt_urls_list",
            "repost_text": "rt_text",
            "repost_post_id": "rt_tweetid",
            "repost_author_id": "rt_userid",
            "repost_handle": "rt_screen",
            "quote_post_id": "qtd_tweetid",
            "quote_author_id": "qtd_userid",
            "quote_handle": "qtd_screen",
            "reply_post_id": "reply_statusid",
            "reply_author_id": "reply_userid",
            "reply_handle": "reply_screen",
        },
    ),
    # The `username` inside `user` is a display name. Ids outside `user` and `url` are floats.
    Layout(
        "USC X-24",
        "epoch user retweetedtweetid",
        {
            "time": "epoch",
            "handle": "username",
            "profile": "user",
            "is_repost": "retweetedtweet",
            "is_quote": "quotedtweet",
            "repost_post_id": "retweetedtweetid",
            "quote_post_id": "",
            "permalink": "",
            "status_url": "url",
        },
        {
            "post_id": f"coalesce(nullif(regexp_extract(status_url, '{_STATUS_ID}', 1), ''), "
            "post_id)",
            "author_id": "coalesce(extract_member(profile, 'id'), author_id)",
            "followers": "extract_member(profile, 'followersCount')",
            "is_promoted": "(kind = 'ad_tweet')::VARCHAR",
        },
        parses_objects=False,
    ),
    Layout("TAGS", "id_str from_user entities_str", {"time": "created_at"}),
    Layout("DMI-TCAT", "from_user_name from_user_id", {"zone": ""}),
    Layout("academictwitteR", "tweet_id sourcetweet_type"),
    Layout("twitteR", "screen_name reply_to_sn"),
)

TELEGRAM_LAYOUTS = (
    Layout(
        "Telethon",
        "id message peer_id|peer_id.channel_id|peer_id.chat_id",
        {
            "author_id": "from_id.user_id from_id.channel_id from_id sender_id "
            "peer_id.channel_id peer_id.user_id",
            "id_scope": "peer_id.channel_id peer_id.chat_id peer_id.user_id",
            "urls": "media.webpage.url entities",
            "is_repost": "fwd_from.date",
            "repost_author_id": "fwd_from.from_id.channel_id fwd_from.from_id.user_id",
            "repost_handle": "fwd_from.from_name",
            "repost_post_id": "fwd_from.channel_post",
            "reply_post_id": "reply_to.reply_to_msg_id reply_to_msg_id",
        },
        {
            "forum": "coalesce(forum, id_scope)",
            "repost_post_id": "repost_author_id || '-' || repost_post_id",
        },
    ),
    Layout(
        "Telegram Desktop",
        "id type date text from_id",
        {
            "author_id": "from_id",
            "handle": "from",
            "title": "",
            "id_scope": "container.id",
            "forum": "container.name chat channel",
            "repost_author_id": "forwarded_from_id",
        },
        {"drop_reason": "if(kind = 'service', 'not a post', NULL)"},
        convert_text=convert_rich_text,
    ),
    Layout(
        "4CAT",
        "id thread_id chat author body",
        {
            "author_id": "author",
            "handle": "author_username",
            "id_scope": "chat",
            "time": "unix_timestamp timestamp",
            "urls": "link_attached",
            "repost_author_id": "author_forwarded_from_id",
            "repost_handle": "author_forwarded_from_username author_forwarded_from_name",
        },
    ),
)

OTHER_LAYOUTS = (
    Layout(
        "4CAT",
        "id thread_id body",
        {"time": "unix_timestamp created_at timestamp", "title": "subject title"},
    ),
    Layout(
        "twitwi Bluesky",
        "uri user_did original_text",
        {"post_id": "uri", "text": "original_text", "time": "timestamp_utc", "urls": "links"},
    ),
    Layout(
        "Mastodon table",
        "uri content in_reply_to_account_id",
        {"post_id": "uri", "local_id": "id", "urls": "card.url", "warning": "spoiler_text"},
        {"text": "concat_ws(chr(10), nullif_missing(warning), text)"},
    ),
    Layout(
        "Meta Content Library",
        "creation_time post_owner.id",
        {
            "author_id": "post_owner.id",
            "handle": "post_owner.username",
            "urls": "link_attachment.link",
            "source_post_id": "shared_post_id",
            "forum": "surface.name",
        },
        {
            "kind": "CASE WHEN nullif_missing(source_post_id) IS NULL THEN NULL "
            "WHEN nullif_missing(text) IS NULL THEN 'repost' ELSE 'quote' END"
        },
    ),
    Layout(
        "CrowdTangle",
        "post_created total_interactions",
        {
            "author_id": "facebook_id",
            "handle": "username page_name group_name account",
            "text": "message description",
            "title": "",
            "time": "post_created",
            "urls": "final_link link",
            "followers": "followers_at_posting",
        },
    ),
    Layout(
        "Brandwatch",
        "query_id thread_entry_type",
        {
            "post_id": "",
            "author_id": "twitter_author_id x_author_id",
            "text": "snippet",
            "title": "",
            "link": "",
            "kind": "thread_entry_type",
            "followers": "twitter_followers x_followers",
            "repost_post_id": "twitter_retweet_of x_repost_of",
            "reply_post_id": "twitter_reply_to x_reply_to",
        },
    ),
    Layout(
        "Meltwater",
        "hit_sentence",
        {
            "author_id": "twitter_id",
            "handle": "twitter_screen_name author_handle influencer author_name",
            "text": "hit_sentence opening_text",
            "title": "headline title",
            "link": "",
            "followers": "twitter_followers",
        },
    ),
    Layout("TikTok", "video_description", {"text": "video_description", "title": ""}),
    Layout(
        "TikTok",
        "desc create_time",
        {
            "post_id": "id aweme_id",
            "author_id": "author.id author.uid author_id",
            "text": "desc",
            "followers": "author_stats.follower_count",
        },
    ),
    Layout("TikTok", "cid aweme_id text", {"post_id": "cid", "reply_post_id": "reply_id"}),
    Layout(
        "YouTube comments",
        "cid channel votes text",
        {"author_id": "channel", "time": "time_parsed", "forum": ""},
        {"reply_post_id": "if(contains(post_id, '.'), split_part(post_id, '.', 1), NULL)"},
    ),
    Layout(
        "Threads",
        "text_post_app_info",
        {
            "post_id": "pk id",
            "urls": "text_post_app_info.link_preview_attachment.url",
            "reply_handle": "text_post_app_info.reply_to_author.username",
        }
        | {
            f"{kind}_{field}": f"text_post_app_info.share_info.{name}.{path}"
            for kind, name in {"repost": "reposted_post", "quote": "quoted_post"}.items()
            for field, path in {"post_id": "pk", "author_id": "user.pk"}.items()
        }
        | {"repost_text": "text_post_app_info.share_info.reposted_post.caption.text"},
        {"urls": r"coalesce(nullif(url_decode(regexp_extract(urls, '\?u=([^&]+)', 1)), ''), urls)"},
    ),
    Layout(
        "Instagram",
        "edge_media_to_caption",
        {"text": "edge_media_to_caption.edges.node.text", "time": "taken_at_timestamp"},
    ),
    Layout(
        "Gab",
        "i ca c",
        {
            "post_id": "i",
            "author_id": "author_info.i",
            "handle": "author_info.un",
            "text": "c",
            "time": "ca",
            "urls": "link_info.url card.url",
        },
    ),
    # The upper 41 bits of a LinkedIn activity id are its time in milliseconds.
    Layout(
        "LinkedIn",
        "commentary actor",
        {
            "post_id": "update_metadata.urn pre_dash_entity_urn",
            "author_id": "actor.urn actor.backend_urn",
            "handle": "actor.name.text",
            "text": "commentary.text.text",
            "urls": "content.navigation_context.action_target",
        },
        {"time": r"(try_cast(regexp_extract(post_id, 'activity:(\d+)', 1) AS BIGINT) >> 22)::TEXT"},
    ),
    Layout(
        "9GAG",
        "title creation_ts",
        {"author_id": "creator.account_id", "handle": "creator.username", "time": "creation_ts"},
    ),
    Layout("ConvoKit", "speaker conversation_id text"),
)

DEFAULT_LAYOUT = Layout("table", "")

LAYOUTS = (*TWITTER_LAYOUTS, *TELEGRAM_LAYOUTS, *OTHER_LAYOUTS, DEFAULT_LAYOUT)
