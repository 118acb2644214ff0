import network_fixtures
import pandas as pd
import pytest

from stancemap.errors import StancemapError
from stancemap.io.store import File

POSTS, AUTHORS = network_fixtures.build_corpus()
PLANTED_COMMUNITY = AUTHORS.set_index("author_id")["planted_community"]


def assert_planted_communities(study):
    assert (
        study.authors["community"] == study.authors["author_id"].map(PLANTED_COMMUNITY) + 1
    ).all()
    assert study.communities["authors"].tolist() == [30, 24, 18]


def test_communities_are_numbered_by_size_and_do_not_depend_on_row_order(tmp_path):
    study = network_fixtures.run_network_stages(POSTS, tmp_path / "a")
    assert_planted_communities(study)
    assert (study.grouping["source"], study.grouping["agreement"]) == ("outlets", 1)
    assert study.communities["posts"].tolist() == [480, 384, 288]
    assert study.communities["stability"].tolist() == [1, 1, 1]
    shuffled = network_fixtures.run_network_stages(
        POSTS.sample(frac=1, random_state=1), tmp_path / "b"
    )
    for name in (File.COMMUNITIES, File.NETWORK, File.AUTHORS, File.LINKS):
        assert study.store.get_path(name).read_bytes() == shuffled.store.get_path(name).read_bytes()


@pytest.mark.parametrize("limit", [{"communities__top": 2}, {"communities__min_size": 19}])
def test_small_communities_and_authors_without_links_are_excluded_and_counted(tmp_path, limit):
    unlinked_post = pd.DataFrame(
        [{"post_id": "z", "author_id": "z", "text": "no link", "urls": []}]
    )
    study = network_fixtures.run_network_stages(
        pd.concat([POSTS, unlinked_post]), tmp_path, **limit
    )
    assert study.communities["authors"].tolist() == [30, 24]
    assert (
        study.grouping["authors_without_community"] == 19 == study.authors["community"].isna().sum()
    )
    assert set(study.network["target"]) == {1, 2}


def test_two_hundred_communities(tmp_path):
    posts, _ = network_fixtures.build_corpus([10] * 200, [0.5] * 200, posts=6)
    posts["urls"] = posts["urls"].str[:2]
    study = network_fixtures.run_network_stages(posts, tmp_path, communities__top=200)
    assert study.communities["authors"].tolist() == [10] * 200
    assert study.communities["name"].is_unique
    assert study.network["source"].nunique() == 200


@pytest.mark.parametrize(("kind", "source"), [("repost", "reposts"), ("reply", "replies")])
def test_without_links_auto_selects_an_interaction_source_and_logs_it(tmp_path, kind, source):
    posts = network_fixtures.drop_links(POSTS).replace({"kind": {"repost": kind}})
    study = network_fixtures.run_network_stages(posts, tmp_path)
    assert_planted_communities(study)
    assert study.grouping["source"] == source
    assert "Only 0 of 72 authors share a news link" in study.grouping["notes"][0]
    assert study.ideology["poles"] == []
    assert study.communities["liberal_share"].isna().all()


def test_reposts_of_accounts_outside_the_corpus_still_group_authors(tmp_path):
    external_ids = "external" + POSTS["author_id"].map(PLANTED_COMMUNITY).astype(str)
    posts = POSTS.assign(source_author_id=external_ids.where(POSTS["kind"] == "repost"))
    assert_planted_communities(
        network_fixtures.run_network_stages(posts, tmp_path, communities__source="reposts")
    )


def test_an_author_belongs_to_the_forum_they_post_in_most(tmp_path):
    main_forums = (
        POSTS["author_id"]
        .map(PLANTED_COMMUNITY)
        .map({0: "Gardening", 1: "chess", 2: "u_handle_u2x3"})
    )
    posts = network_fixtures.drop_links(POSTS).assign(
        forum=main_forums.mask(POSTS.index % 16 < 3, "news")
    )
    study = network_fixtures.run_network_stages(posts, tmp_path)
    assert_planted_communities(study)
    assert study.communities["name"].tolist()[:2] == ["Gardening", "chess"]
    assert "u2x3" not in study.communities["name"][2]


def test_groups_from_a_file_by_id_or_handle(tmp_path):
    keys = [f"@Handle_{a}" if n % 2 else a for n, a in enumerate(PLANTED_COMMUNITY.index)]
    rows = pd.DataFrame(
        {"user": [*keys, "stranger"], "group": [*PLANTED_COMMUNITY.map("g{}".format), "g0"]}
    )
    rows.to_csv(tmp_path / "groups.csv", index=False)
    study = network_fixtures.run_network_stages(
        POSTS, tmp_path, communities__file=str(tmp_path / "groups.csv")
    )
    assert_planted_communities(study)
    assert study.communities["name"].tolist() == ["g0", "g1", "g2"]
    assert "1 of the 73 rows of groups.csv match no author" in " ".join(study.grouping["notes"])


@pytest.mark.parametrize("column", ["forum", "party"])
def test_a_label_that_is_also_a_handle_is_kept_only_from_a_mapped_column(tmp_path, column):
    labels = POSTS["author_id"].map(PLANTED_COMMUNITY).map({0: "CDU", 1: "u_u1x0", 2: "other"})
    posts = POSTS.assign(**{column: labels}).replace({"handle": {"handle_u0x0": "cdu"}})
    settings = {"posts__columns": {"forum": "party"}} if column == "party" else {}
    names = network_fixtures.run_network_stages(
        posts, tmp_path, communities__source="forum", **settings
    ).communities["name"]
    assert (names[0] == "CDU") == (column == "party")
    assert "u1x0" not in names[1]


def test_a_file_label_that_is_also_a_handle_is_kept_unless_written_as_one(tmp_path):
    labels = PLANTED_COMMUNITY.map({0: "handle_u0x0", 1: "@handle_u1x0", 2: "other"})
    labels.rename("community").to_csv(tmp_path / "groups.csv")
    study = network_fixtures.run_network_stages(
        POSTS, tmp_path, communities__file=str(tmp_path / "groups.csv")
    )
    assert study.communities["name"][0] == "handle_u0x0"
    assert "u1x0" not in study.communities["name"][1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("nobody,a", "No author in groups.csv"),
        ("u0x0,a\nhandle_u0x0,b", r"both 'a' \(line 2\) and 'b' \(line 3\)"),
        ("1.20045E+18,a", "a spreadsheet has rounded the id"),
        ("u0x0,a", "communities.min_size"),
    ],
)
def test_an_invalid_group_file_is_rejected(tmp_path, rows, message):
    (tmp_path / "groups.csv").write_text(f"author_id,community\n{rows}\n")
    with pytest.raises(StancemapError, match=message):
        network_fixtures.run_network_stages(
            POSTS, tmp_path, communities__file=str(tmp_path / "groups.csv")
        )


@pytest.mark.parametrize("source", ["auto", "outlets", "replies", "forum"])
def test_without_evidence_the_error_names_the_setting(tmp_path, source):
    with pytest.raises(StancemapError, match=r"communities\.(file|source)"):
        network_fixtures.run_network_stages(
            POSTS[["post_id", "author_id", "text"]], tmp_path, communities__source=source
        )


def test_the_network_counts_plain_reposts_between_members(tmp_path):
    posts = POSTS.assign(kind="original", source_author_id=None)
    sources = ["u0x1", "u1x0", "u1x1", "u1x2", "outsider", "u2x0", "u2x0"]
    posts.loc[:6, "source_author_id"] = sources
    posts.loc[:6, "kind"] = ["repost"] * 5 + ["quote", "reply"]
    assert network_fixtures.run_network_stages(posts, tmp_path).network.values.tolist() == [
        [1, 1, 1, 0.25],
        [1, 2, 3, 0.75],
        [2, 2, 0, 1],
        [3, 3, 0, 1],
    ]


def test_names_come_from_distinctive_outlets_and_words(tmp_path):
    table = network_fixtures.run_network_stages(POSTS, tmp_path).communities
    for index, row in table.iterrows():
        assert f"town{index}-a.example" in row["top_outlets"].split("; ")
        assert row["top_words"].startswith(f"#town{index}")
        assert f"#town{index}" in row["name"]


def test_accounts_and_terms_of_fewer_than_five_authors_are_not_published(tmp_path):
    posts = POSTS.copy()
    posts.loc[posts["author_id"] == "u2x0", "handle"] = "Zelda_Quill"
    is_member = posts["author_id"].map(PLANTED_COMMUNITY) == 2
    is_original_user = posts["author_id"].isin(["u2x1", "u2x2", "u2x3", "u2x4"])
    uses_rare_terms = is_member & (is_original_user | (posts["kind"] == "repost"))
    posts.loc[is_member, "text"] += " ZeldaQuill #TeamZeldaQuill @outsider u2x5 harmless"
    posts.loc[uses_rare_terms, "text"] += " secretword"
    for rows, site in [
        (is_member, "https://zeldaquill.example"),
        (uses_rare_terms, "https://secret.example"),
    ]:
        posts.loc[rows, "urls"] = posts.loc[rows, "urls"].map(lambda urls, s=site: [*urls, s])
    published = (
        network_fixtures.run_network_stages(posts, tmp_path)
        .store.get_path(File.COMMUNITIES)
        .read_text()
        .lower()
    )
    assert "harmless" in published
    assert not [marker for marker in ("zelda", "outsider", "u2x5", "secret") if marker in published]


def test_personal_sites_and_handle_stems_are_not_published(tmp_path):
    posts = POSTS.copy()
    posts.loc[posts["author_id"] == "u2x0", "handle"] = "brambleworth1984"
    posts.loc[posts["author_id"] == "u2x1", "handle"] = "RealOdoPinewhistle"
    is_member = posts["author_id"].map(PLANTED_COMMUNITY) == 2
    posts.loc[is_member, "text"] += (
        " brambleworth #TeamBrambleworth Pinewhistle Quillfeather harmless"
    )
    posts.loc[is_member, "urls"] = pd.Series(
        {
            index: [
                *urls,
                f"https://mossgarden.substack.com/{index}",
                "https://zquillfeather.com/a",
            ]
            for index, urls in posts.loc[is_member, "urls"].items()
        }
    )
    study = network_fixtures.run_network_stages(posts, tmp_path)
    published = study.store.get_path(File.COMMUNITIES).read_text().lower()
    assert "harmless" in published
    assert not [stem for stem in ("bramble", "pinewhistle", "quill", "moss") if stem in published]


@pytest.mark.parametrize("outlet_count", [1, 6])
def test_one_account_with_500_000_links_does_not_change_the_partition(tmp_path, outlet_count):
    urls = [f"town{n % outlet_count // 2}-{'ab'[n % outlet_count % 2]}.example" for n in range(6)]
    added = pd.DataFrame({"post_id": ["z"], "author_id": "z", "text": "z", "urls": [urls * 83_334]})
    study = network_fixtures.run_network_stages(pd.concat([POSTS, added]), tmp_path)
    others = study.authors[study.authors["author_id"] != "z"]
    assert (others["community"] == others["author_id"].map(PLANTED_COMMUNITY) + 1).all()
