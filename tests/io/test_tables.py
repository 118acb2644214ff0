import gzip
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stancemap.errors import StancemapError
from stancemap.io.tables import parse_numbers, read_csv, read_table, write_csv

CLEAN = "target,liberal_share\nJosé Peña,0.5\nNA,-0.25\n"


def make_workbook():
    file = io.BytesIO()
    frame = pd.DataFrame({"Target": ["José Peña", "NA"], "Liberal share": [0.5, -0.25]})
    frame.to_excel(file, startrow=2, startcol=1, index=False)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("a.csv", CLEAN.encode(e)) for e in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        ("a.csv.gz", gzip.compress(CLEAN.encode())),
        ("a.csv", "sep=;\rTitle\r\rTARGET ; Liberal Share;\rJosé Peña;0,5\r;\rNA;−0,25\r".encode()),
        ("a.tsv", 'Share\tnote\tTarget\n50%\t"a\nb"\t José Peña\n-25 %\t\tNA\n'.encode()),
        ("a.xlsx", make_workbook()),
        ("a.csv", (CLEAN.replace("é ", "e\u0301\xa0") + "Total,0.25\n").encode()),
    ],
)
def test_tables_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    table = read_table(tmp_path / name, ["target", "liberal_share"], {"liberal_share": ["share"]})
    assert list(table["target"]) == ["José Peña", "NA"]
    assert list(parse_numbers(table, "liberal_share")) == [0.5, -0.25]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("name,value\n", "needs a header row with target, n, but it starts with 'name,value'"),
        ("target,n\na,0,5\n", "line 2, has more cells"),
        ('target,n\n"a,1\nb,2\n', "opens on line 2 is never closed"),
        ("target,n,N\n", "two columns called n"),
        ("target,n\n\na,high\n", "line 3: n 'high' is not a number"),
        ("target,n\na,inf\n", "is not a number"),
        ('target,n\na,"1,234"\n', "decimal comma or a thousands separator"),
        ("\0\1\2", "not text"),
    ],
)
def test_invalid_table_error_names_the_cause(tmp_path, content, message):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(StancemapError, match=message):
        parse_numbers(read_table(tmp_path / "a.csv", ["target", "n"]), "n")


def test_thousands_are_read_where_a_decimal_mark_disambiguates(tmp_path):
    (tmp_path / "a.csv").write_text("n\tx\n1,234.5\n1.234.567,25\n1 234\n")
    assert list(parse_numbers(read_table(tmp_path / "a.csv", ["n"]), "n")) == [
        1234.5,
        1234567.25,
        1234,
    ]


def test_a_list_needs_no_header(tmp_path):
    (tmp_path / "a.txt").write_text("King, Jr.\n\n taxes \n")
    table = read_table(tmp_path / "a.txt", ["target"], optional_header=True)
    assert table["target"].to_dict() == {1: "King, Jr.", 3: "taxes"}


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.text("=+-@'\",; a1\n\r\t", min_size=1), min_size=1))
def test_written_text_is_no_formula_and_reads_back(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    write_csv(pd.DataFrame({"target": cells, "stance": -0.1}), path)
    raw = pd.read_csv(path, dtype=str, keep_default_na=False)["target"]
    assert not raw.str.match(r"\s*([=@]|[+-](?![\d.]+$))").any()
    cells = [cell.replace("\r\n", "\n").replace("\r", "\n") for cell in cells]
    assert read_csv(path).to_dict("list") == {"target": cells, "stance": [-0.1] * len(cells)}


def test_the_targets_of_a_network_are_communities(tmp_path):
    write_csv(pd.DataFrame({"source": [1], "target": [2]}), tmp_path / "network.csv")
    assert read_csv(tmp_path / "network.csv")["target"].tolist() == [2]


def test_a_code_fence_is_skipped_but_a_text_that_starts_with_one_is_kept(tmp_path):
    file = tmp_path / "texts.csv"
    file.write_text("```csv\ntext,target\n```print(1)``` is all it takes,Python\n```\n")
    assert read_table(file, ["text", "target"])["target"].tolist() == ["Python"]


def test_total_row_is_skipped_with_a_warning_only_if_it_adds_up(tmp_path, caplog):
    path = tmp_path / "a.csv"
    path.write_text("target,rating\nShell,40\nExxon,30\nTotal,55\n")
    assert list(read_table(path, ["target"])["target"]) == ["Shell", "Exxon", "Total"]
    path.write_text("target,rating\nShell,40\nExxon,30\nTotal,70\n")
    assert list(read_table(path, ["target"])["target"]) == ["Shell", "Exxon"]
    assert "a.csv, line 4: skipped a row of totals" in caplog.text
