"""The ideology scale and stance communities, on corpora without links and with planted stances."""

import numpy as np
import pandas as pd
import pytest
from network_fixtures import build_stance_corpus, run_network_stages, score_planted_stances
from sklearn.metrics import adjusted_rand_score

from stancemap.io.store import File
from stancemap.pipeline import scoring

US_STANCES = {"Donald Trump": (-0.5, 0.3), "Kamala Harris": (0.3, -0.5)}


@pytest.fixture(autouse=True)
def planted_scorer(monkeypatch):
    monkeypatch.setattr(scoring, "add_scores_in_shards", score_planted_stances)


def test_party_figures_anchor_the_sides_of_authors_without_links(tmp_path):
    posts, planted = build_stance_corpus(US_STANCES, (200, 400))
    study = run_network_stages(posts, tmp_path, ideology__confidence=0.6)
    authors = study.authors.merge(planted)
    sided = authors.dropna(subset="side")
    assert study.ideology["poles"] == ["liberal", "conservative"]
    assert len(sided) > 0.75 * len(authors)
    assert (sided["group"] == (sided["side"] == "conservative")).groupby(
        sided["group"]
    ).mean().min() > 0.9
    assert ((sided["ideology_score"] < 0) == (sided["side"] == "liberal")).all()
    assert authors.groupby("posts")["ideology_error"].mean().is_monotonic_decreasing

    assert study.grouping["source"] == "stances"
    conservative, liberal = study.communities.to_dict("records")
    assert conservative["name"].startswith("Conservative · ")
    assert set(conservative["top_stances"].split("; ")) == {
        "for Donald Trump",
        "against Kamala Harris",
    }
    assert "against Donald Trump" in liberal["description"]
    assert liberal["ideology_mean"] < 0 < conservative["ideology_mean"]
    histogram = study.study.ideology
    assert histogram["authors"].min() >= 5
    assert histogram.groupby("community")["authors"].sum().tolist() == [
        conservative["authors"],
        liberal["authors"],
    ]


@pytest.mark.parametrize(
    ("target", "name"),
    [("the tide tax", "tide tax"), ("die Grünen", "Grünen"), ("El Salvador", "El Salvador")],
)
def test_sides_without_an_anchor_are_named_after_a_target(tmp_path, target, name):
    stances = {target: (-0.5, 0.5), "the skyrail": (0.2, -0.2)}
    posts, planted = build_stance_corpus(stances, (200, 200))
    study = run_network_stages(posts, tmp_path, targets=list(stances))
    sided = study.authors.merge(planted).dropna(subset="side")
    assert study.ideology["poles"] == [f"anti-{name}", f"pro-{name}"]
    assert (sided["group"] == (sided["side"] == f"pro-{name}")).mean() > 0.85


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("means", [(0, 0), (-0.3, 0.3)], ids=["indifferent", "unanimous"])
def test_noise_gives_no_sides_and_one_community(tmp_path, means, seed):
    stances = {target: (mean,) for target, mean in zip(US_STANCES, means, strict=True)}
    posts, _ = build_stance_corpus(stances, (400,), noise=0.7, seed=seed)
    study = run_network_stages(posts, tmp_path)
    assert study.ideology["poles"] == []
    assert "has no sides" in study.ideology["notes"][0]
    assert study.communities["name"].tolist() == ["All authors"]
    assert study.study.ideology.empty


def test_degrees_of_agreement_are_not_two_sides(tmp_path):
    stances = {"Donald Trump": (-0.8, -0.3), "Kamala Harris": (0.8, 0.3)}
    posts, _ = build_stance_corpus(stances, (200, 200), noise=0.2)
    assert run_network_stages(posts, tmp_path).ideology["poles"] == []


def test_four_parties_on_two_axes_are_recovered(tmp_path):
    stances = {
        "the tide tax": (-0.6, -0.6, 0.6, 0.6),
        "the Copper Guild": (0.6, 0.6, -0.6, -0.6),
        "the skyrail": (-0.5, 0.5, -0.5, 0.5),
        "the curfew": (0.4, -0.4, 0.4, -0.4),
    }
    posts, planted = build_stance_corpus(stances, (40, 30, 25, 20), post_counts=(16,), noise=0.4)
    authors = run_network_stages(posts, tmp_path, targets=list(stances)).authors.merge(planted)
    assert adjusted_rand_score(authors["group"], authors["community"].fillna(0)) > 0.9


def test_forums_stay_the_communities_and_place_authors_who_mention_no_target(tmp_path):
    posts, planted = build_stance_corpus(US_STANCES, (300, 300))
    groups = posts["author_id"].map(planted.set_index("author_id")["group"])
    is_silent = posts["author_id"].str.endswith("0")
    posts["forum"] = groups.map({0: "north", 1: "south"})
    posts.loc[is_silent, "text"] = posts["text"].str.split(" is ").str[1]
    study = run_network_stages(posts, tmp_path)
    shares = study.communities.set_index("name")["liberal_share"]
    assert shares["north"] > 0.9 and shares["south"] < 0.1
    assert study.authors[study.authors["author_id"].str.endswith("0")]["side"].notna().mean() > 0.9


def test_the_passage_budget_is_respected(tmp_path):
    posts, _ = build_stance_corpus(US_STANCES, (200, 200))
    store = run_network_stages(posts, tmp_path, ideology__passages=300).store
    assert len(pd.read_parquet(store.get_path(File.POSITIONS))) == 300


def test_stance_communities_get_intervals_that_cover_their_members_stances(tmp_path, tiny_settings):
    # The noise is three times the planted difference, so that placement selects mostly on noise.
    stances = {"Donald Trump": (-0.25, 0.25), "Kamala Harris": (0.25, -0.25)}
    posts, planted = build_stance_corpus(
        stances, (700, 700), post_counts=(1, 1, 1, 2, 2), noise=0.75
    )
    settings = {"score__model": tiny_settings["score.model"], "targets": list(stances)}
    result = run_network_stages(posts, tmp_path, until="estimate", **settings)
    members = result.authors.merge(planted).dropna(subset="community")
    positions = pd.read_parquet(result.store.get_path(File.POSITIONS)).merge(members)
    assert len(result.study.stances) == 4
    for cell in result.study.stances.itertuples():
        groups = members.loc[members["community"] == cell.community, "group"]
        expected = np.take(stances[cell.target], groups).mean()
        assert cell.low < expected < cell.high
        in_sample = positions.query("community == @cell.community and target == @cell.target")
        assert not cell.low < in_sample["stance"].mean() < cell.high


def test_a_few_authors_with_links_do_not_give_sides_to_the_corpus(tmp_path):
    posts, planted = build_stance_corpus({"Donald Trump": (0,)}, (400,))
    sites = ["foxnews.com"] * 25 + ["huffpost.com"] * 10
    urls = {
        author_id: [f"https://{site}/{n}" for n in range(3)]
        for author_id, site in zip(planted["author_id"], sites, strict=False)
    }
    study = run_network_stages(
        posts.assign(urls=posts["author_id"].map(lambda key: urls.get(key, []))), tmp_path
    )
    assert study.ideology["poles"] == []


def test_a_small_extreme_group_beside_a_moderate_majority_gives_two_sides(tmp_path):
    stances = {"Donald Trump": (-0.55, -0.4, 0.4), "Kamala Harris": (-0.25, -0.4, -0.9)}
    posts, planted = build_stance_corpus(stances, (120, 280, 100), post_counts=(6,), noise=0.1)
    authors = run_network_stages(posts, tmp_path).authors.merge(planted)
    assert authors.groupby("group")["side"].agg(set)[[0, 2]].tolist() == [
        {"liberal"},
        {"conservative"},
    ]


@pytest.mark.parametrize("declared_code", ["es", None])
def test_minority_language_authors_get_a_side_only_from_a_clear_stance(tmp_path, declared_code):
    # The centre of the scale is a stance of -0.4 on Harris, so a stance of 0 looks liberal.
    stances = {"Donald Trump": (-0.6, 0.6), "Kamala Harris": (0.1, -0.9)}
    posts, _ = build_stance_corpus(stances, (200, 200), noise=0.3)
    text = "habla hoy en la ciudad con los votantes sobre las elecciones del próximo año"
    groups = [("mild", "Kamala Harris", 0), ("silent", "Ella", 0), ("clear", "Donald Trump", 0.9)]
    spanish_posts = pd.DataFrame(
        [
            (f"{group}{n}:{stance}", f"{group}{n}", f"{subject} {text} {n}", declared_code)
            for group, subject, stance in groups
            for n in range(20)
        ],
        columns=posts.columns,
    )
    authors = run_network_stages(pd.concat([posts, spanish_posts]), tmp_path).authors
    sides = authors["side"].fillna("none").groupby(authors["author_id"].str.rstrip("0123456789"))
    assert sides.agg(set)[["mild", "silent", "clear"]].tolist() == [
        {"none"},
        {"none"},
        {"conservative"},
    ]
