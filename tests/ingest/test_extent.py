import pandas as pd
import pytest

from stancemap.config.posts import Posts
from stancemap.ingest import extent

ROWS = 40_000


@pytest.mark.parametrize(
    "name", ["a.csv", "a.csv.gz", "a.csv.zip", "a.jsonl", "a.json", "a.parquet"]
)
def test_post_count_is_estimated_from_a_sample(tmp_path, monkeypatch, name):
    monkeypatch.setattr(extent, "SAMPLE_ROWS", 10_000)
    ids = pd.util.hash_pandas_object(pd.Series(range(ROWS))).astype(str)
    posts = pd.DataFrame({"id": ids, "author_id": ids.str[:3], "text": "A post, number " + ids})
    path = tmp_path / name
    if "csv" in name:
        posts.to_csv(path, index=False)
    elif "json" in name:
        posts.to_json(path, orient="records", lines=name.endswith("l"))
    else:
        posts.to_parquet(path, row_group_size=5000)
    (tmp_path / "README.txt").write_text("Not posts.")
    count, seconds = extent.estimate_extent([tmp_path / "README.txt", path], Posts())
    assert count == pytest.approx(ROWS, rel=0.25)
    assert seconds > 0
