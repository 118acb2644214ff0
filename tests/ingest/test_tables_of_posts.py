"""Plain tables, frames, directories, cleaning and filters."""

import io
import json
from datetime import UTC, datetime

import dump_fixtures
import pandas as pd
import polars as pl
import pytest
from dump_fixtures import LARGE_ID, LINK, make_row, make_v1_tweet, run_ingest, to_csv

import stancemap
from stancemap.errors import StancemapError

NOON = datetime(2020, 10, 1, 12, tzinfo=UTC)
FIELDS = "post_id", "author_id", "time", "kind", "text", "urls", "source_author_id"
ROWS = [
    make_row(1, "One", urls=LINK, source_author_id=""),
    make_row(2, "Two", source_author_id="a1"),
]
POSTS = [
    (str(LARGE_ID + 1), "a1", NOON, "original", "One", [LINK], None),
    (str(LARGE_ID + 2), "a2", NOON, "repost", "Two", [], "a1"),
]


def make_workbook(rows):
    file = io.BytesIO()
    with pd.ExcelWriter(file) as book:
        pd.DataFrame([["About these posts"]]).to_excel(book, sheet_name="Notes")
        pd.DataFrame(rows).to_excel(book, sheet_name="Posts", startrow=2, index=False)
    return file.getvalue()


def add_title_and_spaces(text):
    header, body = text.split("\n", 1)
    return f"My posts\n\n{header.upper().replace('_', ' ')}\n,,,,,\n{body}\n".replace(",", ", ")


@pytest.mark.parametrize(
    "files",
    [
        {"a.jsonl": ROWS},
        {"a.json": json.dumps({"count": 2, "posts": ROWS})},
        {"a.xlsx": make_workbook(ROWS)},
        {"a.csv": add_title_and_spaces(to_csv(ROWS))},
        {"a.csv": to_csv(ROWS, lineterminator="\r")},
        {
            "joined.csv": to_csv(ROWS).replace(
                "\r\n13", "\r\n" + to_csv(ROWS).split("\n")[0] + "\n13"
            )
        },
        {"a.parquet": pd.DataFrame(ROWS).assign(time=NOON, urls=[[LINK], []]).to_parquet()},
    ],
)
def test_every_kind_of_table_gives_the_same_posts(read, files):
    actual = read(files)
    assert actual[FIELDS] == POSTS
    assert actual.info["dropped"] == {}


def test_frames_from_python():
    frame = pd.DataFrame(ROWS).assign(id=[LARGE_ID + 1, LARGE_ID + 2], time=NOON)
    mixed = frame.assign(id=[LARGE_ID + 1, str(LARGE_ID + 2)]).set_index("author_id")
    for posts in (frame, mixed, pl.from_pandas(frame)):
        assert run_ingest(posts)[FIELDS] == POSTS


def test_other_columns_are_named_in_the_settings(read):
    files = {"a.jsonl": [{"by": {"Key": 7}, "Said": "Hi", "text": "Not this"}]}
    with pytest.raises(StancemapError, match=r"a\.jsonl.*posts\.columns\.author_id"):
        read(files)
    columns = {"author_id": "by.Key", "text": "said"}
    assert read(files, columns=columns)["author_id", "text"] == [("7", "Hi")]
    with pytest.raises(StancemapError, match="'when', but no table has that column"):
        read(files, columns=columns | {"time": "when"})


def test_unrelated_files_are_listed_and_skipped(read):
    unrelated_files = {
        "README.md": "[![badge](x)](y)\nAbout",
        "logo.png": b"\x89PNG\0\0",
        "empty.json": "",
    }
    unrelated_files |= {"meta.json": '{"version": 2}', "users.csv": "user_id,party\n1,A\n"}
    actual = read({"a.jsonl": ROWS, ".DS_Store": b"\0"} | unrelated_files)
    assert sorted(actual.info["skipped"]) == sorted(unrelated_files)
    assert actual[FIELDS] == POSTS


def test_a_table_of_posts_without_authors_is_an_error(read):
    with pytest.raises(StancemapError, match=r"b\.csv.*authors"):
        read({"a.jsonl": ROWS, "b.csv": "id,poster,text,time\n1,x,Hi,2020-01-01\n"})


def test_a_study_inside_the_input_directory_is_not_read_as_posts(tmp_path):
    (tmp_path / "a[1].csv").write_text(to_csv(ROWS))
    for out in ("one", "two"):
        stancemap.run(tmp_path, tmp_path / out, until="ingest")
    assert dump_fixtures.IngestResult(tmp_path / "two/work").info["read"] == 2


def test_times_in_every_unambiguous_format(read):
    times = [
        *("2020-10-01 12:00", "2020-10-01T14:00:00+02:00", "2020-10-01 14:00+02", "44105.5"),
        *("2020-10-01 12:00:00 UTC", "2020-10-01 08:00:00 -0400", "2020/10/01 12:00:00"),
        *("1601553600", "1601553600000", "1601553600000000000", "01.10.2020 12:00"),
        *("Oct 1, 2020 12:00 PM", "2020-10-01 12:00 PM", "Thu Oct 01 14:00:00 +0200 2020"),
        "Thu, 01 Oct 2020 12:00:00 GMT",
    ]
    separate_columns = to_csv([make_row(99, date="2020-10-01", time="12:00:00")])
    actual = read(
        {
            "a.csv": to_csv([make_row(n, time=t) for n, t in enumerate(times)]),
            "b.csv": separate_columns,
        }
    )
    assert actual["time"] == [NOON] * (len(times) + 1)


def make_dated_csv(*times):
    return to_csv([make_row(n, author_id=time, time=time) for n, time in enumerate(times)])


def test_each_file_shows_its_own_order_of_day_and_month(read):
    european = make_dated_csv("1/10/2020 12:00", "13-10-2020 12:00:00")
    american = make_dated_csv("10/01/2020 12:00 PM", "10/13/2020, 12:00")
    actual = read({"a.csv": european, "b.csv": american})
    assert actual["time"] == [NOON, NOON.replace(day=13)] * 2
    assert not actual.info["notes"]


@pytest.mark.parametrize("other", [["2/10/2020"], ["11/10/20"], ["13/10/2020", "10/13/2020"]])
def test_an_ambiguous_date_needs_a_format(read, other):
    with pytest.raises(StancemapError, match=r"posts\.time_format"):
        read({"a.csv": make_dated_csv("1/10/2020", *other)})


def test_a_given_format_must_fit(read):
    files = {"a.csv": make_dated_csv("1/10/2020 12:00", "13/10/2020 12:00")}
    for invalid_format in ("%m/%d/%Y %H:%M", "%Q"):
        with pytest.raises(StancemapError, match=r"posts\.time_format"):
            read(files, time_format=invalid_format)
    assert read(files, time_format="%d/%m/%Y %H:%M")["time"][0] == NOON


def test_links_are_read_then_removed_and_truncated_words_dropped(read):
    cases = {
        f"See {LINK}. And ({LINK}?a=1&amp;b=2)": ("See. And ()", [LINK, f"{LINK}?a=1&b=2"]),
        f"A fine presid… {LINK}": ("A fine", [LINK]),
        "Read this https://news.exa…": ("Read this", []),
        "Well… @user #tag stay https://t.co/x": ("Well… @user #tag stay", []),
        "Awww.so\r\nNA": ("Awww.so\nNA", []),
    }
    actual = read({"a.csv": to_csv([make_row(n, text) for n, text in enumerate(cases)])})
    assert actual["text", "urls"] == list(cases.values())


def test_cells_of_links(read):
    both = [LINK, "https://other.example/a,b"]
    cells = [json.dumps(both), repr(both), *(joint.join(both) for joint in (",", "|", " ", "; "))]
    actual = read({"a.csv": to_csv([make_row(n, urls=cell) for n, cell in enumerate(cells)])})
    assert actual["urls"] == [both] * len(cells)


def test_url_column_is_combined_with_urls_in_the_text(read):
    story = {"author": "b", "title": "Title", "selftext": f"See {LINK}", "url": "https://a.example"}
    actual = read(
        {"a.csv": to_csv([make_row(1, LINK, url="https://a.example")]), "b.csv": to_csv([story])}
    )
    assert actual["text", "urls"] == [(t, ["https://a.example", LINK]) for t in ("", "Title\nSee")]


def test_an_unclosed_quotation_mark_does_not_merge_rows(read):
    rows = ['1\ta\t"Never closed', "2\tb\tFine", '3\tc\t"Quoted" at first', "4\td\tone\ttoo many"]
    actual = read({"a.tsv": "\n".join(["id\tauthor_id\ttext", *rows, ""])})
    assert actual["text"] == ['"Never closed', "Fine", '"Quoted" at first']
    assert "line 5: it has 4 cells where the header has 3" in actual.notes


def test_row_numbers_as_ids_do_not_merge_posts(read):
    rows = [[{"id": 1, "author": who, "text": text}] for who, text in ("ax", "ay", "bx", "ax")]
    actual = read({f"{n}.jsonl": each for n, each in enumerate(rows)})
    assert actual["author_id", "text"] == [("a", "x"), ("a", "y"), ("b", "x")]


def test_each_filter_counts_what_it_drops(read):
    defaults = {"followers": "1,200", "lang": "en-GB", "country": "us", "location": ""}
    changes = {
        "too early": {"time": "2020-09-30T23:59:59Z"},
        "too late": {"time": "2020-10-01T20:00:00-04:00"},
        "time unknown": {"time": ""},
        "too few followers": {"followers": 100},
        "followers unknown": {"followers": ""},
        "other language": {"lang": "fr"},
        "other place": {"country": "CA", "location": "Ohio"},
        "place unknown": {"country": ""},
        "no author": {"author_id": ""},
        "no text": {"text": " "},
    }
    kept = [{}, {"country": "", "location": "Dayton, OHIO"}]
    rows = [make_row(n) | defaults | change for n, change in enumerate([*kept, *changes.values()])]
    settings = {"since": "2020-10-01", "before": "2020-10-02", "min_followers": 101}
    settings |= {"languages": "EN", "countries": ["US"], "location": r"ohio|o'hare"}
    actual = read({"a.csv": to_csv(rows)}, **settings)
    assert actual["author_id"] == ["a0", "a1"]
    assert actual.info["dropped"] == dict.fromkeys(changes, 1)


def test_invalid_filters_are_rejected(read):
    with pytest.raises(StancemapError, match=r"leave none of the posts .language unknown: 1"):
        read({"a.jsonl": [make_v1_tweet(1)]}, languages=["en"])
    with pytest.raises(StancemapError, match="not a regular expression"):
        read({"a.jsonl": [make_v1_tweet(1)]}, location="(")
