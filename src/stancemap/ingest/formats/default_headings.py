"""The headings under which tables and JSON objects store each field, in order of preference.

Letter case and separators are ignored, so `user.screen_name` also matches `user/screenName`. Dots
and underscores mark where a JSON object may be nested.
"""

DEFAULT_HEADINGS = {
    "post_id": "post_id tweet_id status_id message_id id_str rest_id id uri cid pk",
    "thread_id": "link_id submission_id thread_id post_id conversation_id",
    "author_id": "author_id author_id_str user_id_str user_id account_id from_user_id_str "
    "from_user_id from_id sender_id commenter_id owner_id author_did user_did did user_pk "
    "user_uid author_fullname author_channel_id author_channel_id.value author_meta.id "
    "from_id.user_id from_id.channel_id",
    "handle": "commenter commenter_name handle screen_name user_screen_name user_handle "
    "user_username username author_handle author_username author_screen_name account_acct "
    "account_username author_unique_id user_unique_id from_user from_user_name sender_username "
    "owner_username author user author_name author_display_name account speaker sender "
    "author_meta.name",
    "full_text": "extended_tweet.full_text note_tweet.text note_post.text full_text raw_content "
    "text_original",
    "text": "text record.text content body tweet text_display message comment post caption.text "
    "caption record",
    "title": "title",
    "selftext": "selftext",
    "time": "created_utc created_at_utc timestamp_utc date_utc time_utc datetime_utc utc time "
    "created_at record.created_at timestamp datetime unix_timestamp timestamp_ms date_unixtime "
    "create_time created_time creation_time published_at posted_at posted_time publish_date "
    "published taken_at created date time_parsed epoch tweet_time tweet_date tweet_created "
    "tweet_created_at post_date post_time post_created indexed_at local_time",
    "day": "date day",
    "zone": "time_zone tz utc_offset",
    "urls": "extended_tweet.entities.urls extended_tweet.entities.urls.expanded_url urls_followed "
    "urls_expanded expanded_urls expanded_url urls_expanded_url entities.urls.expanded_url "
    "entities.urls entities_str.urls links outlinks urls record.embed.external.uri "
    "embed.external.uri record.facets facets link_url",
    "link": "url link",
    "permalink": "permalink tweet_url status_url post_url url link",
    "kind": "kind tweet_type post_type sourcetweet_type referenced_tweets.type "
    "referenced_posts.type reference_type type",
    "is_repost": "is_repost is_retweet is_forward retweet fwd_from fwd_from.date",
    "is_quote": "is_quote is_quote_status is_quote_tweet",
    "is_reply": "is_reply reply",
    "is_promoted": "is_promoted promoted is_sponsored sponsored is_ad",
    "is_deleted": "is_deleted deleted deleted_at timestamp_deleted",
    "source_post_id": "source_post_id sourcetweet_id referenced_tweets.id referenced_posts.id "
    "referenced_tweet_id",
    "source_author_id": "source_author_id source_user_id sourcetweet_author_id "
    "referenced_tweets.author_id",
    "source_handle": "source_handle source_screen_name source_username source_author",
    "repost_post_id": "crosspost_parent repost_of retweet_of retweeted_tweet subject.uri",
    "repost_author_id": "user_rt_id",
    "repost_handle": "forwarded_from",
    "repost_text": "sourcetweet_text referenced_tweets.text",
    "repost_urls": "crosspost_parent_list.url",
    "quote_post_id": "quoted_tweet quotes",
    "reply_post_id": "to_tweet_id reply_to_sid reply_to_msg_id parent_comment_id is_reply_to "
    "to_post_uri record.reply.parent.uri reply.parent.uri reply_parent reply_to in_reply_to",
    "reply_author_id": "to_user_id reply_to_uid to_user_did",
    "reply_handle": "to_username reply_to_sn replied_author replied_user",
    "reposter_id": "repost_by_user_did reason.by.did",
    "reposter_handle": "repost_by_user_handle reason.by.handle",
    "repost_time": "repost_timestamp_utc reason.indexed_at",
    "edited": "edited_at edit_date edited_unixtime edited",
    "edit_history": "edit_history_tweet_ids edit_history_post_ids",
    "language": "language lang language_guess languages langs record.langs tweet_language "
    "user_langs",
    "followers": "followers followers_count follower_count user_followers author_followers "
    "account_followers user.followers_count account.followers_count author.followers_count "
    "from_user_followercount author.public_metrics.followers_count",
    "country": "country_code place_country_code geo.country_code region_code country",
    "location": "user_location author.location location",
    "seen": "seen",
    "forum": "forum subreddit meta.subreddit post_subreddit subreddit_name channel channel_name "
    "chat community",
}

SOURCE_PREFIXES = {
    "repost": "retweeted_status retweeted_tweet retweeted retweet reposted repost reblog "
    "crosspost_parent_list forwarded_from fwd_from",
    "quote": "quoted_status quoted_tweet quoted_post quoted quote quote.quoted_status",
    "reply": "in_reply_to reply_to replied_to parent",
}
"""A source post has the headings of a post under one of these, as in `retweeted_status.user.id`."""

ROW_PREFIXES = (
    "comment tweet post message submission video data source legacy commit snippet "
    "snippet.top_level_comment.snippet"
)
"""A table may put one of these before the headings of its own posts, as in `comment_author`."""

VALUE_PATTERNS = {
    "did": "did:",
    "author_fullname": "t2_",
    "retweet reply": "(?i)(true|false|yes|no)$",
    "retweeted_tweet quoted_tweet": "http",
    "quotes": "at://",
    "reply_to in_reply_to": r"[^\[]",
}
"""Headings with several meanings, and how values start where they have the meaning above."""

REDDIT_HEADINGS = (
    "subreddit meta.subreddit post_subreddit subreddit_name selftext post_selftext "
    "submission_selftext submission_title created_utc"
)

TIME_HEADING_PATTERN = (
    "(?!.*(user|author|account|profile|join|birth|zone|updat|edit|delet|collect|scrap|crawl|harvest"
    "|retriev|fetch|retweet|quote|reply|parent|fwd|forward)).*(date|time|created|posted|published)"
)
"""Where no heading above gives the time, one that matches this may, if its values are times."""
