from functools import partial

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import stancemap
from stancemap.ingest import shards
from stancemap.pipeline.stages import mentions
from stancemap.synthetic import write_demo


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return write_demo(tmp_path_factory.mktemp("inputs"))


def test_the_planted_communities_and_sides_are_recovered(demo, tmp_path):
    stancemap.run(demo.posts, tmp_path, settings=demo.settings, until="ideology")
    actual = pd.read_parquet(tmp_path / "work" / "authors.parquet")
    joined = demo.corpus.authors.merge(actual, on="author_id", suffixes=("", "_found"))
    assigned = joined.dropna(subset="community_found")
    assert len(assigned) > 0.95 * len(demo.corpus.authors)
    assert adjusted_rand_score(assigned["community"], assigned["community_found"]) > 0.85
    assert (joined["side"] == joined["side_found"]).mean() > 0.95


def test_the_stage_finds_the_planted_mentions_across_shards(demo, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(mentions, "SHARD_POSTS", 4000)
    files = [tmp_path / f"posts-{index}.parquet" for index in range(3)]
    for index, file in enumerate(files):
        demo.corpus.posts[index::3].to_parquet(file)
    size = max(file.stat().st_size for file in files)
    monkeypatch.setattr(shards, "plan_shards", partial(shards.plan_shards, size=size))
    study = stancemap.run(files, tmp_path / "study", settings=demo.settings, until="mentions")

    parts = study.store.list_parquet_files("work/mentions")
    assert len(parts) == 3
    columns = ["post_id", "author_id", "target", "sentence"]
    actual = pd.concat(map(pd.read_parquet, parts))[columns].to_numpy().tolist()
    assert sorted(actual) == sorted(demo.corpus.mentions[columns].to_numpy().tolist())
    assert "No post mentions moon farmers." in capsys.readouterr().err
