"""Time zones as exports write them: offsets, abbreviations and IANA names."""

import re
from datetime import timedelta, timezone, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

_ABBREVIATIONS = {
    -10: "HST",
    -9: "AKST",
    -8: "PST AKDT",
    -7: "MST PDT",
    -6: "MDT",
    -5: "EST CDT COT PET",
    -4: "EDT",
    -3.5: "NST",
    -3: "ADT BRT ART",
    -2.5: "NDT",
    0: "UTC UT GMT Z WET",
    1: "CET MEZ BST WEST WAT",
    2: "CEST MESZ EET SAST CAT",
    3: "EEST MSK EAT TRT IDT",
    5: "PKT",
    7: "WIB ICT",
    8: "HKT SGT AWST PHT MYT",
    9: "JST KST",
    9.5: "ACST",
    10: "AEST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
"""By offset in hours. CST, IST and AST are absent because each has several common meanings."""
_HOURS = {name: hours for hours, names in _ABBREVIATIONS.items() for name in names.split()}
_OFFSET = re.compile(r"(?:UTC|GMT)?_?([+-]?)(\d\d??)(?::?(\d\d))?(?:\.0)?")


@lru_cache(1024)
def resolve_zone(name: str) -> tzinfo | None:
    """Return the zone that `name` denotes, or None if it is unknown or ambiguous."""
    name = name.replace(" ", "").replace("−", "-").upper()
    if name in _HOURS:
        return timezone(timedelta(hours=_HOURS[name]))
    if offset := _OFFSET.fullmatch(name):
        sign, hours, minutes = offset[1], int(offset[2]), int(offset[3] or 0)
        if hours > 14 or minutes not in (0, 30, 45):
            return None
        return timezone(timedelta(hours=hours, minutes=minutes) * (-1 if sign == "-" else 1))
    key = _get_zone_keys().get(name) if "/" in name else None
    return ZoneInfo(key) if key else None


@cache
def _get_zone_keys() -> dict[str, str]:
    return {key.upper(): key for key in available_timezones()}
