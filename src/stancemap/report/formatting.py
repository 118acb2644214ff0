"""Formatting of numbers, lists and dates for the report's text. Missing values become a dash."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd

MISSING_VALUE = "–"


def format_text(value: Any) -> str:
    """Return `value` as a string."""
    return MISSING_VALUE if pd.isna(value) else str(value)


def format_integer(value: float | None) -> str:
    """Return `value` with thousands separators."""
    return MISSING_VALUE if pd.isna(value) else f"{value:,.0f}"


def format_count(count: float, singular: str, plural: str = "") -> str:
    """Return `1 post` or `1,200 posts`. `plural` defaults to `singular` with an `s`."""
    return f"{format_integer(count)} {singular if count == 1 else plural or singular + 's'}"


def format_list(items: Iterable[object]) -> str:
    """Return `a`, `a and b` or `a, b and c`."""
    *rest, last = [str(item) for item in items] or [""]
    return f"{', '.join(rest)} and {last}" if rest else last


def format_decimal(value: float | None) -> str:
    """Return `value` with two decimals and a Unicode minus sign."""
    return MISSING_VALUE if pd.isna(value) else f"{value:z.2f}".replace("-", "−")


def format_signed(value: float | None) -> str:
    """Return `format_decimal(value)`, with a plus sign if it is above zero after rounding."""
    text = format_decimal(value)
    return f"+{text}" if text[0].isdigit() and text != "0.00" else text


def format_interval(
    low: float, high: float, format_bound: Callable[[float], str] = format_signed
) -> str:
    """Return `low to high`, with each bound formatted by `format_bound`."""
    return MISSING_VALUE if pd.isna(low) else f"{format_bound(low)} to {format_bound(high)}"


def format_q_value(q: float) -> str:
    """Return `q` with three decimals, or `<0.001`."""
    return "<0.001" if q < 0.001 else f"{q:.3f}"


def format_percent(share: float | None) -> str:
    """Return a whole percentage that is 0% or 100% only if `share` is exactly 0 or 1."""
    if share is None or pd.isna(share):
        return MISSING_VALUE
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def format_date(time: str) -> str:
    """Return `6 January 2020` for an ISO 8601 `time`."""
    timestamp = pd.Timestamp(time)
    return f"{timestamp.day} {timestamp:%B %Y}"


def format_period(period: str, unit: str | None) -> str:
    """Return the name of the week or month (`unit`) that starts on the date `period`."""
    return f"{pd.Timestamp(period):%B %Y}" if unit == "month" else f"week of {format_date(period)}"


def format_date_range(ingest_info: Mapping[str, Any]) -> str:
    """Return the dates of the first and last post, or an empty string if no post has a time."""
    if not ingest_info.get("first_time"):
        return ""
    dates = (format_date(ingest_info[key]) for key in ("first_time", "last_time"))
    return " to ".join(dict.fromkeys(dates))
