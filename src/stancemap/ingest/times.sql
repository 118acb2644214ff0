-- Time parsing. The first two macros cover the formats that APIs write, at low cost.

CREATE MACRO to_utc(t) AS make_timestamp(epoch_us(t));

-- Unix time in seconds, milliseconds, microseconds or nanoseconds.
CREATE MACRO from_unix_time(n) AS make_timestamp((CASE
    WHEN n BETWEEN 1e8 AND 1e10 THEN n * 1e6
    WHEN n BETWEEN 1e11 AND 1e13 THEN n * 1e3
    WHEN n BETWEEN 1e14 AND 1e16 THEN n
    WHEN n BETWEEN 1e17 AND 9e18 THEN n / 1e3
    WHEN n BETWEEN -1 AND 1 THEN 0 END)::BIGINT);

-- A spreadsheet's 1.60155E+09 has lost hours, and is rejected.
CREATE MACRO parse_utc_time(v) AS CASE
    WHEN v LIKE '____-__-__%Z' THEN try_cast(v AS TIMESTAMP)
    WHEN v LIKE '___ ___ __ __:__:__ +0000 ____' THEN try_strptime(v, '%a %b %d %H:%M:%S +0000 %Y')
    WHEN v LIKE '____-__-__%:__+__:__' OR v LIKE '____-__-__%:__-__:__'
    THEN to_utc(try_cast(v AS TIMESTAMPTZ))
    WHEN NOT contains(v, 'E+') THEN from_unix_time(try_cast(replace(v, ',', '.') AS DOUBLE)) END;

CREATE MACRO parse_local_time(v) AS
    CASE WHEN v LIKE '____-__-_____:__:__' THEN try_cast(v AS TIMESTAMP) END;

-- A spreadsheet's day number, or digits without separators.
CREATE MACRO parse_numeric_date(n) AS CASE
    WHEN n BETWEEN 20000 AND 80000 THEN make_timestamp(round((n - 25569) * 86400)::BIGINT * 1000000)
    WHEN n BETWEEN 19000101 AND 21000101 THEN try_strptime(n::BIGINT::VARCHAR, '%Y%m%d')
    WHEN n BETWEEN 1.9e13 AND 2.1e13 THEN try_strptime(n::BIGINT::VARCHAR, '%Y%m%d%H%M%S') END;

-- Any other format, split into date, clock and zone. `source` has `time` and `day_first`.
-- `date_order` is what a day above 12 reveals about a date that `day_first` does not settle.
CREATE MACRO parse_general_times(source) AS TABLE
WITH split AS (
    SELECT *, regexp_extract(
        -- Moves the year of "Wed Oct 14 11:30:00 CEST 2020" before the clock.
        regexp_replace(time, '^(\w+ \w+ +\d+) (\d+:\S+(?: \S+)?) (\d{4})$', '\1 \3 \2'),
        '(?i)^(.*?)(?:(?:T|\b)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?[\s\x{202f}]*(?:([ap])\.?m\b\.?)?'
            || '\s*(.*?)(?: \(.*\))?)?$',
        ['date', 'hour', 'minute', 'second', 'meridiem', 'zone']) AS part
    FROM query_table(source)),
dates AS (
    SELECT *, trim(regexp_replace(regexp_replace(regexp_replace(lower(part.date),
        '\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\bat\b|(\d)(?:st|nd|rd|th)\b', '\2', 'g'),
        '\b([a-z]{3})[a-z]+', '\1'), '[^a-z0-9]+', ' ', 'g')) AS date,
        regexp_full_match(date, '\d\d? \d\d? (\d\d|\d{4})') AS is_numeric,
        if(regexp_matches(date, '\d{4}'), date, regexp_replace(date, '(\d\d)$',
            if(regexp_matches(date, '(69|[7-9]\d)$'), '19\1', '20\1'))) AS full_date
    FROM split),
orders AS (
    SELECT *, try_strptime(full_date, '%d %m %Y') AS as_day_first,
        try_strptime(full_date, '%m %d %Y') AS as_month_first,
        -- Many two-digit "years" beside few "days" are dates of the form yy/mm/dd.
        date <> full_date AND count(DISTINCT full_date[-4:]) OVER ()
            > 3 * count(DISTINCT split_part(date, ' ', 1)) OVER () AS may_be_year_first
    FROM dates)
SELECT position,
    coalesce(parse_numeric_date(try_cast(replace(time, ',', '.') AS DOUBLE)), CASE
        WHEN NOT is_numeric THEN try_strptime(full_date, ['%Y %m %d', '%d %b %Y', '%b %d %Y'])
        WHEN may_be_year_first THEN NULL
        WHEN day_first OR regexp_matches(time, '^\d+\.') OR as_day_first = as_month_first
        THEN as_day_first
        WHEN NOT day_first THEN as_month_first END
    + CASE WHEN part.hour = '' THEN INTERVAL 0 HOUR
        WHEN part.hour::INTEGER < 25 AND part.minute::INTEGER < 60
        THEN to_hours(CASE lower(part.meridiem)
                WHEN 'a' THEN part.hour::INTEGER % 12
                WHEN 'p' THEN part.hour::INTEGER % 12 + 12 ELSE part.hour::INTEGER END)
            + to_minutes(part.minute::INTEGER)
            + to_seconds(coalesce(try_cast(replace(part.second, ',', '.') AS DOUBLE), 0)) END)
        AS local,
    part.zone AS zone,
    CASE WHEN local IS NOT NULL OR NOT is_numeric OR may_be_year_first THEN NULL
        WHEN day(as_day_first) > 12 THEN 'only_day_first'
        WHEN day(as_month_first) > 12 THEN 'only_month_first' END AS date_order,
    regexp_matches(time, '^000[01]-|^0?[01]/0?[01]/1900') AS is_placeholder
FROM orders ORDER BY position;
