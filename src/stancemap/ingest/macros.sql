-- Parsers of single values, shared by all formats.

CREATE MACRO nullif_missing(v) AS CASE
    WHEN strlen(v) > 4 AND v NOT LIKE ' %' AND v NOT LIKE '% ' THEN v
    WHEN lower(trim(v)) NOT IN
        ('', 'na', 'n/a', '#n/a', 'nan', 'none', 'null', '<na>', 'nat', '-', '[]', '{}')
    THEN trim(v) END;

CREATE MACRO is_true(v) AS coalesce(lower(v) NOT IN ('false', 'f', 'no', 'n', '0', '0.0'), false);

-- A spreadsheet or a float column keeps 15 digits of an id, as in 1.31202E+18.
CREATE MACRO is_rounded(v) AS CASE WHEN contains(v, '+') OR v LIKE '%.0'
    THEN regexp_matches(v, '^(\d([.,]\d+)?[eE]\+\d+|\d{16,}\.0)$') ELSE false END;

-- Removes the ".0" of a float, and the ' or ="" that protects an id from spreadsheets.
CREATE MACRO parse_id(v) AS CASE
    WHEN is_rounded(v) OR v = '-1' THEN NULL
    WHEN v LIKE '%.0' OR v LIKE '''%' OR v LIKE '="%'
    THEN regexp_replace(v, '^(?:''|=")?(-?\d+)(?:\.0|")?$', '\1')
    ELSE v END;

CREATE MACRO parse_handle(v) AS CASE
    WHEN v LIKE '@%' THEN nullif(v[2:], '')
    WHEN v LIKE 'http%' THEN regexp_replace(v, '^https?://(?:twitter|x)\.com/(\w+)/?$', '\1')
    WHEN v <> '[deleted]' THEN v END;

-- Group 1 (the handle) or 2 (the id) of the URL of a post on X.
CREATE MACRO extract_status_part(url, part) AS CASE WHEN url LIKE 'http%' THEN
    nullif(regexp_extract(url, '(?:twitter|x)\.com/(\w+)/status(?:es)?/(\d+)', part), '') END;

CREATE MACRO extract_did(uri) AS CASE WHEN uri LIKE 'at://did:%' THEN split_part(uri, '/', 3) END;

-- A scalar member of an object that was saved into one cell, as JSON or as Python.
CREATE MACRO extract_member(v, key) AS
    nullif(regexp_extract(v, '[''"]' || key || '[''"]: ?[''"]?([^''",}]+)', 1), '');

CREATE MACRO parse_count(v) AS try_cast(CASE WHEN strlen(v) > 4 AND NOT contains(v, '+')
    THEN regexp_replace(v, '[,. ''\x{a0}\x{202f}](\d{3})', '\1', 'g') ELSE v END AS BIGINT);

CREATE MACRO parse_kind(v) AS CASE
    WHEN v IS NULL OR v IN ('original', 'repost', 'quote', 'reply', 'deletion') THEN v
    WHEN regexp_matches(v, '(?i)^(repost|retweet|reblog|boost|share|forward|rt$)') THEN 'repost'
    WHEN regexp_matches(v, '(?i)^quote') THEN 'quote'
    WHEN regexp_matches(v, '(?i)^(repl|comment)') THEN 'reply'
    WHEN regexp_matches(v, '(?i)^(original|mention|like)') THEN 'original' END;

-- The notice that a platform shows instead of a removed text.
CREATE MACRO remove_placeholder(v) AS CASE
    WHEN NOT (v LIKE '[%]' OR v LIKE '%Learn more.') THEN v
    WHEN regexp_full_match(v, '(?i)\[ ?(deleted|removed|unavailable)( by [^\n]*)? ?\]|'
        || '(@\w+.s account|this (tweet|post) from @\w+) (is temporarily|has been withheld).*')
    THEN '' ELSE v END;

-- A cell of URLs is JSON, a Python literal, or URLs separated by commas, bars or spaces.
CREATE MACRO parse_url_cell(v) AS CASE
    WHEN v LIKE '["http%"]' AND NOT contains(v, '\') AND NOT contains(v, '",')
    THEN [split_part(v, '"', 2)]
    WHEN contains(v, 'expanded_url')
    THEN regexp_extract_all(replace(v, '\/', '/'), 'expanded_url[''"]: ?[''"]([^''"]+)', 1)
    WHEN v LIKE '[{%' OR v LIKE '[%(%=%'
    THEN regexp_extract_all(replace(v, '\/', '/'), '\bur[li](?:[''"]: ?|=)[''"]([^''"]+)', 1)
    WHEN v LIKE 'http%' AND NOT regexp_matches(v, '[\s|]|[,;](http|www\.)') THEN [v]
    WHEN contains(v, '.') THEN regexp_extract_all(
        regexp_replace(replace(v, '\/', '/'), '[,;](https?://|www\.)', ' \1', 'g'),
        '[^\s''"|,\[\]][^\s''"|\[\]]*\.[^\s''"|\[\]]*[^\s''"|,;\[\]]')
    END;

-- The order-preserving branch takes quadratic time.
CREATE MACRO deduplicate_list(items) AS CASE
    WHEN len(items) < 2 THEN items
    WHEN len(items) < 100 THEN list_filter(items, lambda x, i: list_position(items, x) = i)
    ELSE list_sort(list_distinct(items)) END;

-- Without a scheme or "www.", a URL needs a top-level domain and a path, unlike "Node.js/React".
CREATE MACRO schemeless_host_pattern() AS
    '\.(?:com|org|net|gov|edu|info|news|app|social|media|[a-gik-z][a-z]|h[kmnrtu]|j[emop])/';

-- A URL in a text does not end in punctuation.
CREATE MACRO url_pattern(has_bare_host) AS
    '(?:https?://|\bwww\.|pic\.twitter\.com/'
    || if(has_bare_host, '|\b[\w-]+(?:\.[\w-]+)*' || schemeless_host_pattern(), '')
    || ')[^\s<>"|]*[^\s<>"|.,;:!?)\]''’”*]';
