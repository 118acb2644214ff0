"""Conversion of a batch's times to UTC."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from stancemap.ingest.zones import resolve_zone
from stancemap.io.database import Database

INVALID_TIME, PLACEHOLDER_TIME = "invalid_time", "placeholder_time"
DAY_FIRST, MONTH_FIRST = "only_day_first", "only_month_first"
"""Unparsed times, such as 13/10/2020, that reveal the order of day and month in their file."""
TIME_FIELDS = ("time", "utc_time", "local_time", "zone", "day_first")

_VALID_RANGE = np.array(["1900-01-02", "2200-01-01"], "datetime64[us]")
_EPOCH_RANGE = np.array(["1969-12-31", "1970-02-01"], "datetime64[us]")
"""Zero in any zone, and Unix seconds that were converted as milliseconds or nanoseconds."""
_NAT = np.datetime64("NaT", "us")


@dataclass(frozen=True)
class TimeOptions:
    """The settings `posts.time_format` and `posts.time_zone`."""

    format: str | None = None
    zone: str | None = None


@dataclass(frozen=True)
class ParsedTimes:
    """Each row's time, NaT if it is unknown, and a row mask for each defect."""

    utc: NDArray[np.datetime64]
    has_zone: NDArray[np.bool_]
    defects: dict[str, NDArray[np.bool_]]


def parse_times(db: Database, raw: pa.Table, options: TimeOptions) -> ParsedTimes:
    """Parse the `TIME_FIELDS` of `raw`, any of which may be absent.

    A time without a zone is in the row's `zone`, else in `options.zone`, else in UTC.
    """
    fields = {name: raw[name] for name in TIME_FIELDS if name in raw.column_names}
    raw = pa.table({"time": pa.nulls(len(raw), pa.string())} | fields)
    parsed = _parse_common_formats(db, raw, options.format)
    utc, local = (parsed[name].to_numpy().astype(_NAT.dtype) for name in ("utc", "local"))
    has_zone, is_present = ~np.isnat(utc), parsed["is_present"].to_numpy()
    suffixes = np.full(len(raw), "", object)
    defects = {
        name: np.zeros(len(raw), bool) for name in (DAY_FIRST, MONTH_FIRST, PLACEHOLDER_TIME)
    }
    if len(rows := np.flatnonzero(is_present & ~has_zone & np.isnat(local))):
        general = _parse_general_formats(db, raw.take(rows))
        local[rows], suffixes[rows] = general["local"], general["zone"].fillna("")
        defects[PLACEHOLDER_TIME][rows] = general["is_placeholder"]
        for order in (DAY_FIRST, MONTH_FIRST):
            defects[order][rows] = general["date_order"] == order
        has_zone[rows] = suffixes[rows] != ""
    if len(rows := np.flatnonzero(np.isnat(utc) & ~np.isnat(local))):
        utc[rows] = local[rows]
        if options.zone or "zone" in raw.column_names or has_zone[rows].any():
            zones = raw["zone"].take(rows).fill_null("") if "zone" in raw.column_names else ""
            utc[rows] = _convert_to_utc(local[rows], suffixes[rows], zones, options.zone)
    defects[PLACEHOLDER_TIME] |= (utc < _VALID_RANGE[0]) | (
        (utc >= _EPOCH_RANGE[0]) & (utc < _EPOCH_RANGE[1])
    )
    utc[defects[PLACEHOLDER_TIME] | (utc > _VALID_RANGE[1])] = _NAT
    defects[INVALID_TIME] = is_present & np.isnat(utc) & ~defects[PLACEHOLDER_TIME]
    return ParsedTimes(utc, has_zone, defects)


def _parse_common_formats(db: Database, raw: pa.Table, time_format: str | None) -> pa.Table:
    sources = {"utc": ["NULL::TIMESTAMP"], "local": ["NULL::TIMESTAMP"]}
    text, parameters = "NULL", []
    if pa.types.is_timestamp(time_type := raw["time"].type):
        raw = raw.rename_columns({"time": "utc_time" if time_type.tz else "local_time"})
    else:
        text = "nullif_missing(time::VARCHAR)"
        sources = {"utc": ["parse_utc_time(text)"], "local": ["parse_local_time(text)"]}
        if time_format:
            # A time that fits the format must not also be read as Unix time.
            formatted, parameters = "try_strptime(text, $1)", [time_format]
            sources["utc"] = [f"if({formatted} IS NULL, parse_utc_time(text), NULL)"]
            name = "utc" if "%z" in time_format.lower() else "local"
            sources[name].insert(0, f"to_utc({formatted})")
    for name, expressions in sources.items():
        if f"{name}_time" in raw.column_names:
            expressions.insert(0, f"to_utc({name}_time)")
    selected = ", ".join(f"coalesce({', '.join(e)}) AS {name}" for name, e in sources.items())
    query = f"""SELECT {selected}, text IS NOT NULL AS is_present
        FROM (SELECT *, {text}::VARCHAR AS text FROM raw)"""
    with db.cursor() as cursor:
        cursor.execute("SET TimeZone = 'UTC'")
        cursor.register("raw", raw)
        return cursor.sql(query, params=parameters).to_arrow_table()


def _parse_general_formats(db: Database, raw: pa.Table) -> pd.DataFrame:
    day_first = "day_first" if "day_first" in raw.column_names else "NULL::BOOLEAN"
    query = f"""
        WITH times AS (
            SELECT position, trim(time::VARCHAR) AS time, {day_first} AS day_first FROM raw)
        FROM parse_general_times('times')"""
    with db.cursor() as cursor:
        cursor.register("raw", raw.append_column("position", pa.array(np.arange(len(raw)))))
        parsed: pd.DataFrame = cursor.sql(query).df()
    return parsed


def _convert_to_utc(
    local: NDArray[np.datetime64], suffixes: NDArray[np.object_], zones: object, default: str | None
) -> NDArray[np.datetime64]:
    """Convert each time from its suffix's zone. An unresolved suffix needs another zone."""
    utc = np.full(len(local), _NAT)
    names = pd.DataFrame({"suffix": suffixes, "zone": zones})
    for rows in names.groupby(["suffix", "zone"]).indices.values():
        suffix, zone = names.iloc[rows[0]]
        candidates = (suffix, zone, default or ("" if suffix else "UTC"))
        if resolved := next(filter(None, map(resolve_zone, candidates)), None):
            times = pd.DatetimeIndex(local[rows].clip(*_VALID_RANGE + np.array([-2, 2], "m8[D]")))
            is_summer_time = np.ones(len(rows), bool)  # For the hour that occurs twice.
            times = times.tz_localize(resolved, is_summer_time, nonexistent="shift_forward")
            utc[rows] = times.tz_convert(None)
    return utc
