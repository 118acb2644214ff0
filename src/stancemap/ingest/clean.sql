-- From raw fields to posts. Each macro's `source` has every raw field, null where it is absent.

-- A feed row that shows an original with its reposter becomes the reposter's repost.
CREATE MACRO apply_reposters(source) AS TABLE
SELECT * REPLACE (
    if(is_feed_repost, 'at://' || reposter_id || '/app.bsky.feed.repost/' || post_id[6:], post_id)
        AS post_id,
    if(is_feed_repost, reposter_id, author_id) AS author_id,
    if(is_feed_repost, reposter_handle, handle) AS handle,
    if(is_feed_repost, post_id, repost_post_id) AS repost_post_id,
    if(is_feed_repost, author_id, repost_author_id) AS repost_author_id,
    if(is_feed_repost, handle, repost_handle) AS repost_handle)
FROM (SELECT *, coalesce(reposter_id, reposter_handle) IS NOT NULL AS is_feed_repost
    FROM query_table(source));

-- For platforms that number messages per chat.
CREATE MACRO scope_id(scope, id) AS
    if(starts_with(id, scope || '-'), id, coalesce(scope || '-' || parse_id(id), id));

CREATE MACRO apply_id_scopes(source) AS TABLE
SELECT * REPLACE (
    scope_id(id_scope, post_id) AS post_id, scope_id(id_scope, reply_post_id) AS reply_post_id)
FROM query_table(source);

-- A title that repeats the start of the text is not added again.
CREATE MACRO join_title(title, body) AS CASE
    WHEN coalesce(title, '') = '' THEN coalesce(body, '')
    WHEN coalesce(body, '') = '' THEN title
    WHEN body = title OR (strlen(title) > 15 AND starts_with(body, rtrim(title, '.… '))) THEN body
    ELSE title || chr(10) || body END;

CREATE MACRO add_reddit_prefix(prefix, id) AS if(id[3] = '_', id, prefix || parse_id(id));

-- A title, selftext and link belong to a submission, and never to a comment under it.
CREATE MACRO apply_threads(source) AS TABLE
WITH classified AS (
    SELECT * REPLACE (coalesce(is_reddit, false) AS is_reddit,
            remove_placeholder(title) AS title,
            remove_placeholder(coalesce(nullif_missing(text), selftext)) AS text,
            remove_placeholder(repost_text) AS repost_text),
        coalesce(reply_post_id IS NOT NULL OR kind = 'reply' OR title = 'Comment'
            OR (is_comment_text AND text <> ''), false) AS is_comment,
        -- A crosspost under a new title is its author's comment on the original.
        coalesce(is_reddit AND title <> repost_title, false) AS is_retitled,
        coalesce(reply_post_id, if(is_comment AND (is_reddit OR is_comment_text), thread_id, NULL))
            AS parent_id,
        if(is_reddit, link LIKE '/%'
                OR contains(link, '/comments/' || string_split(post_id, '_')[-1] || '/'),
            strlen(post_id) > 8 AND contains(link, post_id)) AS is_permalink
    FROM query_table(source))
SELECT * REPLACE (
    if(is_reddit, add_reddit_prefix(if(is_comment, 't1_', 't3_'), post_id), post_id) AS post_id,
    -- Without the thread's id, a bare parent id could be either kind: merging resolves it.
    if(is_reddit AND (thread_id IS NULL OR NOT is_comment), post_id, local_id) AS local_id,
    CASE WHEN NOT is_reddit OR thread_id IS NULL THEN parent_id
        ELSE add_reddit_prefix(if(ends_with(thread_id, parent_id), 't3_', 't1_'), parent_id)
        END AS reply_post_id,
    if(is_reddit AND is_comment, 'reply', kind) AS kind,
    if(is_comment, coalesce(text, ''), join_title(title, text)) AS text,
    coalesce(url_cell, if(is_comment OR is_permalink, NULL, replace(link, '&amp;', '&')))
        AS url_cell,
    if(repost_title IS NULL, repost_text, join_title(repost_title, repost_text)) AS repost_text,
    if(is_retitled, NULL, repost_post_id) AS repost_post_id,
    if(is_retitled, NULL, repost_author_id) AS repost_author_id,
    if(is_retitled, NULL, repost_handle) AS repost_handle,
    if(is_retitled, repost_post_id, quote_post_id) AS quote_post_id,
    if(is_retitled, repost_author_id, quote_author_id) AS quote_author_id,
    if(is_retitled, repost_handle, quote_handle) AS quote_handle,
    if(is_reddit AND (handle = 'AutoModerator' OR handle LIKE '%-ModTeam'), 'bot', drop_reason)
        AS drop_reason)
FROM classified;

CREATE MACRO select_by_kind(kind, repost, quote, reply, fallback) AS CASE kind
    WHEN 'repost' THEN coalesce(repost, fallback)
    WHEN 'quote' THEN coalesce(quote, fallback)
    WHEN 'reply' THEN coalesce(reply, fallback) END;

CREATE MACRO clean_posts(source) AS TABLE
WITH kinds AS (
    SELECT * REPLACE (CASE
        WHEN coalesce(repost_post_id, repost_author_id, repost_handle) IS NOT NULL
            OR is_true(is_repost) THEN 'repost'
        WHEN kind <> 'original' THEN kind
        WHEN kind IS NULL AND text LIKE 'RT @%' THEN 'repost'
        WHEN coalesce(quote_post_id, quote_author_id, quote_handle) IS NOT NULL
            OR is_true(is_quote) THEN 'quote'
        WHEN coalesce(reply_post_id, reply_author_id, reply_handle) IS NOT NULL
            OR is_true(is_reply) THEN 'reply'
        WHEN text LIKE 'RT @%' THEN 'repost'
        WHEN kind IS NULL AND coalesce(source_post_id, source_author_id, source_handle) IS NOT NULL
        THEN 'repost'
        ELSE 'original' END AS kind)
    FROM query_table(source)),
sources AS (
    SELECT * REPLACE (
        select_by_kind(kind, repost_post_id, quote_post_id, reply_post_id, source_post_id)
            AS source_post_id,
        select_by_kind(kind, repost_author_id, quote_author_id, reply_author_id, source_author_id)
            AS source_author_id,
        coalesce(
            select_by_kind(kind, repost_handle, quote_handle, reply_handle, source_handle),
            CASE WHEN kind = 'repost' AND text LIKE 'RT @%' THEN
                nullif(rtrim(regexp_extract(text, '^RT @([\w.@-]+ ?:|\w+)', 1), ' :'), '') END)
            AS source_handle,
        if(kind = 'repost', coalesce(nullif(repost_text, ''), text), text) AS text,
        if(kind = 'repost' AND contains(repost_urls, '.'), repost_urls, url_cell) AS url_cell)
    FROM kinds),
prefixes AS (SELECT *, kind = 'repost' AND text LIKE 'RT @%' AS has_prefix FROM sources),
bodies AS (
    SELECT * REPLACE (coalesce(urls, parse_url_cell(url_cell)) AS urls),
        if(has_prefix, regexp_replace(text, '^RT @([\w.@-]+ ?:|\w+) ?', ''),
            remove_placeholder(text)) AS body,
        CASE WHEN (has_prefix OR coalesce(is_full_text, is_reddit) IS NOT true) AND contains(text, '…')
            THEN regexp_matches(text, '…(\s*https?://\S+)?\s*$') ELSE false END AS is_truncated
    FROM prefixes),
links AS (
    SELECT *,
        -- A known format lists every URL, and t.co links are never kept.
        CASE WHEN is_full_text AND len(urls) > 0 AND is_reddit IS NOT true THEN false
            WHEN contains(body, 'www.') THEN true
            WHEN contains(body, '/') THEN contains(replace(body, '://t.co/', ''), '/')
            ELSE false END AS has_unlisted_url,
        CASE WHEN has_unlisted_url THEN regexp_matches(body,
            '(?:^|[\s(])[\w-]+(?:\.[\w-]+)*' || schemeless_host_pattern()) ELSE false END
            AS has_bare_host,
        if(is_truncated, regexp_replace(body, '\s*\S*…(\s*https?://\S+)?\s*$', '\1'), body)
            AS trimmed_body
    FROM bodies),
posts AS (
    SELECT * REPLACE (
        -- A truncated URL is usable if its host is complete.
        CASE WHEN has_unlisted_url AND (is_full_text IS NOT false OR coalesce(len(urls), 0) = 0)
            THEN list_concat(urls, [rtrim(url, '…')
                FOR url IN if(has_bare_host, regexp_extract_all(body, url_pattern(true)),
                    regexp_extract_all(body, url_pattern(false)))
                IF NOT contains(url, '//t.co/')
                    AND (NOT ends_with(url, '…') OR regexp_matches(url, '\.\w+/'))])
            ELSE coalesce(urls, []) END AS urls,
        CASE WHEN has_bare_host
            THEN regexp_replace(trimmed_body, ' *' || url_pattern(true) || '(\.\.\.)?', '', 'g')
            WHEN contains(body, '/') OR contains(body, 'www.')
            THEN regexp_replace(trimmed_body, ' *' || url_pattern(false), '', 'g')
            ELSE trimmed_body END AS text),
        parse_handle(parse_id(handle)) AS author_handle,
        coalesce(parse_id(author_id), CASE WHEN kind <> 'repost' OR contains(post_id, '.repost/')
            THEN extract_did(post_id) END) AS author,
        coalesce(parse_id(post_id),
            CASE WHEN lower(extract_status_part(permalink, 1)) = lower(ltrim(handle, '@'))
            THEN extract_status_part(permalink, 2) END) AS id
    FROM links)
SELECT
    -- A post without an id is identified by its content if it has a time; merging numbers the rest.
    coalesce(id, CASE WHEN time IS NOT NULL THEN md5(concat_ws('|',
        post_id, author, author_handle, time, body, source_post_id, source_author_id)) END)
        AS post_id,
    author AS author_id,
    time,
    kind,
    text,
    deduplicate_list(urls) AS urls,
    coalesce(extract_status_part(source_post_id, 2), parse_id(source_post_id)) AS source_post_id,
    coalesce(nullif(parse_id(source_author_id), '[deleted]'), extract_did(source_post_id))
        AS source_author_id,
    author_handle AS handle,
    coalesce(parse_handle(parse_id(source_handle)),
        nullif(extract_status_part(source_post_id, 1), 'i')) AS source_handle,
    if(contains(language, ','), split_part(language, ',', 1), language) AS language,
    parse_count(followers) AS followers,
    country,
    location,
    coalesce(parse_utc_time(seen), try_cast(seen AS TIMESTAMP)) AS seen,
    forum,
    is_truncated OR (kind = 'repost' AND body = '') AS incomplete,
    CASE WHEN contains(language, ',') THEN language END AS all_languages,
    nullif(parse_id(local_id), id) AS local_id,
    coalesce(parse_utc_time(edited), try_cast(edited AS TIMESTAMP)) AS edited,
    file,
    CASE WHEN kind = 'deletion' THEN 'not a post'
        WHEN drop_reason IS NOT NULL THEN drop_reason
        WHEN is_true(is_deleted) THEN 'deleted'
        WHEN is_true(is_promoted) THEN 'promoted'
        WHEN '[deleted]' IN (handle, author_id) THEN 'deleted author'
        WHEN author IS NULL AND author_handle IS NULL THEN 'no author'
        WHEN kind = 'original' AND body = '' AND len(urls) = 0 THEN 'no text' END AS dropped,
    -- Short ids may be row numbers, which mean nothing in another file.
    CASE WHEN (kind = 'deletion' OR dropped = 'deleted') AND strlen(id) > 8 THEN id END
        AS deleted_id,
    CASE WHEN contains(edit_history, ',') OR contains(edit_history, ' ')
        THEN [version FOR version IN regexp_extract_all(edit_history, '\d+')
            IF try_cast(version AS UBIGINT) < try_cast(id AS UBIGINT)] END AS superseded_ids,
    -- Each defect is a column of the values that have it.
    CASE WHEN author IS NULL AND author_handle IS NULL
        AND (is_rounded(author_id) OR is_rounded(handle))
        THEN coalesce(author_id, handle) END AS rounded_author,
    CASE WHEN is_rounded(post_id) THEN post_id
        WHEN is_rounded(author_id) THEN author_id
        WHEN is_rounded(source_post_id) THEN source_post_id
        WHEN is_rounded(source_author_id) THEN source_author_id END AS rounded_id
FROM posts;
