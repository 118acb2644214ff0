"""A study directory is relocatable, and its public files contain no private data."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
import run_helpers

import stancemap
from stancemap import StancemapError, Study
from stancemap.io.store import File
from stancemap.pipeline.migrations import FORMAT

SCORED_TABLES = ("mentions", "responses")


def test_newer_format_is_rejected_and_not_modified(study, study_inputs):
    study.store.write_json(File.MANIFEST, {"format": FORMAT + 1, "stages": "something new"})
    before = study.store.get_path(File.MANIFEST).read_bytes()
    with pytest.raises(StancemapError, match="newer stancemap"):
        Study.open(study.store.root)
    with pytest.raises(StancemapError, match="newer stancemap"):
        stancemap.run(study_inputs.posts, study.store.root)
    assert study.store.get_path(File.MANIFEST).read_bytes() == before


def test_moved_study_is_up_to_date_with_its_own_settings(study, study_inputs, tmp_path):
    moved = Path(shutil.move(study.store.root, tmp_path / "it's [mine] é*"))
    posts = shutil.copy(study_inputs.posts, tmp_path)
    rerun = stancemap.run(posts, moved, config=moved / "study.toml")
    assert rerun.ran == ()
    Path(posts).unlink()
    states = {name: status.state for name, status in rerun.status().items()}
    assert states == dict.fromkeys(states, "done") | dict.fromkeys(
        run_helpers.UNUSED_STAGES, "not needed"
    )
    before = run_helpers.read_public_files(moved)
    rerun.report()
    assert run_helpers.read_public_files(moved) == before


def test_public_files_contain_no_author_post_response_or_path(tmp_path, study_inputs):
    directory = tmp_path / "zqfolder"
    directory.mkdir()
    posts = pd.read_parquet(study_inputs.posts)
    for column in ("author_id", "source_author_id", "id", "source_post_id"):
        posts[column] = "zqid" + posts[column]
    number = posts["author_id"].rank(method="dense").astype(int).astype(str)
    posts["handle"] = "zqhandle" + number
    # Some handles are frequent in one community, so they would rank as its distinctive terms.
    popular = posts.groupby("source_author_id")["handle"].transform("first").fillna("zqhandle1")
    unique_words = " zqword" + pd.Series(range(len(posts))).astype(str) + " "
    handle_mentions = "@" + popular + " and " + popular + " of #" + popular + " "
    posts["text"] = (handle_mentions + posts["text"] + unique_words).where(
        posts["kind"] == "original", posts["text"]
    )
    posts.to_parquet(directory / "posts.parquet")

    study = stancemap.run(
        directory,
        directory / "study",
        methods=["finetuned-mp"],
        settings=study_inputs.settings | {"slurm.account": "zqaccount"},
    )
    private = study.report(private=True)
    scored = [
        pd.read_parquet(study.store.get_path(f"{File.SCORED}/{n}.parquet")) for n in SCORED_TABLES
    ]
    texts = {
        *scored[0]["sentence"],
        *scored[1]["text"],
        *pd.read_parquet(study_inputs.posts)["text"],
    }
    texts = [text for text in texts if len(text) > 35]
    assert private.is_relative_to(study.store.get_path("work"))
    assert any(text in private.read_text() for text in texts)

    shared = run_helpers.read_public_files(study.store.root)
    assert {"report.html", "study.toml", "results/stances.csv"} <= set(shared)
    for name, content in shared.items():
        text = content.decode()
        assert not re.findall(r"(?i)zq(?:id|handle|word|folder|account)\w*", text), name
        assert str(tmp_path.parent) not in text, name
        assert not [quoted for quoted in texts if quoted in text], name
