"""The filter settings, as SQL that returns the reason for dropping a post."""

import re
from datetime import UTC, date, datetime, time

import duckdb

from stancemap.config.posts import Posts
from stancemap.errors import SettingsError
from stancemap.ingest.codes import normalize_country, normalize_languages
from stancemap.ingest.zones import resolve_zone
from stancemap.io.database import connect_database


def build_filter_clauses(settings: Posts) -> tuple[str, dict[str, object]]:
    """Build the WHEN clauses of the filters that are set, and the values of their parameters."""
    conditions = {}
    if settings.since or settings.before:
        conditions["time unknown"] = "coalesce(time, seen) IS NULL"
    if settings.since:
        conditions["too early"] = "coalesce(time, seen) < $since"
    if settings.before:
        # Bluesky lets a post claim any date, so it must also have been seen in time.
        conditions["too late"] = "greatest(time, seen) >= $before"
    if settings.min_followers:
        conditions["followers unknown"] = "followers IS NULL"
        conditions["too few followers"] = "followers < $followers"
    if settings.languages:
        conditions["language unknown"] = "language IS NULL"
        conditions["other language"] = "NOT list_contains($languages, language)"
    location_conditions = ["list_contains($countries, country)"] if settings.countries else []
    if settings.location:
        location_conditions.append("regexp_matches(location, $location, 'i')")
    if location_conditions:
        conditions["place unknown"] = f"coalesce({', '.join(location_conditions)}) IS NULL"
        conditions["other place"] = f"NOT coalesce({', '.join(location_conditions)})"
    clauses = " ".join(
        f"WHEN {condition} THEN '{reason}'" for reason, condition in conditions.items()
    )
    values = {
        "since": _to_utc_midnight(settings.since),
        "before": _to_utc_midnight(settings.before),
        "followers": min(settings.min_followers or 0, 2**62),
        "languages": [normalize_languages(name) or name for name in settings.languages],
        "countries": [normalize_country(name) for name in settings.countries],
        "location": settings.location,
    }
    return clauses, {name: values[name] for name in re.findall(r"\$(\w+)", clauses)}


def _to_utc_midnight(day: date | None) -> datetime | None:
    return datetime.combine(day, time(), UTC) if day else None


def validate_settings(settings: Posts) -> None:
    """Raise `SettingsError` for an invalid pattern or time zone, before any file is read."""
    if settings.time_zone and not resolve_zone(settings.time_zone):
        raise SettingsError(
            f"posts.time_zone {settings.time_zone!r} is not a zone such as "
            '"Europe/Berlin" or an offset such as "+05:30".'
        )
    patterns = {
        "location": ("regexp_matches('', ?)", "a regular expression that RE2 reads"),
        "time_format": ("try_strptime('', ?)", 'a format such as "%d/%m/%Y %H:%M"'),
    }
    for name, (probe_expression, expected) in patterns.items():
        if pattern := getattr(settings, name):
            with connect_database() as db:
                try:
                    db.execute(f"SELECT {probe_expression}", [pattern]).fetchall()
                except duckdb.Error:
                    raise SettingsError(f"posts.{name} {pattern!r} is not {expected}.") from None
