import network_fixtures
import pandas as pd
import pytest

import stancemap
from stancemap.errors import StancemapError
from stancemap.io.store import File

POSTS, AUTHORS = network_fixtures.build_corpus()


def join_planted_sides(study, authors=AUTHORS):
    """Return authors with the estimated `side` and the `planted` one."""
    return study.authors.merge(authors.rename(columns={"side": "planted"}), on="author_id")


@pytest.mark.parametrize("method", ["scale", "seeds"])
def test_authors_without_rated_links_get_their_side_from_their_words(tmp_path, method):
    study = network_fixtures.run_network_stages(POSTS, tmp_path, ideology__method=method)
    result = join_planted_sides(study)
    assert (result["side"] == result["planted"]).mean() >= 0.97
    assert study.communities["liberal_share"].tolist() == pytest.approx([0.9, 0.125, 0.5], abs=0.06)


@pytest.mark.parametrize(("share", "side"), [(1, "liberal"), (0, "conservative")])
def test_a_one_sided_corpus_is_not_given_a_second_side(tmp_path, share, side):
    posts, _ = network_fixtures.build_corpus([150, 150], [share, share])
    counts = network_fixtures.run_network_stages(posts, tmp_path).ideology["counts"]
    assert counts[side] > 150
    assert counts[network_fixtures.OPPOSITE_SIDE[side]] <= 3


def test_a_small_minority_is_detected(tmp_path):
    posts, authors = network_fixtures.build_corpus([100, 100], [0.9, 0.9])
    result = join_planted_sides(network_fixtures.run_network_stages(posts, tmp_path), authors)
    assert (result["side"] == result["planted"]).groupby(result["planted"]).mean().min() >= 0.9


def test_insufficient_evidence_gives_no_side(tmp_path):
    row = {"post_id": "z", "author_id": "z", "text": "hello", "urls": ["https://nytimes.com/a"]}
    study = network_fixtures.run_network_stages(pd.concat([POSTS, pd.DataFrame([row])]), tmp_path)
    assert study.authors.set_index("author_id")["side"].isna()["z"]


def test_uninformative_words_are_not_used(tmp_path):
    texts = POSTS["text"].sample(frac=1, random_state=0).to_numpy()
    national_urls = POSTS["urls"].str[2:]
    posts = POSTS.assign(text=texts, urls=national_urls, kind="original", source_author_id=None)
    result = join_planted_sides(network_fixtures.run_network_stages(posts, tmp_path)).set_index(
        "author_id"
    )
    assert result["side"][AUTHORS["author_id"][::4]].isna().all()
    sided = result.dropna(subset="side")
    assert len(sided) > 35
    assert (sided["side"] == sided["planted"]).mean() > 0.9


def test_another_countrys_table_brings_its_own_poles(tmp_path):
    national = {"liberal": ["oui.example"], "conservative": ["non.example"]}
    posts, authors = network_fixtures.build_corpus(national=national)
    (tmp_path / "t.csv").write_text("Website;Lean\noui.example;Oui\nnon.example;Non\n")
    study = network_fixtures.run_network_stages(
        posts, tmp_path, outlets__table=str(tmp_path / "t.csv")
    )
    result = join_planted_sides(study, authors).replace({"liberal": "Oui", "conservative": "Non"})
    assert study.ideology["poles"] == ["Non", "Oui"]
    assert (result["side"] == result["planted"]).mean() >= 0.97
    assert study.communities["liberal_share"][0] < 0.2


@pytest.mark.parametrize(("post_count", "position"), [(1, None), (8, "leaning D"), (16, "D")])
def test_position_depends_on_the_share_of_posts_with_a_side(tmp_path, post_count, position):
    author_ids = [f"u0x{index}" for index in range(18)]
    rows = "".join(f"{author_id},D\n" for author_id in author_ids)
    (tmp_path / "s.csv").write_text(f"author_id,party\n{rows}u1x0,R")
    is_kept = POSTS.groupby("author_id").cumcount() < post_count
    posts = POSTS[is_kept | ~POSTS["author_id"].isin(author_ids)]
    study = network_fixtures.run_network_stages(
        posts, tmp_path, ideology__file=str(tmp_path / "s.csv")
    )
    first_sentence = study.communities["description"][0].partition(".")[0]
    if position:
        assert first_sentence == f"Its authors are {position}"
    else:
        assert first_sentence.startswith("They link to")


def test_sides_from_a_file_weigh_posts_and_leave_out_the_rest(tmp_path):
    rows = "handle_u0x0,R\nu0x1,d\nu0x2,D\nu0x3,Independent\nu0x4,D\nu0x5,D\nu1x0,R"
    (tmp_path / "s.csv").write_text(f"handle,party\n{rows}")
    posts = POSTS[(POSTS["author_id"] != "u0x0") | (POSTS.index < 8)]
    study = network_fixtures.run_network_stages(
        posts, tmp_path, ideology__file=str(tmp_path / "s.csv")
    )
    assert study.ideology["counts"] == {"D": 4, "R": 2, "none": 66}
    assert study.communities["liberal_share"][0] == pytest.approx(64 / 72)
    assert study.communities["share_side"][0] == "D"
    # 5 of its 30 authors have a side, which is below `MIN_SIDED_SHARE`.
    assert "Its authors are" not in study.communities["description"][0]
    assert "Leaning" not in study.communities["name"][0]
    # One author's side must not be published as a share.
    assert study.communities["liberal_share"][1:].isna().all()


def test_a_third_side_is_rejected(tmp_path):
    (tmp_path / "s.csv").write_text("id,side\nu0x0,red\nu0x1,red\nu0x2,blue\nu0x3,blue\nu0x4,green")
    with pytest.raises(StancemapError, match="line 6: 'green' is neither"):
        network_fixtures.run_network_stages(POSTS, tmp_path, ideology__file=str(tmp_path / "s.csv"))


def test_source_none_gives_no_sides(tmp_path):
    study = network_fixtures.run_network_stages(POSTS, tmp_path, ideology__source="none")
    assert study.authors["side"].isna().all()
    assert study.communities["liberal_share"].isna().all()
    assert study.ideology["poles"] == []


def test_sides_match_the_parties_of_congress(data, tmp_path):
    store = stancemap.run(
        data / "congress2020/posts", tmp_path / "out", targets="anes2020", until="ideology"
    ).store
    accounts = pd.read_csv(data / "congress2020/accounts.csv", dtype=str)
    accounts["truth"] = accounts["party"].map({"D": "liberal", "R": "conservative"})
    authors = pd.read_parquet(store.get_path(File.AUTHORS))
    judged = accounts.dropna(subset="truth").merge(authors, on="author_id", how="left")
    sided = judged.dropna(subset="side")
    assert store.read_json(File.INGEST_INFO)["read"] == 131_128
    assert len(sided) >= 0.95 * len(judged)
    assert (sided["side"] == sided["truth"]).mean() >= 0.97
    assert judged["ideology_score"].corr(judged["nominate"].astype(float)) >= 0.85
    assert pd.read_parquet(store.get_path(File.POSITIONS)).empty
