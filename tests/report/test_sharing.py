"""The shareable and the private outputs of a real run."""

import csv
import re

import pandas as pd
import pytest
from typer.testing import CliRunner

import stancemap
from stancemap.cli import app
from stancemap.io.store import File

FORMULA = "=SUM(1)"


@pytest.fixture(scope="module")
def marked_study(study_inputs, tmp_path_factory):
    """A study whose ids, handles, posts and directories all contain marker strings."""
    directory = tmp_path_factory.mktemp("secretfolder")
    posts = pd.read_parquet(study_inputs.posts)
    # Authors name themselves and whom they repost, with and without an @.
    handles = {
        author: f"secrethandle{chr(97 + i % 26)}{chr(97 + i // 26)}"
        for i, author in enumerate(posts["author_id"].unique())
    }
    original_handle = posts["source_author_id"].fillna(posts["author_id"]).map(handles).fillna("")
    posts = posts.assign(
        handle=posts["author_id"].map(handles),
        author_id="secretid" + posts["author_id"],
        source_author_id="secretid" + posts["source_author_id"],
        text=f"On {FORMULA} and the secret of the "
        + "secretpost"
        + original_handle.str[-2:]
        + ". "
        + posts["text"]
        + " @"
        + original_handle
        + " "
        + original_handle,
    )
    posts.to_parquet(directory / "secrethandleaa.parquet")
    targets = [*pd.read_csv(study_inputs.settings["targets"])["target"][:3], FORMULA]
    settings = study_inputs.settings | {"targets": targets}
    return stancemap.run(
        directory / "secrethandleaa.parquet", directory / "study", settings=settings
    )


def read_shared_files(study):
    root = study.store.root
    files = [root / File.REPORT, root / File.SETTINGS, *(root / "results").iterdir()]
    return {file.name: file.read_text(encoding="utf-8") for file in files}


def test_shared_files_hold_no_account_post_response_or_path(
    marked_study, study_inputs, tmp_path_factory
):
    scored = marked_study.store.get_path(File.SCORED)
    sentences = pd.read_parquet(scored / "mentions.parquet")["sentence"]
    responses = pd.read_parquet(scored / "responses.parquet")["text"]
    texts = {text[-25:] for text in (*sentences, *responses) if len(text) > 35}
    assert sentences.str.contains("secretpost").any()
    assert responses.str.len().max() > 35
    for name, content in read_shared_files(marked_study).items():
        assert not re.findall(r"secret(?:id|handle|post|folder)\w*", content), name
        assert tmp_path_factory.getbasetemp().name not in content, name
        assert not [text for text in texts if text in content], name


def test_a_leading_equals_sign_stays_text_in_a_spreadsheet(marked_study):
    tables = [
        text for name, text in read_shared_files(marked_study).items() if name.endswith(".csv")
    ]
    cells = {cell for text in tables for row in csv.reader(text.splitlines()) for cell in row}
    assert f"'{FORMULA}" in cells
    assert not [cell for cell in cells if re.match(r"[=@]|[+-][^\d.]", cell)]
    assert FORMULA in set(marked_study.stances["target"])


def test_the_private_page_shows_each_cells_texts_and_changes_nothing_shared(
    marked_study, open_report
):
    before = read_shared_files(marked_study)
    CliRunner().invoke(
        app, ["report", str(marked_study.store.root), "--private"], catch_exceptions=False
    )
    assert read_shared_files(marked_study) == before
    report = open_report(
        marked_study.store.get_path(File.PRIVATE_REPORT).read_text(encoding="utf-8")
    )
    report.click(f"#map td button[title^='1 · '][title*='{FORMULA}']")
    real, generated = (
        report.get_texts(f"#evidence .two-columns > :nth-child({n}) li") for n in (1, 2)
    )
    assert real
    assert all("secretpost" in text and "generated" not in text for text in real)
    mentions = pd.read_parquet(marked_study.store.get_path(f"{File.SCORED}/mentions.parquet"))
    passages = report.get_texts("#evidence .two-columns > :first-child .passage")
    assert set(passages) <= set(mentions["text"])
    assert generated
    assert all(f"generated{FORMULA}" in text for text in generated)


def test_a_finished_study_has_its_survey_check_and_charts(finished_study, open_report):
    assert set(finished_study.evaluation["method"]) == {"combined", "finetuned-mp"}
    report = open_report(finished_study.store.get_path(File.REPORT).read_text(encoding="utf-8"))
    report.select_option("method", "finetuned-mp")
    assert "synthetic posts" in report.get_texts("#paragraph")[0]
    assert {"heatmap", "network", "survey", "trends"} <= set(finished_study.charts().names)
