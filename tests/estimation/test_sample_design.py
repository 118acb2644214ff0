import pandas as pd
import pytest

from stancemap.estimation.sampling import draw_sample


def build_tables(cell_sizes, mentions_per_author=1):
    """Build mentions and authors from {(target, community): author count}."""
    rows = [
        (target, community, f"{community}-{author}")
        for (target, community), author_count in cell_sizes.items()
        for author in range(author_count)
        for _ in range(mentions_per_author)
    ]
    table = pd.DataFrame(rows, columns=["target", "community", "author_id"])
    table = table.astype({"community": "Int32"}).assign(
        post_id=table.index.astype(str),
        sentence="passage " + table.index.astype(str),
        kind="original",
        side="left",
        time=pd.Timestamp("2024-01-10", tz="UTC"),
    )
    authors = table[["author_id", "community", "side"]].drop_duplicates()
    return table.drop(columns=["community", "side"]), authors


def count_authors(sample):
    return sample.mentions.groupby(["target", "community"], dropna=False)["author_id"].nunique()


def test_budget_is_spread_evenly_over_strata_and_authors():
    tables = build_tables({("a", 1): 100, ("a", 2): 50, ("b", 1): 6}, mentions_per_author=2)
    sample = draw_sample(*tables, budget=52, seed=0)
    assert len(sample.mentions) == 52
    assert count_authors(sample).tolist() == [20, 20, 6]
    assert sample.population_counts["mentions"].tolist() == [200, 100, 12]


def test_small_budget_completes_the_largest_cell_of_each_target_first():
    tables = build_tables({(target, c): 10 + c for target in "abc" for c in (1, 2, 3)})
    sample = draw_sample(*tables, budget=15, seed=0)
    assert count_authors(sample).to_dict() == {(target, 3): 5 for target in "abc"}


def test_default_budget_covers_every_cell_of_a_study_with_many_targets():
    tables = build_tables({(f"t{t}", c): 22 for t in range(400) for c in (1, 2)})
    counts = count_authors(draw_sample(*tables, budget=None, seed=0))
    assert len(counts) == 800
    assert counts.min() == 20


def test_default_budget_grows_with_the_passage_count():
    tables = build_tables({(f"t{t}", 1): 1600 for t in range(25)})
    assert len(draw_sample(*tables, budget=None, seed=0).mentions) == 9000


def test_keys_whose_concatenations_collide_are_joined_separately():
    mentions, authors = build_tables({("Prop 1", 1): 1, ("Prop 12", 1): 1})
    sample = draw_sample(mentions.assign(post_id=["23", "3"]), authors, budget=10, seed=0)
    assert sample.mentions[["target", "post_id"]].to_numpy().tolist() == [
        ["Prop 1", "23"],
        ["Prop 12", "3"],
    ]


def test_small_cells_and_unassigned_authors_share_one_stratum():
    tables = build_tables({("a", 1): 50, ("a", 2): 4, ("a", 3): 4, ("a", None): 42})
    sample = draw_sample(*tables, budget=40, seed=0)
    assert (sample.mentions["community"] == 1).sum() == 20
    assert sample.mentions["community"].isna().any()


@pytest.mark.parametrize(("languages", "expected_count"), [({"en"}, 6), (None, 10)])
def test_unsupported_languages_are_excluded_and_counted(languages, expected_count):
    mentions, authors = build_tables({("a", 1): 10})
    mentions = mentions.assign(language=["sw"] * 4 + ["en"] * 3 + [None] * 3, text="as posted")
    sample = draw_sample(mentions, authors, budget=None, seed=0, languages=languages)
    assert len(sample.mentions) == sample.population_counts["mentions"].sum() == expected_count
    assert sample.excluded_counts["mentions"].sum() == 10 - expected_count
    assert {"text", "time", "language"} <= set(sample.mentions)


def test_period_sample_pools_small_periods_and_undated_mentions():
    mentions, authors = build_tables({("a", 1): 10})
    mentions.loc[[0, 1], "time"] = pd.NaT, pd.Timestamp("2024-03-01", tz="UTC")
    sample = draw_sample(mentions, authors, budget=None, seed=0, by="month")
    assert sample.mentions["period"].tolist() == ["2024-01-01"] * 8
    counts = sample.population_counts.set_index("period")["mentioning_authors"]
    assert counts.to_dict() == {"": 2, "2024-01-01": 8}
