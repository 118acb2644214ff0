"""Damaged text, URLs without a scheme, time formats, zones and codes."""

import json
from datetime import UTC, datetime

import pytest
from dump_fixtures import LINK, make_row, to_csv, to_json_lines
from hypothesis import given, settings
from hypothesis import strategies as st

from stancemap.errors import InputError, SettingsError
from stancemap.ingest.text import decode_bytes_literal

NOON = datetime(2020, 10, 1, 12, tzinfo=UTC)


def make_csv(field, values):
    return to_csv([make_row(n, **{field: value}) for n, value in enumerate(values)])


def test_damaged_text_is_repaired(read):
    text = "Biden’s café 😂 Байден"
    data = text.encode()
    damaged = [
        *(data.decode(encoding) for encoding in ("latin-1", "mac_roman")),
        "Bidenâ€™s cafÃ© ðŸ˜‚ Ð‘Ð°Ð¹Ð´ÐµÐ½",
        repr(data),
        repr(data)[2:-1],
        json.dumps(text)[1:-1],
        "".join(c if c.isascii() else f"<U+{ord(c):04X}>" for c in text),
        "".join(chr(byte) if byte < 128 else f"<{byte:02x}>" for byte in data),
        "Biden<92>s café <ed><U+00A0><U+00BD><ed><U+00B8><U+0082> Байден",
        "Biden’s café <U+D83D><U+DE02> Байден",
    ]
    assert read({"a.csv": make_csv("text", damaged)})["text"] == [text] * len(damaged)


def test_intact_text_is_unchanged(read):
    texts = [
        *("b'cause I said so", "I <3 you > me", "<be> or <ad>", r"C:\users\new", "NÃO É ASSIM"),
        *("«Déjà…» là", "Node.js/React and/or U.S./China", "Amazon.com is bad", "[sic]", "√2"),
        *("> not Reddit, **so** kept", "{'a': 1}", "ВАРІАНТ Ріо"),
    ]
    actual = read({"a.csv": make_csv("text", texts)})
    assert actual["text", "urls"] == [(text, []) for text in texts]


@settings(derandomize=True, database=None, max_examples=100)
@given(st.text(st.characters(codec="utf-8")))
def test_bytes_literal_round_trip(text):
    assert decode_bytes_literal(repr(text.encode())) == text


def test_code_pages_are_detected_and_a_stray_byte_affects_only_itself(read):
    texts = {
        "cp1250": "Rząd źle zarządza budżetem państwa",
        "cp1251": "Зеленський правий щодо порому",
        "cp1252": "José Peña",
        "cp1253": "Ο Μητσοτάκης έχει δίκιο",
        "cp1256": "الحكومة مخطئة بشأن الميزانية",
        "gb18030": "拜登的预算计划是错误的",
    }
    files = {
        encoding: to_csv([make_row(n, text)]).encode(encoding)
        for n, (encoding, text) in enumerate(texts.items())
    }
    rows = [[make_row(n, "Biden’s 佩洛西 Trump@s")] for n in (10, 11)]
    files["x.csv"] = to_csv(rows[0]).encode().replace(b"@", b"\x92")
    files["y.jsonl"] = json.dumps(rows[1][0], ensure_ascii=False).encode().replace(b"@", b"\x92")
    actual = read(files)
    assert actual["text"] == [*texts.values(), *["Biden’s 佩洛西 Trump’s"] * 2]
    assert "cp1251 is not UTF-8, and was read as cp1251" in actual.notes


def test_urls_without_a_scheme_or_in_html(read):
    cases = {
        "See bbc.co.uk/news/1, then youtu.be/x": ("See, then", ["bbc.co.uk/news/1", "youtu.be/x"]),
        "Read politico.com/news/20…": ("Read", ["politico.com/news/20"]),
        f'<p>A &lt;b&gt; <a href="{LINK}">story</a></p>': ("A <b> story", [LINK]),
    }
    assert read({"a.csv": make_csv("text", cases)})["text", "urls"] == list(cases.values())


def test_time_formats_and_zones(read):
    times = [
        *("2020-10-01 08:00:00 EDT", "Thu Oct 01 14:00:00 CEST 2020", "1 Oct 2020 13:00 BST"),
        "Thu Oct 01 2020 14:00:00 GMT+0200 (Central European Summer Time)",
        *(
            "October 1st, 2020 at 5:00 a.m. PDT",
            "2020-10-01 21:00:00 Asia/Tokyo",
            "01-Oct-20 12:00",
        ),
        *("2020-10-01 12:00:00.000", "20201001120000", "1.10.20 12:00", "2020-10-01T17:30+0530"),
    ]
    american = [make_row(n + 50, time=f"10/{day}/20 12:00 PM") for n, day in enumerate((1, 13))]
    actual = read({"a.csv": make_csv("time", times), "b.csv": to_csv(american)})
    assert actual["time"] == [NOON] * (len(times) + 1) + [NOON.replace(day=13)]


def test_ambiguous_zone_needs_the_setting(read):
    files = {"a.csv": make_csv("time", ["2020-10-01 17:30:00 IST", "2020-10-01 17:30:00"])}
    with pytest.raises(InputError, match=r"17:30:00 IST.*posts\.time_zone"):
        read(files)
    assert read(files, time_zone="Asia/Kolkata")["time"] == [NOON] * 2
    with pytest.raises(SettingsError, match=r"posts\.time_zone 'India'"):
        read(files, time_zone="India")


def test_two_digit_year_that_may_come_first_needs_a_format(read):
    with pytest.raises(InputError, match=r"posts\.time_format"):
        read({"a.csv": make_csv("time", [f"20/10/{day:02}" for day in range(1, 20)])})


def test_placeholder_times_are_unknown(read):
    times = ["1970-01-01T00:00:00Z", "1969-12-31 19:00:00", "0", "1970-01-19 12:52:33"]
    times += ["0001-01-01T00:00:00Z", "0000-00-00 00:00:00", "1899-12-30", "1/1/70 0:00"]
    actual = read(
        {"a.csv": make_csv("time", times), "b.jsonl": to_json_lines([make_row(9, time=0)])}
    )
    assert actual["time"] == [None] * (len(times) + 1)
    assert f"a.csv: {len(times)} posts have a placeholder time" in actual.notes


def test_languages_and_countries_become_codes(read):
    cells = [("German", "Germany"), ("deu", "DEU"), ("['de-AT']", "de"), ("und", "")]
    rows = [make_row(n, lang=lang, country=country) for n, (lang, country) in enumerate(cells)]
    actual = read({"a.csv": to_csv(rows)})
    assert actual["language", "country"] == [("de", "DE")] * 3 + [(None, None)]
