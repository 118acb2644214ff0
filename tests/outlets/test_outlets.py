import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stancemap.config.outlets import Outlets
from stancemap.errors import StancemapError
from stancemap.io.database import connect_database
from stancemap.outlets.links import LEAN_UNITS, write_links
from stancemap.outlets.ratings import BUILT_IN_TABLE, read_ratings
from stancemap.outlets.registry import OutletRegistry

DEFAULT_REGISTRY = OutletRegistry(Outlets())


@pytest.fixture
def build_registry(tmp_path):
    def build(text, **options):
        (tmp_path / "custom.csv").write_text(text)
        return OutletRegistry(Outlets(table=str(tmp_path / "custom.csv"), **options))

    return build


def test_the_built_in_table_is_large_and_every_row_is_reachable():
    rows = read_ratings(BUILT_IN_TABLE).rows
    assert len(rows) >= 300
    assert pd.concat([rows["domain"], rows["aliases"].explode().dropna()]).is_unique
    assert set(pd.read_csv(BUILT_IN_TABLE)["source"]) == {"model-labelled"}
    for row in rows.itertuples():
        for domain in [row.domain, *row.aliases]:
            assert DEFAULT_REGISTRY.get_outlet(f"https://{domain}/a")[:3] == (
                row.domain,
                row.name,
                row.lean,
            )


@pytest.mark.parametrize(
    ("address", "domain"),
    [
        ("https://wapo.st/3x", "washingtonpost.com"),
        ("HTTP://WWW.Salon.com:80/a?b=c", "salon.com"),
        ("https://abcnews.go.com/x", "abcnews.go.com"),
        ("https://espn.go.com/x", "espn.go.com"),
        ("https://on.ft.com/x", "ft.com"),
        ("https://news.unheard-of.co.uk/x", "unheard-of.co.uk"),
        ("https://someone.substack.com/p/x", "someone.substack.com"),
        ("https://nytimes.com.evil.example/x", "evil.example"),
        ("https://nytimes.com@other.example/x", "other.example"),
        ("https://zürich.example", "xn--zrich-kva.example"),
        *[(a, None) for a in ("bit.ly/x", "m.youtube.com", "secure.actblue.com", "medium.com")],
        *[(a, None) for a in ("pbs.twimg.com", "www.cdc.gov", "10.0.0.1", "co.uk", "https://")],
    ],
)
def test_a_link_belongs_to_its_outlet(address, domain):
    assert getattr(DEFAULT_REGISTRY.get_outlet(address), "domain", None) == domain


@settings(max_examples=200, derandomize=True)
@given(st.text(st.sampled_from("aw.:/@-_[]%ü\n#?…")) | st.text())
def test_any_text_is_an_outlet_or_not_news(address):
    outlet = DEFAULT_REGISTRY.get_outlet(address)
    assert outlet is None or "." in outlet.domain


def test_custom_leans_replace_the_built_in_ones_but_short_domains_stay(build_registry):
    registry = build_registry(
        "url,score\nhttps://www.washingtonpost.com/,4\nwapo.st,-4\na.example,-2\nx.com,1\n"
    )
    assert registry.get_outlet("wapo.st").lean == 1
    assert registry.get_outlet("a.example").lean == -0.5
    assert registry.get_outlet("foxnews.com").lean is None
    assert (registry.get_outlet("x.com"), registry.excluded_count) == (None, 1)


def test_repeated_rows_are_averaged_and_a_section_does_not_rate_its_site(build_registry):
    rows = "a.example,Left\na.example,Lean Left\nb.example,center\nb.example/opinion,far-right\n"
    assert build_registry(f"source,bias\n{rows}").leans == {"a.example": -0.75, "b.example": 0}


def test_include_and_exclude(build_registry):
    registry = build_registry(
        "domain,lean\nx.com,1\na.example,-1\n", include=["x.com"], exclude=["example"]
    )
    assert registry.get_outlet("x.com").lean == 1
    assert registry.get_outlet("a.example") is None


def test_a_table_names_its_own_poles(build_registry):
    table = "domain,lean\na.example,Remain\nb.example,Leave\nc.example,neutral\nd.example,remain\n"
    assert build_registry(table).poles == ("Leave", "Remain")
    reordered = build_registry(table, poles=("Remain", "Leave"))
    assert reordered.leans == {"a.example": -1, "b.example": 1, "c.example": 0, "d.example": -1}


def test_a_pole_named_like_a_us_side_keeps_its_position(build_registry):
    registry = build_registry("domain,lean\na.example,Labour\nb.example,Conservative\n")
    assert registry.poles == ("Labour", "Conservative")
    assert registry.leans == {"a.example": -1, "b.example": 1}


def test_a_right_wing_first_pole_negates_worded_leans():
    assert OutletRegistry(Outlets(poles=("conservative", "liberal"))).leans["foxnews.com"] == -1


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "lists no outlets"),
        ("Fox News,1\na.example,-1", "line 2: 'Fox News' is not a domain"),
        ("a.example,1\nb.example,7", "centre is unknown"),
        ("a.example,-1\nb.example,1\nc.example,high", "line 4: lean 'high' is not a number"),
        (
            "a.example,left\nb.example,lean left\nc.example,right\nd.example,rihgt",
            "line 5: 'rihgt'",
        ),
        ("a.example,red\nb.example,red", "does not name two sides"),
    ],
)
def test_a_bad_table_is_rejected_with_its_cause(build_registry, rows, message):
    with pytest.raises(StancemapError, match=message):
        build_registry(f"domain,lean\n{rows}\n")


def test_links_are_counted_by_author_and_outlet(tmp_path):
    amp = "https://www.google.com/amp/s/www.foxnews.com/a"
    posts = pd.DataFrame(
        [
            ("a", "original", ["https://fxn.ws/1", amp, "https://rare.example/1"]),
            ("a", "repost", ["foxnews.com/2?next=https://x.com", "https://local.example"]),
            ("b", "original", ["https://local.example?x=1", "https://t.co/1"]),
            ("c", "original", []),
        ],
        columns=["author_id", "kind", "urls"],
    )
    with connect_database(posts=posts) as db:
        write_links(db, DEFAULT_REGISTRY, 2, tmp_path / "links.parquet")
    links = pd.read_parquet(tmp_path / "links.parquet")
    assert links[["author_id", "outlet", "links", "own", "rated", "lean"]].values.tolist() == [
        ["a", "foxnews.com", 3, 2, 3, 3 * LEAN_UNITS],
        ["a", "local.example", 1, 0, 0, 0],
        ["b", "local.example", 1, 1, 0, 0],
    ]


@pytest.mark.parametrize("name", ["mbfc.csv", "audience.csv"])
def test_public_tables_are_read_as_they_are_and_agree_with_ours(data, name):
    reference = OutletRegistry(Outlets(table=str(data / "outlets" / name)))
    paired_leans = pd.DataFrame(
        {"built_in": DEFAULT_REGISTRY.leans, "reference": reference.leans}
    ).dropna()
    assert len(paired_leans) > 300
    assert paired_leans["built_in"].corr(paired_leans["reference"], method="spearman") > 0.75
    assert reference.poles == ("liberal", "conservative")
    assert reference.get_outlet("https://www.youtube.com/watch") is None
