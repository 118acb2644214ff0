-- Relations between the posts of all parts. The variable `files` lists the parts, and the table
-- `retractions` lists the posts that a later record deletes or replaces.

CREATE VIEW parts AS
SELECT *, file_index::INTEGER AS part, file_row_number::INTEGER AS row
FROM read_parquet(getvariable('files'), hive_partitioning = false);

-- Mastodon's ids differ between servers, so the handle (name@server) identifies the author.
CREATE MACRO is_federated(name) AS name LIKE '%_@_%' AND NOT contains(name, ' ');
CREATE MACRO needs_lookup(id, name) AS name IS NOT NULL AND (id IS NULL OR is_federated(name));

-- The id of each handle that needs one. An author who never has an id is identified by handle.
CREATE TABLE accounts AS
WITH pairs AS (
    SELECT DISTINCT handle, author_id AS id, true AS is_author FROM parts WHERE handle IS NOT NULL
    UNION ALL
    SELECT DISTINCT source_handle, source_author_id, false FROM parts
    WHERE source_handle IS NOT NULL),
names AS (
    SELECT lower(handle) AS name, min(handle) FILTER (is_author AND id IS NULL) AS fallback_id,
        CASE WHEN min(id) = max(id) OR is_federated(name) THEN min(id) END AS unique_id
    FROM pairs
    WHERE lower(handle) IN (SELECT lower(handle) FROM pairs WHERE needs_lookup(id, handle))
    GROUP BY name)
SELECT name, CASE
    WHEN is_federated(name) AND unique_id IS NOT NULL AND count(*) OVER (PARTITION BY unique_id) > 1
    THEN name ELSE coalesce(unique_id, fallback_id) END AS id
FROM names;

CREATE MACRO resolve_handles(source) AS TABLE
SELECT p.* REPLACE (
        coalesce(a.id, p.author_id) AS author_id,
        coalesce(s.id, p.source_author_id) AS source_author_id),
    coalesce(a.id, s.id) IS NOT NULL AS is_resolved
FROM query_table(source) p
LEFT JOIN accounts a ON a.name = if(needs_lookup(p.author_id, p.handle), lower(p.handle), NULL)
LEFT JOIN accounts s
    ON s.name = if(needs_lookup(p.source_author_id, p.source_handle), lower(p.source_handle), NULL);

-- A post that is created again after its deletion stays.
CREATE TABLE retracted AS
SELECT p.part, p.row, min(r.reason) AS reason FROM parts p JOIN retractions r USING (post_id)
WHERE coalesce(p.seen <= r.seen, true) GROUP BY ALL;

CREATE TABLE repeated_ids AS
SELECT hash(post_id) AS id FROM parts WHERE post_id IS NOT NULL GROUP BY id HAVING count(*) > 1;

-- Of the copies of a post, the last edit is kept, then the most complete. Different posts can also
-- share an id: files may number their rows from 1, and reposts may carry their original's id.
CREATE TABLE copies AS
WITH candidates AS (
    SELECT part, row, post_id, author_id, incomplete, seen, edited, strlen(text) AS text_length,
        source_author_id IS NULL AS lacks_source,
        if(strlen(post_id) < 9, coalesce(epoch_us(time), hash(text)), 0) AS version
    FROM resolve_handles('parts') ANTI JOIN retracted USING (part, row)
    WHERE hash(post_id) IN (SELECT id FROM repeated_ids))
SELECT part, row,
    if(row_number() OVER (PARTITION BY post_id, author_id, version
        ORDER BY incomplete, if(text_length > 0, edited, NULL) DESC NULLS LAST, text_length DESC,
            lacks_source, seen, part, row) > 1, 'duplicate', NULL) AS reason,
    min(hash(author_id, version)) OVER same_id <> max(hash(author_id, version)) OVER same_id
        AS has_shared_id
FROM candidates WINDOW same_id AS (PARTITION BY post_id)
QUALIFY reason IS NOT NULL OR has_shared_id
UNION ALL SELECT *, false FROM retracted
ORDER BY part, row;

DROP TABLE repeated_ids;

-- Reposts with an incomplete text, then any other post that lacks its source's author.
CREATE TABLE lookups AS
SELECT part, row, source_post_id, source_author_id, true AS needs_text, text = '' AS is_empty,
    if(source_post_id IS NULL, text, NULL) AS prefix
FROM resolve_handles('parts')
WHERE incomplete AND kind = 'repost' AND (source_post_id IS NOT NULL OR text <> '')
UNION ALL
SELECT part, row, source_post_id, NULL, false, false, NULL FROM resolve_handles('parts')
WHERE source_post_id IS NOT NULL AND source_author_id IS NULL
    AND NOT (incomplete AND kind = 'repost');

CREATE VIEW originals AS
FROM resolve_handles('parts') ANTI JOIN copies USING (part, row) WHERE kind <> 'repost';

CREATE TABLE sources AS
SELECT l.part, l.row, o.post_id, o.author_id, o.language, o.incomplete,
    l.needs_text AND (NOT o.incomplete OR l.is_empty) AS has_text,
    if(has_text, o.text, NULL) AS text, if(has_text, o.urls, NULL) AS urls
FROM originals o JOIN lookups l ON l.source_post_id = o.post_id
WHERE has_text OR l.source_author_id IS NULL
UNION ALL
-- A truncated repost without a source id matches its source author's post with the same prefix.
SELECT l.part, l.row, o.post_id, o.author_id, o.language, false, true, o.text, o.urls
FROM (FROM lookups WHERE source_post_id IS NULL) l ASOF JOIN (
    FROM originals WHERE NOT incomplete
        AND author_id IN (SELECT source_author_id FROM lookups WHERE source_post_id IS NULL)
    QUALIFY row_number() OVER (PARTITION BY author_id, text ORDER BY part, row) = 1
) o ON o.author_id = l.source_author_id AND o.text >= l.prefix
WHERE starts_with(o.text, l.prefix)
ORDER BY 1, 2;

DROP TABLE lookups;

-- References by `local_id`, where only one post has that id.
CREATE TABLE local_ids AS
SELECT local_id, min(post_id) AS post_id, min(author_id) AS author_id FROM resolve_handles('parts')
WHERE local_id IS NOT NULL AND local_id IN (
    SELECT source_post_id FROM parts WHERE NOT contains(source_post_id, '_'))
GROUP BY local_id HAVING min(post_id) = max(post_id);

INSERT INTO sources BY NAME
SELECT p.part, p.row, o.post_id, o.author_id, false AS has_text
FROM parts p JOIN local_ids o ON p.source_post_id = o.local_id ANTI JOIN sources USING (part, row)
ORDER BY 1, 2;

CREATE VIEW modified_parts AS
SELECT part FROM resolve_handles('parts') WHERE post_id IS NULL OR is_resolved
UNION SELECT part FROM copies
UNION SELECT part FROM sources;

-- The rows of one part, with all of the above applied. An unchanged text or URL list is null.
CREATE MACRO resolve_part(source, number) AS TABLE
SELECT p.* REPLACE (
        if(p.post_id IS NULL OR c.has_shared_id, concat(p.post_id, '#', number, '.', p.row),
            p.post_id) AS post_id,
        coalesce(s.post_id, p.source_post_id) AS source_post_id,
        coalesce(p.source_author_id, s.author_id) AS source_author_id,
        s.text AS text,
        if(len(s.urls) > 0, s.urls, NULL) AS urls,
        if(s.has_text, coalesce(p.language, s.language), p.language) AS language,
        if(s.has_text, s.incomplete, p.incomplete) AS incomplete),
    c.reason,
    p.post_id IS NULL OR p.is_resolved OR c.has_shared_id OR s.row IS NOT NULL AS is_changed
FROM resolve_handles(source) p
LEFT JOIN (FROM copies WHERE part = number) c ON c.row = p.row
LEFT JOIN (FROM sources WHERE part = number) s ON s.row = p.row;
